//! Plausible rules that would miss a leftover.

use super::harness::*;

#[tokio::test(start_paused = true)]
async fn much_that_is_the_clusters_has_no_owned_tag() {
    let (mut aws, demo) = gone();
    let node = aws.dead_node(&demo);
    let interfaces = vec![
        aws.cni_interface(&demo, &node),
        aws.cilium_interface(&demo, &node),
    ];
    let controllers = [
        Controller::Ingress,
        Controller::OldIngress,
        Controller::AutoModeService,
    ];
    let stacks = controllers
        .map(|controller| aws.controller_stack(&demo, controller, "web"))
        .to_vec();
    clears(&mut aws, demo.job(), &[&interfaces, &stacks]).await;
}

#[tokio::test(start_paused = true)]
async fn much_that_is_the_clusters_has_no_cluster_tag() {
    let (mut aws, demo) = gone();
    let node = aws.dead_node(&demo);
    let cilium = aws.cilium_interface(&renamed(&demo, "mesh-1"), &node);
    let (bare, web) = (
        bare_cni_interface(&mut aws, &[&demo.node_group]),
        aws.classic_service(&demo, "web"),
    );
    aws.strip_tags(&web.group);
    clears(&mut aws, demo.job(), &[&cilium, &bare, &web]).await;
}

#[tokio::test(start_paused = true)]
async fn some_groups_have_neither_a_stack_nor_a_service_tag() {
    let (mut aws, demo) = gone();
    let (backend, rule) = aws.backend_group(&demo);
    let stacks = vec![
        aws.classic_service(&demo, "db"),
        aws.network_service(&demo, "web"),
    ];
    clears(&mut aws, demo.job(), &[&backend, &rule, &stacks]).await;
}

#[tokio::test(start_paused = true)]
async fn groups_and_target_groups_are_found_without_their_balancers() {
    let (mut aws, demo) = gone();
    let mut orphans = Vec::new();
    for controller in Controller::ALL {
        let stack = aws.controller_stack(&demo, controller, "web");
        remove_balancer(&mut aws, &stack);
        orphans.extend(
            [stack.group, stack.rule]
                .into_iter()
                .chain(stack.target_group),
        );
    }
    clears(&mut aws, demo.job(), &[&orphans]).await;
}

#[tokio::test(start_paused = true)]
async fn the_cluster_group_goes_only_once_the_cluster_has() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let rule = aws.rule(&demo.node_group, &demo.cluster_group);
    aws.untag(&demo.cluster_group, OWNED);
    aws.delete_cluster(&demo);
    clears(&mut aws, demo.job(), &[&rule, &demo.cluster_group]).await;
    assert!(written_at(&aws, &rule) > 20.0);
}

#[tokio::test(start_paused = true)]
async fn auto_modes_managed_instances_are_waited_for() {
    let (mut aws, demo) = gone();
    let node = aws.auto_mode_node(&Eks {
        cluster_group: demo.node_group.clone(),
        ..demo.clone()
    });
    let leaked = aws.auto_mode_interface(&demo, &node);
    aws.after(100.0, move |aws| aws.terminate(&node));
    clears(&mut aws, also(&demo, &[Kind::Instance]), &[&leaked]).await;
}

#[tokio::test(start_paused = true)]
async fn in_use_with_no_instance_is_not_detached() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.clusters.take("demo");
    let node = aws.dead_node(&demo);
    let trunk = aws.trunk_interface(&demo, &node);
    let branch = aws.branch_interface(&demo, &trunk);
    aws.interfaces
        .edit(&branch, |branch| branch.available = false);
    aws.interface(VPC, &format!("aws-k8s-{node}"), &[&demo.node_group]);
    let outcome = aws.survey(demo.job()).await;
    assert_reason(&outcome, &branch, Reason::StillInUse);
    assert_reason(&outcome, &demo.control_plane[0], Reason::EksRemoves);
    let late = [demo.control_plane.clone(), vec![branch]].concat();
    let released = late.clone();
    aws.after(30.0, move |aws| {
        released.iter().for_each(|id| aws.detach(id))
    });
    clears(&mut aws, demo.job(), &[&trunk, &late, &demo.cluster_group]).await;
    assert!(late.iter().all(|id| written_at(&aws, id) >= 30.0));
}

#[tokio::test(start_paused = true)]
async fn a_balancers_interfaces_are_waited_for_by_their_exact_description() {
    let (mut aws, demo) = gone();
    let web = aws.controller_stack(&demo, Controller::Service, "web");
    aws.interfaces
        .edit(&web.interface, |interface| interface.groups.clear());
    let twin = format!("{}0", aws.interfaces[&web.interface].description);
    let twin = aws.service_interface(VPC, &twin, "interface", &[]);
    aws.detach(&twin);
    aws.delays.release = Delay::exactly(90.0);
    clears(&mut aws, demo.job(), &[&web]).await;
    assert!(!aws.exists(&web.interface));
}

#[tokio::test(start_paused = true)]
async fn an_interface_leaked_a_moment_ago_needs_no_cooling_off() {
    let (mut aws, demo, _) = live();
    let leaked = aws.leaked_interface(&demo);
    finds_alive(&mut aws, demo.job(), &[&leaked]).await;
    assert!(aws.now < 5.0);
}

#[tokio::test(start_paused = true)]
async fn what_leaks_during_the_run_goes_too() {
    let (mut aws, demo, node) = live();
    let (late, web) = (aws.karpenter_node(&demo), aws.ingress(&demo, "web"));
    let leaked = vec![
        aws.cni_interface(&demo, &node),
        aws.cni_interface(&demo, &late),
    ];
    aws.destroy(&demo);
    clears(
        &mut aws,
        also(&demo, &[Kind::Instance]),
        &[&late, &web, &leaked],
    )
    .await;
    assert_eq!(aws.ids(), [demo.node_group].into());
}

#[tokio::test(start_paused = true)]
async fn what_lies_outside_the_vpc_is_listed_and_can_be_removed() {
    let (mut aws, demo) = gone();
    let without_vpc = vec![aws.karpenter_profile(&demo), aws.karpenter_template(&demo)];
    aws.service_interface(VPC, "", "global_accelerator_managed", &[]);
    let outcome = clears(&mut aws, demo.job(), &[]).await;
    without_vpc
        .iter()
        .for_each(|id| assert_reason(&outcome, id, Reason::NotEnabled));
    clears(
        &mut aws,
        also(&demo, &[Kind::InstanceProfile, Kind::LaunchTemplate]),
        &[&without_vpc],
    )
    .await;
}
