//! The list that `sweep` shows before it asks, and its results.

use super::findings::{heading, is_alive, row, tables};
use super::{Page, scan};
use crate::report::{Notice, Voice, ending};
use crate::sweep::outcome::{Ending, Outcome};

pub const QUESTION: &str = "Remove the leftovers? Type yes to go on:";
pub const DECLINED: &str = "Cancelled. Nothing was removed.";

/// For a live cluster, `outcome` holds the real verdicts rather than those of a survey.
pub fn proposal(outcome: &Outcome) -> Page {
    let mut page = heading(outcome);
    if is_alive(outcome) {
        page.table("To remove", outcome.findings.removable().map(row));
        page.text("All else stays while the cluster is alive.");
        return page;
    }
    page.append(tables(outcome));
    page.append(scan::obstacles(outcome));
    if outcome.findings.pending(&outcome.scope).len() > outcome.findings.removable().count() {
        page.text("What the cluster leaves behind during the wait is removed too.");
    }
    page
}

pub fn result(outcome: &Outcome) -> Page {
    if outcome.ending == Ending::Surveyed {
        let mut page = heading(outcome);
        page.append(tables(outcome));
        page.text(
            "Nothing was removed: with no cluster, nothing shows that these are finished with. \
             If they are, add `--assume-teardown`.",
        );
        return page;
    }
    let mut page = removals(outcome);
    page.append(remarks(outcome));
    if outcome.ending.is_success() {
        page.text(if outcome.removed.is_empty() {
            "Nothing to remove."
        } else {
            "Nothing is left to remove."
        });
    }
    page
}

pub(super) fn removals(outcome: &Outcome) -> Page {
    let mut page = heading(outcome);
    page.table("Removed", outcome.removed.iter().map(row));
    page
}

/// All that is said about an ending but the removals, which have a table.
pub(super) fn remarks(outcome: &Outcome) -> Page {
    Page::of_notices(&notices_without_removals(outcome))
}

pub fn notices_without_removals(outcome: &Outcome) -> Vec<Notice> {
    let unswept = Outcome {
        removed: Vec::new(),
        ..outcome.clone()
    };
    let notices = ending::notices(&unswept, Voice::CommandLine).into_iter();
    let warnings = notices.filter(|notice| !notice.is_error);
    warnings
        .chain(ending::error(outcome, Voice::CommandLine))
        .collect()
}
