//! A guard in this directory's state binds `reap`, also for objects with no VPC and through a saved plan.

use serde_json::{Value, json};

use super::account::dead_in;
use super::reap_bill::destroyed;
use super::rig::{Rig, assert_says};
use super::sample;
use crate::fake_aws::{Aws, OTHER_VPC, VPC};
use crate::shell::exit::Exit;

pub const REAP: &str = "reap --yes --older-than 0s --also-remove volumes";

/// Written by the release that brought format 4. Never write it again.
const FORMAT_4: &str = include_str!("../../../tests/fixtures/plans/format-4.json");

/// The ways in which a guard spares the object `id`.
pub fn sparing(id: &str) -> [Value; 2] {
    [json!({"keep_ids": [id]}), json!({"mode": "report"})]
}

#[tokio::test(start_paused = true)]
async fn a_guard_spares_a_volume_after_its_vpc_has_gone() {
    for way in 0..2 {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let (guarded, other) = (destroyed(&mut aws, "demo"), destroyed(&mut aws, "pr-7"));
        let (kept, leftover) = (aws.csi_volume(&guarded, None), aws.csi_volume(&other, None));
        let stack = rig.in_stack_with(&[sample::guard(&guarded, sparing(&kept)[way].clone())]);

        let reap = rig.run(&mut aws, &format!("{REAP} {stack}")).await;

        assert!(aws.exists(&kept) && !aws.exists(&leftover), "{reap}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_guard_that_spares_nothing_lets_its_volume_go_after_its_vpc() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let guarded = destroyed(&mut aws, "demo");
    let volume = aws.csi_volume(&guarded, None);
    let stack = rig.in_stack_with(&[sample::guard(&guarded, json!({}))]);

    let reap = rig.run(&mut aws, &format!("{REAP} {stack}")).await;

    assert!(reap.exit == Exit::CLEAR && !aws.exists(&volume), "{reap}");
}

#[tokio::test(start_paused = true)]
async fn a_plan_carries_a_guards_restrictions_to_another_directory() {
    let variable = [("CLEANUP_GUARD_MODE", "report")];
    for (arguments, variables, exit) in [
        (json!({"keep_ids": ["default/shop"]}), &[][..], Exit::CLEAR),
        (json!({"mode": "report"}), &variable, Exit::CLEAR),
    ] {
        let (mut aws, mut planner, applier) = (Aws::new(), Rig::in_ci(), Rig::in_ci());
        let guarded = aws.gone_cluster("demo");
        aws.leaked_interface(&guarded);
        aws.classic_service(&guarded, "web");
        let shop = aws.ingress(&guarded, "shop").balancer;
        dead_in(&mut aws, OTHER_VPC, "pr-7");
        let stack = planner.in_stack_with(&[sample::guard(&guarded, arguments.clone())]);
        variables
            .iter()
            .for_each(|(name, value)| planner.set(name, value));
        let plan = planner.file("plan", "");
        let line = format!("reap --older-than 0s --out {plan} {stack}");
        planner.run(&mut aws, &line).await;

        let applied = applier.run(&mut aws, &format!("reap --plan {plan}")).await;

        assert_says(&applied, exit, &[]);
        assert!(
            aws.balancers.values().all(|it| it.vpc_id == VPC),
            "{applied}"
        );
        // The keep is now a tag, which binds a run that has neither the guard nor the plan.
        if arguments.get("keep_ids").is_some() {
            applier.run(&mut aws, REAP).await;
        }
        assert!(aws.exists(&shop), "{arguments}\n{applied}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_plan_of_format_4_applies_with_its_guards_keep() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let guarded = aws.gone_cluster("demo");
    let (shop, web) = (aws.ingress(&guarded, "shop"), aws.ingress(&guarded, "web"));

    let applied = rig
        .run(
            &mut aws,
            &format!("reap --plan {}", rig.file("plan", FORMAT_4)),
        )
        .await;

    assert_says(&applied, Exit::CLEAR, &["cleanup-guard/keep"]);
    assert!(aws.exists(&shop.balancer) && !aws.exists(&web.balancer));
}

#[tokio::test(start_paused = true)]
async fn no_plan_is_saved_that_exceeds_a_guards_limit() {
    for (limit, exit) in [(1, Exit::LEFTOVERS), (50, Exit::CLEAR)] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let guarded = dead_in(&mut aws, VPC, "demo");
        let stack = rig.in_stack_with(&[sample::guard(&guarded, json!({"max_deletions": limit}))]);
        let line = format!(
            "reap --older-than 0s --out {} {stack}",
            rig.file("plan", "")
        );

        let reap = rig.run(&mut aws, &line).await;

        let is_saved = !std::fs::read(rig.path("plan")).unwrap().is_empty();
        assert_eq!((reap.exit, is_saved), (exit, exit == Exit::CLEAR), "{reap}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_state_file_does_not_switch_off_this_directorys_guard() {
    // The second is an old copy beside a workspace or a backend, and its guard lacks the keep.
    for name in ["network", "terraform.tfstate"] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let dead = aws.gone_cluster("demo");
        let (shop, web) = (aws.ingress(&dead, "shop"), aws.ingress(&dead, "web"));
        let stack =
            rig.in_stack_with(&[sample::guard(&dead, json!({"keep_ids": ["default/shop"]}))]);
        let resources = match name {
            "network" => vec![sample::vpc(&dead), sample::nodes(&dead)],
            _ => vec![sample::guard(&dead, json!({}))],
        };
        let file = rig.file(name, sample::state(&resources));

        let sweep = rig
            .run(&mut aws, &format!("sweep --yes --state {file} {stack}"))
            .await;

        assert!(
            aws.exists(&shop.balancer) && !aws.exists(&web.balancer),
            "{sweep}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_guard_with_no_cluster_name_binds_every_cluster_of_its_vpc() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let dead = dead_in(&mut aws, VPC, "demo");
    let mut guard = sample::guard(
        &dead,
        json!({"mode": "report", "owner_tags": [{"team": "a"}]}),
    );
    guard["values"]["cluster_name"] = Value::Null;
    let stack = rig.in_stack_with(&[guard]);

    let reap = rig.run(&mut aws, &format!("{REAP} {stack}")).await;

    assert!(
        reap.exit == Exit::CLEAR && aws.writes().is_empty(),
        "{reap}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_guards_keep_of_a_neighbours_volume_outlasts_their_vpc() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let (guarded, jobs) = (destroyed(&mut aws, "demo"), destroyed(&mut aws, "jobs"));
    let [kept, leftover] = [(); 2].map(|()| aws.csi_volume(&jobs, None));
    let stack = rig.in_stack_with(&[sample::guard(&guarded, json!({"keep_ids": [kept]}))]);

    let reap = rig.run(&mut aws, &format!("{REAP} {stack}")).await;

    assert!(aws.exists(&kept) && !aws.exists(&leftover), "{reap}");
}

#[tokio::test(start_paused = true)]
async fn the_variable_replaces_a_guards_mode() {
    let (mut aws, mut rig) = (Aws::new(), Rig::in_ci());
    let dead = dead_in(&mut aws, VPC, "demo");
    let stack = rig.in_stack_with(&[sample::guard(&dead, json!({"mode": "report"}))]);
    rig.set("CLEANUP_GUARD_MODE", "delete");

    let reap = rig.run(&mut aws, &format!("{REAP} {stack}")).await;

    assert_eq!(aws.balancers.values().count(), 0, "{reap}");
}

#[tokio::test(start_paused = true)]
async fn a_state_file_does_not_expose_what_this_directorys_state_manages() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let dead = aws.gone_cluster("demo");
    let [managed, leftover] = [(); 2].map(|()| aws.csi_volume(&dead, None));
    let stack = rig.in_stack_with(&[sample::resource(
        "aws_ebs_volume.data",
        json!({"id": managed}),
    )]);
    let file = rig.file(
        "network",
        sample::state(&[sample::vpc(&dead), sample::nodes(&dead)]),
    );
    let line = format!("sweep --yes --also-remove volumes --state {file} {stack}");

    let sweep = rig.run(&mut aws, &line).await;

    assert!(aws.exists(&managed) && !aws.exists(&leftover), "{sweep}");
}

#[tokio::test(start_paused = true)]
async fn this_directorys_own_state_file_needs_no_terraform() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let dead = dead_in(&mut aws, VPC, "demo");
    let state = sample::state(&[sample::nodes(&dead)]);
    let file = rig.file("terraform.tfstate", state);
    let line = format!(
        "sweep --yes --state {file} --tf-binary {}",
        rig.path("missing")
    );

    let sweep = rig.run(&mut aws, &line).await;

    assert!(
        sweep.exit == Exit::CLEAR && !sweep.stderr.contains("warning"),
        "{sweep}"
    );
}
