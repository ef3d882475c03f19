//! A guard's aliases are its cluster's, also for a command that finds them in tags.

use serde_json::json;

use super::account::HOUR;
use super::reap_guards::REAP;
use super::rig::Rig;
use super::sample;
use crate::fake_aws::{Aws, Eks, OTHER_VPC, VPC};
use crate::shell::exit::Exit;

fn under_alias(eks: &Eks, alias: &str) -> Eks {
    Eks {
        name: alias.to_owned(),
        ..eks.clone()
    }
}

#[tokio::test(start_paused = true)]
async fn what_has_a_live_clusters_alias_stays_and_goes_with_the_cluster() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let live = aws.cluster("demo");
    let volume = aws.csi_volume(&under_alias(&live, "shop"), None);
    let balancer = aws.ingress(&under_alias(&live, "shop"), "web").balancer;
    let stack = rig.in_stack_with(&[sample::guard(&live, json!({"cluster_aliases": ["shop"]}))]);
    let line = format!("{REAP} {stack}");

    let reap = rig.run(&mut aws, &line).await;

    assert!(
        reap.exit == Exit::CLEAR && aws.exists(&volume) && aws.exists(&balancer),
        "{reap}"
    );
    aws.delete_cluster_now(&live);
    let reap = rig.run(&mut aws, &line).await;
    assert!(reap.exit == Exit::CLEAR && !aws.exists(&volume), "{reap}");
}

#[tokio::test(start_paused = true)]
async fn a_sweep_of_a_live_clusters_alias_leaves_its_volume() {
    for vpc in [VPC, OTHER_VPC] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let live = aws.cluster("demo");
        let volume = aws.csi_volume(&under_alias(&live, "shop"), None);
        let stack =
            rig.in_stack_with(&[sample::guard(&live, json!({"cluster_aliases": ["shop"]}))]);
        let line =
            format!("sweep --yes --vpc-id {vpc} --cluster-name shop --also-remove volumes {stack}");

        let sweep = rig.run(&mut aws, &line).await;

        assert!(aws.exists(&volume), "{sweep}");
    }
}

#[tokio::test(start_paused = true)]
async fn what_spares_a_cluster_spares_its_alias() {
    for (flags, limit) in [
        ("--older-than 0s --keep-id demo", 50),
        ("--older-than 1h", 50),
        ("--older-than 0s", 1),
    ] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let dead = aws.gone_cluster("demo");
        let volume = aws.csi_volume(&under_alias(&dead, "shop"), None);
        aws.wait(2.0 * HOUR).await;
        aws.ingress(&dead, "web");
        let guard = sample::guard(
            &dead,
            json!({"cluster_aliases": ["shop"], "max_deletions": limit}),
        );
        let line = format!(
            "reap --yes --also-remove volumes {flags} {}",
            rig.in_stack_with(&[guard])
        );

        let reap = rig.run(&mut aws, &line).await;

        assert!(aws.exists(&volume), "{flags}\n{reap}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_plan_removes_what_has_an_alias_unless_its_cluster_is_back() {
    for is_back in [true, false] {
        let (mut aws, planner, applier) = (Aws::new(), Rig::in_ci(), Rig::in_ci());
        let dead = aws.gone_cluster("demo");
        let volume = aws.csi_volume(&under_alias(&dead, "shop"), None);
        let stack =
            planner.in_stack_with(&[sample::guard(&dead, json!({"cluster_aliases": ["shop"]}))]);
        let flags = format!("{} --also-remove volumes", planner.path("plan"));
        planner
            .run(
                &mut aws,
                &format!("reap --older-than 0s --out {flags} {stack}"),
            )
            .await;
        if is_back {
            aws.cluster("demo");
        }

        let applied = applier.run(&mut aws, &format!("reap --plan {flags}")).await;

        assert_eq!(
            (applied.exit, aws.exists(&volume)),
            (Exit::CLEAR, is_back),
            "{applied}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_cluster_is_chosen_by_its_alias_and_reaped_once() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let dead = aws.gone_cluster("demo");
    aws.ingress(&under_alias(&dead, "shop"), "web");
    aws.ingress(&dead, "api");
    let stack = rig.in_stack_with(&[sample::guard(&dead, json!({"cluster_aliases": ["shop"]}))]);

    let reap = rig
        .run(
            &mut aws,
            &format!("{REAP} --cluster-name shop --json {stack}"),
        )
        .await;

    assert_eq!(
        (reap.exit, aws.balancers.values().count()),
        (Exit::CLEAR, 0),
        "{reap}"
    );
    assert_eq!(reap.json()["clusters"].as_array().unwrap().len(), 1);
}
