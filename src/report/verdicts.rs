//! What a look found, as paragraphs: what would go, what is in the way, and what is kept.

use std::collections::HashSet;

use super::describe::subject;
use super::listing::{self, by_kind, titled};
use super::prose::Prose;
use super::setup::owner_tags_only_report;
use super::{Notice, Voice, blockers};
use crate::sweep::model::{Blocker, Cause, Finding, Key};
use crate::sweep::run::outcome::Outcome;

pub(super) fn report_only(outcome: &Outcome, voice: Voice) -> Option<Notice> {
    let mut paragraphs = findings(
        outcome,
        "Nothing was changed. With the cluster gone, these would be removed:",
        voice,
    );
    if paragraphs.iter().all(Prose::is_empty) {
        return None;
    }
    if outcome.scope.can_only_report() {
        paragraphs.push(owner_tags_only_report(voice).into());
    }
    Some(Notice::warning(
        format!("Leftovers of {}", subject(&outcome.scope)),
        paragraphs,
    ))
}

pub(super) fn findings(outcome: &Outcome, title: &str, voice: Voice) -> Vec<Prose> {
    let mut paragraphs = vec![
        titled(title, by_kind(outcome.findings.removable())),
        titled(
            "These would stop the cleanup:",
            blockers::trees(outcome.errors(), outcome, voice),
        ),
        blockers::warnings(outcome, voice, |_| true),
        what_stays(outcome, voice),
    ];
    if outcome.findings.removable().next().is_some() {
        paragraphs.push(unmatched(outcome));
    }
    paragraphs
}

pub(super) fn unmatched(outcome: &Outcome) -> Prose {
    let keeps = Prose::list(&outcome.unmatched_keeps);
    titled("These ids or tags to keep matched nothing:", keeps)
}

/// The objects that are kept and block nothing.
pub(super) fn what_stays(outcome: &Outcome, voice: Voice) -> Prose {
    titled(
        "These block nothing, and are kept:",
        listing::kept(harmless(outcome), outcome, voice),
    )
}

/// What is or may be the cluster's, stays for a reason of its own, and is no blocker.
pub(super) fn harmless(outcome: &Outcome) -> impl Iterator<Item = &Finding> {
    let key = |blocker: &Blocker| match &blocker.cause {
        Cause::Part(part) => Some(outcome.findings.part(part.kind, &part.name)?.object.key()),
        _ => blocker.object().cloned(),
    };
    let blocking: HashSet<Key> = outcome.blockers.iter().filter_map(key).collect();
    let staying = outcome.findings.iter().filter(|it| it.stays_unexpectedly());
    staying.filter(move |it| !blocking.contains(&it.object.key()))
}
