//! What a run would do: the destroy plan's warning, and `mode = "report"`.

use super::describe::{cloud_error, subject};
use super::listing::titled;
use super::notice::Level;
use super::prose::Prose;
use super::verdicts::{findings, unmatched};
use super::{Notice, Voice, blockers, describe, ending, life};
use crate::sweep::model::{Class, ClusterStatus, Mode, Phase, Scope, Sign};
use crate::sweep::run::observe::look::Failure;
use crate::sweep::run::outcome::{Ending, Outcome};

/// Warns of an apply that deletes a live cluster's guard because its block is gone. It may delete the cluster too.
pub fn removed_block(outcome: &Outcome) -> Option<Notice> {
    let lives =
        |it: &&ClusterStatus| it.phase == Phase::Alive && !it.is_name_only_used_by_another();
    status_if_removing(outcome).filter(lives)?;
    Some(life::guard_is_removed(outcome))
}

/// `None` for a guard that only reports.
fn status_if_removing(outcome: &Outcome) -> Option<&ClusterStatus> {
    let removes = outcome.restrictions.mode == Mode::Delete && !outcome.scope.can_only_report();
    outcome.status.as_ref().filter(|_| removes)
}

pub fn destroy_plan(outcome: &Outcome) -> Option<Notice> {
    match &outcome.ending {
        Ending::Surveyed => {}
        Ending::Interrupted => return None,
        Ending::Failed(Failure::Cloud(error)) => {
            let cause = cloud_error(error, &outcome.caller);
            return Some(unavailable(&outcome.scope, &cause));
        }
        Ending::Failed(_) => return ending::error(outcome, Voice::Guard).map(as_warning),
        _ => return Some(too_slow(&outcome.scope)),
    }
    let status = status_if_removing(outcome);
    if status.is_some_and(|status| status.signs.contains(&Sign::Protection)) {
        return Some(as_warning(life::protected(outcome)));
    }
    if let Some(status) = status.filter(|status| status.is_name_only_used_by_another()) {
        let cause = "At plan time another live cluster used the name, so the guard removes only the interfaces of dead nodes:";
        return Some(Notice::warning(
            format!("No cleanup planned for {}", subject(&outcome.scope)),
            [titled(cause, life::evidence(status))],
        ));
    }
    let paragraphs = match status {
        Some(status) => in_brief(outcome, status),
        None => findings(
            outcome,
            "The guard only reports. At plan time, it would have removed:",
            Voice::Guard,
        ),
    };
    let summary = format!("Preview of the cleanup of {}", subject(&outcome.scope));
    Notice::warning(summary, paragraphs).unless_empty()
}

/// Terraform prints this again after the destroy, so it is short, and true whenever it is read.
fn in_brief(outcome: &Outcome, status: &ClusterStatus) -> Vec<Prose> {
    // EKS deletes what it made, unless something still uses it.
    let expected = outcome
        .findings
        .removable()
        .filter(|it| status.eks_status.is_none() || it.creator != Some("EKS"));
    let expected = describe::tally(expected);
    // A delete gets only state, so it cannot see that the guard's block has changed.
    let note = (!expected.is_empty()).then(|| format!(
        "Leftovers found while planning: {expected}. More may appear as nodes terminate. The guard uses the arguments of its last apply, and any CLEANUP_GUARD_* variables."
    ));
    let unmatched = if expected.is_empty() {
        Prose::default()
    } else {
        unmatched(outcome)
    };
    let is_worth_a_warning = |class| {
        matches!(
            class,
            Class::HoldsCluster | Class::Doubtful | Class::OtherMaker
        )
    };
    vec![
        note.unwrap_or_default().into(),
        unmatched,
        titled(
            "At plan time, these would have blocked the cleanup:",
            blockers::trees(outcome.errors(), outcome, Voice::Guard),
        ),
        blockers::warnings(outcome, Voice::Guard, is_worth_a_warning),
    ]
}

fn as_warning(notice: Notice) -> Notice {
    Notice {
        level: Level::Warning,
        ..notice
    }
}

pub fn too_slow(scope: &Scope) -> Notice {
    unavailable(scope, "AWS did not answer in time")
}

pub fn unavailable(scope: &Scope, cause: &str) -> Notice {
    let detail = format!(
        "{}. The guard checks again when it is deleted.",
        cause.trim_end_matches('.')
    );
    Notice::warning(
        format!("No cleanup preview for {}", subject(scope)),
        [detail],
    )
}
