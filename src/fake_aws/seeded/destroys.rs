//! `destroy` on random stacks, some with node groups and Fargate profiles that state does not have.
//! Invariant 1 holds as for a guard. Besides:
//!
//! 10. A node group or Fargate profile goes only if it is outside state, its kind was asked for,
//!     nobody keeps it, and the plan deletes its cluster. Then it does go.

use std::collections::BTreeSet;

use serde_json::json;

use crate::cli::tests::sample;
use crate::destroy::tests::terraform::Terraform;
use crate::fake_aws::{Aws, part_id};
use crate::sweep::model::{ClusterPart, Request};

const KINDS: [(ClusterPart, &str, &str); 2] = [
    (ClusterPart::NodeGroup, "node_groups", "aws_eks_node_group"),
    (
        ClusterPart::FargateProfile,
        "fargate_profiles",
        "aws_eks_fargate_profile",
    ),
];

/// Panics at a violation. Returns the world as it ended.
pub async fn play(mut aws: Aws) -> (Aws, Vec<String>) {
    let (demo, neighbour) = (aws.cluster("prod"), aws.cluster("prod-2"));
    let mut state = vec![
        sample::vpc(&demo),
        sample::nodes(&demo),
        sample::cluster(&demo),
    ];
    let is_doomed = !aws.one_in(4);
    let (mut flags, mut to_go) = ("--yes --timeout 10m".to_owned(), BTreeSet::new());
    for (part, kind, resource_type) in KINDS {
        let is_asked_for = !aws.one_in(3);
        flags.extend(is_asked_for.then(|| format!(" --also-remove {kind}")));
        for name in &["a", "b", "c"][..aws.rng.usize(..=3)] {
            let eks = aws.pick(&[&demo, &demo, &neighbour]);
            aws.cluster_part(eks, part, name, "ACTIVE");
            let arn = part_id(&eks.name, part, name);
            match aws.roll(5) {
                0 => state.push(sample::resource(
                    &format!("{resource_type}.{name}"),
                    json!({"arn": arn}),
                )),
                1 => flags += &format!(" --keep-id {arn}"),
                _ => to_go
                    .extend((is_doomed && is_asked_for && eks.name == demo.name).then_some(arn)),
            }
        }
    }
    // The cluster stands throughout, since this Terraform deletes nothing in AWS.
    aws.ingress(&demo, "web");
    let terraform = match is_doomed {
        true => Terraform::deleting_all(&state),
        false => Terraform::deleting(&state, &[sample::NODES]),
    };

    let transcript = terraform.destroy(&mut aws, &flags).await;

    let deleted = |request: &Request| match request {
        Request::DeleteNodeGroup { cluster, name } => {
            part_id(cluster, ClusterPart::NodeGroup, name)
        }
        Request::DeleteFargateProfile { cluster, name } => {
            part_id(cluster, ClusterPart::FargateProfile, name)
        }
        other => panic!("invariant 1: {other:?} while the cluster lives"),
    };
    let written = BTreeSet::from_iter(aws.writes().into_iter().map(deleted));
    assert_eq!(written, to_go, "invariant 10: {flags}\n{transcript}");
    (aws, Vec::new())
}
