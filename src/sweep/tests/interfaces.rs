//! A pod interface and its node, and interfaces whose user cannot be seen.

use super::harness::*;

/// With a node that is the cluster's, stays, and holds no guarded group.
fn with_surviving_node() -> (Aws, Eks, String) {
    let (mut aws, demo) = gone();
    let group = plain_group(&mut aws, "workers");
    let node = aws.karpenter_node(&on_group(&demo, &group));
    (aws, demo, node)
}

#[tokio::test(start_paused = true)]
async fn no_creators_interface_goes_while_its_node_lives() {
    let (mut aws, demo, node) = with_surviving_node();
    let makers = [
        Aws::cni_interface,
        Aws::cilium_interface,
        Aws::auto_mode_interface,
        Aws::trunk_interface,
    ];
    let interfaces = makers.map(|make| make(&mut aws, &demo, &node));
    interfaces.iter().for_each(|id| aws.detach(id));
    let outcome = is_blocked(&mut aws, demo.job(), &[]).await;
    interfaces
        .iter()
        .for_each(|id| assert_reason(&outcome, id, Reason::NodeLives(node.clone())));
}

#[tokio::test(start_paused = true)]
async fn a_branch_interface_that_names_only_its_trunk_stays_while_that_node_lives() {
    let (mut aws, demo, node) = with_surviving_node();
    let trunk = aws.trunk_interface(&demo, &node);
    aws.interfaces.edit(&trunk, |trunk| trunk.groups.clear());
    let branch = aws.branch_interface(&demo, &trunk);
    aws.untag(&branch, CNI_NODE);
    aws.detach(&branch);
    assert_reason(
        &is_blocked(&mut aws, demo.job(), &[]).await,
        &branch,
        Reason::NodeLives(node),
    );
}

#[tokio::test(start_paused = true)]
async fn a_branch_interface_in_use_on_a_node_that_stays_is_not_waited_for() {
    let (mut aws, demo, node) = with_surviving_node();
    let trunk = aws.trunk_interface(&demo, &node);
    aws.interfaces.edit(&trunk, |trunk| trunk.groups.clear());
    let branch = aws.branch_interface(&demo, &trunk);
    aws.untag(&branch, "vpcresources.k8s.aws/trunk-eni-id");
    assert_eq!(
        obstacles(&ends(&mut aws, demo.job(), Ending::Blocked, &[]).await),
        [&node]
    );
}

#[tokio::test(start_paused = true)]
async fn a_detached_interface_waits_for_its_node_to_finish_shutting_down() {
    let (mut aws, demo, node) = with_surviving_node();
    let interface = aws.cni_interface(&demo, &node);
    aws.detach(&interface);
    aws.terminate(&node);
    assert_reason(
        &aws.survey(demo.job()).await,
        &interface,
        Reason::NodeEnding(node),
    );
    clears(&mut aws, demo.job(), &[&interface]).await;
    assert!(written_at(&aws, &interface) >= 10.0);
}

/// The cluster is being deleted, and for a while no read lists its new node, which ends at 10 s.
async fn time_of_removal_with_node_unlisted(from: f64, is_dated: bool) -> f64 {
    let (mut aws, demo, node) = live();
    let interface = aws.cni_interface(&demo, &node);
    aws.detach(&interface);
    if !is_dated {
        aws.strip_tags(&interface);
    }
    aws.terminate(&node);
    aws.delete_cluster(&demo);
    aws.after(from, move |aws| {
        let row = aws.instances.take(&node).unwrap();
        aws.after(5.0 - from, move |aws| aws.instances.put(&node, row));
    });
    assert_eq!(aws.sweep(demo.job()).await.ending, Ending::Clear);
    written_at(&aws, &interface)
}

#[tokio::test(start_paused = true)]
async fn a_read_from_before_a_nodes_launch_does_not_end_it() {
    for (from, is_dated) in [(0.0, true), (0.0, false), (0.5, true), (0.5, false)] {
        let time = time_of_removal_with_node_unlisted(from, is_dated).await;
        assert!(time >= 10.0, "{from}, {is_dated}: removed at {time} s");
    }
}

#[tokio::test(start_paused = true)]
async fn a_deleting_clusters_interface_of_a_forgotten_node_goes_within_seconds() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let undated = bare_cni_interface(&mut aws, &[&demo.node_group]);
    aws.delete_cluster(&demo);
    clears(&mut aws, demo.job(), &[&undated]).await;
    assert!(written_at(&aws, &undated) < 10.0);
}

#[tokio::test(start_paused = true)]
async fn a_live_clusters_interface_of_an_unlisted_node_must_be_five_minutes_old() {
    let (mut aws, demo, _) = live();
    let node = aws.forgotten_node();
    let dated = aws.cni_interface(&demo, &node);
    let undated = bare_cni_interface(&mut aws, &[&demo.node_group]);
    aws.wait(200.0).await;
    ends(
        &mut aws,
        demo.job(),
        Ending::StayedAlive,
        &[&dated, &undated],
    )
    .await;
    assert!((300.0..315.0).contains(&written_at(&aws, &dated)));
    assert!((500.0..515.0).contains(&written_at(&aws, &undated)));
}

