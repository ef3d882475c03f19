//! Speed in simulated time and in calls, which no machine's load can change. `bench/memory.py`
//! reads the `bench:` lines.

use std::time::Duration;

use futures::future::join_all;
use tokio_util::sync::CancellationToken;

use super::run::sweeper;
use super::{Aws, Delay, Delays, Load, OTHER_VPC, address};
use crate::fake_aws::Limits;
use crate::sweep::model::{BalancerType, ClusterPart, ErrorKind};
use crate::sweep::run::endings::Patience;
use crate::sweep::run::outcome::Ending;

pub(super) fn report(name: &str, value: f64) -> f64 {
    println!("bench: {name} = {value:.3}");
    value
}

/// The benchmark runs the costliest scenarios at their full size, and the tests at a smaller one.
pub(super) fn size(in_tests: usize, in_benchmark: usize) -> usize {
    std::env::var_os("CLEANUP_BENCHMARK").map_or(in_tests, |_| in_benchmark)
}

fn throttled_percent(aws: &Aws) -> f64 {
    let throttled = aws
        .calls
        .iter()
        .filter(|call| call.error == Some(ErrorKind::Throttled));
    100.0 * throttled.count() as f64 / aws.calls.len() as f64
}

async fn sweep_gone_cluster(mut aws: Aws, load: Load) -> Aws {
    let demo = aws.gone_cluster("demo");
    let others = load.leave_behind(&mut aws, &demo);
    let limits = Limits {
        timeout: Duration::from_secs(3600),
        ..Limits::default()
    };
    let outcome = aws
        .sweep_with(demo.recorded_job(), limits, Patience::None)
        .await;
    assert_eq!(outcome.ending, Ending::Clear);
    assert_eq!(aws.ids(), others.into_iter().collect());
    aws
}

/// Reports its time and its floor, and returns their ratio.
async fn times_floor(name: &str, aws: Aws, load: Load) -> (f64, Aws) {
    let aws = sweep_gone_cluster(aws, load).await;
    report(
        &format!("{name}_throttled_percent"),
        throttled_percent(&aws),
    );
    let floor = report(&format!("{name}_floor_seconds"), load.floor(&aws));
    (report(&format!("{name}_seconds"), aws.now) / floor, aws)
}

/// The median and the worst time from AWS's last act to the guard's return.
async fn lag_behind_aws(delays: Delays) -> (f64, f64) {
    let mut lags = Vec::new();
    for seed in 0..size(5, 21) as u64 {
        let mut aws = Aws::seeded(seed);
        aws.delays = delays;
        let demo = aws.cluster("demo");
        let (classic, ingress) = (aws.classic_service(&demo, "api"), aws.ingress(&demo, "web"));
        for _ in 0..2 {
            let node = aws.node(&demo);
            let pods = aws.cni_interface(&demo, &node);
            aws.register(&classic.balancer, &node);
            aws.register(ingress.target_group.as_ref().unwrap(), &address(&pods));
        }
        // So that EKS leaves its group behind.
        aws.rule(&demo.node_group, &demo.cluster_group);
        aws.destroy(&demo);
        assert_eq!(aws.sweep(demo.job()).await.ending, Ending::Clear);
        assert_eq!(aws.ids(), [demo.node_group].into());
        lags.push(aws.now - aws.last_change);
    }
    lags.sort_by(f64::total_cmp);
    (lags[lags.len() / 2], lags[lags.len() - 1])
}

#[tokio::test(start_paused = true)]
async fn the_guard_returns_soon_after_aws_has_done_its_part() {
    let staleness = Delay::exactly(0.0);
    let (median, worst) = lag_behind_aws(Delays {
        staleness,
        ..Delays::REAL
    })
    .await;
    assert!(report("return_median_seconds", median) < 5.0);
    assert!(report("return_worst_seconds", worst) < 10.0);
}

/// For five seconds any read may show the cluster again, and then for five more what was last removed.
#[tokio::test(start_paused = true)]
async fn stale_reads_delay_the_return_by_seconds_only() {
    let (median, worst) = lag_behind_aws(Delays::REAL).await;
    report("stale_return_median_seconds", median);
    assert!(report("stale_return_worst_seconds", worst) < 15.0);
}

#[tokio::test(start_paused = true)]
async fn a_few_leftovers_take_little_longer_than_their_release() {
    let (_, aws) = times_floor("small", Aws::new(), Load::usual(4, 2)).await;
    assert!(aws.now < 4.5 && report("small_calls", aws.calls.len() as f64) <= 80.0);
}

#[tokio::test(start_paused = true)]
async fn hundreds_of_leftovers_go_at_the_rate_limit() {
    let (ratio, aws) = times_floor("large", Aws::new(), Load::usual(300, 40)).await;
    assert!(ratio < 1.04 && throttled_percent(&aws) < 2.0);
}

#[tokio::test(start_paused = true)]
async fn thousands_of_leftovers_go_at_the_rate_limit() {
    assert!(
        times_floor("huge", Aws::new(), Load::usual(5000, 500))
            .await
            .0
            < 1.05
    );
}

