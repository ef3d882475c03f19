//! An in-memory AWS behind [`crate::sweep::cloud::Cloud`], on tokio's paused clock. It follows AWS's
//! documents, and shares only plain data types with the engine.
//!
//! ```ignore
//! #[tokio::test(start_paused = true)]
//! async fn a_leaked_interface_goes_with_the_cluster() {
//!     let mut aws = Aws::new();
//!     let demo = aws.cluster("demo");
//!     let node = aws.node(&demo);
//!     let leaked = aws.cni_interface(&demo, &node);
//!     aws.destroy(&demo);
//!     let outcome = aws.sweep(demo.scope()).await;
//!     assert_eq!(outcome.ending, Ending::Clear);
//!     assert!(!aws.exists(&leaked) && aws.exists(&demo.node_group));
//! }
//! ```
//!
//! Everything is a method or a field of [`Aws`]. Ids are strings, and times are in seconds.
//!
//! | To | Use | File |
//! |---|---|---|
//! | make a cluster | `cluster`, `cluster_in`, `gone_cluster`, `cluster_part` | `eks.rs` |
//! | tear it down | `destroy`, `destroy_compute`, `delete_cluster`, `terminate` | `eks.rs`, `ec2.rs` |
//! | make nodes and their interfaces | `node`, `shared_node`, `scaling_group`, `karpenter_node`, `dead_node`, `cni_interface`, `leaked_interface`, … | `nodes.rs` |
//! | make controllers' balancers | `classic_service`, `network_service`, `ingress`, `controller_stack`, … | `controllers.rs` |
//! | make unmarked objects | `group`, `rule`, `instance`, `interface`, `service_interface`, `balancer`, … | `ec2.rs`, `elb.rs` |
//! | leave a given number behind, and know the least time for them | `Load` | `floor.rs` |
//! | change or check any object | `tag`, `untag`, `strip_tags`, `protect`, `remove`, `exists`, `ids`, or a table: `aws.interfaces.edit(&id, …)`, `aws.groups[&id]` | `world.rs` |
//! | script events | `after(seconds, …)`, `before(action, nth, …)`, `at_call(nth, …)`; `interrupt` inside one | `world.rs`, `calls.rs` |
//! | inject faults | `deny`, `fail`, `inject` | `calls.rs` |
//! | set the weather | `delays` (latency and stale reads too), `page_size`, `empty_pages`, `rate_limits`, `elb_spare` | `world.rs` |
//! | run the engine | `sweep`, `sweep_with`, `survey`, `with_client`, `wait` | `run.rs` |
//! | see what it did | `calls`, `writes`, `count`, `now` | `calls.rs` |
//!
//! What happens at time zero is history: even a stale read shows it.
//!
//! `seeded/` plays random teardowns on this model, and `speed.rs` times the engine on it.

mod api;
mod calls;
mod controllers;
mod ec2;
mod eks;
mod elb;
mod floor;
mod listings;
mod network;
mod nodes;
mod run;
mod seeded;
mod speed;
mod speed_of_account;
mod table;
mod tests;
mod view;
pub mod whole_vpc;
mod world;
mod writes;

pub use calls::{Call, Fault};
pub use controllers::{Controller, Stack};
pub use ec2::address;
pub use eks::{Eks, part_id};
pub use floor::Load;
pub use network::VPC_HOLDERS;
pub use run::Limits;
pub use world::{ACCOUNT, Aws, Delay, Delays, OTHER_VPC, REGION, VPC, tags};
