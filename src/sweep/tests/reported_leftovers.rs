//! Leftovers that people have reported, each of which must go.

use super::harness::*;

#[tokio::test(start_paused = true)]
async fn an_interface_with_no_cluster_tag_goes_if_it_holds_the_guarded_group() {
    let (mut aws, demo) = gone();
    let (node, elsewhere) = (aws.forgotten_node(), plain_group(&mut aws, "other"));
    let leaked = aws.cni_interface(&demo, &node);
    let look_alike = aws.cni_interface(&on_group(&demo, &elsewhere), &node);
    aws.untag(&leaked, CNI_CLUSTER);
    aws.untag(&look_alike, CNI_CLUSTER);
    let outcome = clears(&mut aws, demo.job(), &[&leaked]).await;
    assert_evidence(
        &outcome,
        &leaked,
        Evidence::HoldsClusterGroup(demo.node_group),
    );
    assert_reason(&outcome, &look_alike, Reason::Unproven);
}

#[tokio::test(start_paused = true)]
async fn an_interface_with_no_tags_at_all_goes() {
    let (mut aws, demo) = gone();
    let leaked = bare_cni_interface(&mut aws, &[&demo.node_group]);
    for description in [
        "aws-K8S-",
        "aws-K8S-i-",
        "aws-K8S-i-0123 spare",
        "aws-K8S-0123",
        "my aws-K8S-i-0123",
    ] {
        aws.interface(VPC, description, &[&demo.node_group]);
    }
    clears(&mut aws, demo.job(), &[&leaked]).await;
}

#[tokio::test(start_paused = true)]
async fn an_interface_on_a_pod_group_goes_if_its_node_was_a_member() {
    let (mut aws, demo) = gone();
    let pods = plain_group(&mut aws, "pods");
    let (member, stranger) = (aws.dead_node(&demo), aws.instance(VPC, &[]));
    aws.terminate_now(&stranger);
    let leaked = aws.interface(VPC, &format!("aws-K8S-{member}"), &[&pods]);
    aws.interface(VPC, &format!("aws-K8S-{stranger}"), &[&pods]);
    let outcome = clears(&mut aws, demo.job(), &[&leaked]).await;
    assert_evidence(&outcome, &leaked, Evidence::NodeWasMember(member));
}

#[tokio::test(start_paused = true)]
async fn a_nodes_detached_primary_interface_goes() {
    let (mut aws, demo) = gone();
    let primary = aws.interface(VPC, "", &[&demo.node_group]);
    aws.interface(VPC, "bastion", &[&demo.node_group]);
    clears(&mut aws, demo.job(), &[&primary]).await;
}

#[tokio::test(start_paused = true)]
async fn an_interface_that_leaks_while_its_node_group_is_deleted_goes_within_one_poll() {
    let (mut aws, demo, node) = live();
    let remote_access = plain_group(&mut aws, "eks-remoteAccess-0b2c");
    let leaked = aws.cni_interface(&on_group(&demo, &remote_access), &node);
    aws.cluster_part(&demo, ClusterPart::NodeGroup, "default", "DELETING");
    aws.after(100.0, move |aws| aws.terminate_now(&node));
    aws.after(120.0, Aws::interrupt);
    let outcome = ends(&mut aws, demo.job(), Ending::Interrupted, &[&leaked]).await;
    assert_eq!(outcome.status.unwrap().phase, Phase::Alive);
    assert!((100.0..104.0).contains(&written_at(&aws, &leaked)));
    assert!(!aws.is_group_held(&remote_access));
}

#[tokio::test(start_paused = true)]
async fn a_branch_interface_is_waited_for_and_then_goes() {
    let (mut aws, demo) = gone();
    let node = aws.karpenter_node(&demo);
    let trunk = aws.trunk_interface(&demo, &node);
    let branch = aws.branch_interface(&demo, &trunk);
    aws.terminate(&node);
    assert_reason(
        &aws.survey(demo.job()).await,
        &branch,
        Reason::GoesWithInstance,
    );
    clears(&mut aws, demo.job(), &[&trunk, &branch]).await;
    assert!(written_at(&aws, &branch) >= 10.0);
}

#[tokio::test(start_paused = true)]
async fn the_cluster_group_that_a_leaked_interface_held_goes_with_it() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let leaked = bare_cni_interface(&mut aws, &[&demo.cluster_group]);
    aws.delete_cluster_now(&demo);
    clears(&mut aws, demo.job(), &[&leaked, &demo.cluster_group]).await;
}

#[tokio::test(start_paused = true)]
async fn a_classic_balancer_goes_with_its_group_and_the_rule_that_names_it() {
    let (mut aws, demo) = gone();
    let web = aws.classic_service(&demo, "web");
    aws.interfaces.edit(&web.interface, |public| {
        public.public_ip = Some("203.0.113.7".into())
    });
    let bastion = plain_group(&mut aws, "bastion");
    aws.rule(&demo.node_group, &bastion);
    clears(&mut aws, demo.job(), &[&web]).await;
    assert_eq!(aws.count(ApiCall::DeleteClassicBalancer), 1);
    assert!(
        aws.interfaces
            .values()
            .all(|interface| interface.public_ip.is_none())
    );
}

