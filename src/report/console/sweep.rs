//! The list that `sweep` shows before it asks, and its results.

use super::findings::{self, heading, is_alive, row, tables};
use super::{Printout, scan};
use crate::report::{Level, Voice, ending};
use crate::sweep::config::table;
use crate::sweep::model::Mode;
use crate::sweep::model::marks::KEEP_TAG;
use crate::sweep::run::outcome::{Ending, Outcome};

pub const QUESTION: &str = "Remove the leftovers? Type yes to go on:";
const NO_CLUSTER: &str = "With no cluster, nothing shows that these are no longer needed. If they are not, add `--assume-teardown`.";
pub const DRY_RUN: &str = "This was a dry run, so nothing was changed.";
pub const DECLINED: &str = "cancelled, so nothing was removed";

/// For a live cluster, `outcome` holds the real verdicts rather than those of a survey.
pub fn proposal(outcome: &Outcome) -> Printout {
    let mut printout = heading(outcome);
    if is_alive(outcome) {
        printout.table("To remove", outcome.findings.removable().map(row));
        printout.append(findings::signs(outcome));
        printout.append(scan::unmatched_keeps(&outcome.unmatched_keeps));
        printout.text("Everything else stays while the cluster is alive.");
        return printout;
    }
    printout.append(tables(outcome));
    printout.table(
        &format!("To tag {KEEP_TAG}"),
        outcome.findings.to_tag().map(row),
    );
    printout.append(scan::what_stays(outcome));
    printout.append(scan::unmatched_keeps(&outcome.unmatched_keeps));
    printout.text("Leftovers that appear during the sweep are removed too.");
    printout
}

pub fn result(outcome: &Outcome) -> Printout {
    let mut printout = removals(outcome);
    match outcome.ending {
        Ending::Surveyed if !outcome.scope.has_owner() => printout.text("Nothing to remove."),
        Ending::Surveyed => printout.append(tables(outcome)),
        _ if outcome.removed.is_empty() && outcome.ending.is_success() => {
            printout.text("Nothing to remove.")
        }
        _ if outcome.ending.is_success() => printout.text("Nothing is left to remove."),
        _ => {}
    }
    printout
}

pub(super) fn removals(outcome: &Outcome) -> Printout {
    let mut printout = heading(outcome);
    printout.table("Removed", outcome.removed.iter().map(row));
    printout
}

/// All that is said about an ending but the removals, which have a table.
pub fn remarks(outcome: &Outcome) -> Printout {
    if outcome.ending == Ending::Surveyed && !outcome.scope.has_owner() {
        let notices = [
            ending::in_the_way(outcome, Voice::CommandLine),
            ending::unread(outcome),
            ending::if_blocked(outcome),
        ];
        return Printout::of_notices(notices.iter().flatten());
    }
    if outcome.ending == Ending::Surveyed {
        let why = match outcome.restrictions.mode {
            Mode::Report => format!(
                "The mode is \"report\". To remove these, set {}=delete.",
                table::MODE_VARIABLE
            ),
            Mode::Delete | Mode::Off => NO_CLUSTER.to_owned(),
        };
        return Printout::of_message(Level::Warning, "Nothing was removed", why);
    }
    Printout::of_notices(&ending::notices_without_removals(outcome))
}
