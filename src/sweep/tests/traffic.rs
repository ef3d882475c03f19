//! A balancer that still serves something which is not the cluster's stays. These clusters were
//! EKS's: with no such record, a healthy target would keep all their objects.

use super::harness::*;
use crate::sweep::model::Protection;

/// The reason for an Ingress's balancer to stay, given this one target.
async fn reason_to_stay(
    make_target: impl FnOnce(&mut Aws, &Eks) -> String,
) -> (Option<Reason>, String) {
    let (mut aws, demo) = gone();
    let web = aws.ingress(&demo, "web");
    let target = make_target(&mut aws, &demo);
    aws.register(&target_group(&web), &target);
    let mut outcome = aws.sweep(demo.recorded_job()).await;
    // Some targets also show the name in use, and only a survey then gets as far as this reason.
    if !matches!(outcome.ending, Ending::Clear | Ending::Blocked) {
        assert!(matches!(
            outcome.ending,
            Ending::StayedAlive | Ending::NameInUse
        ));
        outcome = aws.survey(demo.recorded_job()).await;
    }
    assert_eq!(aws.exists(&web.balancer), aws.exists(&target_group(&web)));
    (
        aws.exists(&web.balancer)
            .then(|| finding(&outcome, &web.balancer).reason.clone()),
        target,
    )
}

async fn assert_serves(make_target: impl FnOnce(&mut Aws, &Eks) -> String) {
    let (reason, target) = reason_to_stay(make_target).await;
    assert_eq!(reason, Some(Reason::Serves(target)));
}

fn own_node(aws: &mut Aws, demo: &Eks) -> String {
    let group = plain_group(aws, "workers");
    aws.karpenter_node(&on_group(demo, &group))
}

fn address_of(aws: &Aws, instance: &str) -> String {
    address(&aws.primary_interface(instance))
}

#[tokio::test(start_paused = true)]
async fn a_strangers_instance_is_served() {
    assert_serves(|aws, _| aws.instance(VPC, &[])).await;
    assert_serves(|aws, _| aws.instance(OTHER_VPC, &[])).await;
}

