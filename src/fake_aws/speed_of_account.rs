//! The speed of `scan --all` and `reap`, in simulated time and in calls.

use super::speed::{report, size};
use super::{Aws, Delays, Load, VPC};
use crate::cli::tests::rig::Rig;
use crate::shell::exit::Exit;
use crate::sweep::model::{ApiCall, ClusterPart};

fn leave_dead(aws: &mut Aws, vpc: &str, index: usize, load: Load) {
    let eks = aws.cluster_in(vpc, &format!("ci-{index}"));
    aws.delete_cluster_now(&eks);
    load.leave_behind(aws, &eks);
}

/// Reports its time, census included, and its floor, and returns their ratio.
async fn times_floor(name: &str, mut aws: Aws, interfaces: usize, shares_vpc: bool) -> f64 {
    let count = if shares_vpc {
        size(16, 40)
    } else {
        size(40, 200)
    };
    for index in 0..count {
        let vpc = if shares_vpc {
            VPC.to_owned()
        } else {
            aws.vpc()
        };
        leave_dead(&mut aws, &vpc, index, Load::usual(interfaces, 2));
    }
    let reap = Rig::in_ci()
        .run(&mut aws, "reap --yes --older-than 0s")
        .await;

    assert_eq!(reap.exit, Exit::CLEAR, "{reap}");
    assert_eq!(aws.ids().len(), count);
    let floor = Load::usual(count * interfaces, count * 2).floor(&aws);
    report(&format!("{name}_calls"), aws.calls.len() as f64);
    report(&format!("{name}_seconds"), aws.now) / report(&format!("{name}_floor_seconds"), floor)
}

#[tokio::test(start_paused = true)]
async fn a_census_of_sixty_vpcs_takes_under_200_calls() {
    let mut aws = Aws::new();
    for index in 0..60 {
        let vpc = aws.vpc();
        leave_dead(&mut aws, &vpc, index, Load::usual(4, 2));
        if index % 2 == 0 {
            let live = aws.cluster_in(&vpc, &format!("live-{index}"));
            let node = aws.node(&live);
            aws.cni_interface(&live, &node);
            aws.ingress(&live, "web");
            aws.cluster_part(&live, ClusterPart::Addon, "coredns", "ACTIVE");
        }
    }

    let scan = Rig::in_ci().run(&mut aws, "scan --all --json").await.json();

    let clusters = scan["clusters"].as_array().unwrap();
    let dead = clusters.iter().filter(|it| it["state"] == "dead");
    assert_eq!((clusters.len(), dead.count()), (90, 60));
    report("census_seconds", aws.now);
    assert!(report("census_calls", aws.calls.len() as f64) < 200.0);
}

#[tokio::test(start_paused = true)]
async fn dead_clusters_go_at_the_rate_limit() {
    assert!(times_floor("reap", Aws::new(), 20, false).await < 1.1);
}

#[tokio::test(start_paused = true)]
async fn dead_clusters_of_one_vpc_go_at_the_rate_limit() {
    assert!(times_floor("reap_one_vpc", Aws::new(), 20, true).await < 1.2);
}

#[tokio::test(start_paused = true)]
async fn dead_clusters_that_left_only_balancers_go_near_elbs_limit() {
    assert!(times_floor("reap_balancers", Aws::new(), 0, false).await < 1.75);
}

#[tokio::test(start_paused = true)]
async fn dead_clusters_go_beside_other_pipelines_and_with_real_delays() {
    let mut aws = Aws::new();
    (aws.elb_spare, aws.delays) = (Some(3.0), Delays::REAL);
    assert!(times_floor("reap_crowded", aws, 4, false).await < 3.8);
}

#[tokio::test(start_paused = true)]
async fn a_fleet_shares_its_listings() {
    let mut aws = Aws::new();
    for index in 0..30 {
        let vpc = aws.vpc();
        leave_dead(&mut aws, &vpc, index, Load::usual(4, 2));
    }

    let reap = Rig::in_ci()
        .run(&mut aws, "reap --yes --older-than 0s")
        .await;

    assert_eq!(reap.exit, Exit::CLEAR, "{reap}");
    assert!(report("fleet_calls_each", aws.calls.len() as f64 / 30.0) <= 25.0);
}

#[tokio::test(start_paused = true)]
async fn whole_networks_go_near_the_limit_on_deleting_endpoints() {
    let (mut aws, count) = (Aws::new(), 20);
    for index in 0..count {
        let vpc = aws.vpc();
        let eks = aws.cluster_in(&vpc, &format!("ci-{index}"));
        aws.delete_cluster_now(&eks);
        aws.whole_network(&eks, 2);
    }

    let reap = Rig::in_ci()
        .run(
            &mut aws,
            "reap --yes --older-than 0s --vpc-tag Env=ci --also-remove network",
        )
        .await;

    assert_eq!((reap.exit, aws.ids().len()), (Exit::CLEAR, 0), "{reap}");
    // Each takes one call for its endpoints. The last network's NAT gateways go after that.
    let floor = (f64::from(count) - 4.0) / 0.3 + aws.delays.nat_deletion.0 + aws.delays.release.0;
    assert!(report("networks_seconds", aws.now) / report("networks_floor_seconds", floor) < 1.35);
}

#[tokio::test(start_paused = true)]
async fn names_in_one_vpc_share_its_listings() {
    let mut aws = Aws::new();
    (0..40).for_each(|index| leave_dead(&mut aws, VPC, index, Load::usual(2, 2)));

    Rig::in_ci().run(&mut aws, &format!("explain {VPC}")).await;

    for listing in [
        ApiCall::DescribeInterfaces,
        ApiCall::DescribeGroups,
        ApiCall::DescribeTargetGroups,
        ApiCall::DescribeBalancers,
    ] {
        assert!((1..=3).contains(&aws.count(listing)), "{listing:?}");
    }
}
