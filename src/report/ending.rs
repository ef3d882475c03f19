//! All that is said when a run ends. A run that found nothing says nothing.

use std::collections::HashSet;

use super::command::Command;
use super::describe::{cloud_error, subject};
use super::listing::{by_kind, explained, titled};
use super::prose::Prose;
use super::remedy::sweep_command;
use super::text::{clean, counted};
use super::{Notice, Voice, life, preview, setup};
use crate::sweep::config::table;
use crate::sweep::decide::holders::Held;
use crate::sweep::model::{
    CloudError, ErrorKind, Finding, Hold, Key, Ownership, Phase, Reason, Verdict,
};
use crate::sweep::run::observe::look::Failure;
use crate::sweep::run::outcome::{Ending, Outcome};

pub fn notices(outcome: &Outcome, voice: Voice) -> Vec<Notice> {
    let what_next = match voice {
        Voice::Guard if outcome.ending == Ending::Interrupted => {
            "The guard stays in state, and the next destroy carries on from here.".to_owned()
        }
        Voice::Guard => format!(
            "The guard stays in state, and the next destroy carries on from here. To go on without the cleanup, set {}=continue.",
            table::ON_FAILURE_VARIABLE
        ),
        Voice::CommandLine => "The next run carries on from here.".to_owned(),
    };
    with_ending(outcome, voice, |error| {
        Notice::error(error.summary, [error.detail, what_next.into()])
    })
}

/// For `on_failure = "continue"`, where the guard leaves state all the same.
pub fn notices_when_continuing(outcome: &Outcome) -> Vec<Notice> {
    let what_next = Prose::introducing(
        "on_failure is \"continue\", so the guard is dropped. Once the cluster is gone, this finishes the cleanup:",
        sweep_command(outcome),
    );
    with_ending(outcome, Voice::Guard, |error| {
        Notice::warning(error.summary, [error.detail, what_next])
    })
}

/// The error alone, with no word on what becomes of the guard.
pub fn error(outcome: &Outcome, voice: Voice) -> Option<Notice> {
    match &outcome.ending {
        Ending::Clear | Ending::Idle | Ending::Surveyed | Ending::NameInUse => None,
        Ending::Blocked => Some(blocked(outcome, voice)),
        Ending::StayedAlive => Some(life::stayed_alive(
            outcome,
            &outcome.status.clone().unwrap_or_default(),
            voice,
        )),
        Ending::TooMany { limit, wanted } => Some(too_many(outcome, *limit, *wanted, voice)),
        Ending::TimedOut(error) => Some(timed_out(outcome, error.as_ref(), voice)),
        Ending::Failed(Failure::Cloud(error)) => Some(failed(outcome, error)),
        Ending::Failed(Failure::LiveAlias(name)) => Some(setup::live_alias(name, &outcome.scope)),
        Ending::Protected => Some(life::protected(outcome)),
        Ending::Failed(Failure::OwnedByOthers(owners)) => {
            Some(setup::renamed(owners, &outcome.scope, voice))
        }
        Ending::Interrupted => Some(interrupted(outcome)),
    }
}

