//! `reap --out` and `reap --plan`.

use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::account::{dead_in, morning_after, named};
use super::rig::{Rig, Transcript, assert_says};
use crate::fake_aws::{Aws, OTHER_VPC, VPC};
use crate::shell::exit::Exit;

/// Written by the first release that had `reap`, for [`morning_after`]. Never write it again.
const FORMAT_1: &str = include_str!("../../../tests/fixtures/plans/format-1.json");

/// The same, by the first release that recorded each cluster's last activity.
const FORMAT_2: &str = include_str!("../../../tests/fixtures/plans/format-2.json");

async fn planned(rig: &Rig, aws: &mut Aws, flags: &str) -> String {
    let written = rig
        .run(aws, &format!("reap --out {} {flags}", rig.file("made", "")))
        .await;
    assert!(
        written.exit == Exit::CLEAR && aws.writes().is_empty(),
        "{written}"
    );
    fs::read_to_string(rig.path("made")).unwrap()
}

async fn apply(rig: &Rig, aws: &mut Aws, plan: impl AsRef<[u8]>, flags: &str) -> Transcript {
    let path = rig.file("plan", "");
    fs::write(rig.path("plan"), plan).unwrap();
    rig.run(aws, &format!("reap --plan {path} {flags}")).await
}

/// As someone would who knows how the checksum is made.
fn resealed(plan: &str) -> String {
    let given = serde_json::from_str::<Value>(plan).unwrap()["checksum"]
        .as_str()
        .unwrap()
        .to_owned();
    let compact = String::from_iter(plan.lines().map(|it| it.trim().replacen("\": ", "\":", 1)));
    let digest = Sha256::digest(compact.replace(&given, ""));
    plan.replace(
        &given,
        &String::from_iter(digest.iter().map(|byte| format!("{byte:02x}"))),
    )
}

#[tokio::test(start_paused = true)]
async fn a_plan_of_format_1_applies_however_it_was_saved() {
    let utf_16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let saved = [
        FORMAT_1.into(),
        format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n")).into(),
        utf_16(&format!("\u{feff}{FORMAT_1}")),
        serde_json::from_str::<Value>(FORMAT_1)
            .unwrap()
            .to_string()
            .into(),
    ];
    for plan in saved {
        let mut aws = Aws::new();
        let (_, staying) = morning_after(&mut aws).await;
        let applied = apply(&Rig::in_ci(), &mut aws, plan, "").await;
        assert_eq!(
            (applied.exit, Vec::from_iter(aws.ids())),
            (Exit::CLEAR, staying),
            "{applied}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn what_came_after_the_plan_stays() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let ([first, second], _) = morning_after(&mut aws).await;
    let plan = planned(&rig, &mut aws, "").await;
    let before = aws.ids();
    // A group has no date. Anything dated would spare the whole cluster.
    aws.backend_group(&first);
    dead_in(&mut aws, VPC, "ci-3");
    aws.cluster_in(&second.vpc, &second.name);
    let later = &aws.ids() - &before;
    let in_other_vpc = |aws: &Aws| {
        aws.interfaces
            .values()
            .filter(|it| it.vpc_id != VPC)
            .count()
    };
    let revived = in_other_vpc(&aws);

    let applied = apply(&rig, &mut aws, plan, "").await;

    assert_snapshot!(applied);
    assert!(aws.ids().is_superset(&later) && in_other_vpc(&aws) == revived);
    assert_eq!(aws.balancers.values().count(), 6);
}

#[tokio::test(start_paused = true)]
async fn a_classic_balancer_that_took_a_planned_name_stays() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let dead = aws.gone_cluster("ci-1");
    let name = aws.classic_service(&dead, "web").balancer;
    let plan = planned(&rig, &mut aws, "--older-than 0s").await;
    let now = aws.timestamp();
    aws.balancers.edit(&name, |it| it.created = Some(now));

    let reap = apply(&rig, &mut aws, plan, "").await;
    assert_says(&reap, Exit::LEFTOVERS, &["recently active"]);
    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_plan_that_skips_a_cluster_for_its_activity_is_no_success() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let ([active, _], _) = morning_after(&mut aws).await;
    let plan = planned(&rig, &mut aws, "").await;
    aws.leaked_interface(&active);

    let reap = apply(&rig, &mut aws, plan, "").await;

    assert_says(&reap, Exit::LEFTOVERS, &["recently active"]);
}

#[tokio::test(start_paused = true)]
async fn a_plan_carries_its_keeps_and_turns_no_kind_on() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let dead = aws.gone_cluster("ci-1");
    let (wanted, unwanted) = (aws.csi_volume(&dead, None), aws.csi_volume(&dead, None));
    let plan = planned(
        &rig,
        &mut aws,
        "--older-than 0s --also-remove volumes --keep-tag retain=yes",
    )
    .await;
    aws.tag(&wanted, "retain", "yes");

    let refused = apply(&rig, &mut aws, &plan, "").await;
    assert!(
        refused.exit == Exit::USAGE && refused.stderr.contains("--also-remove volumes"),
        "{refused}"
    );
    assert_eq!(
        apply(&rig, &mut aws, &plan, "--also-remove volumes")
            .await
            .exit,
        Exit::CLEAR
    );
    assert!(aws.exists(&wanted) && !aws.exists(&unwanted));
}

