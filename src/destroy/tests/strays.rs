//! Node groups and Fargate profiles that state does not have.

use serde_json::json;

use super::terraform::{ALWAYS, Terraform, depending_on};
use crate::cli::tests::sample::*;
use crate::fake_aws::{Aws, Eks, part_id};
use crate::sweep::model::ClusterPart::{self, FargateProfile, NodeGroup};

const BOTH: &str = "--yes --also-remove node_groups,fargate_profiles";

fn add(aws: &mut Aws, eks: &Eks, kind: ClusterPart, name: &str) -> String {
    aws.cluster_part(eks, kind, name, "ACTIVE");
    part_id(&eks.name, kind, name)
}

fn stands(aws: &Aws, arn: &str) -> bool {
    aws.parts.get(arn).is_some_and(|it| !it.is_deleting())
}

#[tokio::test(start_paused = true)]
async fn strays_go_and_those_of_state_of_a_keep_and_of_a_neighbour_stay() {
    for (kind, resource_type, name_key) in [
        (NodeGroup, "aws_eks_node_group", "node_group_name"),
        (
            FargateProfile,
            "aws_eks_fargate_profile",
            "fargate_profile_name",
        ),
    ] {
        let mut aws = Aws::new();
        let (demo, neighbour) = (aws.cluster("demo"), aws.cluster("demo-2"));
        let [first, second, managed, named, tagged] =
            ["first", "second", "managed", "named", "tagged"]
                .map(|name| add(&mut aws, &demo, kind, name));
        let look_alike = add(&mut aws, &neighbour, kind, "first");
        aws.parts.edit(&tagged, |it| {
            drop(
                it.tags
                    .insert("cleanup-guard/keep".to_owned(), "true".to_owned()),
            )
        });
        let in_state = json!({"id": "demo:managed", "arn": managed, "cluster_name": "demo", name_key: "managed"});
        let terraform = Terraform::deleting_all(&[
            cluster(&demo),
            resource(&format!("{resource_type}.this"), in_state),
        ]);

        let transcript = terraform
            .destroy(&mut aws, &format!("{BOTH} --keep-id named"))
            .await;

        assert!(
            !stands(&aws, &first) && !stands(&aws, &second),
            "{transcript}"
        );
        assert!(
            [managed, named, tagged, look_alike]
                .iter()
                .all(|it| stands(&aws, it)),
            "{transcript}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_stray_needs_its_own_kind_and_a_plan_that_deletes_an_unprotected_cluster() {
    let cases: [(&str, &[&str], bool); 5] = [
        ("--yes", &[CLUSTER], false),
        ("--yes --also-remove fargate_profiles", &[CLUSTER], false),
        (BOTH, &[NODES, NETWORK], false),
        (BOTH, &[CLUSTER], true),
        (
            "--yes --also-remove node_groups --max-deletions 0",
            &[CLUSTER],
            false,
        ),
    ];
    for (flags, doomed, is_protected) in cases {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        add(&mut aws, &demo, NodeGroup, "by-hand");
        aws.clusters
            .edit("demo", |it| it.deletion_protection = is_protected);

        let transcript = Terraform::deleting(&[vpc(&demo), nodes(&demo), cluster(&demo)], doomed)
            .destroy(&mut aws, flags)
            .await;

        assert!(aws.writes().is_empty(), "{flags}\n{transcript}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_stray_stays_for_as_long_as_the_clusters_entries_do() {
    const POOL: &str = "kubectl_manifest.node_pool";
    for (failures, stays) in [(ALWAYS, true), (0, false)] {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        let stray = add(&mut aws, &demo, NodeGroup, "by-hand");
        let resources = [
            cluster(&demo),
            depending_on(&[CLUSTER], resource(POOL, json!({}))),
        ];

        let transcript = Terraform::deleting_all(&resources)
            .failing(POOL, failures)
            .destroy(&mut aws, BOTH)
            .await;

        assert_eq!(stands(&aws, &stray), stays, "{transcript}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_stray_also_outlasts_entries_whose_cluster_is_not_known() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let stray = add(&mut aws, &demo, NodeGroup, "by-hand");
    let mut tenant = resource("helm_release.tenant", json!({}));
    tenant["alias"] = json!(".hub");
    let resources = [
        cluster(&demo),
        resource("helm_release.karpenter", json!({})),
        tenant,
    ];

    let transcript = Terraform::deleting_all(&resources)
        .failing("helm_release.karpenter", ALWAYS)
        .destroy(&mut aws, BOTH)
        .await;

    assert!(stands(&aws, &stray), "{transcript}");
}

#[tokio::test(start_paused = true)]
async fn a_stray_stays_if_the_cluster_has_left_state_since_the_plan_was_approved() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let stray = add(&mut aws, &demo, NodeGroup, "by-hand");
    let terraform = Terraform::deleting_all(&[cluster(&demo)]);
    let state_rm = async {
        tokio::time::sleep(std::time::Duration::from_millis(1)).await;
        terraform.state.take()
    };

    let (transcript, _) = futures::join!(terraform.destroy(&mut aws, BOTH), state_rm);

    assert!(stands(&aws, &stray), "{transcript}");
}

#[tokio::test(start_paused = true)]
async fn a_stray_stays_if_one_of_its_nodes_is_kept() {
    for by_interface in [false, true] {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        let (node, other) = (aws.node(&demo), add(&mut aws, &demo, NodeGroup, "other"));
        let first = aws
            .interfaces
            .values()
            .find(|it| it.instance_id() == Some(&node));
        let kept = if by_interface {
            &first.unwrap().id
        } else {
            &node
        };
        let flags = format!("{BOTH} --keep-id {kept}");

        let transcript = Terraform::deleting_all(&[cluster(&demo)])
            .destroy(&mut aws, &flags)
            .await;

        let own = part_id("demo", NodeGroup, "default");
        assert!(stands(&aws, &own) && !stands(&aws, &other), "{transcript}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_kept_stray_is_said_to_be_in_the_way_and_the_flag_is_not_offered_again() {
    for (flags, is_kept) in [
        ("--yes", false),
        (&format!("{BOTH} --keep-id by-hand"), true),
    ] {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        add(&mut aws, &demo, NodeGroup, "by-hand");
        let own = json!({"id": "demo:default", "arn": part_id("demo", NodeGroup, "default"), "cluster_name": "demo", "node_group_name": "default"});

        let transcript =
            Terraform::deleting_all(&[cluster(&demo), resource("aws_eks_node_group.this", own)])
                .failing(CLUSTER, ALWAYS)
                .destroy(&mut aws, flags)
                .await;

        let says = |text| transcript.stderr.contains(text);
        assert_eq!(
            (says("Kept: "), says("--also-remove")),
            (is_kept, !is_kept),
            "{transcript}"
        );
        assert!(!says("block nothing"), "{transcript}");
    }
}
