//! Changes between the listing and the removal, and an AWS that is slow to answer.

use super::harness::*;

#[tokio::test(start_paused = true)]
async fn a_keep_tag_added_after_the_listing_is_honoured() {
    let (mut aws, demo) = gone();
    let (classic, web, node) = (
        aws.classic_service(&demo, "db"),
        aws.ingress(&demo, "web"),
        aws.karpenter_node(&demo),
    );
    for (api_call, id) in [
        (ApiCall::DescribeClassicTags, classic.balancer),
        (ApiCall::DescribeBalancerTags, web.balancer),
        (ApiCall::DescribeInstances, node),
    ] {
        aws.before(api_call, 1, |aws| {
            aws.after(0.01, move |aws| aws.tag(&id, KEEP_TAG, "true"))
        });
    }
    clears(&mut aws, also(&demo, &[Kind::Instance]), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn a_classic_name_that_someone_else_has_taken_is_not_deleted() {
    let (mut aws, demo) = gone();
    let web = aws.classic_service(&demo, "web");
    let name = web.balancer.clone();
    let take_name = move |aws: &mut Aws| {
        let copied = aws.balancers[&name].tags.clone();
        aws.remove(&name);
        aws.balancer(OTHER_VPC, BalancerType::Classic, &name, &[]);
        aws.balancers.edit(&name, |balancer| balancer.tags = copied);
    };
    aws.before(ApiCall::DescribeClassicTags, 1, |aws| {
        aws.after(0.01, take_name)
    });
    clears(&mut aws, demo.job(), &[&web.group, &web.rule]).await;
    assert!(aws.exists(&web.balancer));
}

#[tokio::test(start_paused = true)]
async fn a_new_balancers_group_is_not_taken_for_an_orphan_on_an_old_listing() {
    let (mut aws, demo) = gone();
    let waited_for = aws.karpenter_node(&demo);
    aws.delays.termination = Delay::exactly(60.0);
    aws.terminate(&waited_for);
    let (backend, _) = aws.backend_group(&demo);
    aws.tag(&backend, KEEP_TAG, "true");
    let prod = renamed(&demo, "prod");
    aws.after(20.0, move |aws| {
        let web = aws.classic_service(&prod, "web");
        aws.strip_tags(&web.group);
        aws.interfaces.edit(&web.interface, |interface| {
            interface.groups = [backend].into()
        });
        aws.detach(&web.interface);
    });
    clears(&mut aws, demo.job(), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn a_cluster_that_comes_to_life_stops_a_long_batch() {
    let (mut aws, demo) = gone();
    for _ in 0..400 {
        aws.interface(VPC, "", &[&demo.node_group]);
    }
    let reborn = demo.clone();
    aws.after(5.0, move |aws| drop(aws.self_managed_node(&reborn)));
    let outcome = aws
        .sweep_with(demo.job(), Limits::default(), Patience::None)
        .await;
    assert_eq!(outcome.ending, Ending::StayedAlive);
    let mut writes = aws.calls.iter().filter(|call| call.write.is_some());
    assert!(writes.all(|call| call.at < 20.0));
    assert!(aws.interfaces.values().count() > 150);
}

#[tokio::test(start_paused = true)]
async fn a_keep_tag_added_during_a_long_batch_is_honoured() {
    let (mut aws, demo) = gone();
    let mut leaked = Vec::from_iter((0..300).map(|_| aws.interface(VPC, "", &[&demo.node_group])));
    let kept = leaked.remove(190);
    aws.after(5.0, move |aws| aws.tag(&kept, KEEP_TAG, "true"));
    clears(&mut aws, demo.job(), &[&leaked]).await;
}

#[tokio::test(start_paused = true)]
async fn protection_switched_off_during_the_run_frees_the_balancer() {
    let (mut aws, demo) = gone();
    let (web, node) = (aws.ingress(&demo, "web"), aws.karpenter_node(&demo));
    aws.protect(&web.balancer);
    aws.terminate(&node);
    aws.after(5.0, |aws| aws.protected.clear());
    clears(&mut aws, demo.job(), &[&web]).await;
}

#[tokio::test(start_paused = true)]
async fn a_removal_whose_reply_was_lost_is_recorded_all_the_same() {
    let (mut aws, demo) = gone();
    let leaked = aws.leaked_interface(&demo);
    aws.fail(ApiCall::DeleteInterface, 1, Fault::LostReply);
    let outcome = clears(&mut aws, demo.job(), &[&leaked]).await;
    assert_eq!((outcome.removed.len(), outcome.unconfirmed.len()), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn short_and_empty_pages_hide_nothing() {
    let (mut aws, demo) = gone();
    let stacks = Controller::ALL
        .map(|controller| aws.controller_stack(&demo, controller, "web"))
        .to_vec();
    (aws.page_size, aws.empty_pages) = (3, true);
    clears(&mut aws, demo.job(), &[&stacks]).await;
}

#[tokio::test(start_paused = true)]
async fn with_a_third_of_calls_throttled_150_interfaces_and_25_balancers_all_go() {
    let (mut aws, demo) = gone();
    let leaked = Vec::from_iter((0..150).map(|_| aws.leaked_interface(&demo)));
    let controllers = Controller::ALL.into_iter().cycle().take(25);
    let stacks = Vec::from_iter(
        controllers.map(|controller| aws.controller_stack(&demo, controller, "web")),
    );
    aws.ingress(&renamed(&demo, "demo-2"), "web");
    let mut dice = fastrand::Rng::with_seed(3);
    aws.inject(move |_, _| (dice.u8(..3) == 0).then_some(Fault::Error(ErrorKind::Throttled)));
    clears(&mut aws, demo.job(), &[&leaked, &stacks]).await;
    let throttled = aws
        .calls
        .iter()
        .filter(|call| call.error == Some(ErrorKind::Throttled));
    assert!(throttled.count() * 4 > aws.calls.len());
}