#[tokio::test(start_paused = true)]
async fn a_plan_that_is_not_whole_and_this_accounts_is_refused_with_its_cause() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    morning_after(&mut aws).await;
    let report = rig.run(&mut aws, "scan --all --json").await.stdout;
    let cases = [
        (String::new(), "empty or cut short"),
        (
            FORMAT_1.chars().take(FORMAT_1.len() / 2).collect(),
            "empty or cut short",
        ),
        (format!("Plan:\n{FORMAT_1}"), "not JSON"),
        (report, "not a plan"),
        (FORMAT_1.replace("ci-1", "prod"), "edited"),
        (
            FORMAT_1.replace("\"keep_ids\"", "\"skip\": [], \"keep_ids\""),
            "edited",
        ),
        (
            FORMAT_1.replace("\"format_version\": 1", "\"format_version\": 5"),
            "upgrade",
        ),
        (
            resealed(&FORMAT_1.replace("111122223333", "444455556666")),
            "for account 444455556666",
        ),
        (
            resealed(&FORMAT_1.replace("\"eu-west-1\"", "\"example.com/\"")),
            "not a region",
        ),
    ];
    for (plan, cause) in cases {
        let refused = apply(&rig, &mut aws, plan, "").await;
        assert!(
            refused.exit == Exit::ERROR && refused.stderr.contains(cause),
            "{cause}: {refused}"
        );
    }
    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_forged_plan_removes_nothing_that_is_not_proven() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let (dead, asleep) = (aws.gone_cluster("ci-1"), aws.gone_cluster("kops"));
    let (leaked, of_asleep) = (aws.leaked_interface(&dead), aws.leaked_interface(&asleep));
    let plan = planned(&rig, &mut aws, "--older-than 0s").await;
    let (stranger, scaling) = (
        aws.interface(VPC, "failover address", &[]),
        aws.scaling_group(&asleep),
    );
    // A keep of the user's own would get past that sign of life.
    let forged = plan.replace(&leaked, &stranger).replace(
        "\"keep_ids\": []",
        &format!("\"keep_ids\": {}", json!([scaling])),
    );

    let applied = apply(&rig, &mut aws, resealed(&forged), "--json").await;

    assert_eq!(named(&applied.json(), "kops")["result"], "came_to_life");
    assert!(aws.writes().is_empty() && aws.exists(&of_asleep));
}

#[tokio::test(start_paused = true)]
async fn a_plan_that_was_applied_already_or_is_empty_ends_quietly() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    morning_after(&mut aws).await;
    let empty = planned(&rig, &mut aws, "--older-than 7d").await;
    assert!(apply(&rig, &mut aws, empty, "").await.exit == Exit::CLEAR && aws.writes().is_empty());

    apply(&rig, &mut aws, FORMAT_1, "").await;
    let again = apply(&rig, &mut aws, FORMAT_1, "").await;
    assert_eq!((again.exit, again.stderr.as_str()), (Exit::CLEAR, ""));
}

#[tokio::test(start_paused = true)]
async fn a_plan_of_format_2_applies() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let (_, staying) = morning_after(&mut aws).await;

    let applied = apply(&rig, &mut aws, FORMAT_2, "").await;

    assert_eq!(
        (applied.exit, aws.ids()),
        (Exit::CLEAR, staying.into_iter().collect()),
        "{applied}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_planned_volume_goes_though_its_vpc_has_gone_since() {
    for narrowing in ["", "--vpc-tag Env=ci", &format!("--vpc-id {VPC}")] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let dead = aws.gone_cluster("ci-1");
        aws.tag(VPC, "Env", "ci");
        let volume = aws.csi_volume(&dead, None);
        let flags = format!("--also-remove volumes {narrowing}");
        let plan = planned(&rig, &mut aws, &format!("--older-than 0s {flags}")).await;
        aws.remove(&dead.node_group);
        aws.remove_network(|_| true);

        let applied = apply(&rig, &mut aws, plan, &flags).await;

        assert!(
            applied.exit == Exit::CLEAR && !aws.exists(&volume),
            "{applied}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_planned_volume_stays_for_a_kept_vpc_that_no_longer_has_its_name() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let dead = aws.gone_cluster("ci-1");
    let volume = aws.csi_volume(&dead, None);
    let plan = planned(&rig, &mut aws, "--older-than 0s --also-remove volumes").await;
    aws.remove(&dead.node_group);
    aws.tag(VPC, "cleanup-guard/keep", "true");

    let applied = apply(&rig, &mut aws, plan, "--also-remove volumes").await;

    assert!(aws.exists(&volume), "{applied}");
}

#[tokio::test(start_paused = true)]
async fn a_mistyped_vpc_id_beside_a_plan_is_an_error() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    dead_in(&mut aws, VPC, "ci-1");
    let plan = planned(&rig, &mut aws, "--older-than 0s").await;

    let applied = apply(&rig, &mut aws, plan, "--vpc-id vpc-0123456789abcdef0").await;

    assert_says(
        &applied,
        Exit::ERROR,
        &["vpc-0123456789abcdef0 was not found"],
    );
}

#[tokio::test(start_paused = true)]
async fn a_cluster_stays_whose_vpc_has_lost_the_plans_tag() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    dead_in(&mut aws, VPC, "ci-1");
    let mut staying = aws.ids();
    staying.insert(dead_in(&mut aws, OTHER_VPC, "ci-2").node_group);
    for vpc in [VPC, OTHER_VPC] {
        aws.tag(vpc, "Env", "ci");
    }
    let plan = planned(&rig, &mut aws, "--older-than 0s --vpc-tag Env=ci").await;
    aws.tag(VPC, "Env", "prod");

    let applied = apply(&rig, &mut aws, plan, "").await;

    assert_eq!(aws.ids(), staying, "{applied}");
}
