//! The results of `scan`.

use std::collections::BTreeSet;

use super::findings::{self, heading, is_alive, tables};
use super::{Level, Printout, listed};
use crate::report::command::Command;
use crate::report::prose::{Line, Prose};
use crate::report::remedy::{self, sweep_command};
use crate::report::text::counted;
use crate::report::{Voice, describe, ending, life};
use crate::sweep::config::settings::Mode;
use crate::sweep::model::{ClusterStatus, Finding, Ownership, Reason};
use crate::sweep::run::outcome::{Ending, Outcome};

pub fn scope(outcome: &Outcome) -> Printout {
    let mut printout = heading(outcome);
    printout.append(findings::signs(outcome));
    printout.append(tables(outcome));
    printout.append(obstacles(outcome));
    printout.append(cautions(outcome));
    if outcome.findings.pending(&outcome.scope).is_empty() {
        let is_blocked = !outcome.findings.obstacles(&outcome.scope).is_empty();
        printout.text(if is_blocked {
            "A sweep could remove nothing yet."
        } else {
            "Nothing to remove."
        });
        return printout;
    }
    if !findings::may_offer_sweep(outcome) {
        if outcome
            .status
            .as_ref()
            .is_some_and(ClusterStatus::is_unclear)
        {
            printout.text("It may be what a live cluster's controllers were told to call it. If you know that it is not, give it to `sweep` as `--cluster-name`.");
        }
        return printout;
    }
    printout.text(if is_alive(outcome) {
        "To remove the leftovers once the cluster is gone:"
    } else {
        "To remove the leftovers:"
    });
    printout.code([sweep_command(outcome)]);
    if outcome.mode == Mode::Report {
        printout.text("The mode is \"report\". Without the variable, the command removes them.");
    }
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
            .flag("region", &outcome.caller.region)
            .acting_as(&outcome.caller.identity);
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

/// What is said before anything goes, and would come too late afterwards.
pub(super) fn cautions(outcome: &Outcome) -> Printout {
    let mut printout = Printout::of_notices(&life::denied_read(outcome));
    let unmatched = outcome
        .unmatched_keeps
        .iter()
        .map(|keep| Line::from(keep.clone()));
    if unmatched.len() > 0 {
        printout.message(
            Level::Warning,
            "Some keeps matched nothing",
            Prose(unmatched.collect()),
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
    Printout::of_text(&format!("Tags in {vpc_id} name {clusters}."))
}

pub fn names_passed_over(names: &BTreeSet<String>) -> Printout {
    Printout::of_message(
        Level::Note,
        &format!("Security groups in state also name: {}", listed(names)),
        "They were left out. To look at one, give it as `--cluster-name`.",
    )
}
