//! Restrictions bind whoever does the work, and outlive a guard that has left state.

use serde_json::{Value, json};

use super::terraform::{Terraform, Unplannable, block};
use crate::cli::tests::rig::{Rig, assert_says};
use crate::cli::tests::sample::*;
use crate::fake_aws::{Aws, OTHER_VPC};
use crate::handover::GuardInstruction;
use crate::shell::exit::Exit;
use crate::sweep::model::Restrictions;

/// A state whose guard is left only in the configuration.
fn retry(left: Value, known: Value, unknown: Value) -> Terraform {
    Terraform::deleting_all(&[left]).with(|it| it.blocks = vec![block(GUARD, known, unknown)])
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
async fn a_retry_removes_nothing_until_it_is_given_a_restriction_that_it_cannot_work_out() {
    for (argument, flag) in [
        ("keep_ids", "--keep-id"),
        ("keep_tags", "--keep-tag"),
        ("max_deletions", "--max-deletions"),
    ] {
        let mut aws = Aws::new();
        let demo = aws.gone_cluster("demo");
        let leaked = aws.leaked_interface(&demo);
        let terraform = || retry(nodes(&demo), json!({}), json!({argument: [false, true]}));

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
        let terraform = retry(nodes(&demo), json!({}), json!({"mode": true}))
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

        let transcript = retry(vpc(&demo), json!({"mode": mode}), json!({}))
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
        let (demo, other) = (aws.gone_cluster("demo"), aws.cluster_in(OTHER_VPC, "other"));
        let leaked = aws.leaked_interface(&demo);
        let others = at(sibling, guard(&other, json!({"keep_ids": [leaked]})));
        let mut terraform = Terraform::deleting_all(&[nodes(&demo)]);
        terraform
            .blocks
            .push(block(sibling, others["values"].clone(), json!({})));
        if is_kept {
            let left = r#"cleanup_guard.eks["a"]"#;
            terraform.blocks.push(block(
                left,
                json!({"keep_ids": [leaked]}),
                json!({"vpc_id": true}),
            ));
        }
        terraform.state.borrow_mut().push(others);

        let transcript = terraform
            .destroy(&mut aws, "--yes --cluster-name demo")
            .await;

        assert_eq!(aws.exists(&leaked), is_kept, "{sibling}\n{transcript}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_block_that_cannot_be_planned_stops_the_destroy_of_its_guard_unless_that_is_off() {
    for (mode, exit) in [("", Exit::ERROR), ("off", Exit::CLEAR)] {
        let mut aws = Aws::new();
        let demo = used_cluster(&mut aws);
        let terraform =
            Terraform::deleting_all(&[nodes(&demo), guard(&demo, json!({}))]).with(|it| {
                it.blocks = vec![block(GUARD, json!({"keep_ids": ["web"]}), json!({}))];
                it.with_targets = Some(Unplannable::Fails);
                it.rig.set("CLEANUP_GUARD_MODE", mode);
            });

        let transcript = terraform.destroy(&mut aws, "--yes").await;

        assert_says(
            &transcript,
            exit,
            &["keep_ids of cleanup_guard.eks", "--keep-id"],
        );
        assert_eq!(terraform.left().is_empty(), exit == Exit::CLEAR);
        assert!(aws.writes().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn another_units_guard_at_the_same_address_does_not_bind_this_cluster() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let shim = rig.shim();
    let mut leaked = Vec::new();
    for (name, mode) in [("prod", "report"), ("dev", "delete")] {
        let eks = aws.gone_cluster(name);
        leaked.push(aws.leaked_interface(&eks));
        let stored = guard(&eks, json!({"mode": mode}));
        let unit = Terraform::deleting_all(&[nodes(&eks), stored.clone()]).with(|it| {
            it.blocks = vec![block(GUARD, stored["values"].clone(), json!({}))];
            it.shim = Some(shim.clone());
        });
        assert_eq!(
            unit.destroy(&mut aws, "-auto-approve").await.exit,
            Exit::CLEAR
        );
    }

    assert!(aws.exists(&leaked[0]) && !aws.exists(&leaked[1]));
}
