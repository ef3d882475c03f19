//! Wrong deletions that people have reported of other tools, each of which must not happen.

use super::harness::*;
use crate::sweep::model::Protection;

#[tokio::test(start_paused = true)]
async fn a_selector_that_matches_nothing_removes_nothing() {
    let (mut aws, demo) = gone();
    aws.ingress(&demo, "web");
    aws.leaked_interface(&demo);
    aws.karpenter_node(&demo);
    aws.karpenter_profile(&demo);
    aws.csi_volume(&demo, None);
    aws.instance(VPC, &[]);
    aws.key_pair("ci");
    aws.ingress(&renamed(&demo, ""), "unnamed");
    for name in [None, Some(""), Some("*"), Some("dem?")] {
        for pairs in [&[][..], &[("run", "1")], &[("*", "*")], &[("", "")]] {
            let job = Job::blank().with(|job| {
                job.scope.vpc_id = VPC.into();
                job.scope.cluster_name = name.map(str::to_owned);
                job.scope.owner_tags = vec![tags(pairs)];
                job.options.also_remove = Kind::optional().collect();
                job.scope.assume_teardown = true;
            });
            clears(&mut aws, job, &[]).await;
            assert!(
                aws.calls
                    .iter()
                    .flat_map(|call| &call.values)
                    .all(|values| !values.is_empty())
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_guard_removed_from_a_live_stack_touches_nothing() {
    let (mut aws, demo, node) = live();
    let web = aws.classic_service(&demo, "web");
    aws.register(&web.balancer, &node);
    aws.backend_group(&demo);
    let outcome = ends(&mut aws, demo.job(), Ending::StayedAlive, &[]).await;
    assert_reason(&outcome, &web.balancer, Reason::ClusterAlive);
    assert!((1200.0..1215.0).contains(&aws.now));
}

#[tokio::test(start_paused = true)]
async fn an_interface_that_a_running_node_is_about_to_attach_stays() {
    let (mut aws, demo, node) = live();
    let fresh = aws.cni_interface(&demo, &node);
    aws.detach(&fresh);
    let outcome = finds_alive(&mut aws, demo.job(), &[]).await;
    assert_reason(&outcome, &fresh, Reason::NodeLives(node));
}

#[tokio::test(start_paused = true)]
async fn the_leftovers_of_a_cluster_with_a_longer_name_stay() {
    let (mut aws, demo) = gone();
    let other = aws.gone_cluster("demo-2");
    let [own, _] = [&demo, &other].map(|eks| aws.ingress(eks, "web"));
    let [leaked, others] = [&demo, &other].map(|eks| aws.leaked_interface(eks));
    aws.classic_service(&other, "db");
    let outcome = clears(&mut aws, demo.job(), &[&own, &leaked]).await;
    assert_reason(&outcome, &others, Reason::OtherCluster("demo-2".into()));
}

#[tokio::test(start_paused = true)]
async fn a_shared_group_stays_whatever_its_legacy_tag_says() {
    let (mut aws, demo) = gone();
    let web = aws.classic_service(&demo, "web");
    aws.add_tags(
        &web.group,
        &[(OWNED, "shared"), ("KubernetesCluster", "demo")],
    );
    let outcome = clears(&mut aws, demo.job(), &[&web.balancer]).await;
    assert_reason(&outcome, &web.group, Reason::Shared);
}

#[tokio::test(start_paused = true)]
async fn the_users_group_on_a_controllers_balancer_stays() {
    let (mut aws, demo) = gone();
    let (web, users) = (
        aws.classic_service(&demo, "web"),
        plain_group(&mut aws, "office"),
    );
    aws.balancers.edit(&web.balancer, |balancer| {
        balancer.groups.extend([users.clone()])
    });
    aws.rule(&demo.node_group, &users);
    let outcome = clears(&mut aws, demo.job(), &[&web]).await;
    assert_reason(&outcome, &users, Reason::NotOurs);
}

#[tokio::test(start_paused = true)]
async fn a_detached_volume_is_kept_and_listed() {
    let (mut aws, demo) = gone();
    let volume = aws.csi_volume(&demo, None);
    let outcome = clears(&mut aws, demo.job(), &[]).await;
    assert_reason(&outcome, &volume, Reason::NotEnabled);
    assert_eq!(
        finding(&outcome, &volume).workload.as_deref(),
        Some("PersistentVolumeClaim default/data")
    );
}

#[tokio::test(start_paused = true)]
async fn a_protected_balancer_stays_with_its_groups_and_fails_the_run_at_once() {
    let (mut aws, demo) = gone();
    let (pay, web) = (aws.network_service(&demo, "pay"), aws.ingress(&demo, "web"));
    aws.protect(&pay.balancer);
    let outcome = ends(&mut aws, demo.job(), Ending::Blocked, &[&web]).await;
    assert_eq!(obstacles(&outcome), [&pay.balancer]);
    assert_reason(
        &outcome,
        &pay.balancer,
        Reason::Protected(vec![Protection::Deletion]),
    );
    assert_reason(&outcome, &pay.group, Reason::Held);
    assert_eq!(
        finding(&outcome, &pay.balancer).workload.as_deref(),
        Some("Service default/pay")
    );
    assert!(aws.now < 10.0);
}

#[tokio::test(start_paused = true)]
async fn a_balancer_behind_an_endpoint_service_fails_the_run_at_once() {
    let (mut aws, demo) = gone();
    let (api, web) = (
        aws.network_service(&demo, "api"),
        aws.network_service(&demo, "web"),
    );
    let service = aws.endpoint_service(&api.balancer);
    let outcome = ends(&mut aws, demo.job(), Ending::Blocked, &[&web]).await;
    assert_reason(&outcome, &api.balancer, Reason::EndpointService(service));
    assert!(aws.now < 10.0);
}

#[tokio::test(start_paused = true)]
async fn a_balancer_under_another_name_goes_only_with_an_alias() {
    let (mut aws, demo) = gone();
    let web = aws.ingress(&renamed(&demo, "demo-old"), "web");
    let outcome = clears(&mut aws, demo.job(), &[]).await;
    assert_reason(
        &outcome,
        &web.balancer,
        Reason::OtherCluster("demo-old".into()),
    );
    assert_eq!(
        finding(&outcome, &web.balancer).ownership,
        Ownership::Likely
    );
    aws.ingress(&renamed(&demo, "demo-older"), "web");
    let job = demo
        .job()
        .with(|job| job.scope.aliases = ["demo-old".into()].into());
    clears(&mut aws, job, &[&web]).await;
}

#[tokio::test(start_paused = true)]
async fn karpenters_instance_on_the_guarded_group_fails_the_run_at_once() {
    let (mut aws, demo) = gone();
    let node = aws.karpenter_node(&demo);
    aws.cni_interface(&demo, &node);
    let outcome = ends(&mut aws, demo.job(), Ending::Blocked, &[]).await;
    assert_eq!(obstacles(&outcome), [&node]);
    assert_reason(&outcome, &node, Reason::NotEnabled);
    // With a member about, EKS's "not found" must last.
    assert!(aws.now < 10.0);
}

#[tokio::test(start_paused = true)]
async fn a_function_on_the_guarded_group_is_named_and_guardduty_is_left_alone() {
    let (mut aws, demo) = gone();
    let lambda = lambda_interface(&mut aws, &demo.node_group);
    let guardduty = plain_group(&mut aws, &format!("GuardDutyManagedSecurityGroup-{VPC}"));
    let endpoint = aws.service_interface(
        VPC,
        "VPC Endpoint Interface vpce-1",
        "vpc_endpoint",
        &[&guardduty],
    );
    aws.rule(&guardduty, &demo.node_group);
    let outcome = clears(&mut aws, demo.job(), &[]).await;
    assert_eq!(foreign_holders(&outcome), [&lambda, &endpoint, &guardduty]);
    let reason = &finding(&outcome, &lambda).reason;
    assert!(
        matches!(reason, Reason::Service(owner) if owner.resource.as_deref() == Some("resize"))
    );
    assert!(aws.now < 2.0);
}
