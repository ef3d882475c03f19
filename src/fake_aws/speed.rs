//! Speed in simulated time and in calls, which no machine's load can change. `bench/memory.py`
//! reads the `bench:` lines.

use std::time::Duration;

use futures::future::join_all;
use tokio_util::sync::CancellationToken;

use super::run::sweeper;
use super::{Aws, Delay, Delays, Eks, OTHER_VPC, address};
use crate::sweep::config::settings::Limits;
use crate::sweep::model::{BalancerType, ClusterPart, ErrorKind};
use crate::sweep::run::endings::Patience;
use crate::sweep::run::outcome::Ending;

const INTERFACES_PER_NODE: usize = 10;

fn report(name: &str, value: f64) -> f64 {
    println!("bench: {name} = {value:.3}");
    value
}

/// Half of the balancers are classic, and half are ALBs.
fn leave_behind(aws: &mut Aws, eks: &Eks, interfaces: usize, balancers: usize) {
    let mut node = String::new();
    for index in 0..interfaces {
        if index % INTERFACES_PER_NODE == 0 {
            node = aws.dead_node(eks);
        }
        aws.cni_interface(eks, &node);
    }
    for _ in 0..balancers / 2 {
        aws.classic_service(eks, "web");
        aws.ingress(eks, "web");
    }
}

/// The slowest bucket's time for the deletes alone, or else the release of a balancer's interfaces.
fn floor(interfaces: usize, balancers: usize) -> f64 {
    let time = |calls: usize, burst: f64, per_second: f64| (calls as f64 - burst) / per_second;
    let buckets = [
        time(interfaces, 100.0, 5.0),
        time(balancers, 50.0, 5.0),
        time(balancers / 2, 20.0, 3.0),
        time(balancers * 3 / 2, 40.0, 10.0),
    ];
    buckets.into_iter().fold(Delays::SHORT.release.0, f64::max)
}

fn throttled_percent(aws: &Aws) -> f64 {
    let throttled = aws
        .calls
        .iter()
        .filter(|call| call.error == Some(ErrorKind::Throttled));
    100.0 * throttled.count() as f64 / aws.calls.len() as f64
}

async fn sweep_gone_cluster(interfaces: usize, balancers: usize) -> Aws {
    fastrand::seed(0);
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    leave_behind(&mut aws, &demo, interfaces, balancers);
    let limits = Limits {
        timeout: Duration::from_secs(24 * 3600),
        ..Limits::default()
    };
    let outcome = aws.sweep_with(demo.scope(), limits, Patience::None).await;
    assert_eq!(outcome.ending, Ending::Clear);
    assert_eq!(aws.ids(), [demo.node_group].into());
    aws
}

/// The median and the worst time from AWS's last act to the guard's return.
async fn lag_behind_aws(delays: Delays) -> (f64, f64) {
    let mut lags = Vec::new();
    for seed in 0..21 {
        fastrand::seed(seed);
        let mut aws = Aws::new();
        (aws.rng, aws.delays) = (fastrand::Rng::with_seed(seed), delays);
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
        assert_eq!(aws.sweep(demo.scope()).await.ending, Ending::Clear);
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
    let aws = sweep_gone_cluster(4, 2).await;
    assert!(report("small_seconds", aws.now) < 5.0);
}

#[tokio::test(start_paused = true)]
async fn hundreds_of_leftovers_go_at_the_rate_limit() {
    let aws = sweep_gone_cluster(300, 40).await;
    assert!(report("large_seconds", aws.now) < 1.08 * floor(300, 40));
    assert!(throttled_percent(&aws) < 2.0);
}

#[tokio::test(start_paused = true)]
async fn thousands_of_leftovers_go_at_the_rate_limit() {
    let aws = sweep_gone_cluster(5000, 500).await;
    let floor = report("huge_floor_seconds", floor(5000, 500));
    report("huge_throttled_percent", throttled_percent(&aws));
    assert!(report("huge_seconds", aws.now) < 1.05 * floor);
}

/// The benchmark runs it at two sizes, and measures the process.
#[tokio::test(start_paused = true)]
async fn calls_grow_no_faster_than_objects() {
    let objects: usize = std::env::var("CLEANUP_OBJECTS").map_or(1000, |text| {
        text.parse().expect("CLEANUP_OBJECTS is a count")
    });
    // Two balancers, with their interfaces, groups, rules and one target group, are nine objects.
    let balancers = objects / 50;
    let aws = sweep_gone_cluster(objects - balancers / 2 * 9, balancers).await;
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
    assert_eq!(aws.sweep(demo.scope()).await.ending, Ending::StayedAlive);
    assert!(report("waiting_calls_per_second", aws.calls.len() as f64 / aws.now) < 1.0);
}

#[tokio::test(start_paused = true)]
async fn fifty_guards_share_one_account() {
    const GUARDS: usize = 50;
    let (interfaces, balancers) = (20, 2);
    fastrand::seed(0);
    let mut aws = Aws::new();
    let scopes = Vec::from_iter((0..GUARDS).map(|index| {
        let eks = aws.cluster_in(&format!("vpc-{index:017x}"), &format!("ci-{index}"));
        aws.delete_cluster_now(&eks);
        leave_behind(&mut aws, &eks, interfaces, balancers);
        eks.scope()
    }));
    let never = CancellationToken::new();
    let guard = async |(client, scope)| {
        sweeper(client, scope, Limits::default())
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
        floor(GUARDS * interfaces, GUARDS * balancers),
    );
    report("guards_throttled_percent", throttled_percent(&aws));
    assert!(report("guards_seconds", aws.now) < 1.25 * floor);
}
