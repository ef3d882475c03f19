//! Kubernetes that is not EKS's is alive when a destroy begins, and no guard or flag names it.

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::terraform::{Terraform, depending_on};
use crate::cli::tests::rig::assert_says;
use crate::cli::tests::sample::*;
use crate::fake_aws::{Aws, Eks, Stack, VPC};
use crate::shell::exit::Exit;

const GROUP: &str = "aws_security_group.nodes";

struct Cluster {
    eks: Eks,
    node: String,
    service: Stack,
}

/// Only its node and its Service's load balancer have its name.
fn on_instances(aws: &mut Aws, name: &str) -> Cluster {
    let eks = aws.gone_cluster(name);
    aws.untag(&eks.node_group, &eks.key());
    let node = aws.instance(VPC, &[&eks.node_group]);
    aws.tag(&node, &eks.key(), "owned");
    let service = aws.classic_service(&eks, "web");
    aws.register(&service.balancer, &node);
    Cluster { eks, node, service }
}

impl Cluster {
    fn group(&self) -> Value {
        resource(GROUP, json!({"id": self.eks.node_group, "vpc_id": VPC}))
    }

    /// Each way in which a plan can delete the node.
    fn deleter(&self, aws: &mut Aws, way: usize) -> Value {
        let node = self.node.clone();
        aws.after(30.0, move |aws| aws.terminate(&node));
        match way {
            0 => resource("aws_instance.node", json!({"id": self.node})),
            1 => {
                let name = aws.scaling_group(&self.eks);
                aws.tag(&self.node, "aws:autoscaling:groupName", &name);
                let arn =
                    format!("arn:aws:autoscaling:::autoScalingGroup:1:autoScalingGroupName/{name}");
                aws.after(45.0, move |aws| drop(aws.scaling_groups.take(&name)));
                resource("aws_autoscaling_group.nodes", json!({"arn": arn}))
            }
            _ => resource("rhcs_cluster_rosa_classic.this", json!({"id": "2a"})),
        }
    }
}

#[tokio::test(start_paused = true)]
async fn one_destroy_cleans_up_after_it_and_a_neighbour_gets_no_write() {
    for way in 0..3 {
        for owns_vpc in [true, false] {
            let mut aws = Aws::new();
            let neighbour = on_instances(&mut aws, "neighbour");
            aws.leaked_interface(&neighbour.eks);
            let mut stays = aws.ids();
            let k3s = on_instances(&mut aws, "k3s");
            stays.insert(k3s.eks.node_group.clone());
            let mut state = vec![k3s.group(), k3s.deleter(&mut aws, way)];
            state.extend(owns_vpc.then(|| vpc(&k3s.eks)));

            let destroy = Terraform::deleting_all(&state)
                .destroy(&mut aws, "--yes")
                .await;

            assert_says(
                &destroy,
                Exit::CLEAR,
                &["cluster k3s", &k3s.service.balancer],
            );
            assert_eq!(aws.ids(), stays, "{way} {owns_vpc}\n{destroy}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_goes_while_a_node_that_the_plan_does_not_delete_lives() {
    let mut aws = Aws::new();
    let k3s = on_instances(&mut aws, "k3s");
    let other_pool = aws.instance(VPC, &[]);
    aws.tag(&other_pool, &k3s.eks.key(), "owned");
    let state = [vpc(&k3s.eks), k3s.group(), k3s.deleter(&mut aws, 0)];

    Terraform::deleting_all(&state)
        .destroy(&mut aws, "--yes")
        .await;

    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn in_a_vpc_that_stays_a_cluster_that_someone_else_ends_meanwhile_gets_no_write() {
    let mut aws = Aws::new();
    let theirs = on_instances(&mut aws, "theirs");
    theirs.deleter(&mut aws, 0);
    let database = json!({"id": aws.group(VPC, "database", ""), "vpc_id": VPC});

    let destroy = Terraform::deleting_all(&[resource(GROUP, database)])
        .destroy(&mut aws, "--yes")
        .await;

    assert!(
        destroy.exit == Exit::CLEAR && aws.writes().is_empty(),
        "{destroy}"
    );
}

#[tokio::test(start_paused = true)]
async fn it_is_watched_beside_an_eks_cluster_unless_that_ones_guard_only_reports() {
    for mode in ["delete", "report"] {
        let mut aws = Aws::new();
        let (demo, k3s) = (aws.cluster("demo"), on_instances(&mut aws, "k3s"));
        aws.node(&demo);
        let kept = aws.classic_service(&k3s.eks, "kept");
        aws.destroy(&demo);
        let guard = guard(&demo, json!({"mode": mode, "keep_ids": [kept.balancer]}));
        let state = [
            vpc(&demo),
            nodes(&demo),
            cluster(&demo),
            guard,
            k3s.deleter(&mut aws, 0),
        ];

        let destroy = Terraform::deleting_all(&state)
            .destroy(&mut aws, "--yes")
            .await;

        assert_eq!(
            aws.exists(&k3s.service.balancer),
            mode == "report",
            "{destroy}"
        );
        assert!(aws.exists(&kept.balancer), "{destroy}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_round_that_failed_before_its_leftovers_went_is_followed_by_another() {
    let mut aws = Aws::new();
    let k3s = on_instances(&mut aws, "k3s");
    let node = depending_on(&[GROUP], k3s.deleter(&mut aws, 0));
    let terraform = Terraform::deleting_all(&[k3s.group(), node])
        .failing(GROUP, 1)
        .with(|it| it.apply_seconds = 41);

    let destroy = terraform.destroy(&mut aws, "--yes").await;

    assert_eq!(
        (destroy.exit, terraform.count("apply")),
        (Exit::CLEAR, 2),
        "{destroy}"
    );
}

/// Ends the node before AWS answers any call that is made once the apply has begun.
fn end_at_once(aws: &mut Aws, node: String, applying: CancellationToken) {
    aws.at_call(1, move |aws| match applying.is_cancelled() {
        true => aws.remove(&node),
        false => end_at_once(aws, node, applying),
    });
}

#[tokio::test(start_paused = true)]
async fn a_node_that_ends_as_soon_as_the_apply_begins_was_still_seen_to_end() {
    let mut aws = Aws::new();
    let (k3s, neighbour) = (
        on_instances(&mut aws, "k3s"),
        on_instances(&mut aws, "neighbour"),
    );
    let node = resource("aws_instance.node", json!({"id": k3s.node}));
    let terraform = Terraform::deleting_all(&[k3s.group(), node]);
    end_at_once(&mut aws, k3s.node.clone(), terraform.applying.clone());

    let destroy = terraform.destroy(&mut aws, "--yes").await;

    assert!(!aws.exists(&k3s.service.balancer), "{destroy}");
    assert!(aws.exists(&neighbour.service.balancer));
}
