//! `scan --all`, and the account that the tests of `reap` share.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::rig::Rig;
use crate::fake_aws::{Aws, Eks, Fault, Load, OTHER_VPC, VPC};
use crate::shell::exit::Exit;
use crate::sweep::model::{ApiCall, ErrorKind};

pub const HOUR: f64 = 3600.0;

/// It has left an interface and two balancers.
pub fn dead_in(aws: &mut Aws, vpc: &str, name: &str) -> Eks {
    let eks = aws.cluster_in(vpc, name);
    aws.delete_cluster_now(&eks);
    Load::usual(1, 2).leave_behind(aws, &eks);
    eks
}

/// Two dead clusters, one alone and one beside a live one whose controller has a second name.
/// Returns them, and the ids of all that must stay.
pub async fn morning_after(aws: &mut Aws) -> ([Eks; 2], Vec<String>) {
    let prod = aws.cluster("prod");
    aws.node(&prod);
    aws.leaked_interface(&prod);
    aws.ingress(&prod, "shop");
    let idle = aws.ingress(
        &Eks {
            name: "kubernetes".to_owned(),
            ..prod
        },
        "idle",
    );
    aws.remove(&idle.rule);
    let mut staying = Vec::from_iter(aws.ids());
    let dead = [dead_in(aws, VPC, "ci-1"), dead_in(aws, OTHER_VPC, "ci-2")];
    staying.extend(dead.iter().map(|it| it.node_group.clone()));
    staying.sort();
    aws.wait(9.0 * HOUR).await;
    (dead, staying)
}

pub fn named<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut clusters = report["clusters"].as_array().unwrap().iter();
    clusters.find(|it| it["cluster_name"] == name).unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_scan_gives_each_name_a_line_and_never_writes() {
    let mut aws = Aws::new();
    let ([_, second], _) = morning_after(&mut aws).await;
    aws.csi_volume(&second, None);
    aws.gone_cluster("lost-state");

    let scan = Rig::new().run(&mut aws, "scan --all").await;

    assert_snapshot!(scan);
    assert_snapshot!(
        "scan_all_in_a_log",
        Rig::in_ci().run(&mut aws, "scan --all").await
    );
    assert_snapshot!("scan_all_summary", scan.summary);
    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_json_has_state_evidence_age_cost_and_a_command_that_works() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let ([first, _], _) = morning_after(&mut aws).await;
    let volume = aws.csi_volume(&first, None);
    aws.wait(HOUR).await;

    let report = rig
        .run(&mut aws, "scan --all --json --keep-id k8s-traffic-1")
        .await
        .json();

    let dead = named(&report, "ci-1");
    assert_eq!(
        (&dead["state"], &dead["age_seconds"]),
        (&json!("dead"), &json!(3600))
    );
    assert_eq!(
        dead["monthly_cost_usd"], 42.68,
        "a classic balancer, an ALB and 100 GiB of gp3"
    );
    for (name, state, sign) in [
        ("prod", "alive", "ACTIVE"),
        ("kubernetes", "unclear", "runs here"),
    ] {
        let cluster = named(&report, name);
        assert_eq!(
            (&cluster["state"], &cluster["sweep_command"]),
            (&json!(state), &Value::Null)
        );
        assert!(
            cluster["evidence"][0].as_str().unwrap().contains(sign),
            "{cluster}"
        );
    }
    let (_, command) = dead["sweep_command"]
        .as_str()
        .unwrap()
        .split_once(' ')
        .unwrap();
    assert!(command.ends_with("--keep-id k8s-traffic-1"), "{command}");
    assert_eq!(
        rig.run(&mut aws, &format!("{command} --yes")).await.exit,
        Exit::CLEAR
    );
    assert!(aws.balancers.values().count() == 4 && aws.exists(&volume));
}

#[tokio::test(start_paused = true)]
async fn only_a_dead_clusters_leftovers_raise_the_alarm() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    assert_eq!(rig.run(&mut aws, "scan --all").await.exit, Exit::CLEAR);

    let prod = aws.cluster("prod");
    aws.node(&prod);
    aws.leaked_interface(&prod);
    aws.ingress(&prod, "shop");
    let lost = aws.gone_cluster("lost-state");
    let healthy = rig.run(&mut aws, "scan --all").await;
    assert_eq!((healthy.exit, healthy.stderr.as_str()), (Exit::CLEAR, ""));

    aws.leaked_interface(&lost);
    assert_eq!(rig.run(&mut aws, "scan --all").await.exit, Exit::LEFTOVERS);
}

