//! Faults that seeded teardowns found in the loop, each reduced to a small case.

use super::Aws;
use crate::sweep::outcome::Ending;

#[tokio::test(start_paused = true)]
async fn a_destroy_leaves_only_terraforms_group() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let node = aws.node(&demo);
    aws.cni_interface(&demo, &node);
    for controller in super::Controller::ALL {
        aws.controller_stack(&demo, controller, "web");
    }
    aws.destroy(&demo);
    assert_eq!(aws.sweep(demo.scope()).await.ending, Ending::Clear);
    assert_eq!(aws.ids(), [demo.node_group].into());
}
