//! Restrictions bind whoever does the work, and outlive a guard that has left state.

use serde_json::{Value, json};

use super::terraform::Terraform;
use crate::cli::tests::sample::*;
use crate::fake_aws::Aws;
use crate::handover::GuardInstruction;
use crate::shell::exit::Exit;
use crate::sweep::model::Restrictions;

/// A state whose guard is left only in the configuration, with these expressions.
fn retry(left: Value, expressions: Value) -> Terraform {
    let block = json!({"address": GUARD, "expressions": expressions});
    let configuration = json!({"configuration": {"root_module": {"resources": [block]}}});
    Terraform::deleting_all(&[left]).with(|it| it.plan_has = configuration)
}

#[tokio::test(start_paused = true)]
async fn a_guard_that_does_its_own_work_is_told_of_the_flags_restrictions() {
    let mut aws = Aws::new();
    let resources = [guard(&used_cluster(&mut aws), json!({"max_deletions": 9}))];
    let terraform = Terraform::deleting_all(&resources);

    terraform
        .destroy(
            &mut aws,
            "--yes --keep-id web --keep-tag team=web --max-deletions 2",
        )
        .await;

    let entry = terraform.handed_over().pop_first().unwrap().1;
    let expected = Restrictions {
        keep_ids: ["web".to_owned()].into(),
        keep_tags: ["team=web".to_owned()].into(),
        max_deletions: Some(2),
        ..Restrictions::default()
    };
    assert_eq!(
        (entry.instruction, entry.restrictions),
        (GuardInstruction::Work, expected)
    );
}

#[tokio::test(start_paused = true)]
async fn a_restriction_that_cannot_reach_such_a_guard_is_refused() {
    for (flags, is_remote, exit) in [
        ("--keep-tag team=web", true, Exit::USAGE),
        ("--keep-id web", true, Exit::USAGE),
        ("", true, Exit::CLEAR),
    ] {
        let mut aws = Aws::new();
        let terraform = Terraform::deleting_all(&[guard(&used_cluster(&mut aws), json!({}))])
            .with(|it| it.is_remote = is_remote);

        let transcript = terraform.destroy(&mut aws, &format!("--yes {flags}")).await;

        assert_eq!(
            (transcript.exit, terraform.left().is_empty()),
            (exit, exit == Exit::CLEAR),
            "{transcript}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn only_the_guard_of_a_watched_cluster_is_stood_in_for() {
    let mut aws = Aws::new();
    let (demo, other) = (used_cluster(&mut aws), aws.gone_cluster("other"));
    let spared = aws.leaked_interface(&other);
    let terraform = Terraform::deleting_all(&[
        nodes(&demo),
        guard(&demo, json!({})),
        at("cleanup_guard.other", guard(&other, json!({}))),
    ]);

    let transcript = terraform
        .destroy(&mut aws, "--yes --cluster-name demo")
        .await;

    let instructions = terraform
        .handed_over()
        .into_values()
        .map(|it| it.instruction);
    assert_eq!(
        Vec::from_iter(instructions),
        [GuardInstruction::Proceed, GuardInstruction::Work],
        "{transcript}"
    );
    assert_eq!(
        aws.ids(),
        [demo.node_group, other.node_group, spared].into()
    );
}

#[tokio::test(start_paused = true)]
async fn a_retry_honours_the_constants_of_a_guard_that_has_left_state() {
    for (argument, left) in [
        ("description", 0),
        ("keep_ids", 1),
        ("keep_tags", 1),
        ("mode", 2),
        ("max_deletions", 2),
    ] {
        let mut aws = Aws::new();
        let demo = aws.gone_cluster("demo");
        let leaked = [aws.leaked_interface(&demo), aws.leaked_interface(&demo)];
        aws.tag(&leaked[0], "team", "web");
        let values = json!({"keep_ids": [leaked[0]], "keep_tags": {"team": "web"}, "mode": "report", "max_deletions": 1});

        let transcript = retry(
            nodes(&demo),
            json!({argument: {"constant_value": values[argument]}}),
        )
        .destroy(&mut aws, "--yes")
        .await;

        assert_eq!(
            leaked.iter().filter(|it| aws.exists(it)).count(),
            left,
            "{argument}\n{transcript}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_retry_removes_nothing_until_it_is_given_a_restriction_that_it_cannot_work_out() {
    for (argument, flag) in [
        ("keep_ids", "--keep-id"),
        ("keep_tags", "--keep-tag"),
        ("max_deletions", "--max-deletions"),
    ] {
        let mut aws = Aws::new();
        let demo = aws.gone_cluster("demo");
        let leaked = aws.leaked_interface(&demo);
        let terraform = || {
            retry(
                nodes(&demo),
                json!({argument: {"references": ["var.given"]}}),
            )
        };

        let without = terraform().destroy(&mut aws, "--yes").await;
        assert!(
            aws.writes().is_empty() && without.stderr.contains(flag),
            "{without}"
        );

        let value = if argument == "keep_tags" { "a=b" } else { "7" };
        let with = terraform()
            .destroy(&mut aws, &format!("--yes {flag} {value}"))
            .await;
        assert!(!aws.exists(&leaked), "{with}");
    }
}

#[tokio::test(start_paused = true)]
async fn switching_guards_off_does_not_say_what_an_unknown_mode_was() {
    for (mode, is_removed) in [("off", false), ("delete", true)] {
        let mut aws = Aws::new();
        let demo = aws.gone_cluster("demo");
        let leaked = aws.leaked_interface(&demo);
        let terraform = retry(nodes(&demo), json!({"mode": {"references": ["var.mode"]}}))
            .with(|it| it.rig.set("CLEANUP_GUARD_MODE", mode));

        let transcript = terraform.destroy(&mut aws, "--yes").await;

        assert_eq!(aws.exists(&leaked), !is_removed, "{transcript}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_guards_mode_also_binds_a_retry_that_has_only_the_network() {
    for (mode, is_removed) in [("off", false), ("report", false), ("delete", true)] {
        let mut aws = Aws::new();
        let demo = aws.gone_cluster("demo");
        let leaked = aws.leaked_interface(&demo);

        let transcript = retry(vpc(&demo), json!({"mode": {"constant_value": mode}}))
            .destroy(&mut aws, "--yes")
            .await;

        assert_eq!(aws.exists(&leaked), !is_removed, "{mode}\n{transcript}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_siblings_guard_does_not_hide_that_this_one_has_left_state() {
    // A block with no instance keys has only the one guard, which is the other cluster's.
    for (sibling, is_kept) in [(r#"cleanup_guard.eks["b"]"#, true), (GUARD, false)] {
        let mut aws = Aws::new();
        let (demo, other) = (aws.gone_cluster("demo"), aws.gone_cluster("other"));
        let leaked = aws.leaked_interface(&demo);
        let keeps = json!({"keep_ids": {"constant_value": [leaked]}});
        let terraform = retry(nodes(&demo), keeps);
        let mut others = guard(&other, json!({}));
        others["address"] = json!(sibling);
        terraform.state.borrow_mut().push(others);

        let transcript = terraform
            .destroy(&mut aws, "--yes --cluster-name demo")
            .await;

        assert_eq!(aws.exists(&leaked), is_kept, "{sibling}\n{transcript}");
    }
}
