//! When a failed apply is tried again, and what state forgets for that.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::terraform::{ALWAYS, Terraform, depending_on};
use crate::cli::tests::rig::Rig;
use crate::cli::tests::sample::*;
use crate::fake_aws::{Aws, Eks, VPC};
use crate::shell::exit::Exit;
use crate::sweep::model::{ApiCall, ClusterPart};

const ADDRESS: &str = "aws_eip.ingress";
const BUCKET: &str = "aws_s3_bucket.logs";
const SHOP: &str = "kubernetes_namespace_v1.shop";
const CHART: &str = "helm_release.controller";
const TENANT: &str = "kubernetes_namespace_v1.tenant";

fn other(address: &str) -> Value {
    resource(address, json!({"id": address}))
}

/// The namespace is deleted before the chart, and both before the cluster. The tenant is in a hub.
fn with_entries(demo: &Eks) -> Vec<Value> {
    let mut tenant = other(TENANT);
    tenant["alias"] = json!(".hub");
    vec![
        cluster(demo),
        depending_on(&[CLUSTER], other(CHART)),
        depending_on(&[CLUSTER, CHART], other(SHOP)),
        tenant,
    ]
}

#[tokio::test(start_paused = true)]
async fn what_a_leftover_held_is_tried_again_once_that_is_gone() {
    for held in [
        ADDRESS,
        "aws_acm_certificate.web",
        "aws_wafv2_web_acl.web",
        "aws_subnet.public",
    ] {
        let mut aws = Aws::new();
        let demo = used_cluster(&mut aws);
        let terraform = Terraform::deleting_all(&[nodes(&demo), other(held)]).failing(held, 1);

        let transcript = terraform.destroy(&mut aws, "--yes --json").await;

        assert_eq!(
            *terraform.log.borrow(),
            ["plan", "apply", "plan", "apply"],
            "{transcript}"
        );
        assert_eq!(
            (transcript.exit, &transcript.json()["rounds"]),
            (Exit::CLEAR, &json!(2))
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_that_no_removal_cured_ends_with_terraforms_code_after_one_round() {
    let cases: [(&[&str], bool); 3] = [
        (&[BUCKET], true),
        (&[BUCKET, ADDRESS], true),
        (&[ADDRESS], false),
    ];
    for (failing, has_leftovers) in cases {
        let mut aws = Aws::new();
        let demo = if has_leftovers {
            used_cluster(&mut aws)
        } else {
            aws.gone_cluster("demo")
        };
        let terraform = Terraform::deleting_all(&[nodes(&demo), other(BUCKET), other(ADDRESS)])
            .with(|it| it.failure_exit = Exit(7));
        let terraform = failing
            .iter()
            .fold(terraform, |it, address| it.failing(address, 1));

        let transcript = terraform.destroy(&mut aws, "--yes").await;

        assert_eq!(
            (transcript.exit, terraform.count("apply")),
            (Exit(7), 1),
            "{transcript}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_network_that_is_still_held_is_not_tried_again_and_its_holder_is_named() {
    let mut aws = Aws::new();
    let demo = used_cluster(&mut aws);
    let foreign = aws.instance(VPC, &[&demo.node_group]);
    let terraform = Terraform::deleting_all(&[
        nodes(&demo),
        guard(&demo, json!({"cluster_created_at": "2020-01-01T00:00:00Z"})),
    ])
    .failing(NODES, 1);

    let transcript = terraform.destroy(&mut aws, "--yes").await;

    assert_eq!(
        (transcript.exit, terraform.count("apply")),
        (Exit::ERROR, 1)
    );
    assert!(
        transcript
            .stderr
            .contains(&format!("└─ instance {foreign}")),
        "{transcript}"
    );
}

#[tokio::test(start_paused = true)]
async fn the_rounds_are_bounded() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    for minute in 0..60 {
        let demo = demo.clone();
        aws.after(f64::from(minute) * 60.0, move |aws| {
            drop(aws.leaked_interface(&demo))
        });
    }
    let terraform =
        Terraform::deleting_all(&[nodes(&demo), other(ADDRESS)]).failing(ADDRESS, ALWAYS);

    let transcript = terraform.destroy(&mut aws, "--yes").await;

    assert_eq!(
        (transcript.exit, terraform.count("apply")),
        (Exit::ERROR, 4)
    );
}

#[tokio::test(start_paused = true)]
async fn a_later_plan_may_delete_no_more_than_the_approved_one() {
    let new_address = other(BUCKET);
    let new_object = resource(ADDRESS, json!({"id": "eipalloc-0123456789abcdef0"}));
    for added in [new_address, new_object] {
        let mut aws = Aws::new();
        let demo = used_cluster(&mut aws);
        let resources = [
            nodes(&demo),
            resource(ADDRESS, json!({"id": "eipalloc-0aaaaaaaaaaaaaaaa"})),
        ];
        let terraform =
            Terraform::deleting(&resources, &[NODES, ADDRESS, BUCKET]).failing(ADDRESS, 1);
        let another_apply = async {
            tokio::time::sleep(std::time::Duration::from_secs(100)).await;
            let mut state = terraform.state.borrow_mut();
            state.retain(|it| it["address"] != added["address"]);
            state.push(added.clone());
        };

        let (transcript, ()) = futures::join!(terraform.destroy(&mut aws, "--yes"), another_apply);

        assert_eq!(
            (transcript.exit, terraform.count("apply")),
            (Exit::ERROR, 1)
        );
        assert!(
            transcript
                .stderr
                .contains("state has changed since the plan was approved"),
            "{transcript}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn entries_that_can_be_deleted_go_first_and_none_is_forgotten() {
    let mut aws = Aws::new();
    let terraform = Terraform::deleting_all(&with_entries(&aws.cluster("demo")));

    let transcript = terraform
        .destroy(&mut aws, "--yes --forget-kubernetes --json")
        .await;

    assert_eq!(
        *terraform.log.borrow(),
        [
            "plan",
            &format!("plan {CHART} {SHOP}"),
            "apply",
            "plan",
            "apply"
        ]
    );
    assert_eq!(
        (transcript.exit, &transcript.json()["backups"]),
        (Exit::CLEAR, &json!([]))
    );
}

#[tokio::test(start_paused = true)]
async fn a_stuck_entry_is_forgotten_only_with_the_flag_and_after_a_copy_of_state() {
    let mut aws = Aws::new();
    let terraform =
        Terraform::deleting_all(&with_entries(&aws.cluster("demo"))).failing(SHOP, ALWAYS);

    let without = terraform.destroy(&mut aws, "--yes").await;
    assert!(
        without.exit == Exit::ERROR && without.stderr.contains("`--forget-kubernetes`"),
        "{without}"
    );
    assert_eq!(
        (terraform.count("apply"), terraform.count("state rm")),
        (1, 0)
    );

    let with = terraform
        .destroy(&mut aws, "--yes --forget-kubernetes --json")
        .await;
    assert!(
        with.exit == Exit::CLEAR && terraform.left().is_empty(),
        "{with}"
    );
    assert_eq!(
        with.json()["forgotten"],
        json!([SHOP]),
        "the chart behind it could be deleted"
    );
    let copy = std::fs::read_to_string(with.json()["backups"][0].as_str().unwrap()).unwrap();
    assert!(copy.contains(SHOP));
}

#[tokio::test(start_paused = true)]
async fn an_entry_of_another_cluster_or_of_one_that_stays_is_never_forgotten() {
    let cases: [(&str, &[&str]); 2] = [
        (TENANT, &[CLUSTER, CHART, SHOP, TENANT]),
        (SHOP, &[CHART, SHOP, NODES]),
    ];
    for (stuck, doomed) in cases {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        let resources = [with_entries(&demo), vec![nodes(&demo)]].concat();
        let terraform = Terraform::deleting(&resources, doomed).failing(stuck, ALWAYS);

        let transcript = terraform
            .destroy(&mut aws, "--yes --forget-kubernetes")
            .await;

        assert_eq!(
            (transcript.exit, terraform.count("state rm")),
            (Exit::ERROR, 0),
            "{transcript}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_plan_that_cannot_reach_kubernetes_is_made_without_a_refresh_only_with_the_flag() {
    for (flags, exit) in [
        ("--yes", Exit::ERROR),
        ("--yes --forget-kubernetes", Exit::CLEAR),
    ] {
        let mut aws = Aws::new();
        let terraform = Terraform::deleting_all(&with_entries(&aws.cluster("demo")))
            .with(|it| it.can_refresh.set(false));
        let terraform = terraform.failing(SHOP, ALWAYS).failing(CHART, ALWAYS);

        let transcript = terraform.destroy(&mut aws, flags).await;

        assert_eq!(
            (transcript.exit, terraform.left().is_empty()),
            (exit, exit == Exit::CLEAR),
            "{transcript}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_question_says_all_that_may_be_done_and_no_does_none_of_it() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.cluster_part(
        &demo,
        crate::sweep::model::ClusterPart::NodeGroup,
        "by-hand",
        "ACTIVE",
    );
    let terraform = Terraform::deleting_all(&with_entries(&demo))
        .with(|it| it.rig = Rig::answering(|| "no".to_owned()));

    assert_snapshot!(
        terraform
            .destroy(
                &mut aws,
                "--forget-kubernetes --also-remove node_groups,volumes"
            )
            .await
    );

    assert!(*terraform.log.borrow() == ["plan"] && aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_entry_is_forgotten_only_once_its_own_delete_has_failed() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let locked =
        Terraform::deleting_all(&with_entries(&demo)).with(|it| *it.locked_applies.get_mut() = 1);
    let transcript = locked.destroy(&mut aws, "--yes --forget-kubernetes").await;
    assert_eq!(
        (transcript.exit, locked.count("state rm")),
        (Exit::ERROR, 0)
    );

    // Each is deleted after the next, and only the first can be.
    let chain = [
        "helm_release.a",
        "helm_release.b",
        "helm_release.c",
        "helm_release.d",
        "helm_release.e",
        "helm_release.f",
    ];
    let entries = (0..6)
        .map(|index| depending_on(&[&[CLUSTER], &chain[..index]].concat(), other(chain[index])));
    let terraform = Terraform::deleting_all(&Vec::from_iter(entries.chain([cluster(&demo)])));
    let terraform = chain[1..]
        .iter()
        .fold(terraform, |it, address| it.failing(address, ALWAYS));
    let transcript = terraform
        .destroy(&mut aws, "--yes --forget-kubernetes --json")
        .await;
    assert_eq!(
        transcript.json()["forgotten"],
        json!(Vec::from_iter(chain[1..].iter().rev()))
    );
    assert!(terraform.left().is_empty());
}

#[tokio::test(start_paused = true)]
async fn no_entry_of_a_protected_cluster_is_forgotten() {
    let mut aws = Aws::new();
    let terraform =
        Terraform::deleting_all(&with_entries(&aws.cluster("demo"))).failing(SHOP, ALWAYS);
    aws.clusters
        .edit("demo", |it| it.deletion_protection = true);

    terraform
        .destroy(&mut aws, "--yes --forget-kubernetes")
        .await;

    assert!(terraform.left().contains(&SHOP.to_owned()));
}

#[tokio::test(start_paused = true)]
async fn no_entry_is_forgotten_where_protection_cannot_be_read() {
    let mut aws = Aws::new();
    let terraform =
        Terraform::deleting_all(&with_entries(&aws.cluster("demo"))).failing(SHOP, ALWAYS);
    aws.clusters
        .edit("demo", |it| it.deletion_protection = true);
    aws.deny(ApiCall::DescribeCluster);

    let transcript = terraform
        .destroy(&mut aws, "--yes --forget-kubernetes")
        .await;

    assert!(terraform.left().contains(&SHOP.to_owned()), "{transcript}");
}

#[tokio::test(start_paused = true)]
async fn a_run_that_applies_nothing_leaves_no_earlier_report_standing() {
    for (flags, can_refresh) in [("--yes", false), ("", true)] {
        let mut aws = Aws::new();
        let terraform =
            Terraform::deleting_all(&[other(BUCKET)]).with(|it| it.can_refresh.set(can_refresh));
        let path = terraform.rig.file("report.json", "an earlier one");

        let transcript = terraform
            .destroy(&mut aws, &format!("{flags} --json --report-path {path}"))
            .await;

        assert_eq!(std::fs::read_to_string(path).unwrap(), transcript.stdout);
        assert_eq!(transcript.json()["rounds"], 0);
    }
}

#[tokio::test(start_paused = true)]
async fn no_entry_is_forgotten_where_a_stray_node_group_will_keep_the_cluster_standing() {
    for (flags, is_forgotten) in [
        ("", false),
        ("--also-remove node_groups --keep-id by-hand", false),
        ("--also-remove node_groups", true),
    ] {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        aws.cluster_part(&demo, ClusterPart::NodeGroup, "by-hand", "ACTIVE");
        let terraform = Terraform::deleting_all(&with_entries(&demo)).failing(SHOP, ALWAYS);

        let transcript = terraform
            .destroy(&mut aws, &format!("--yes --forget-kubernetes {flags}"))
            .await;

        assert_eq!(
            terraform.count("state rm") > 0,
            is_forgotten,
            "{flags}\n{transcript}"
        );
    }
}
