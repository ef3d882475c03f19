//! The results of `scan`.

use std::collections::BTreeSet;

use super::findings::{heading, is_alive, sweep_command, tables};
use super::{Level, Printout, listed};
use crate::report::command::Command;
use crate::report::prose::{Line, Prose};
use crate::report::text::counted;
use crate::report::{Voice, describe, ending, remedy};
use crate::sweep::model::{Finding, Ownership, Reason};
use crate::sweep::run::outcome::{Ending, Outcome};

pub fn scope(outcome: &Outcome) -> Printout {
    let mut printout = heading(outcome);
    printout.append(tables(outcome));
    printout.append(obstacles(outcome));
    if outcome.findings.pending(&outcome.scope).is_empty() {
        let is_blocked = !outcome.findings.obstacles(&outcome.scope).is_empty();
        printout.text(if is_blocked {
            "A sweep could remove nothing yet."
        } else {
            "Nothing to remove."
        });
        return printout;
    }
    printout.text(if is_alive(outcome) {
        "To remove the leftovers once the cluster is gone:"
    } else {
        "To remove the leftovers:"
    });
    printout.code([sweep_command(outcome)]);
    printout
}

/// What would stop a sweep, and what to do about the rest that it would keep.
pub(super) fn obstacles(outcome: &Outcome) -> Printout {
    let (obstacles, mut printout) = (
        outcome.findings.obstacles(&outcome.scope),
        Printout::default(),
    );
    let blocked = (!obstacles.is_empty()).then(|| Outcome {
        ending: Ending::Blocked,
        ..outcome.clone()
    });
    if let Some(notice) = blocked.and_then(|blocked| ending::error(&blocked, Voice::CommandLine)) {
        printout.message(Level::Warning, &notice.summary, notice.detail);
    }
    let is_obstacle = |finding: &Finding| {
        obstacles
            .iter()
            .any(|obstacle| obstacle.object == finding.object)
    };
    let kept = outcome.findings.iter().filter(|finding| {
        finding.ownership != Ownership::Foreign
            && !matches!(finding.reason, Reason::InState(_))
            && !is_obstacle(finding)
    });
    let steps: BTreeSet<_> = kept
        .filter_map(|finding| remedy::next_step(finding, outcome, Voice::CommandLine))
        .collect();
    if !steps.is_empty() {
        printout.message(
            Level::Note,
            "Some of what is kept could go",
            Prose(Vec::from_iter(steps)),
        );
    }
    let holds = outcome.findings.foreign_holds(&outcome.scope);
    let unmanaged = holds
        .iter()
        .filter(|(_, holder)| !matches!(holder.reason, Reason::InState(_)));
    for group in BTreeSet::from_iter(unmanaged.map(|(group, _)| group.object.id())) {
        let summary = format!("Something that is not the cluster's holds {group}");
        let command = Command::ours("explain")
            .word(group)
            .flag("region", &outcome.caller.region);
        printout.message(
            Level::Warning,
            &summary,
            Prose(vec![Line::ending_in("  ", command)]),
        );
    }
    if !outcome.unlisted.is_empty() {
        let errors = outcome
            .unlisted
            .iter()
            .map(|error| describe::cloud_error(error, &outcome.caller) + "\n");
        printout.message(
            Level::Warning,
            "Some kinds could not be listed",
            errors.collect::<String>(),
        );
    }
    printout
}

/// The opening of a scan that was given a VPC and no cluster.
pub fn census(vpc_id: &str, outcomes: &[Outcome]) -> Printout {
    if outcomes.is_empty() {
        return Printout::of_text(&format!("No tag in {vpc_id} names a cluster."));
    }
    let clusters = counted(outcomes.len(), "cluster");
    let mut printout = Printout::of_text(&format!("Tags in {vpc_id} name {clusters}."));
    if outcomes.iter().any(is_alive) && !outcomes.iter().all(is_alive) {
        printout.message(
            Level::Warning,
            "A cluster in this VPC is alive",
            "A name that reads as gone may be one that the live cluster's controllers were given. \
             Check that before you sweep it.",
        );
    }
    printout
}

pub fn names_passed_over(names: &BTreeSet<String>) -> Printout {
    Printout::of_message(
        Level::Note,
        &format!("Security groups in state also name: {}", listed(names)),
        "They were left out. To look at one, give it as `--cluster-name`.",
    )
}
