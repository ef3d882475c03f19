//! What is particular to each kind of object.

pub mod claim;
pub mod instance;
pub mod load_balancer;
pub mod network_interface;
pub mod security_group;
pub mod traffic;
pub mod without_vpc;
