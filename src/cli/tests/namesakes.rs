//! Volumes have no VPC, so clusters of one name in two VPCs cannot tell theirs apart.

use serde_json::json;

use super::account::{HOUR, dead_in};
use super::reap_bill::{destroyed, lone_target_group};
use super::reap_guards::{REAP, sparing};
use super::rig::Rig;
use super::sample;
use crate::fake_aws::{Aws, OTHER_VPC, VPC};
use crate::shell::exit::Exit;

#[tokio::test(start_paused = true)]
async fn a_guards_volume_does_not_go_with_a_dead_namesake() {
    let sweep =
        format!("sweep --yes --vpc-id {OTHER_VPC} --cluster-name demo --also-remove volumes");
    for line in [REAP, &sweep] {
        for way in 0..2 {
            let (mut aws, rig) = (Aws::new(), Rig::in_ci());
            let guarded = dead_in(&mut aws, VPC, "demo");
            let kept = aws.csi_volume(&guarded, None);
            dead_in(&mut aws, OTHER_VPC, "demo");
            let stack = rig.in_stack_with(&[sample::guard(&guarded, sparing(&kept)[way].clone())]);

            let run = rig.run(&mut aws, &format!("{line} {stack}")).await;

            assert!(aws.exists(&kept), "{line}\n{run}");
            assert!(aws.balancers.values().all(|it| it.vpc_id == VPC), "{run}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_guard_in_another_region_does_not_spare_a_namesakes_volume() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let dead = dead_in(&mut aws, VPC, "demo");
    let volume = aws.csi_volume(&dead, None);
    let mut guard = sample::guard(&dead, json!({"mode": "report"}));
    guard["values"]["vpc_id"] = json!("vpc-0eeeeeeeeeeeeeeee");
    guard["values"]["region"] = json!("us-west-2");
    let stack = rig.in_stack_with(&[guard]);

    let reap = rig.run(&mut aws, &format!("{REAP} {stack}")).await;

    assert!(reap.exit == Exit::CLEAR && !aws.exists(&volume), "{reap}");
}

#[tokio::test(start_paused = true)]
async fn a_volume_stays_while_a_namesake_is_not_chosen() {
    for narrowing in ["--vpc-tag Env=ci", &format!("--vpc-id {VPC}")] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        dead_in(&mut aws, VPC, "demo");
        aws.tag(VPC, "Env", "ci");
        let unchosen = dead_in(&mut aws, OTHER_VPC, "demo");
        let volume = aws.csi_volume(&unchosen, None);
        let line = "reap --yes --older-than 0s --also-remove volumes";

        let reap = rig.run(&mut aws, &format!("{line} {narrowing}")).await;

        assert!(reap.stderr.contains("may use the same name"), "{reap}");

        assert!(reap.exit == Exit::CLEAR && aws.exists(&volume), "{reap}");
        assert!(aws.balancers.values().all(|it| it.vpc_id == OTHER_VPC));
        rig.run(&mut aws, line).await;
        assert!(!aws.exists(&volume));
    }
}

#[tokio::test(start_paused = true)]
async fn a_guards_volume_does_not_go_with_another_guard_of_its_account() {
    for (way, account, stays) in [
        (0, None, true),
        (1, None, true),
        (1, Some("444455556666"), false),
    ] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let (blue, green) = (
            dead_in(&mut aws, VPC, "demo"),
            dead_in(&mut aws, OTHER_VPC, "demo"),
        );
        let volume = aws.csi_volume(&blue, None);
        let mut guard = sample::guard(&blue, sparing(&volume)[way].clone());
        if let Some(account) = account {
            guard["values"]["account_id"] = json!(account);
        }
        let file = rig.file("green", sample::state(&[sample::guard(&green, json!({}))]));
        let line = format!(
            "sweep --yes --also-remove volumes --state {file} {}",
            rig.in_stack_with(&[guard])
        );

        let sweep = rig.run(&mut aws, &line).await;

        assert_eq!(aws.exists(&volume), stays, "{sweep}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_planned_volume_stays_for_a_namesake_that_is_new_or_active_since() {
    for is_in_plan in [true, false] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let first = dead_in(&mut aws, VPC, "demo");
        let volume = aws.csi_volume(&first, None);
        let second = is_in_plan.then(|| dead_in(&mut aws, OTHER_VPC, "demo"));
        let flags = format!("{} --also-remove volumes", rig.path("plan"));
        rig.run(&mut aws, &format!("reap --older-than 0s --out {flags}"))
            .await;
        aws.wait(HOUR).await;
        match second {
            Some(second) => _ = aws.ingress(&second, "late"),
            None => _ = dead_in(&mut aws, OTHER_VPC, "demo"),
        }

        let applied = rig.run(&mut aws, &format!("reap --plan {flags}")).await;

        assert!(
            applied.exit == Exit::LEFTOVERS && aws.exists(&volume),
            "{applied}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_namesake_whose_vpc_has_gone_need_not_be_chosen() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let old = destroyed(&mut aws, "ci");
    let target_group = lone_target_group(&mut aws, &old);
    let chosen = dead_in(&mut aws, VPC, "ci");
    aws.tag(VPC, "Env", "ci");
    let volume = aws.csi_volume(&chosen, None);

    let reap = rig.run(&mut aws, &format!("{REAP} --vpc-tag Env=ci")).await;

    assert!(!aws.exists(&volume) && aws.exists(&target_group), "{reap}");
}

#[tokio::test(start_paused = true)]
async fn a_plan_whose_vpc_has_gone_is_no_success_while_a_new_namesake_spares_its_volume() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let dead = aws.gone_cluster("demo");
    let volume = aws.csi_volume(&dead, None);
    let flags = format!("{} --also-remove volumes", rig.path("plan"));
    rig.run(&mut aws, &format!("reap --older-than 0s --out {flags}"))
        .await;
    aws.remove(&dead.node_group);
    dead_in(&mut aws, OTHER_VPC, "demo");
    aws.network.take(VPC);

    let applied = rig.run(&mut aws, &format!("reap --plan {flags}")).await;

    assert!(
        applied.exit == Exit::LEFTOVERS && aws.exists(&volume),
        "{applied}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_sweep_of_a_found_name_leaves_volumes_to_a_namesake_in_a_kept_vpc() {
    for is_kept in [true, false] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        dead_in(&mut aws, VPC, "demo");
        let other = dead_in(&mut aws, OTHER_VPC, "demo");
        let volume = aws.csi_volume(&other, None);
        if is_kept {
            aws.tag(OTHER_VPC, "cleanup-guard/keep", "true");
        }
        let file = rig.file("network", sample::state(&sample::network()));

        let sweep = rig
            .run(
                &mut aws,
                &format!("sweep --yes --also-remove volumes --state {file}"),
            )
            .await;

        let has_warned = sweep.stderr.contains("No volumes will be removed");
        assert_eq!(
            (aws.exists(&volume), has_warned),
            (is_kept, is_kept),
            "{sweep}"
        );
    }
}
