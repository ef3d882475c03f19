//! The loop's races and timing, each as a small case.

use super::{Aws, Controller, Delay, Fault, address};
use crate::sweep::model::{ApiCall, BalancerType, ErrorKind, Kind};
use crate::sweep::run::outcome::Ending;

#[tokio::test(start_paused = true)]
async fn a_destroy_leaves_only_terraforms_group() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let node = aws.node(&demo);
    aws.cni_interface(&demo, &node);
    for controller in Controller::ALL {
        aws.controller_stack(&demo, controller, "web");
    }
    aws.destroy(&demo);
    assert_eq!(aws.sweep(demo.job()).await.ending, Ending::Clear);
    assert_eq!(aws.ids(), [demo.node_group].into());
}

#[tokio::test(start_paused = true)]
async fn a_blocked_run_still_removes_what_its_balancer_leaks() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let (protected, web) = (aws.ingress(&demo, "vault"), aws.ingress(&demo, "web"));
    aws.protect(&protected.balancer);
    aws.tag(&web.group, "cleanup-guard/keep", "true");
    aws.leaky.insert(web.interface.clone());
    assert_eq!(aws.sweep(demo.job()).await.ending, Ending::Blocked);
    assert!(!aws.exists(&web.interface));
}

#[tokio::test(start_paused = true)]
async fn a_blocked_run_still_waits_for_a_dead_pods_health_check() {
    let mut aws = Aws::new();
    aws.delays.health_check = Delay::exactly(30.0);
    let demo = aws.gone_cluster("demo");
    let (protected, web) = (aws.ingress(&demo, "vault"), aws.ingress(&demo, "web"));
    aws.protect(&protected.balancer);
    let node = aws.self_managed_node(&demo);
    let pod = address(&aws.primary_interface(&node));
    let target_group = web.target_group.unwrap();
    aws.register(&target_group, &pod);
    for kept in [&target_group, &web.group] {
        aws.tag(kept, "cleanup-guard/keep", "true");
    }
    aws.terminate_now(&node);
    assert_eq!(aws.sweep(demo.job()).await.ending, Ending::Blocked);
    assert!(!aws.exists(&web.balancer));
}

#[tokio::test(start_paused = true)]
async fn a_blocked_run_still_removes_a_volume_that_is_detaching() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let protected = aws.ingress(&demo, "vault");
    aws.protect(&protected.balancer);
    let node = aws.dead_node(&demo);
    let volume = aws.csi_volume(&demo, Some(&node));
    let id = volume.clone();
    aws.after(8.0, move |aws| {
        aws.volumes.edit(&id, |volume| volume.available = true)
    });
    let mut job = demo.job();
    job.options.also_remove.insert(Kind::Volume);
    assert_eq!(aws.sweep(job).await.ending, Ending::Blocked);
    assert!(!aws.exists(&volume));
}

#[tokio::test(start_paused = true)]
async fn a_new_group_keeps_its_rule_until_its_balancer_could_be_listed() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let (group, rule) = aws.backend_group(&demo);
    aws.delete_cluster(&demo);
    aws.after(3.0, move |aws| {
        let balancer = aws.balancer(super::VPC, BalancerType::Application, "late", &[&group]);
        aws.tag(&balancer, "cleanup-guard/keep", "true");
    });
    assert_eq!(aws.sweep(demo.job()).await.ending, Ending::Clear);
    assert!(aws.exists(&rule));
}

#[tokio::test(start_paused = true)]
async fn everything_goes_with_a_third_of_all_calls_throttled() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let node = aws.dead_node(&demo);
    for _ in 0..150 {
        aws.cni_interface(&demo, &node);
    }
    for _ in 0..25 {
        aws.ingress(&demo, "web");
    }
    let mut rng = fastrand::Rng::with_seed(0);
    aws.inject(move |_, _| (rng.u8(..3) == 0).then_some(Fault::Error(ErrorKind::Throttled)));
    assert_eq!(aws.sweep(demo.job()).await.ending, Ending::Clear);
    assert_eq!(aws.ids(), [demo.node_group].into());
    assert!(aws.now < 180.0, "it took {} s", aws.now);
}

#[tokio::test(start_paused = true)]
async fn a_listing_that_misses_an_object_once_does_not_prove_a_failed_delete() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let leaked = aws.leaked_interface(&demo);
    aws.fail(ApiCall::DeleteInterface, 1, Fault::Hang);
    let (id, row) = (leaked.clone(), aws.interfaces[&leaked].clone());
    aws.before(ApiCall::DescribeInterfaces, 2, move |aws| aws.remove(&id));
    aws.before(ApiCall::DescribeInterfaces, 3, move |aws| {
        aws.interfaces.put(&row.id.clone(), row)
    });
    let outcome = aws.sweep(demo.job()).await;
    assert_eq!(outcome.ending, Ending::Clear);
    assert!(!aws.exists(&leaked));
    assert_eq!(outcome.removed.len(), 1);
}
