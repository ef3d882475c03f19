//! Where `terraform destroy` finishes, so does this. HCP Terraform and `destroy = false` follow their sources.

use serde_json::{Value, json};

use super::terraform::{Terraform, Unplannable, depending_on, stack};
use crate::cli::tests::rig::{Rig, assert_says};
use crate::cli::tests::sample::*;
use crate::fake_aws::Aws;
use crate::shell::exit::Exit;

#[tokio::test(start_paused = true)]
async fn an_empty_remote_plan_is_not_applied() {
    let terraform = Terraform::deleting_all(&[]).with(|it| it.is_remote = true);

    let destroy = terraform.destroy(&mut Aws::new(), "--yes").await;

    assert_eq!((destroy.exit, terraform.count("apply")), (Exit::CLEAR, 0));
}

#[tokio::test(start_paused = true)]
async fn a_declined_remote_run_is_named_since_it_can_still_be_confirmed() {
    for is_remote in [true, false] {
        let state = [resource("terraform_data.a", json!({}))];
        let terraform = Terraform::deleting_all(&state).with(|it| it.is_remote = is_remote);

        let destroy = terraform.destroy(&mut Aws::new(), "").await;

        assert_eq!(
            destroy.stderr.contains("run-abc123"),
            is_remote,
            "{destroy}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_remote_plan_that_cannot_be_shown_names_the_right_that_it_takes() {
    let mut aws = Aws::new();
    let terraform = Terraform::deleting_all(&stack(&aws.cluster("demo"), json!({}))).with(|it| {
        (it.is_remote, it.is_targeted, it.with_targets) =
            (true, true, Some(Unplannable::CannotBeShown));
    });

    let destroy = terraform.destroy(&mut aws, "--yes").await;

    assert_says(
        &destroy,
        Exit::ERROR,
        &["admin", "`terraform destroy`", "run-abc123"],
    );
    assert!(!destroy.stderr.contains("upgrade"), "{destroy}");
}

#[tokio::test(start_paused = true)]
async fn no_command_line_is_too_long_for_windows() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let entry = |index| {
        let name = format!(
            "kubernetes_manifest.{}{index}",
            "tenant_network_policy_".repeat(3)
        );
        depending_on(&[CLUSTER], resource(&name, json!({})))
    };
    let state = Vec::from_iter((0..500).map(entry).chain([cluster(&demo)]));
    let terraform = Terraform::deleting_all(&state).with(|it| it.apply_seconds = 1);

    let destroy = terraform.destroy(&mut aws, "--yes").await;

    assert_eq!((destroy.exit, terraform.left()), (Exit::CLEAR, vec![]));
    let log = terraform.log.borrow();
    let length = |line: &String| line.replace(' ', " -target=").len();
    assert!(log.iter().map(length).max().unwrap() < 30_000);
    assert_eq!(log.concat().matches("kubernetes_manifest").count(), 500);
}

fn forgetting(address: &str, state: &[Value]) -> Terraform {
    let change = |it: &Value| {
        let action = if it["address"] == address {
            "forget"
        } else {
            "delete"
        };
        json!({"address": it["address"], "mode": "managed", "change": {"actions": [action]}})
    };
    let changes = Vec::from_iter(state.iter().map(change));
    Terraform::deleting_all(state).with(|it| it.plan_has = json!({"resource_changes": changes}))
}

#[tokio::test(start_paused = true)]
async fn a_forgotten_cluster_is_not_a_deleted_one() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.ingress(&demo, "web");
    let release = depending_on(&[CLUSTER], resource("helm_release.web", json!({})));
    let state = [
        stack(&demo, json!({"assume_teardown": true})).to_vec(),
        vec![release],
    ]
    .concat();
    let terraform = forgetting(CLUSTER, &state).failing("helm_release.web", 1);

    terraform
        .destroy(
            &mut aws,
            "--yes --forget-kubernetes --also-remove node_groups",
        )
        .await;

    assert!(aws.writes().is_empty());
    assert_eq!(terraform.count("state rm"), 0);
}

#[tokio::test(start_paused = true)]
async fn a_forgotten_balancer_is_no_leftover_now_or_for_a_later_sweep() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let (imported, leftover) = (aws.ingress(&demo, "shop"), aws.ingress(&demo, "web"));
    let balancer = resource("aws_lb.shop", json!({"arn": imported.balancer}));
    aws.destroy(&demo);
    let terraform = forgetting("aws_lb.shop", &[nodes(&demo), cluster(&demo), balancer]);

    terraform.destroy(&mut aws, "--yes").await;
    assert!(aws.exists(&imported.balancer) && !aws.exists(&leftover.balancer));

    Rig::new()
        .run(&mut aws, &format!("sweep --yes {}", flags(&demo)))
        .await;
    assert!(aws.exists(&imported.balancer));
}
