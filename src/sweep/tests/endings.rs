//! Every way in which a run ends, and how soon.

use std::time::Duration;

use super::harness::*;
use crate::sweep::model::Protection;
use crate::sweep::run::observe::look::Failure;

async fn within(aws: &mut Aws, job: Job, limits: Limits) -> Outcome {
    aws.sweep_with(job, limits, Patience::Guard(limits.teardown_wait))
        .await
}

fn at_most(deletions: usize) -> Limits {
    Limits {
        max_deletions: Some(deletions),
        ..Limits::default()
    }
}

#[tokio::test(start_paused = true)]
async fn with_nothing_left_it_ends_within_a_second() {
    let (mut aws, demo) = gone();
    let outcome = clears(&mut aws, demo.job(), &[]).await;
    assert!(outcome.removed.is_empty() && aws.now < 1.0);
}

#[tokio::test(start_paused = true)]
async fn everything_removed_is_recorded_and_a_second_run_writes_nothing() {
    let (mut aws, demo) = gone();
    let web = aws.ingress(&demo, "web");
    let outcome = clears(&mut aws, demo.job(), &[&web]).await;
    let removed = Vec::from_iter(outcome.removed.iter().map(|finding| finding.object.id()));
    assert_eq!(
        removed,
        [&web.balancer, &target_group(&web), &web.rule, &web.group]
    );
    assert_evidence(&outcome, &web.rule, Evidence::NamesRemovedGroup(web.group));
    clears(&mut aws, demo.job(), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn a_survey_judges_a_live_cluster_as_if_it_were_gone_and_writes_nothing() {
    let (mut aws, demo, node) = live();
    let (web, pay) = (aws.ingress(&demo, "web"), aws.ingress(&demo, "pay"));
    aws.protect(&pay.balancer);
    let outcome = aws.survey(demo.job()).await;
    assert_removed_exactly(&aws, &[]);
    assert_reason(&outcome, &web.balancer, Reason::Leftover);
    assert_reason(&outcome, &web.interface, Reason::GoesWithBalancer);
    assert_reason(
        &outcome,
        &pay.balancer,
        Reason::Protected(vec![Protection::Deletion]),
    );
    assert_reason(&outcome, &node, Reason::ClusterCompute);
    assert_eq!(
        (outcome.ending, outcome.status.unwrap().phase),
        (Ending::Surveyed, Phase::Alive)
    );
}

#[tokio::test(start_paused = true)]
async fn a_guard_wired_behind_its_cluster_succeeds_once_nothing_more_can_leak() {
    let (mut aws, demo, node) = live();
    let leaked = aws.cni_interface(&demo, &node);
    aws.destroy_compute(&demo);
    ends(&mut aws, demo.job(), Ending::Idle, &[&leaked]).await;
    assert!((75.0..85.0).contains(&aws.now));
}

#[tokio::test(start_paused = true)]
async fn a_guard_wired_behind_its_cluster_fails_if_balancers_are_left() {
    let (mut aws, demo, _) = live();
    aws.ingress(&demo, "web");
    aws.destroy_compute(&demo);
    ends(&mut aws, demo.job(), Ending::StayedAlive, &[]).await;
}

#[tokio::test(start_paused = true)]
async fn a_cluster_with_only_karpenters_nodes_is_not_idle() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.karpenter_node(&demo);
    ends(&mut aws, demo.job(), Ending::StayedAlive, &[]).await;
}

#[tokio::test(start_paused = true)]
async fn signs_of_a_teardown_extend_the_wait() {
    let (mut aws, demo, _) = live();
    aws.delays.drain = Delay::exactly(100.0);
    aws.delays.termination = Delay::exactly(100.0);
    aws.destroy(&demo);
    let limits = Limits {
        teardown_wait: Duration::from_secs(30),
        ..Limits::default()
    };
    assert_eq!(
        within(&mut aws, demo.job(), limits).await.ending,
        Ending::Clear
    );
}

#[tokio::test(start_paused = true)]
async fn a_stranger_that_holds_one_of_the_clusters_groups_fails_the_run_at_once() {
    let (mut aws, demo) = gone();
    let (backend, _) = aws.backend_group(&demo);
    let lambda = lambda_interface(&mut aws, &backend);
    let outcome = ends(&mut aws, demo.job(), Ending::Blocked, &[]).await;
    assert_eq!(obstacles(&outcome), [&backend]);
    assert_eq!(finding(&outcome, &backend).held_by[0].id, lambda);
    assert!(aws.now < 2.0);
}

#[tokio::test(start_paused = true)]
async fn strangers_on_a_guarded_group_are_named_whole_and_fail_nothing() {
    let (mut aws, demo) = gone();
    let bastion = aws.instance(VPC, &[&demo.node_group]);
    let balancer = aws.balancer(
        VPC,
        BalancerType::Application,
        "terraforms",
        &[&demo.node_group],
    );
    let (controllers, rule) = aws.backend_group(&renamed(&demo, "prod"));
    aws.remove(&rule);
    aws.rule(&controllers, &demo.node_group);
    let outcome = clears(&mut aws, demo.job(), &[]).await;
    assert_eq!(
        foreign_holders(&outcome),
        [&bastion, &balancer, &controllers]
    );
}

#[tokio::test(start_paused = true)]
async fn a_stranger_that_is_shutting_down_is_waited_for_only_on_a_guarded_group() {
    for (is_guarded, seconds) in [(true, 10.0..15.0), (false, 0.0..1.0)] {
        let (mut aws, demo) = gone();
        let group = is_guarded.then_some(demo.node_group.as_str());
        let stranger = aws.instance(VPC, group.as_slice());
        aws.terminate(&stranger);
        clears(&mut aws, demo.job(), &[]).await;
        assert!(seconds.contains(&aws.now), "{}", aws.now);
    }
}

#[tokio::test(start_paused = true)]
async fn a_denied_removal_fails_the_run_at_once_and_holds_up_only_what_depends_on_it() {
    for api_call in [
        ApiCall::DeleteInterface,
        ApiCall::DeleteBalancer,
        ApiCall::DeleteTargetGroup,
        ApiCall::RevokeIngress,
        ApiCall::DeleteGroup,
        ApiCall::TerminateInstance,
        ApiCall::DeleteLaunchTemplate,
        ApiCall::RemoveRole,
    ] {
        let (mut aws, demo) = gone();
        aws.leaked_interface(&demo);
        aws.ingress(&demo, "web");
        aws.karpenter_node(&demo);
        aws.karpenter_template(&demo);
        aws.karpenter_profile(&demo);
        let volume = aws.csi_volume(&demo, None);
        aws.deny(api_call);
        let outcome = aws.sweep(every_kind(&demo)).await;
        assert_eq!(outcome.ending, Ending::Blocked, "{api_call:?}");
        let reason = &finding(&outcome, obstacles(&outcome)[0]).reason;
        assert!(
            matches!(reason, Reason::Refused(error) if error.api_call == api_call),
            "{reason:?}"
        );
        assert!(
            aws.count(api_call) == 1 && aws.now < 20.0 && !aws.exists(&volume),
            "{api_call:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_look_that_is_denied_or_has_no_credentials_fails_at_once_and_removes_nothing() {
    for api_call in [
        ApiCall::DescribeCluster,
        ApiCall::DescribeInstances,
        ApiCall::DescribeInterfaces,
        ApiCall::DescribeGroups,
        ApiCall::DescribeRules,
        ApiCall::DescribeBalancers,
        ApiCall::DescribeBalancerTags,
        ApiCall::DescribeTargetGroups,
    ] {
        for kind in [ErrorKind::Denied, ErrorKind::Credentials] {
            let (mut aws, demo) = gone();
            aws.leaked_interface(&demo);
            aws.ingress(&demo, "web");
            aws.fail(api_call, usize::MAX, Fault::Error(kind));
            let ending = aws.sweep(demo.job()).await.ending;
            assert!(
                matches!(&ending, Ending::Failed(Failure::Cloud(error)) if error.api_call == api_call),
                "{ending:?}"
            );
            assert!(aws.writes().is_empty() && aws.now < 1.0, "{api_call:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn time_runs_out_on_what_aws_never_releases() {
    let (mut aws, demo) = gone();
    let web = aws.ingress(&demo, "web");
    aws.delays.release = Delay::exactly(1e6);
    let limits = Limits {
        timeout: Duration::from_secs(90),
        ..Limits::default()
    };
    let outcome = within(&mut aws, demo.job(), limits).await;
    assert_eq!(
        (&outcome.ending, aws.now.round()),
        (&Ending::TimedOut(None), 90.0)
    );
    assert_reason(&outcome, &web.interface, Reason::GoesWithBalancer);
}

#[tokio::test(start_paused = true)]
async fn an_interrupt_ends_the_run_with_no_further_write() {
    let (mut aws, demo) = gone();
    let web = aws.classic_service(&demo, "web");
    aws.after(2.0, Aws::interrupt);
    ends(&mut aws, demo.job(), Ending::Interrupted, &[&web.balancer]).await;
    assert!(aws.now < 4.0);
}

#[tokio::test(start_paused = true)]
async fn max_deletions_fails_before_the_first_write() {
    let (mut aws, demo) = gone();
    let web = aws.ingress(&demo, "web");
    let outcome = within(&mut aws, demo.job(), at_most(3)).await;
    assert_eq!(
        outcome.ending,
        Ending::TooMany {
            limit: 3,
            wanted: 4
        }
    );
    assert_removed_exactly(&aws, &[]);
    assert_eq!(
        within(&mut aws, demo.job(), at_most(4)).await.ending,
        Ending::Clear
    );
    assert_removed_exactly(&aws, &[&web]);
}

#[tokio::test(start_paused = true)]
async fn max_deletions_counts_what_has_been_removed_already() {
    let (mut aws, demo, node) = live();
    let early = aws.leaked_interface(&demo);
    aws.cni_interface(&demo, &node);
    aws.destroy(&demo);
    assert_eq!(
        within(&mut aws, demo.job(), at_most(1)).await.ending,
        Ending::TooMany {
            limit: 1,
            wanted: 2
        }
    );
    assert_removed_exactly(&aws, &[&early]);
}