fn with_ending(
    outcome: &Outcome,
    voice: Voice,
    finish: impl FnOnce(Notice) -> Notice,
) -> Vec<Notice> {
    if outcome.ending == Ending::Surveyed {
        let notices = [
            preview::report_only(outcome, voice),
            life::denied_read(outcome),
        ];
        return notices.into_iter().flatten().collect();
    }
    let saw_it_through = matches!(
        outcome.ending,
        Ending::Clear | Ending::Idle | Ending::Blocked
    );
    let left = saw_it_through.then(|| left(outcome, voice)).flatten();
    let in_use = outcome
        .status
        .as_ref()
        .filter(|_| outcome.ending == Ending::NameInUse);
    let in_use = in_use.map(|status| life::name_in_use(outcome, status));
    [
        removed(outcome),
        left,
        life::denied_read(outcome),
        in_use,
        error(outcome, voice).map(finish),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn removed(outcome: &Outcome) -> Option<Notice> {
    let summary = format!(
        "Removed {} of {}",
        counted(outcome.removed.len(), "leftover"),
        subject(&outcome.scope)
    );
    (!outcome.removed.is_empty()).then(|| {
        Notice::warning(
            summary,
            [
                by_kind(&outcome.removed).into(),
                titled("These keeps matched nothing:", unmatched(outcome)),
            ],
        )
    })
}

/// For where the removals have a table. Only where something went: a standing keep need not match in every teardown.
pub(super) fn unmatched_keeps(outcome: &Outcome) -> Option<Notice> {
    let summary = format!(
        "Some keeps matched nothing while cleaning up {}",
        subject(&outcome.scope)
    );
    let notice = Notice::warning(summary, [unmatched(outcome)]);
    (!outcome.removed.is_empty() && !notice.detail.is_empty()).then_some(notice)
}

pub(super) fn unmatched(outcome: &Outcome) -> Prose {
    let keeps = outcome.unmatched_keeps.iter();
    Prose(
        keeps
            .map(|keep| format!("  {}", clean(keep)).into())
            .collect(),
    )
}

fn left(outcome: &Outcome, voice: Voice) -> Option<Notice> {
    let notice = Notice::warning(
        format!(
            "Kept some objects while cleaning up {}",
            subject(&outcome.scope)
        ),
        what_stays(outcome, voice),
    );
    (!notice.detail.is_empty()).then_some(notice)
}

/// Paragraphs on what is kept and is no reason to fail.
pub(super) fn what_stays(outcome: &Outcome, voice: Voice) -> [Prose; 4] {
    let (findings, scope) = (&outcome.findings, &outcome.scope);
    let obstacles: HashSet<Key> = findings
        .obstacles(scope)
        .iter()
        .map(|finding| finding.object.key())
        .collect();
    let is_chosen = |finding: &&Finding| {
        let is_expected = matches!(
            finding.reason,
            Reason::Guarded | Reason::PartOf | Reason::EksStays | Reason::InState(_)
        );
        finding.is_own()
            && finding.verdict() == Verdict::Keep
            && finding.hold == Hold::Choice
            && !is_expected
    };
    // A group that only an obstacle needs is told with that obstacle.
    let follows_obstacle = |finding: &Finding| {
        let mut holders = findings
            .holders_of(Held::Object(finding))
            .into_iter()
            .map(|holder| holder.finding.object.key());
        obstacles.contains(&finding.object.key()) || holders.any(|key| obstacles.contains(&key))
    };
    let chosen = findings
        .iter()
        .filter(is_chosen)
        .filter(|finding| !follows_obstacle(finding));
    let is_doubtful = |finding: &&Finding| {
        finding.ownership == Ownership::Likely || finding.reason == Reason::TagsUnread
    };
    let doubtful = findings
        .iter()
        .filter(is_doubtful)
        .filter(|finding| finding.verdict() == Verdict::Keep);
    let foreign = findings
        .foreign_holds(scope)
        .into_iter()
        .map(|(_, holder)| holder);
    let unlisted: Vec<_> = outcome
        .unlisted
        .iter()
        .map(|error| format!("  {}", cloud_error(error, &outcome.caller)))
        .collect();
    [
        titled(
            "These are the cluster's, and are kept:",
            explained(chosen, outcome, voice),
        ),
        titled(
            "These may be the cluster's. Without proof they are kept:",
            explained(doubtful, outcome, voice),
        ),
        titled(
            "These are not the cluster's, and hold a guarded group. Unless Terraform deletes them too, it cannot delete the group:",
            explained(foreign, outcome, voice),
        ),
        titled(
            "Some kinds that are only reported could not be listed:",
            unlisted.join("\n"),
        ),
    ]
}

fn blocked(outcome: &Outcome, voice: Voice) -> Notice {
    let obstacles = explained(outcome.findings.obstacles(&outcome.scope), outcome, voice);
    let summary = format!(
        "Some leftovers of {} cannot be removed",
        subject(&outcome.scope)
    );
    Notice::error(
        summary,
        [titled(
            "Each line reads \"what is held <- what holds it: why\".",
            obstacles,
        )],
    )
}

fn too_many(outcome: &Outcome, limit: usize, wanted: usize, voice: Voice) -> Notice {
    let raise = match voice {
        Voice::Guard => format!(
            "If the list is right, apply max_deletions = {wanted} or more, or for one run set {}={wanted}.",
            table::MAX_DELETIONS_VARIABLE
        ),
        Voice::CommandLine => format!(
            "If the list is right, pass --max-deletions {wanted} or more. Where {} is set, raise that too.",
            table::MAX_DELETIONS_VARIABLE
        ),
    };
    let title = format!(
        "The cleanup would remove {} in all, and the limit is {limit}. These were not touched:",
        counted(wanted, "object")
    );
    let summary = format!("Too many leftovers of {}", subject(&outcome.scope));
    Notice::error(
        summary,
        [
            titled(&title, by_kind(outcome.findings.removable())),
            raise.into(),
        ],
    )
}

fn timed_out(outcome: &Outcome, error: Option<&CloudError>, voice: Voice) -> Notice {
    let removed: HashSet<Key> = outcome
        .removed
        .iter()
        .map(|finding| finding.object.key())
        .collect();
    let mut pending = outcome.findings.pending(&outcome.scope);
    pending.retain(|finding| {
        finding.verdict() == Verdict::Wait || !removed.contains(&finding.object.key())
    });
    pending.extend(outcome.findings.obstacles(&outcome.scope));
    let stands = outcome
        .status
        .as_ref()
        .filter(|status| status.phase != Phase::Gone);
    let longer = match voice {
        Voice::Guard => format!(
            "To wait longer, apply timeouts {{ delete = \"2h\" }}, or for one run set {}=2h.",
            table::TIMEOUT_VARIABLE
        ),
        Voice::CommandLine => "To wait longer, pass --timeout 2h.".to_owned(),
    };
    let last_look = match error {
        Some(error) => format!(
            "The last look failed: {}.",
            cloud_error(error, &outcome.caller)
        ),
        None if outcome.status.is_none() => "AWS had not yet answered the first look.".to_owned(),
        None => String::new(),
    };
    let life = stands.map(|status| {
        Prose::paragraphs([
            format!("The cluster is not gone yet. {}", life::summary(status)).into(),
            life::evidence(status),
        ])
    });
    Notice::error(
        format!("Time ran out for {}", subject(&outcome.scope)),
        [
            last_look.into(),
            life.unwrap_or_default(),
            titled(
                "These were still in the way:",
                explained(pending, outcome, voice),
            ),
            unconfirmed(outcome),
            longer.into(),
        ],
    )
}

fn failed(outcome: &Outcome, error: &CloudError) -> Notice {
    let remedy = match error.kind {
        ErrorKind::Denied => Prose::introducing(
            "This prints the policy that is needed:",
            Command::policy(&outcome.scope),
        ),
        ErrorKind::Credentials => {
            "Renew the credentials. A teardown can outlast a one-hour session.".into()
        }
        _ => "Check the endpoint and the network.".into(),
    };
    let cause = format!(
        "{}. Nothing is removed after a failed look.",
        cloud_error(error, &outcome.caller)
    );
    Notice::error(
        format!("Cannot look at {}", subject(&outcome.scope)),
        [cause.into(), remedy],
    )
}

fn interrupted(outcome: &Outcome) -> Notice {
    Notice::error(
        format!("The cleanup of {} was interrupted", subject(&outcome.scope)),
        [unconfirmed(outcome)],
    )
}

fn unconfirmed(outcome: &Outcome) -> Prose {
    titled(
        "AWS was asked to remove these, and had not answered:",
        by_kind(&outcome.unconfirmed),
    )
}
