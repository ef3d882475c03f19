//! What spares a cluster spares its guard's aliases, and an alias never makes a command remove more.

use serde_json::json;

use super::account::{HOUR, dead_in};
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
async fn a_sweep_of_a_live_clusters_alias_removes_nothing() {
    for vpc in [VPC, OTHER_VPC] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let live = aws.cluster("demo");
        let shop = under_alias(&live, "shop");
        aws.csi_volume(&shop, None);
        aws.ingress(&shop, "web");
        let stack =
            rig.in_stack_with(&[sample::guard(&live, json!({"cluster_aliases": ["shop"]}))]);
        let line =
            format!("sweep --yes --vpc-id {vpc} --cluster-name shop --also-remove volumes {stack}");

        let sweep = rig.run(&mut aws, &line).await;

        assert!(aws.writes().is_empty(), "{sweep}");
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
async fn an_alias_is_chosen_and_kept_by_its_own_name() {
    for (flag, staying) in [("--cluster-name sh*", "demo"), ("--keep-id shop", "shop")] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let dead = aws.gone_cluster("demo");
        let balancers = ["demo", "shop"]
            .map(|name| (name, aws.ingress(&under_alias(&dead, name), "web").balancer));
        let stack =
            rig.in_stack_with(&[sample::guard(&dead, json!({"cluster_aliases": ["shop"]}))]);

        let reap = rig.run(&mut aws, &format!("{REAP} {flag} {stack}")).await;

        for (name, balancer) in balancers {
            assert_eq!(aws.exists(&balancer), name == staying, "{flag}\n{reap}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_alias_does_not_inherit_its_clusters_proof_of_death() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let (blue, green) = (
        aws.gone_cluster("prod-blue"),
        aws.cluster_in(OTHER_VPC, "prod-green"),
    );
    let volume = aws.csi_volume(&under_alias(&green, "prod"), None);
    let stack = rig.in_stack_with(&[sample::guard(&blue, json!({"cluster_aliases": ["prod"]}))]);

    let reap = rig.run(&mut aws, &format!("{REAP} {stack}")).await;

    assert!(aws.exists(&volume), "{reap}");
}

#[tokio::test(start_paused = true)]
async fn a_plan_spares_an_aliases_load_balancer_with_its_cluster() {
    for (flags, is_active, stays) in [
        ("", false, false),
        ("--keep-id demo", false, true),
        ("", true, true),
    ] {
        let (mut aws, planner, applier) = (Aws::new(), Rig::in_ci(), Rig::in_ci());
        let dead = aws.gone_cluster("demo");
        let balancer = aws.ingress(&under_alias(&dead, "shop"), "web").balancer;
        // It is not turned on, so the plan has no entry for the cluster itself.
        aws.csi_volume(&dead, None);
        let stack =
            planner.in_stack_with(&[sample::guard(&dead, json!({"cluster_aliases": ["shop"]}))]);
        let plan = planner.path("plan");
        planner
            .run(
                &mut aws,
                &format!("reap --older-than 0s --out {plan} {stack}"),
            )
            .await;
        if is_active {
            aws.wait(HOUR).await;
            aws.ingress(&dead, "late");
        }

        let applied = applier
            .run(&mut aws, &format!("reap --plan {plan} {flags}"))
            .await;

        assert_eq!(
            (aws.exists(&balancer), applied.exit),
            (stays, Exit::leftovers_if(is_active)),
            "{flags}\n{applied}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_guard_binds_a_sweep_that_has_its_name_as_an_alias() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let shop = aws.gone_cluster("shop");
    aws.ingress(&shop, "web");
    let stack = rig.in_stack_with(&[sample::guard(&shop, json!({"mode": "report"}))]);
    let line =
        format!("sweep --yes --vpc-id {VPC} --cluster-name old --cluster-alias shop {stack}");

    let sweep = rig.run(&mut aws, &line).await;

    assert!(
        sweep.exit == Exit::LEFTOVERS && aws.writes().is_empty(),
        "{sweep}"
    );
}

#[tokio::test(start_paused = true)]
async fn guards_that_share_an_alias_remove_only_their_own_volumes() {
    for (line, is_shared_left) in [(REAP, false), ("sweep --yes --also-remove volumes", true)] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let clusters = [
            dead_in(&mut aws, VPC, "dev"),
            dead_in(&mut aws, OTHER_VPC, "test"),
        ];
        let volumes = clusters.each_ref().map(|it| aws.csi_volume(it, None));
        let shared = aws.csi_volume(&under_alias(&clusters[1], "kubernetes"), None);
        let guards = clusters.each_ref().map(|it| {
            let guard = sample::guard(it, json!({"cluster_aliases": ["kubernetes"]}));
            sample::at(&format!("cleanup_guard.{}", it.name), guard)
        });

        let run = rig
            .run(&mut aws, &format!("{line} {}", rig.in_stack_with(&guards)))
            .await;

        assert!(
            run.exit == Exit::CLEAR && !volumes.iter().any(|it| aws.exists(it)),
            "{run}"
        );
        // Only `reap` has judged both clusters by the time that it removes anything.
        assert_eq!(aws.exists(&shared), is_shared_left, "{run}");
    }
}
