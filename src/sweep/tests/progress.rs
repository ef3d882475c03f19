//! If AWS answers at all, a run gets on, and still sends no write on old evidence.

use std::time::Duration;

use super::harness::*;
use crate::fake_aws::Load;
use crate::report::{Voice, ending};
use crate::sweep::run::preflight::{self, Missing, Rejection};

/// A listing of its interfaces takes 50 seconds.
fn slow_vpc() -> (Aws, Eks) {
    let (mut aws, demo) = gone();
    Load {
        foreign_interfaces: 1000,
        ..Load::default()
    }
    .leave_behind(&mut aws, &demo);
    (aws.delays.per_interface, aws.page_size) = (0.05, 100);
    (aws, demo)
}

async fn for_seconds(aws: &mut Aws, job: Job, seconds: u64) -> Outcome {
    let limits = Limits {
        timeout: Duration::from_secs(seconds),
        ..Limits::default()
    };
    aws.sweep_with(job, limits, Patience::None).await
}

fn error_of(outcome: &Outcome) -> String {
    ending::error(outcome, Voice::CommandLine)
        .unwrap()
        .detail
        .to_string()
}

#[tokio::test(start_paused = true)]
async fn a_target_group_that_cannot_be_read_holds_up_only_its_own_balancer() {
    for fault in [Fault::Error(ErrorKind::Transient), Fault::Hang] {
        let (mut aws, demo) = gone();
        let (bad, others) = (
            aws.ingress(&demo, "a"),
            Vec::from_iter((0..30).map(|_| aws.ingress(&demo, "b"))),
        );
        let unreadable = Some(vec![target_group(&bad)]);
        aws.inject(move |_, call| {
            (call.api_call == ApiCall::DescribeTargetHealth && call.values == unreadable)
                .then_some(fault)
        });

        let outcome = for_seconds(&mut aws, demo.recorded_job(), 300).await;

        assert_removed_exactly(&aws, &[&others]);
        assert!(
            error_of(&outcome).contains("DescribeTargetHealth"),
            "{}",
            error_of(&outcome)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn every_kind_goes_though_a_listing_outlasts_its_evidence() {
    let (mut aws, demo) = slow_vpc();
    let (web, volume, template) = (
        aws.ingress(&demo, "web"),
        aws.csi_volume(&demo, None),
        aws.karpenter_template(&demo),
    );
    clears(&mut aws, every_kind(&demo), &[&web, &volume, &template]).await;
}

#[tokio::test(start_paused = true)]
async fn every_kind_goes_though_the_regions_balancers_take_a_minute_to_list() {
    let (mut aws, demo) = gone();
    for index in 0..60 {
        aws.balancer(
            OTHER_VPC,
            BalancerType::Application,
            &format!("other-{index}"),
            &[],
        );
    }
    (aws.page_size, aws.elb_spare) = (1, Some(1.0));
    let (web, volume) = (
        aws.classic_service(&demo, "web"),
        aws.csi_volume(&demo, None),
    );
    clears(&mut aws, every_kind(&demo), &[&web, &volume]).await;
}

#[tokio::test(start_paused = true)]
async fn a_group_that_is_put_to_use_during_a_slow_listing_keeps_its_rule() {
    let (mut aws, demo) = slow_vpc();
    let web = aws.classic_service(&demo, "web");
    remove_balancer(&mut aws, &web);
    // It is on the first page, which has been read by then.
    let user = aws.interfaces.values().next().unwrap().id.clone();
    aws.after(20.0, move |aws| {
        aws.interfaces
            .edit(&user, |it| it.groups.extend([web.group]))
    });
    is_blocked(&mut aws, demo.job(), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn a_deadline_gives_the_error_that_used_the_time_up() {
    for (api_call, seconds) in [
        (ApiCall::DeleteInterface, 60),
        (ApiCall::DeleteInterface, 1),
        (ApiCall::DescribeGroups, 1),
    ] {
        let (mut aws, demo) = gone();
        aws.leaked_interface(&demo);
        aws.fail(api_call, usize::MAX, Fault::Error(ErrorKind::Transient));
        let error = error_of(&for_seconds(&mut aws, demo.job(), seconds).await);
        assert!(
            error.contains(api_call.permission()) && error.contains("InternalError"),
            "{error}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_deadline_blames_no_error_that_has_passed() {
    let (mut aws, demo) = gone();
    aws.ingress(&demo, "web");
    aws.delays.release = Delay::exactly(600.0);
    aws.fail(
        ApiCall::DeleteBalancer,
        2,
        Fault::Error(ErrorKind::Transient),
    );
    assert_eq!(
        for_seconds(&mut aws, demo.job(), 60).await.ending,
        Ending::TimedOut(None)
    );
}

#[tokio::test(start_paused = true)]
async fn a_deleting_cluster_is_not_asked_for_its_compute() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let web = aws.classic_service(&demo, "web");
    aws.delete_cluster(&demo);
    for api_call in [ApiCall::ListNodeGroups, ApiCall::ListFargateProfiles] {
        aws.fail(api_call, usize::MAX, Fault::Error(ErrorKind::Other));
    }
    clears(&mut aws, demo.job(), &[&web]).await;
}

#[tokio::test(start_paused = true)]
async fn a_target_on_the_clusters_hybrid_nodes_is_no_stranger() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.clusters.edit("demo", |it| {
        it.remote_networks
            .extend(crate::sweep::model::address_block("192.168.0.0/20"))
    });
    let (hybrid, peered) = (aws.ingress(&demo, "hybrid"), aws.ingress(&demo, "peered"));
    aws.register(&target_group(&hybrid), "192.168.15.9");
    aws.register(&target_group(&peered), "192.168.16.9");
    aws.destroy(&demo);
    is_blocked(&mut aws, demo.job(), &[&hybrid]).await;
}

#[tokio::test(start_paused = true)]
async fn a_fargate_pod_that_is_slow_to_go_is_waited_for() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let web = aws.ingress(&demo, "web");
    let pod = aws.service_interface(VPC, "", "interface", &[&demo.cluster_group]);
    let arn = target_group(&web);
    aws.register(&arn, &address(&pod));
    aws.delete_cluster(&demo);
    aws.after(10.0, move |aws| {
        aws.remove(&pod);
        aws.targets.remove(&arn);
    });
    clears(&mut aws, demo.job(), &[&web]).await;
}

#[tokio::test(start_paused = true)]
async fn a_new_group_is_given_time_to_be_listed() {
    for (seconds, is_found) in [(8.0, true), (600.0, false)] {
        let (mut aws, demo) = gone();
        let (job, group) = (demo.job(), aws.groups[&demo.node_group].clone());
        aws.remove(&group.id);
        aws.after(seconds, move |aws| aws.groups.put(&group.id.clone(), group));
        let named = aws
            .with_client(async |client| {
                preflight::identify(&client, &mut job.scope.clone(), Missing::MayBeNew).await
            })
            .await;
        assert_eq!(
            named.err(),
            (!is_found).then_some(Rejection::NoGroup(demo.node_group))
        );
    }
}

#[tokio::test(start_paused = true)]
async fn an_outage_at_the_start_is_sat_out() {
    let (mut aws, demo) = gone();
    aws.inject(|aws, _| (aws.now < 20.0).then_some(Fault::Error(ErrorKind::Transient)));
    let job = demo.job();
    let named = aws
        .with_client(async |client| {
            preflight::identify(&client, &mut job.scope.clone(), Missing::IsWrong).await
        })
        .await;
    assert_eq!(named, Ok(()));

    let began = aws.now;
    aws.inject(move |aws, _| {
        (aws.now < began + 20.0).then_some(Fault::Error(ErrorKind::Transient))
    });
    assert_eq!(aws.survey(job).await.ending, Ending::Surveyed);
}
