//! All that is said when a run ends. A run that found nothing says nothing.

use std::collections::HashSet;

use super::command::Command;
use super::describe::{self, cloud_error, subject};
use super::listing::{by_kind, explained, titled};
use super::prose::Prose;
use super::remedy::{drop_guard, sweep_command};
use super::text::{clean, counted};
use super::{Notice, Voice, preview, setup};
use crate::sweep::config::table;
use crate::sweep::decide::holders::Held;
use crate::sweep::model::{
    CloudError, ClusterStatus, ErrorKind, Finding, Hold, Key, Ownership, Phase, Reason, Verdict,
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
        sweep_command(&outcome.scope, &outcome.caller.region),
    );
    with_ending(outcome, Voice::Guard, |error| {
        Notice::warning(error.summary, [error.detail, what_next])
    })
}

/// The error alone, with no word on what becomes of the guard.
pub fn error(outcome: &Outcome, voice: Voice) -> Option<Notice> {
    match &outcome.ending {
        Ending::Clear | Ending::Idle | Ending::Surveyed => None,
        Ending::Blocked => Some(blocked(outcome, voice)),
        Ending::StayedAlive => Some(stayed_alive(outcome, voice)),
        Ending::TooMany { limit, wanted } => Some(too_many(outcome, *limit, *wanted, voice)),
        Ending::TimedOut(error) => Some(timed_out(outcome, error.as_ref(), voice)),
        Ending::Failed(Failure::Cloud(error)) => Some(failed(outcome, error)),
        Ending::Failed(Failure::LiveAlias(name)) => Some(setup::live_alias(name, &outcome.scope)),
        Ending::Interrupted => Some(interrupted(outcome)),
    }
}

fn with_ending(
    outcome: &Outcome,
    voice: Voice,
    finish: impl FnOnce(Notice) -> Notice,
) -> Vec<Notice> {
    if outcome.ending == Ending::Surveyed {
        return Vec::from_iter(preview::report_only(outcome, voice));
    }
    let saw_it_through = matches!(
        outcome.ending,
        Ending::Clear | Ending::Idle | Ending::Blocked
    );
    let left = saw_it_through.then(|| left(outcome, voice)).flatten();
    [removed(outcome), left, error(outcome, voice).map(finish)]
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
    (!outcome.removed.is_empty()).then(|| Notice::warning(summary, [by_kind(&outcome.removed)]))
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

pub(super) fn signs_of_life(status: &ClusterStatus) -> String {
    let parts = describe::compute(status);
    let parts = if parts.is_empty() {
        "no nodes".to_owned()
    } else {
        parts.join(", ")
    };
    match &status.eks_status {
        Some(status) => format!("EKS reports it as {}, with {parts}.", clean(status)),
        None => format!("EKS does not know it, but it has {parts} in the VPC."),
    }
}

fn stayed_alive(outcome: &Outcome, voice: Voice) -> Notice {
    let life = outcome
        .status
        .as_ref()
        .map(signs_of_life)
        .unwrap_or_default();
    let waiting = outcome
        .findings
        .iter()
        .filter(|finding| finding.reason == Reason::ClusterAlive && finding.creator.is_some());
    let mut paragraphs = vec![
        format!("{life} While it lives, nothing is removed but the interfaces of dead nodes.")
            .into(),
        titled("These go once it is being deleted:", by_kind(waiting)),
    ];
    let name = outcome.scope.cluster_name.as_deref().unwrap_or_default();
    match voice {
        Voice::CommandLine => paragraphs.push(
            "Delete the cluster first. If it has no nodes left and is about to be deleted, --assume-teardown removes its leftovers now.".into(),
        ),
        Voice::Guard => paragraphs.extend([
            "No sign of a teardown came within teardown_wait. There are three usual causes.".into(),
            titled("1. The guard was removed or replaced on its own. To drop it and keep the cluster, use one of:", drop_guard()),
            Prose::introducing(
                "2. The cluster is waiting for the guard: the guard refers to an output of the cluster, such as \
                 module.eks.cluster_name, or guards have used up -parallelism. Give a plain cluster_name, or raise \
                 -parallelism. If the nodes are gone and the cluster is to follow, apply assume_teardown = true, or run:",
                Command::new("terraform destroy").with_variable(table::ASSUME_TEARDOWN_VARIABLE, name),
            ),
            "3. The destroy failed elsewhere. Mend that error, and destroy again.".into(),
        ]),
    }
    Notice::error(
        format!("The {} is still alive", subject(&outcome.scope)),
        paragraphs,
    )
}

fn too_many(outcome: &Outcome, limit: usize, wanted: usize, voice: Voice) -> Notice {
    let raise = match voice {
        Voice::Guard => format!(
            "If the list is right, apply max_deletions = {wanted} or more, or for one run set {}={wanted}.",
            table::MAX_DELETIONS_VARIABLE
        ),
        Voice::CommandLine => {
            format!("If the list is right, pass --max-deletions {wanted} or more.")
        }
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
    let life =
        stands.map(|status| format!("The cluster is not gone yet. {}", signs_of_life(status)));
    Notice::error(
        format!("Time ran out for {}", subject(&outcome.scope)),
        [
            last_look.into(),
            life.unwrap_or_default().into(),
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
