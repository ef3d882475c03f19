//! What a command says to do next works, builds nothing, and is not what has just failed.

use std::fs;

use serde_json::{Value, json};

use super::rig::{Rig, assert_says, with_state};
use super::sample::*;
use crate::fake_aws::{Aws, Eks, Fault, VPC};
use crate::report::{Voice, ending};
use crate::shell::exit::Exit;
use crate::sweep::model::{ApiCall, ErrorKind};

#[tokio::test(start_paused = true)]
async fn the_sweep_that_scan_or_explain_prints_frees_a_group_from_a_karpenter_node() {
    for has_other_leftovers in [true, false] {
        for asks_why in [true, false] {
            let mut aws = Aws::new();
            let demo = aws.gone_cluster("demo");
            aws.karpenter_node(&demo);
            let volume = aws.csi_volume(&demo, None);
            if has_other_leftovers {
                aws.leaked_interface(&demo);
            }
            let line = match asks_why {
                true => format!("explain {}", demo.node_group),
                false => format!("scan {}", flags(&demo)),
            };

            let looked = Rig::new().run(&mut aws, &line).await;
            let printed = looked.sweeps();
            let printed = printed.first().unwrap_or_else(|| panic!("{looked}"));
            let pasted = Rig::new().run(&mut aws, &format!("{printed} --yes")).await;

            assert_eq!(pasted.exit, Exit::CLEAR, "{looked}\n{pasted}");
            assert_eq!(aws.ids(), [demo.node_group, volume].into());
        }
    }
}

#[tokio::test(start_paused = true)]
async fn explain_with_no_argument_explains_what_state_still_has() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let leaked = aws.leaked_interface(&demo);

    for state in [network(), vec![nodes(&demo)]] {
        let explain = with_state(&mut aws, "explain", &state).await;
        assert_says(&explain, Exit::CLEAR, &[&leaked]);
    }
    let nowhere = Rig::new().run(&mut aws, "explain").await;
    assert_says(&nowhere, Exit::USAGE, &["give an id", "--log"]);
}

#[tokio::test(start_paused = true)]
async fn a_logs_error_names_its_subject_and_its_cure_builds_nothing() {
    #[rustfmt::skip]
    let errors = [
        ("deleting Route53 Hosted Zone (Z0123456789ABC): operation error Route 53: DeleteHostedZone, HostedZoneNotEmpty: The specified hosted zone contains non-required resource record sets", "aws route53 list-resource-record-sets --hosted-zone-id Z0123456789ABC"),
        ("deleting S3 Bucket (demo-logs): operation error S3: DeleteBucket, api error BucketNotEmpty", "demo-logs"),
        ("ECR Repository (shop/web) not empty, consider using force_delete: RepositoryNotEmptyException", "shop/web"),
        ("deleting EKS Cluster (demo): ResourceInUseException: Cluster has capabilities attached", "capabilities"),
    ];
    for (error, said) in errors {
        let rig = Rig::new();
        let log = rig.file("log", format!("Error: {error}\n"));

        let explain = rig
            .run(&mut Aws::new(), &format!("explain --log {log}"))
            .await;

        assert_says(&explain, Exit::ERROR, &[said]);
        assert!(!explain.stderr.contains("apply"), "{explain}");
    }
}