#[tokio::test(start_paused = true)]
async fn two_hundred_clusters_take_a_line_each_at_80_columns() {
    let mut aws = Aws::new();
    for index in 0..200 {
        let vpc = aws.vpc();
        dead_in(
            &mut aws,
            &vpc,
            &format!("preview-environment-of-pull-request-{index}"),
        );
    }

    let scan = Rig::new().run(&mut aws, "scan --all").await;

    let rows = Vec::from_iter(scan.stdout.lines().filter(|it| it.contains("vpc-")));
    assert!(
        rows.len() == 200 && rows.iter().all(|it| it.chars().count() <= 80),
        "{scan}"
    );
    assert!(rows.iter().any(|it| it.contains("request-199 ")), "{scan}");
    assert!(scan.stdout.lines().count() < 220, "{scan}");
}

#[tokio::test(start_paused = true)]
async fn a_vpc_that_cannot_be_read_is_named_and_hides_no_other() {
    let mut aws = Aws::new();
    morning_after(&mut aws).await;
    aws.inject(|_, call| {
        let is_of_it = call.values.iter().flatten().any(|it| it == OTHER_VPC);
        is_of_it.then_some(Fault::Error(ErrorKind::Other))
    });

    let scan = Rig::in_ci().run(&mut aws, "scan --all --json").await;

    assert_eq!(scan.exit, Exit::ERROR);
    assert_eq!(named(&scan.json(), "ci-1")["state"], "dead");
    assert!(
        scan.stderr
            .contains(&format!("Cannot list the resources of {OTHER_VPC}")),
        "{scan}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_guards_policy_is_told_what_it_lacks() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    aws.deny(ApiCall::ListClusters);

    let scan = rig.run(&mut aws, "scan --all").await;

    assert!(
        scan.exit == Exit::ERROR && scan.stderr.contains("iam-policy --all"),
        "{scan}"
    );
    assert!(!scan.stdout.contains("No dead cluster"), "{scan}");
    for (line, has_it) in [("iam-policy", false), ("iam-policy --all", true)] {
        assert_eq!(
            rig.run(&mut aws, line)
                .await
                .stdout
                .contains("eks:ListClusters"),
            has_it
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_name_stays_text_in_the_list_and_the_summary() {
    let mut aws = Aws::new();
    dead_in(&mut aws, VPC, "a|b\u{1b}[2J ::error::[x](y)");

    let scan = Rig::in_ci().run(&mut aws, "scan --all").await;

    assert!(
        !scan.stdout.contains('\u{1b}') && !scan.stdout.contains(" ::error"),
        "{scan}"
    );
    assert!(
        scan.summary.contains(r"a\|b") && scan.summary.contains(r"\[x\]"),
        "{}",
        scan.summary
    );
}

#[test]
fn flags_for_one_cluster_are_refused_for_a_whole_account() {
    let lines = [
        "scan --all --state file",
        "scan --all --assume-teardown",
        "scan --all-regions",
        "reap --owner-tags a=b",
        "reap --plan file --older-than 0s",
        "reap --out file --yes",
        "reap --older-than soon",
        "sweep --region eu-west-1 --region us-east-1",
    ];
    for line in lines {
        let words = ["cleanup"].into_iter().chain(line.split(' '));
        assert!(
            crate::cli::Cli::read(words.map(Into::into).collect()).is_err(),
            "{line}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn all_regions_connect_under_one_deadline() {
    let mut rig = Rig::in_ci();
    rig.connecting = std::time::Duration::from_secs(600);
    let began = tokio::time::Instant::now();

    let scan = rig
        .run(
            &mut Aws::new(),
            "scan --all --timeout 3s --region eu-west-1 --region eu-west-2 --region eu-west-3",
        )
        .await;

    assert_eq!(
        (scan.exit, began.elapsed().as_secs()),
        (Exit::ERROR, 3),
        "{scan}"
    );
}

#[tokio::test(start_paused = true)]
async fn the_timeout_bounds_the_listing_of_regions() {
    let mut aws = Aws::new();
    aws.fail(ApiCall::DescribeRegions, usize::MAX, Fault::Hang);
    let line = "scan --all --all-regions --timeout 2s";
    let scan = Rig::in_ci().run(&mut aws, line).await;
    assert!(scan.exit == Exit::ERROR && aws.now < 3.0, "{scan}");
}