#[tokio::test(start_paused = true)]
async fn a_node_that_two_clusters_claim_is_served() {
    assert_serves(|aws, demo| {
        let node = own_node(aws, demo);
        aws.tag(&node, "kubernetes.io/cluster/prod", "owned");
        node
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_strangers_address_is_served() {
    assert_serves(|aws, _| {
        let stranger = aws.instance(VPC, &[]);
        address_of(aws, &stranger)
    })
    .await;
    assert_serves(|aws, _| {
        address(&aws.service_interface(VPC, "RDSNetworkInterface", "interface", &[]))
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn an_address_in_a_strangers_delegated_prefix_is_served_while_it_answers() {
    let (mut aws, demo) = gone();
    let (inside, outside) = (aws.ingress(&demo, "inside"), aws.ingress(&demo, "outside"));
    let stranger = aws.instance(VPC, &[]);
    let prefix = crate::sweep::model::address_block("10.1.0.16/28");
    aws.interfaces
        .edit(&aws.primary_interface(&stranger), |interface| {
            interface.addresses.extend(prefix)
        });
    aws.register(&target_group(&inside), "10.1.0.31");
    aws.register(&target_group(&outside), "10.1.0.32");
    finds_alive(&mut aws, demo.recorded_job(), &[]).await;
    aws.targets
        .values_mut()
        .flatten()
        .for_each(|target| target.healthy = false);
    clears(&mut aws, demo.recorded_job(), &[&inside, &outside]).await;
}

#[tokio::test(start_paused = true)]
async fn a_function_is_served() {
    let (mut aws, demo) = gone();
    let web = aws.ingress(&demo, "web");
    let functions = aws.target_group(VPC, "functions", Some(&web.balancer));
    aws.target_groups
        .edit(&functions, |group| group.vpc_id = None);
    let function = "arn:aws:lambda:eu-west-1:111122223333:function:resize";
    aws.register(&functions, function);
    let outcome = is_blocked(&mut aws, demo.recorded_job(), &[]).await;
    assert_reason(&outcome, &web.balancer, Reason::Serves(function.into()));
    assert!(aws.now < 5.0);
}

#[tokio::test(start_paused = true)]
async fn an_address_that_goes_on_answering_from_outside_the_vpc_is_served() {
    assert_serves(|_, _| "192.168.7.7".into()).await;
}

#[tokio::test(start_paused = true)]
async fn the_clusters_own_nodes_and_dead_strangers_are_not_served() {
    let targets: [fn(&mut Aws, &Eks) -> String; 4] = [
        own_node,
        |aws, _| aws.forgotten_node(),
        |aws, demo| {
            let node = own_node(aws, demo);
            address_of(aws, &node)
        },
        |aws, _| {
            let stranger = aws.instance(VPC, &[]);
            aws.terminate(&stranger);
            stranger
        },
    ];
    for target in targets {
        assert_eq!(reason_to_stay(target).await.0, None);
    }
}

#[tokio::test(start_paused = true)]
async fn a_dead_pod_is_waited_for_until_its_health_checks_fail() {
    let (mut aws, demo) = gone();
    let (web, leaked) = (aws.ingress(&demo, "web"), aws.leaked_interface(&demo));
    aws.register(&target_group(&web), &address(&leaked));
    aws.after(60.0, |aws| {
        aws.targets
            .values_mut()
            .flatten()
            .for_each(|target| target.healthy = false)
    });
    clears(&mut aws, demo.recorded_job(), &[&web, &leaked]).await;
    assert!((60.0..70.0).contains(&written_at(&aws, &web.balancer)));
}

#[tokio::test(start_paused = true)]
async fn a_classic_balancer_with_a_strangers_instance_stays() {
    let (mut aws, demo) = gone();
    let (web, stranger) = (aws.classic_service(&demo, "web"), aws.instance(VPC, &[]));
    aws.register(&web.balancer, &stranger);
    finds_alive(&mut aws, demo.recorded_job(), &[]).await;
    assert_reason(
        &aws.survey(demo.recorded_job()).await,
        &web.balancer,
        Reason::Serves(stranger),
    );
}

#[tokio::test(start_paused = true)]
async fn nobody_is_told_to_unprotect_a_balancer_that_serves_a_stranger() {
    let (mut aws, demo) = gone();
    let (web, stranger) = (aws.ingress(&demo, "web"), aws.instance(OTHER_VPC, &[]));
    aws.register(&target_group(&web), &stranger);
    aws.protect(&web.balancer);
    assert_reason(
        &is_blocked(&mut aws, demo.recorded_job(), &[]).await,
        &web.balancer,
        Reason::Serves(stranger),
    );
}

/// A network balancer, and the application balancer that is its target.
fn fronted() -> (Aws, Eks, Stack, Stack) {
    let (mut aws, demo) = gone();
    let (front, back) = (
        aws.controller_stack(&demo, Controller::Service, "front"),
        aws.ingress(&demo, "back"),
    );
    aws.register(&target_group(&front), &back.balancer);
    (aws, demo, front, back)
}

#[tokio::test(start_paused = true)]
async fn the_balancer_in_front_goes_first() {
    let (mut aws, demo, front, back) = fronted();
    assert_reason(
        &aws.survey(demo.recorded_job()).await,
        &back.balancer,
        Reason::Leftover,
    );
    clears(&mut aws, demo.recorded_job(), &[&front, &back]).await;
    assert!(written_at(&aws, &front.balancer) < written_at(&aws, &back.balancer));
}

#[tokio::test(start_paused = true)]
async fn the_balancer_in_front_of_one_that_serves_a_stranger_stays() {
    let (mut aws, demo, front, back) = fronted();
    let stranger = aws.instance(OTHER_VPC, &[]);
    aws.register(&target_group(&back), &stranger);
    assert_reason(
        &is_blocked(&mut aws, demo.recorded_job(), &[]).await,
        &front.balancer,
        Reason::Serves(stranger),
    );
}

#[tokio::test(start_paused = true)]
async fn the_balancer_in_front_of_a_kept_one_stays() {
    let (mut aws, demo, front, back) = fronted();
    aws.tag(&back.balancer, KEEP_TAG, "true");
    assert_reason(
        &clears(&mut aws, demo.recorded_job(), &[]).await,
        &front.balancer,
        Reason::Serves(back.balancer),
    );
}

#[tokio::test(start_paused = true)]
async fn the_balancer_behind_a_strangers_stays() {
    let (mut aws, demo, front, back) = fronted();
    front.ids().iter().for_each(|id| aws.strip_tags(id));
    assert_reason(
        &ends(&mut aws, demo.recorded_job(), Ending::Blocked, &[]).await,
        &back.balancer,
        Reason::Held,
    );
}

#[test]
fn an_address_block_holds_exactly_its_own_addresses() {
    for (block, address, is_inside) in [
        ("10.0.0.1", "10.0.0.1", true),
        ("10.0.0.1", "10.0.0.0", false),
        ("0.0.0.0/0", "10.0.0.1", true),
        ("0.0.0.0/0", "::1", false),
        ("2600:1:2:3:4::/80", "2600:1:2:3:4:ffff::1", true),
        ("2600:1:2:3:4::/80", "2600:1:2:3:5::", false),
        ("::/0", "2600::1", true),
    ] {
        let contains = crate::sweep::model::address_block(block)
            .unwrap()
            .contains(&address.parse::<std::net::IpAddr>().unwrap());
        assert_eq!(contains, is_inside, "{address} in {block}");
    }
    assert_eq!(
        ["10.0.0.0/33", "10.0.0.0/", "ten"].map(crate::sweep::model::address_block),
        [None; 3]
    );
}

#[tokio::test(start_paused = true)]
async fn an_address_is_a_strangers_if_its_instance_is_whatever_the_interface_says() {
    assert_serves(|aws, demo| {
        let stranger = aws.instance(VPC, &[]);
        address(&aws.cni_interface(demo, &stranger))
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn an_address_that_a_dead_node_has_yet_to_release_is_not_served() {
    let (mut aws, demo) = gone();
    let (web, node) = (aws.ingress(&demo, "web"), aws.dead_node(&demo));
    let trunk = aws.trunk_interface(&demo, &node);
    let branch = aws.branch_interface(&demo, &trunk);
    aws.interfaces
        .edit(&branch, |branch| branch.available = false);
    aws.register(&target_group(&web), &address(&branch));
    assert_reason(
        &aws.survey(demo.recorded_job()).await,
        &web.balancer,
        Reason::Leftover,
    );
}

#[tokio::test(start_paused = true)]
async fn a_pod_that_died_late_in_the_teardown_is_given_time_to_fail_its_checks() {
    let (mut aws, demo) = gone();
    (aws.delays.termination, aws.delays.health_check) =
        (Delay::exactly(200.0), Delay::exactly(60.0));
    let (web, node) = (aws.ingress(&demo, "web"), aws.karpenter_node(&demo));
    aws.register(&target_group(&web), &address(&aws.primary_interface(&node)));
    aws.protect(&web.balancer);
    let outcome = is_blocked(
        &mut aws,
        demo.recorded_job()
            .with(|it| it.options.also_remove = [Kind::Instance].into()),
        &[&node],
    )
    .await;
    assert_reason(
        &outcome,
        &web.balancer,
        Reason::Protected(vec![Protection::Deletion]),
    );
}