#[tokio::test(start_paused = true)]
async fn a_controllers_groups_go_after_their_balancer_has() {
    let (mut aws, demo) = gone();
    let web = aws.ingress(&demo, "web");
    let (backend, rule) = aws.backend_group(&demo);
    aws.backend_group(&renamed(&demo, "prod"));
    remove_balancer(&mut aws, &web);
    clears(
        &mut aws,
        demo.job(),
        &[&web.group, &web.rule, &target_group(&web), &backend, &rule],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn target_groups_with_no_balancer_go() {
    let (mut aws, demo) = gone();
    let [orphan, unsigned, unmarked] = ["a", "b", "c"]
        .map(|name| aws.target_group(VPC, &format!("k8s-default-{name}-0123456789"), None));
    let (mark, signature) = (
        (OWNED, "owned"),
        ("kubernetes.io/service-name", "default/web"),
    );
    aws.add_tags(&orphan, &[mark, signature]);
    aws.add_tags(&unsigned, &[mark]);
    aws.add_tags(&unmarked, &[signature]);
    clears(&mut aws, demo.job(), &[&orphan]).await;
}

#[tokio::test(start_paused = true)]
async fn a_balancer_that_vanishes_before_its_tags_are_read_holds_up_no_other() {
    let (mut aws, demo) = gone();
    let mut stacks =
        Vec::from_iter((0..45).map(|n| aws.classic_service(&demo, &format!("web{n}"))));
    let Stack {
        balancer,
        group,
        rule,
        ..
    } = stacks.remove(7);
    aws.before(ApiCall::DescribeClassicTags, 1, move |aws| {
        aws.remove(&balancer)
    });
    clears(&mut aws, demo.job(), &[&stacks, &group, &rule]).await;
}

#[tokio::test(start_paused = true)]
async fn a_balancer_made_just_after_the_first_was_removed_goes_too() {
    let (mut aws, demo) = gone();
    aws.ingress(&demo, "web");
    let controller = demo.clone();
    aws.before(ApiCall::DeleteBalancer, 1, |aws| {
        aws.after(1.0, move |aws| drop(aws.ingress(&controller, "web")))
    });
    assert_eq!(aws.sweep(demo.job()).await.ending, Ending::Clear);
    assert_eq!(aws.count(ApiCall::DeleteBalancer), 2);
    assert_eq!(aws.ids(), [demo.node_group].into());
}

#[tokio::test(start_paused = true)]
async fn karpenters_instance_is_terminated_and_then_its_interfaces_go() {
    let (mut aws, demo) = gone();
    let node = aws.karpenter_node(&demo);
    let leaked = aws.cni_interface(&demo, &node);
    aws.karpenter_node(&renamed(&demo, "demo-2"));
    aws.instance(VPC, &[&demo.node_group]);
    clears(
        &mut aws,
        demo.recorded_job()
            .with(|it| it.options.also_remove = [Kind::Instance].into()),
        &[&node, &leaked],
    )
    .await;
    assert!(written_at(&aws, &leaked) >= written_at(&aws, &node) + 10.0);
}

#[tokio::test(start_paused = true)]
async fn a_named_profile_goes_and_a_missing_one_is_no_error() {
    let (mut aws, demo) = gone();
    let worker = aws.instance_profile("demo-worker-profile", "/");
    aws.instance_profile("demo-worker-profile-2", "/");
    aws.instance_profile("Demo-Master-Profile", "/");
    let names = [&worker, "demo-master-profile", "demo-bootstrap-profile"];
    let job = demo
        .job()
        .with(|job| job.scope.instance_profile_names = names.map(str::to_owned).into());
    clears(&mut aws, job, &[&worker]).await;
    assert_eq!(aws.count(ApiCall::RemoveRole), 1);
}

#[tokio::test(start_paused = true)]
async fn a_run_interrupted_at_any_call_is_finished_by_the_next() {
    for call in (1..).step_by(3) {
        let (mut aws, demo) = gone();
        let bystander = aws.ingress(&renamed(&demo, "demo-2"), "web");
        let staying = aws.ids();
        let node = aws.karpenter_node(&demo);
        aws.cni_interface(&demo, &node);
        aws.classic_service(&demo, "db");
        aws.ingress(&demo, "web");
        aws.delays.termination = Delay::exactly(1.0);
        aws.delays.release = Delay::exactly(1.0);
        aws.at_call(call, Aws::interrupt);
        let job = also(&demo, &[Kind::Instance]);
        if aws.sweep(job.clone()).await.ending == Ending::Clear {
            return assert!(call > 30, "only {call} calls were tried");
        }
        assert_eq!(aws.sweep(job).await.ending, Ending::Clear, "call {call}");
        assert_eq!(aws.ids(), staying, "call {call}");
        assert!(!written(&aws).contains(&bystander.balancer));
    }
}
