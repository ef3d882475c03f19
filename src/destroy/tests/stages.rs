//! Plans for a part of the stack, which Terraform cannot always make or show.

use std::time::Duration;

use serde_json::{Value, json};

use super::terraform::{Terraform, Unplannable, block, depending_on, stack};
use crate::cli::tests::rig::assert_says;
use crate::cli::tests::sample::*;
use crate::fake_aws::{Aws, Eks};
use crate::shell::exit::Exit;
use crate::sweep::model::ClusterPart;

fn with_chart(demo: &Eks) -> Terraform {
    let chart = resource("helm_release.controller", json!({"id": "controller"}));
    Terraform::deleting_all(&[cluster(demo), depending_on(&[CLUSTER], chart)])
}

#[tokio::test(start_paused = true)]
async fn a_stage_that_cannot_be_planned_alone_goes_with_the_rest() {
    for unplannable in [
        None,
        Some(Unplannable::Fails),
        Some(Unplannable::CannotBeShown),
    ] {
        let mut aws = Aws::new();
        let terraform = with_chart(&aws.cluster("demo")).with(|it| it.with_targets = unplannable);

        let transcript = terraform.destroy(&mut aws, "--yes").await;

        assert_eq!(
            (transcript.exit, terraform.left()),
            (Exit::CLEAR, vec![]),
            "{transcript}"
        );
        let is_said = transcript.stderr.contains("destroyed with the rest");
        assert_eq!(is_said, unplannable.is_some(), "{transcript}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_stray_is_not_removed_ahead_of_entries_that_cannot_be_planned_alone() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.cluster_part(&demo, ClusterPart::NodeGroup, "by-hand", "ACTIVE");
    let terraform = with_chart(&demo).with(|it| it.with_targets = Some(Unplannable::Fails));

    let transcript = terraform
        .destroy(&mut aws, "--yes --also-remove node_groups")
        .await;

    assert!(
        transcript.exit == Exit::ERROR && aws.writes().is_empty(),
        "{transcript}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_plan_with_no_refresh_that_goes_further_says_how_to_approve_it() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let terraform = with_chart(&demo).with(|it| it.doomed.push(NODES.to_owned()));
    // The first refresh found the group gone, and no later one works.
    let drift = async {
        tokio::time::sleep(Duration::from_secs(100)).await;
        terraform.can_refresh.set(false);
        terraform.state.borrow_mut().push(nodes(&demo));
    };

    let (transcript, ()) = futures::join!(terraform.destroy(&mut aws, "--yes"), drift);

    assert_says(&transcript, Exit::ERROR, &["run `destroy -refresh=false`"]);
    assert_eq!(terraform.left(), [CLUSTER, NODES]);
}

#[tokio::test(start_paused = true)]
async fn a_stage_whose_variables_differ_from_the_approved_ones_is_refused() {
    let mut aws = Aws::new();
    let terraform = with_chart(&aws.cluster("demo"));
    let edit = async {
        tokio::time::sleep(Duration::from_millis(1)).await;
        terraform
            .inputs
            .replace(json!({"kubeconfig": {"value": "hunter2"}}));
    };

    let (transcript, ()) = futures::join!(terraform.destroy(&mut aws, "--yes"), edit);

    assert_eq!(
        (transcript.exit, terraform.count("apply")),
        (Exit::ERROR, 0)
    );
    let said = &transcript.stderr;
    assert!(
        said.contains("variables") && !said.contains("hunter2"),
        "{said}"
    );
}

fn unreadable(resources: &[Value]) -> Terraform {
    Terraform::deleting_all(resources)
        .with(|it| (it.is_targeted, it.with_targets) = (true, Some(Unplannable::CannotBeShown)))
}

#[tokio::test(start_paused = true)]
async fn a_plan_that_cannot_be_read_is_applied_with_no_watch_once_it_is_approved() {
    for (flags, exit, left) in [("--yes", Exit::CLEAR, 0), ("", Exit::ERROR, 2)] {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        let terraform = unreadable(&[vpc(&demo), cluster(&demo)]);

        let transcript = terraform.destroy(&mut aws, flags).await;

        assert_says(&transcript, exit, &["Not removing leftovers"]);
        assert_eq!((terraform.left().len(), aws.calls.len()), (left, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_plan_that_cannot_be_read_still_hands_its_guard_an_edited_keep() {
    let mut aws = Aws::new();
    let edited = block(GUARD, json!({"keep_ids": ["shop"]}), json!({}));
    let terraform =
        unreadable(&stack(&aws.cluster("demo"), json!({}))).with(|it| it.blocks = vec![edited]);

    let transcript = terraform.destroy(&mut aws, "--yes").await;

    assert_eq!(transcript.exit, Exit::CLEAR, "{transcript}");
    let told = terraform.handed_over().pop_first().unwrap().1;
    assert!(told.restrictions.keep_ids.contains("shop"));
}
