//! A whole account's list shows all that costs money, can be narrowed, and can be reviewed.

use std::fs;

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::rig::{Rig, Transcript, assert_says};
use crate::fake_aws::{Aws, Eks, OTHER_VPC, VPC};
use crate::shell::exit::Exit;
use crate::sweep::model::ApiCall;

const REAP: &str = "reap --yes --older-than 0s";

async fn run(aws: &mut Aws, line: &str) -> Transcript {
    Rig::in_ci().run(aws, line).await
}

fn dead_in(aws: &mut Aws, vpc: &str, name: &str) -> Eks {
    let eks = aws.cluster_in(vpc, name);
    aws.delete_cluster_now(&eks);
    eks
}

/// A cluster whose destroy has deleted its VPC too.
pub fn destroyed(aws: &mut Aws, name: &str) -> Eks {
    let eks = dead_in(aws, "vpc-0dddddddddddddddd", name);
    aws.remove(&eks.node_group);
    eks
}

/// What is left of an Ingress once its VPC has gone.
pub fn lone_target_group(aws: &mut Aws, eks: &Eks) -> String {
    let web = aws.ingress(eks, "web");
    let target_group = web.target_group.clone().unwrap();
    for id in web.ids().into_iter().filter(|id| **id != target_group) {
        aws.remove(id);
    }
    target_group
}

fn names(transcript: &Transcript) -> Vec<Value> {
    let clusters = transcript.json()["clusters"].as_array().unwrap().clone();
    clusters
        .iter()
        .map(|it| it["cluster_name"].clone())
        .collect()
}

#[tokio::test(start_paused = true)]
async fn what_has_no_vpc_any_more_is_listed_under_its_cluster_and_reaped() {
    let mut aws = Aws::new();
    let live = aws.cluster("pr-71");
    aws.csi_volume(&live, None);
    aws.volume(None);
    let stays = aws.ids();
    let (pr7, pr8) = (destroyed(&mut aws, "pr-7"), destroyed(&mut aws, "pr-8"));
    let volume = aws.csi_volume(&pr7, None);
    aws.karpenter_template(&pr7);
    aws.karpenter_profile(&pr7);
    let target_group = lone_target_group(&mut aws, &pr8);
    aws.wait(60.0).await;

    let scan = run(&mut aws, "scan --all --json").await;
    let by_default = run(&mut aws, REAP).await;
    assert!(
        aws.exists(&volume) && !aws.exists(&target_group),
        "{by_default}"
    );
    let kinds = "volumes,launch_templates,instance_profiles";
    let reap = run(&mut aws, &format!("{REAP} --also-remove {kinds}")).await;

    assert_says(&scan, Exit::LEFTOVERS, &[&volume, &target_group]);
    assert_eq!(names(&scan), ["pr-7", "pr-71", "pr-8"]);
    assert_eq!((reap.exit, aws.ids()), (Exit::CLEAR, stays), "{reap}");
}

