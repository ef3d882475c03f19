//! What stops EKS from deleting a cluster is named, with a cure that has not just failed.

use serde_json::{Value, json};

use super::rig::{Rig, assert_says, with_state};
use super::sample::*;
use crate::fake_aws::{Aws, part_id};
use crate::shell::exit::Exit;
use crate::sweep::model::{ApiCall, ClusterPart};

fn in_state(resource_type: &str, kind: ClusterPart, name: &str) -> Value {
    let values = json!({"arn": part_id("demo", kind, name), "cluster_name": "demo"});
    resource(&format!("{resource_type}.{name}"), values)
}

#[tokio::test(start_paused = true)]
async fn a_capability_outside_state_is_named_with_its_command() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    for name in ["ack", "argo"] {
        aws.cluster_part(&demo, ClusterPart::Capability, name, "ACTIVE");
    }
    let state = [
        cluster(&demo),
        in_state("aws_eks_capability", ClusterPart::Capability, "argo"),
    ];

    let scan = with_state(&mut aws, "scan --json", &state).await;

    let blockers = &scan.json()["scopes"][0]["blockers"];
    assert_eq!(blockers.as_array().unwrap().len(), 1, "{blockers}");
    let cure = "aws eks delete-capability --cluster-name demo --capability-name ack";
    assert_says(&scan, Exit::LEFTOVERS, &[cure]);
    assert!(
        !blockers.to_string().contains("--also-remove"),
        "{blockers}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_refused_listing_of_capabilities_stops_nothing() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.cluster_part(&demo, ClusterPart::NodeGroup, "default", "ACTIVE");
    let leaked = aws.leaked_interface(&demo);
    aws.deny(ApiCall::ListCapabilities);

    let scan = Rig::new()
        .run(&mut aws, &format!("scan {}", flags(&demo)))
        .await;
    aws.destroy(&demo);
    let guard = aws.sweep(demo.job()).await;

    assert_says(
        &scan,
        Exit::LEFTOVERS,
        &["note: Could not list EKS capabilities"],
    );
    assert!(guard.ending.is_success() && !aws.exists(&leaked));
}

#[tokio::test(start_paused = true)]
async fn a_node_group_that_terraform_failed_to_delete_shows_its_health() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.cluster_part(&demo, ClusterPart::NodeGroup, "main", "DELETE_FAILED");
    let issue = "AccessDenied: The aws-auth ConfigMap in your cluster is invalid.";
    let id = part_id("demo", ClusterPart::NodeGroup, "main");
    aws.parts
        .edit(&id, |it| it.health_issues = vec![issue.to_owned()]);
    let state = [
        cluster(&demo),
        in_state("aws_eks_node_group", ClusterPart::NodeGroup, "main"),
    ];

    for command in ["scan", "sweep --yes"] {
        let said = with_state(&mut aws, command, &state).await.to_string();

        assert!(said.contains("AccessDenied: The aws-auth"), "{said}");
        assert!(
            !said.contains("--also-remove") && !said.contains("delete-nodegroup"),
            "{said}"
        );
    }
}