#[tokio::test(start_paused = true)]
async fn a_live_clusters_interface_that_names_no_node_stays() {
    let (mut aws, demo, _) = live();
    let node = aws.dead_node(&demo);
    let trunk = aws.trunk_interface(&demo, &node);
    aws.untag(&trunk, CNI_NODE);
    assert_reason(
        &finds_alive(&mut aws, demo.job(), &[]).await,
        &trunk,
        Reason::ClusterAlive,
    );
}

#[tokio::test(start_paused = true)]
async fn an_interface_with_an_attachment_is_not_detached_whatever_its_status() {
    let (mut aws, demo) = gone();
    let interface = aws.leaked_interface(&demo);
    aws.interfaces.edit(&interface, |interface| {
        interface.attachment = Some(Default::default())
    });
    assert_reason(
        &aws.survey(demo.job()).await,
        &interface,
        Reason::StillInUse,
    );
}

#[tokio::test(start_paused = true)]
async fn a_detached_control_plane_interface_is_eks_to_remove_until_the_cluster_is_gone() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.detach(&demo.control_plane[0]);
    aws.delete_cluster(&demo);
    clears(&mut aws, demo.job(), &[]).await;
}

/// The cluster is gone, and an interface in use holds the group that EKS left.
fn with_unknown_user() -> (Aws, Eks, String) {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let unknown = aws.service_interface(
        VPC,
        "fargate-ip-10-0-0-9",
        "interface",
        &[&demo.cluster_group],
    );
    aws.delete_cluster_now(&demo);
    (aws, demo, unknown)
}

#[tokio::test(start_paused = true)]
async fn what_may_be_fargates_interface_is_waited_for() {
    let (mut aws, demo, unknown) = with_unknown_user();
    aws.after(300.0, move |aws| aws.remove(&unknown));
    clears(&mut aws, demo.job(), &[&demo.cluster_group]).await;
}

#[tokio::test(start_paused = true)]
async fn what_may_be_fargates_interface_is_given_up_on_after_ten_minutes() {
    let (mut aws, demo, _) = with_unknown_user();
    ends(&mut aws, demo.job(), Ending::Blocked, &[]).await;
    assert!((600.0..610.0).contains(&aws.now));
}

#[tokio::test(start_paused = true)]
async fn an_unknown_interface_on_any_other_group_is_not_waited_for() {
    let (mut aws, demo) = gone();
    let (backend, _) = aws.backend_group(&demo);
    aws.service_interface(VPC, "unknown", "interface", &[&backend, &demo.node_group]);
    ends(&mut aws, demo.job(), Ending::Blocked, &[]).await;
    assert!(aws.now < 2.0);
}

#[tokio::test(start_paused = true)]
async fn an_interface_whose_instance_has_just_dropped_from_the_listing_is_waited_for() {
    let (mut aws, demo) = gone();
    let instance = aws.instance(VPC, &[&demo.node_group]);
    let primary = aws.primary_interface(&instance);
    aws.instances.take(&instance);
    let released = primary.clone();
    aws.after(30.0, move |aws| aws.detach(&released));
    clears(&mut aws, demo.job(), &[&primary]).await;
}

#[tokio::test(start_paused = true)]
async fn a_strangers_balancer_that_no_listing_shows_is_given_up_on_and_fails_nothing() {
    let (mut aws, demo) = gone();
    let interface = aws.service_interface(
        VPC,
        "ELB app/unlisted/0123",
        "interface",
        &[&demo.node_group],
    );
    assert_eq!(
        foreign_holders(&clears(&mut aws, demo.job(), &[]).await),
        [&interface]
    );
    assert!((600.0..610.0).contains(&aws.now));
}

#[tokio::test(start_paused = true)]
async fn an_attached_interface_is_whose_its_instance_or_balancer_is() {
    let (mut aws, demo, node) = live();
    let (web, stranger) = (aws.ingress(&demo, "web"), aws.instance(VPC, &[]));
    let outcome = aws.survey(demo.job()).await;
    assert_evidence(
        &outcome,
        &aws.primary_interface(&node),
        Evidence::AttachedToMember(node),
    );
    assert!(finding(&outcome, &web.interface).is_own());
    assert!(!finding(&outcome, &aws.primary_interface(&stranger)).is_own());
}

#[tokio::test(start_paused = true)]
async fn a_marked_primary_interface_goes_from_the_guarded_group() {
    let (mut aws, demo) = gone();
    let node = aws.karpenter_node(&demo);
    let primary = aws.primary_interface(&node);
    aws.leaky.insert(primary.clone());
    aws.terminate_now(&node);
    clears(&mut aws, demo.job(), &[&primary]).await;
}

#[tokio::test(start_paused = true)]
async fn another_clusters_interfaces_on_the_guarded_group_are_strangers() {
    let (mut aws, demo) = gone();
    let theirs = [
        bare_cni_interface(&mut aws, &[&demo.node_group]),
        aws.interface(VPC, "", &[&demo.node_group]),
    ];
    theirs
        .iter()
        .for_each(|id| aws.tag(id, CNI_CLUSTER, "prod"));
    assert_eq!(
        foreign_holders(&clears(&mut aws, demo.job(), &[]).await),
        theirs
    );
}