#[tokio::test(start_paused = true)]
async fn a_volume_with_no_vpc_stays_while_anything_could_be_its_cluster() {
    let lives: [fn(&mut Aws, &Eks); 6] = [
        |aws, _| drop(aws.cluster_in("vpc-0eeeeeeeeeeeeeeee", "prod")),
        |aws, _| drop(aws.cluster("prod-eks")),
        |aws, prod| {
            let untagged_node = aws.instance(VPC, &[]);
            aws.csi_volume(prod, Some(&untagged_node));
        },
        |aws, prod| {
            drop(aws.scaling_group(&Eks {
                vpc: VPC.to_owned(),
                ..prod.clone()
            }))
        },
        |aws, prod| aws.tag(VPC, &prod.key(), "1"),
        |aws, _| aws.deny(ApiCall::DescribeScalingGroups),
    ];
    for (index, live) in lives.into_iter().enumerate() {
        let mut aws = Aws::new();
        let prod = destroyed(&mut aws, "prod");
        live(&mut aws, &prod);
        aws.csi_volume(&prod, None);

        let reap = run(&mut aws, &format!("{REAP} --also-remove volumes")).await;

        assert!(aws.writes().is_empty(), "{index}\n{reap}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_dead_clusters_running_nodes_fail_the_nightly_check() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let nodes = [(); 2].map(|()| aws.karpenter_node(&demo));

    let scan = run(&mut aws, "scan --all").await;
    let by_default = run(&mut aws, REAP).await;
    let printed = scan
        .stdout
        .split("terraform-provider-cleanup ")
        .last()
        .unwrap()
        .trim();
    let pasted = run(&mut aws, &format!("{printed} --yes --older-than 0s")).await;

    assert_says(&scan, Exit::LEFTOVERS, &["2 instances"]);
    assert!(!scan.stdout.contains("  0  "), "{scan}");
    assert_eq!(
        (by_default.exit, pasted.exit),
        (Exit::LEFTOVERS, Exit::CLEAR),
        "{pasted}"
    );
    assert!(!nodes.iter().any(|it| aws.exists(it)));
}

#[tokio::test(start_paused = true)]
async fn a_live_cluster_has_its_own_age_and_its_control_planes_price() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let last_month = aws.timestamp() - SignedDuration::from_hours(30 * 24);
    aws.clusters
        .edit("demo", |it| it.created = Some(last_month));
    aws.node(&demo);

    let scan = run(&mut aws, "scan --all").await;

    assert_says(&scan, Exit::CLEAR, &["30d 73+", "1 instance"]);
}

#[tokio::test(start_paused = true)]
async fn flags_narrow_the_list_and_the_removals() {
    for flags in [
        "--cluster-name 'pr-*'",
        "--cluster-name pr-7 --cluster-name pr-9",
        &format!("--vpc-id {VPC}"),
        "--vpc-tag env=ci --vpc-tag env=test",
        "--vpc-tag env=ci --vpc-tag team=all",
    ] {
        let mut aws = Aws::new();
        let (own, other) = (
            dead_in(&mut aws, VPC, "pr-7"),
            dead_in(&mut aws, OTHER_VPC, "data-team"),
        );
        let [own, other] = [own, other].map(|it| aws.leaked_interface(&it));
        for (vpc, env) in [(VPC, "ci"), (OTHER_VPC, "prod")] {
            aws.tag(vpc, "env", env);
            aws.tag(vpc, "team", "all");
        }

        let scan = run(&mut aws, &format!("scan --all --json {flags}")).await;
        let words = run(&mut aws, &format!("scan --all {flags}")).await;
        let printed = words
            .stdout
            .split("terraform-provider-cleanup ")
            .last()
            .unwrap()
            .trim();
        run(&mut aws, &format!("{printed} --yes --older-than 0s")).await;

        assert_eq!(names(&scan), ["pr-7"], "{flags}");
        assert!(!aws.exists(&own) && aws.exists(&other), "{words}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_name_alone_finds_its_vpc() {
    let mut aws = Aws::new();
    let (pr7, other) = (
        dead_in(&mut aws, OTHER_VPC, "pr-7"),
        aws.gone_cluster("data-team"),
    );
    let [own, other] = [pr7, other].map(|it| aws.leaked_interface(&it));

    let scan = run(&mut aws, "scan --cluster-name pr-7").await;
    let typo = run(&mut aws, "sweep --yes --cluster-name pr-70").await;
    run(&mut aws, "sweep --yes --cluster-name pr-7").await;
    dead_in(&mut aws, VPC, "pr-7");
    let twice = run(&mut aws, "sweep --yes --cluster-name pr-7").await;

    assert_says(&scan, Exit::LEFTOVERS, &[OTHER_VPC, &own]);
    assert_says(&typo, Exit::ERROR, &["pr-70"]);
    assert_says(&twice, Exit::ERROR, &[VPC, OTHER_VPC, "--vpc-id"]);
    assert!(!aws.exists(&own) && aws.exists(&other));
}

#[tokio::test(start_paused = true)]
async fn the_summary_names_what_will_go_and_the_counts_agree() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let demo = aws.gone_cluster("demo");
    let (web, volume, node) = (
        aws.classic_service(&demo, "web"),
        aws.csi_volume(&demo, None),
        aws.karpenter_node(&demo),
    );
    aws.ingress(&demo, "shop");
    let flags = format!("{} --also-remove volumes,instances", rig.path("plan"));

    let planned = rig
        .run(&mut aws, &format!("reap --older-than 0s --out {flags}"))
        .await;
    let reaped = rig.run(&mut aws, &format!("reap --plan {flags}")).await;

    for id in [&web.balancer, &volume, &node] {
        assert!(planned.summary.contains(id), "{}", planned.summary);
    }
    let counts = |it: &Transcript| {
        it.stdout
            .split(" from 1 dead cluster: ")
            .nth(1)
            .unwrap()
            .lines()
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(counts(&planned), counts(&reaped));
}

#[tokio::test(start_paused = true)]
async fn a_log_has_each_removal_as_it_happens() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let web = aws.classic_service(&demo, "web");

    let reap = run(&mut aws, REAP).await;

    let before_the_end = reap.stderr.split("sweeps done").next().unwrap();
    assert!(
        before_the_end.contains(&format!("removed load balancer {}", web.balancer)),
        "{reap}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_file_that_is_no_plan_is_refused_in_words_about_plans() {
    let other_json = json!({"resources": vec!["x".repeat(1000); 2000]}).to_string();
    for content in ["PK\x03\x04\x14\0", &other_json] {
        let rig = Rig::in_ci();
        let refused = rig
            .run(
                &mut Aws::new(),
                &format!("reap --plan {}", rig.file("plan", content)),
            )
            .await;

        assert_says(&refused, Exit::ERROR, &["`reap --out`"]);
        assert!(!refused.stderr.contains("state"), "{refused}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_report_is_escaped_as_json_output_is() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let hostile = aws.gone_cluster("a##[error]\u{202e}b");
    aws.leaked_interface(&hostile);

    let scan = rig
        .run(
            &mut aws,
            &format!("scan --all --json --report-path {}", rig.path("report")),
        )
        .await;

    let report = fs::read_to_string(rig.path("report")).unwrap();
    assert!(
        report == scan.stdout && report.contains(r"a\u0023\u0023[error]\u202eb"),
        "{report}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_denied_listing_of_what_has_no_vpc_is_never_read_as_nothing_to_reap() {
    for (api_call, kind) in [
        (ApiCall::DescribeVolumes, "volumes"),
        (ApiCall::DescribeLaunchTemplates, "launch_templates"),
        (ApiCall::ListInstanceProfiles, "instance_profiles"),
    ] {
        let mut aws = Aws::new();
        let gone = destroyed(&mut aws, "pr-7");
        match kind {
            "volumes" => aws.csi_volume(&gone, None),
            "launch_templates" => aws.karpenter_template(&gone),
            _ => aws.karpenter_profile(&gone),
        };
        aws.deny(api_call);
        let permission = api_call.permission();

        let turned_on = run(&mut aws, &format!("{REAP} --also-remove {kind}")).await;
        let turned_off = run(&mut aws, &format!("{REAP} --json")).await;

        assert_says(&turned_on, Exit::ERROR, &[permission]);
        assert_says(&turned_off, Exit::CLEAR, &[permission]);
        assert_ne!(turned_off.json()["regions"][0]["unread"][0], Value::Null);
    }
}

#[tokio::test(start_paused = true)]
async fn a_denied_listing_of_target_groups_fails_a_region_that_has_no_vpc() {
    let mut aws = Aws::new();
    aws.remove_network(|_| true);
    aws.deny(ApiCall::DescribeTargetGroups);

    let reap = run(&mut aws, REAP).await;

    assert_says(
        &reap,
        Exit::ERROR,
        &["elasticloadbalancing:DescribeTargetGroups"],
    );
}