#[tokio::test(start_paused = true)]
async fn balancers_with_many_target_groups_go_at_the_rate_limit() {
    let load = Load {
        ingresses: 20,
        target_groups: 25,
        ..Load::default()
    };
    assert!(times_floor("wide", Aws::new(), load).await.0 < 1.15);
}

#[tokio::test(start_paused = true)]
async fn balancers_go_at_the_rate_that_other_pipelines_leave() {
    let (mut aws, load) = (
        Aws::new(),
        Load {
            ingresses: 20,
            target_groups: 8,
            ..Load::default()
        },
    );
    aws.elb_spare = Some(3.0);
    // Throttled retries make this vary by a fifth from one jitter to the next.
    assert!(times_floor("crowded", aws, load).await.0 < 1.38);
}

#[tokio::test(start_paused = true)]
async fn a_cluster_in_a_huge_vpc_goes_within_a_few_listings() {
    let (mut aws, load) = (
        Aws::new(),
        Load {
            foreign_interfaces: 20_000,
            ..Load::usual(4, 2)
        },
    );
    aws.delays.per_interface = 2.4 / 1000.0;
    let listing = report("vast_listing_seconds", load.listing(&aws));
    assert!(report("vast_seconds", sweep_gone_cluster(aws, load).await.now) < 5.0 * listing);
}

#[tokio::test(start_paused = true)]
async fn a_wait_beside_foreign_interfaces_seldom_lists_them() {
    let foreign = size(600, 5000);
    let mut aws = Aws::new();
    aws.delays = Delays::REAL;
    let demo = aws.cluster("demo");
    let node = aws.node(&demo);
    aws.cni_interface(&demo, &node);
    let others = Load {
        foreign_interfaces: foreign,
        ..Load::usual(0, 2)
    }
    .leave_behind(&mut aws, &demo);
    aws.destroy(&demo);
    assert_eq!(aws.sweep(demo.job()).await.ending, Ending::Clear);
    assert_eq!(aws.ids(), others.into_iter().collect());
    let listings = aws.interfaces_listed as f64 / foreign as f64;
    assert!(report("waiting_listings_per_minute", listings / aws.now * 60.0) < 3.0);
}

/// The benchmark runs it at two sizes, and measures the process.
#[tokio::test(start_paused = true)]
async fn calls_grow_no_faster_than_objects() {
    let objects: usize = std::env::var("CLEANUP_OBJECTS").map_or(1000, |text| {
        text.parse().expect("CLEANUP_OBJECTS is a count")
    });
    // Two balancers, with their interfaces, groups, rules and one target group, are nine objects.
    let balancers = objects / 50;
    let aws = sweep_gone_cluster(
        Aws::new(),
        Load::usual(objects - balancers / 2 * 9, balancers),
    )
    .await;
    assert!(report("calls_per_object", aws.calls.len() as f64 / objects as f64) < 1.5);
}

#[tokio::test(start_paused = true)]
async fn waiting_for_a_live_cluster_takes_under_a_call_a_second() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let node = aws.node(&demo);
    aws.cni_interface(&demo, &node);
    aws.ingress(&demo, "web");
    for addon in ["coredns", "kube-proxy", "vpc-cni"] {
        aws.cluster_part(&demo, ClusterPart::Addon, addon, "ACTIVE");
    }
    for index in 0..2000 {
        let name = format!("other-{index}");
        let balancer = aws.balancer(OTHER_VPC, BalancerType::Application, &name, &[]);
        aws.target_group(OTHER_VPC, &name, Some(&balancer));
    }
    assert_eq!(aws.sweep(demo.job()).await.ending, Ending::StayedAlive);
    assert!(report("waiting_calls_per_second", aws.calls.len() as f64 / aws.now) < 1.0);
}

#[tokio::test(start_paused = true)]
async fn fifty_guards_share_one_account() {
    const GUARDS: usize = 50;
    let (interfaces, balancers) = (20, 2);
    let mut aws = Aws::new();
    let scopes = Vec::from_iter((0..GUARDS).map(|index| {
        let eks = aws.cluster_in(&format!("vpc-{index:017x}"), &format!("ci-{index}"));
        aws.delete_cluster_now(&eks);
        Load::usual(interfaces, balancers).leave_behind(&mut aws, &eks);
        eks.job()
    }));
    let never = CancellationToken::new();
    let guard = async |(client, job)| {
        sweeper(client, job, Limits::default())
            .sweep(Patience::None, &never)
            .await
    };
    let outcomes = aws
        .with_clients(GUARDS, async |clients| {
            join_all(clients.into_iter().zip(scopes).map(guard)).await
        })
        .await;
    assert!(
        outcomes
            .iter()
            .all(|outcome| outcome.ending == Ending::Clear)
    );
    assert_eq!(aws.ids().len(), GUARDS);
    let floor = report(
        "guards_floor_seconds",
        Load::usual(GUARDS * interfaces, GUARDS * balancers).floor(&aws),
    );
    let throttled = report("guards_throttled_percent", throttled_percent(&aws));
    assert!(report("guards_seconds", aws.now) < 1.05 * floor && throttled < 33.0);
}