#[tokio::test(start_paused = true)]
async fn state_check_of_a_half_destroyed_stack_names_the_repair() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    for state in [network(), [network(), vec![nodes(&demo)]].concat()] {
        let check = with_state(&mut aws, "state check", &state).await;

        assert!(
            check.stdout.contains("terraform-provider-cleanup destroy"),
            "{check}"
        );
        assert!(!check.stdout.contains("apply"), "{check}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_that_fails_early_replaces_last_nights_report() {
    let elsewhere = "--vpc-id vpc-0123456789abcdef0 --cluster-name demo";
    let here = format!("--vpc-id {VPC} --cluster-name demo");
    for (line, has_expired, cause) in [
        (format!("sweep --yes {elsewhere}"), false, "was not found"),
        (format!("sweep --yes {here}"), true, "expired"),
        (format!("sweep {here}"), false, "no terminal"),
        (format!("scan {elsewhere}"), false, "was not found"),
        (format!("explain {VPC}"), true, "expired"),
        ("reap --plan missing.json".to_owned(), false, "missing.json"),
        ("destroy -input=false".to_owned(), false, "-auto-approve"),
    ] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        aws.inject(move |_, _| has_expired.then_some(Fault::Error(ErrorKind::Credentials)));
        let path = rig.file("report", json!({"scopes": [{"ending": "clear"}]}));

        let failed = rig
            .run(&mut aws, &format!("{line} --json --report-path {path}"))
            .await;

        let stored: Value = serde_json::from_slice(&fs::read(rig.path("report")).unwrap()).unwrap();
        assert_eq!(stored["scopes"][0]["ending"], "failed", "{line}");
        assert!(
            stored["error"].as_str().unwrap().contains(cause),
            "{stored}"
        );
        assert_eq!(failed.json(), stored);
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_goes_if_the_report_cannot_be_written() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let demo = used_cluster(&mut aws);
    let path = rig.file("file", "") + "/report.json";
    for command in [
        format!("sweep {}", flags(&demo)),
        "reap --older-than 0s".to_owned(),
    ] {
        let refused = rig
            .run(&mut aws, &format!("{command} --yes --report-path {path}"))
            .await;

        assert_says(&refused, Exit::ERROR, &["cannot write the report"]);
        assert!(aws.writes().is_empty());
    }
}

/// A live cluster, whose node group has no tag that names it.
fn untagged_group(aws: &mut Aws) -> Eks {
    let prod = aws.cluster("prod");
    aws.untag(&prod.node_group, &prod.key());
    aws.node(&prod);
    prod
}

#[tokio::test(start_paused = true)]
async fn a_name_that_nothing_has_is_an_error_while_another_clusters_nodes_use_the_group() {
    let mut aws = Aws::new();
    let typo = Eks {
        name: "prd".to_owned(),
        ..untagged_group(&mut aws)
    };

    let guard = ending::error(&aws.sweep(typo.job()).await, Voice::Guard);
    let sweep = Rig::new()
        .run(&mut aws, &format!("sweep --yes {}", flags(&typo)))
        .await;

    assert!(guard.is_some_and(|it| it.detail.to_string().contains("prod")));
    assert_says(&sweep, Exit::ERROR, &["--cluster-name", "prod"]);
    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_gone_cluster_that_shared_its_group_is_no_such_error() {
    let mut aws = Aws::new();
    let blue = Eks {
        name: "blue".to_owned(),
        ..untagged_group(&mut aws)
    };
    assert!(aws.sweep(blue.recorded_job()).await.ending.is_success());

    let leaked = aws.leaked_interface(&blue);
    assert!(aws.sweep(blue.job()).await.ending.is_success());
    assert!(!aws.exists(&leaked));
}

#[tokio::test(start_paused = true)]
async fn denied_optional_reads_cost_one_line() {
    let mut aws = Aws::new();
    let demo = used_cluster(&mut aws);
    for call in [
        ApiCall::DescribeRouteTables,
        ApiCall::DescribeLaunchTemplates,
        ApiCall::ListInstanceProfiles,
    ] {
        aws.deny(call);
    }
    let rig = Rig::in_ci();
    let file = rig.file("state", state(&[network(), vec![nodes(&demo)]].concat()));

    let sweep = rig
        .run(&mut aws, &format!("sweep --yes --state {file}"))
        .await;

    let said = Vec::from_iter(
        sweep
            .stderr
            .lines()
            .filter(|it| it.contains("ec2:") || it.contains("iam:")),
    );
    assert_eq!(said.len(), 1, "{sweep}");
    assert_says(
        &sweep,
        Exit::CLEAR,
        &["ec2:DescribeRouteTables", "ec2:DescribeLaunchTemplates"],
    );
}

#[tokio::test(start_paused = true)]
async fn stop_protection_is_protection_and_each_switch_gets_its_command() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let [stop, both, plain] = [(); 3].map(|()| aws.karpenter_node(&demo));
    aws.stop_protected.extend([stop.clone(), both.clone()]);
    aws.protect(&both);
    let line = format!("{} --also-remove instances --json", flags(&demo));

    for command in ["scan", "sweep --yes"] {
        let ran = Rig::new().run(&mut aws, &format!("{command} {line}")).await;

        let cures = [(&stop, "stop"), (&both, "stop"), (&both, "termination")];
        let cures = cures.map(|(id, it)| format!("--instance-id {id} --no-disable-api-{it}"));
        assert_says(&ran, Exit::LEFTOVERS, &cures.each_ref().map(String::as_str));
    }
    assert_eq!(aws.writes().len(), 1);
    assert!(!aws.exists(&plain));
}
