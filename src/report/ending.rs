//! The notices at the end of a run. A run that found nothing has none.

use std::collections::HashSet;

use itertools::{Itertools, chain};

use super::command::Command;
use super::describe::{cloud_error, subject};
use super::listing::{by_kind, titled};
use super::notice::Level;
use super::prose::Prose;
use super::remedy::sweep_command;
use super::text::{clean, counted, series};
use super::verdicts::{report_only, unmatched, what_stays};
use super::{Notice, Voice, blockers, keep_tags, life, listing, remedy, setup};
use crate::sweep::config::table;
use crate::sweep::kinds::adoption;
use crate::sweep::model::{
    ApiCall, Blocker, Class, CloudError, ErrorKind, Key, Kind, OnFailure, Phase, Scope, Verdict,
};
use crate::sweep::run::observe::look::Failure;
use crate::sweep::run::outcome::{Ending, Outcome};

pub fn notices(outcome: &Outcome, voice: Voice) -> Vec<Notice> {
    let stays = "The guard stays in state, and the next destroy carries on from here.";
    let skip =
        |variable, value| format!("{stays} To go on without the cleanup, set {variable}={value}.");
    let what_next = match (voice, &outcome.ending) {
        (Voice::CommandLine, _) => String::new(),
        (_, Ending::Interrupted | Ending::StayedAlive) => stays.to_owned(),
        // Advise `off`, since `continue` would wait out the timeout again.
        (_, Ending::TimedOut(_)) => skip(table::MODE_VARIABLE, "off"),
        _ if !outcome.guard_may_leave(OnFailure::Continue) => skip(table::MODE_VARIABLE, "off"),
        _ => skip(table::ON_FAILURE_VARIABLE, "continue"),
    };
    let error =
        error(outcome, voice).map(|it| Notice::error(it.summary, [it.detail, what_next.into()]));
    chain(warnings(outcome, voice, removed(outcome)), error).collect()
}

/// For `on_failure = "continue"`, where the guard leaves state all the same.
pub fn notices_when_continuing(outcome: &Outcome) -> Vec<Notice> {
    let what_next = Prose::introducing(
        "on_failure is \"continue\", so the guard is dropped. Once the cluster is gone, this finishes the cleanup:",
        sweep_command(outcome),
    );
    let error =
        error(outcome, Voice::Guard).map(|it| Notice::warning(it.summary, [it.detail, what_next]));
    chain(warnings(outcome, Voice::Guard, removed(outcome)), error).collect()
}

/// For the command line, which shows the removals in a table.
pub fn notices_without_removals(outcome: &Outcome) -> Vec<Notice> {
    let warnings = warnings(outcome, Voice::CommandLine, None);
    chain!(
        warnings,
        unmatched_keeps(outcome),
        error(outcome, Voice::CommandLine)
    )
    .collect()
}

/// The error alone, with no word on what becomes of the guard.
pub fn error(outcome: &Outcome, voice: Voice) -> Option<Notice> {
    match &outcome.ending {
        Ending::Clear | Ending::Idle | Ending::Surveyed | Ending::NameInUse => None,
        Ending::Blocked => Some(blocked(outcome, voice)),
        Ending::StayedAlive => Some(life::stayed_alive(outcome, voice)),
        Ending::TooMany { limit, wanted } => Some(too_many(outcome, *limit, *wanted, voice)),
        Ending::TimedOut(error) => Some(timed_out(outcome, error.as_ref(), voice)),
        Ending::Failed(Failure::Cloud(error)) => Some(failed(outcome, error, voice)),
        Ending::Failed(Failure::LiveAlias(name)) => {
            Some(setup::live_alias(name, &outcome.scope, voice))
        }
        Ending::Protected => Some(life::protected(outcome)),
        Ending::Failed(Failure::OwnedByOthers(owners)) => {
            Some(setup::renamed(owners, &outcome.scope, voice))
        }
        Ending::Failed(Failure::UnknownName(meant)) => {
            Some(setup::unknown_name(meant, &outcome.scope, voice))
        }
        Ending::Interrupted => Some(interrupted(outcome)),
    }
}

/// Every notice but the error. `removed` goes first.
fn warnings(outcome: &Outcome, voice: Voice, mut removed: Option<Notice>) -> Vec<Notice> {
    if outcome.ending == Ending::Surveyed {
        let notices = [report_only(outcome, voice), unread(outcome)];
        return notices.into_iter().flatten().collect();
    }
    if !matches!(
        outcome.ending,
        Ending::Clear | Ending::Idle | Ending::Blocked
    ) {
        let in_use = life::name_in_use(outcome, voice);
        return chain!(removed, keep_tags::notices(outcome), in_use).collect();
    }
    let outcome = match voice {
        Voice::Guard => &without_terraforms_groups(outcome),
        Voice::CommandLine => outcome,
    };
    // Blockers that may be Terraform's own get no warning of their own from a guard. They join the removals' warning.
    let mut in_the_way = in_the_way(outcome, voice);
    let is_aside =
        voice == Voice::Guard && outcome.blockers.iter().all(|it| it.class == Class::Unknown);
    if let Some(removed) = &mut removed
        && let Some(aside) = in_the_way.take_if(|_| is_aside)
    {
        removed.detail = Prose::paragraphs([std::mem::take(&mut removed.detail), aside.detail]);
    }
    let unread = unread(outcome).filter(|it| (voice, it.level) != (Voice::Guard, Level::Note));
    chain!(
        removed,
        left(outcome, voice),
        keep_tags::notices(outcome),
        in_the_way,
        unread
    )
    .collect()
}

/// Drops the warnings for security groups that Terraform seems to have made, such as a database's. A guard cannot read
/// state, but they most likely go in the same destroy. The JSON report still has them.
fn without_terraforms_groups(outcome: &Outcome) -> Outcome {
    let is_terraforms = |blocker: &Blocker| {
        let cause = blocker.object().and_then(|key| outcome.findings.get(key));
        let group = cause.and_then(|it| it.object.try_as_group_ref());
        group.is_some_and(|it| {
            it.description.contains("Terraform") || adoption::is_terraforms_name(&it.name)
        })
    };
    let mut trimmed = outcome.clone();
    trimmed
        .blockers
        .retain(|it| it.is_error() || it.class != Class::Unknown || !is_terraforms(it));
    trimmed
}

fn removed(outcome: &Outcome) -> Option<Notice> {
    let summary = format!(
        "Removed {} of {}",
        counted(outcome.removed.len(), "leftover"),
        subject(&outcome.scope)
    );
    let paragraphs = [by_kind(&outcome.removed).into(), unmatched(outcome)];
    (!outcome.removed.is_empty()).then(|| Notice::warning(summary, paragraphs))
}

/// The command line's warning of unmatched keeps. Only if something was removed, since a standing keep need not match
/// in every teardown.
fn unmatched_keeps(outcome: &Outcome) -> Option<Notice> {
    let summary = format!(
        "Nothing matched some ids or tags to keep for {}",
        subject(&outcome.scope)
    );
    let notice = Notice::warning(summary, [Prose::list(&outcome.unmatched_keeps)]);
    notice
        .unless_empty()
        .filter(|_| !outcome.removed.is_empty())
}

fn left(outcome: &Outcome, voice: Voice) -> Option<Notice> {
    let summary = format!("Kept some objects of {}", subject(&outcome.scope));
    Notice::warning(summary, [what_stays(outcome, voice)]).unless_empty()
}

pub(super) fn in_the_way(outcome: &Outcome, voice: Voice) -> Option<Notice> {
    let summary = format!("Possible blockers beside {}", subject(&outcome.scope));
    Notice::warning(summary, [blockers::warnings(outcome, voice, |_| true)]).unless_empty()
}

/// One line for the optional reads that failed. It is only a note unless one of them could hide a leftover.
pub fn unread(outcome: &Outcome) -> Option<Notice> {
    unread_calls(&outcome.unread)
}

pub fn unread_calls(errors: &[CloudError]) -> Option<Notice> {
    let spec_of = |error: &CloudError| {
        Kind::all()
            .map(Kind::spec)
            .find(|it| it.listing == error.api_call)
    };
    let noun = |error: &CloudError| match error.api_call {
        ApiCall::ListCapabilities | ApiCall::DescribeCapability => {
            Some("EKS capabilities".to_owned())
        }
        _ => spec_of(error).map(|it| format!("{}s", it.noun)),
    };
    let unread = Vec::from_iter(errors.iter().filter(|it| noun(it).is_some()));
    let could_hide_leftover = unread
        .iter()
        .filter_map(|it| spec_of(it))
        .any(|it| !it.is_network());
    let are_denied = unread.iter().all(|it| it.kind == ErrorKind::Denied);
    let summary = format!(
        "Could not list {} ({}: {})",
        series(unread.iter().filter_map(|it| noun(it)), "or"),
        if are_denied { "denied" } else { "failed" },
        unread.iter().map(|it| it.api_call.permission()).join(", ")
    );
    let level = if could_hide_leftover {
        Level::Warning
    } else {
        Level::Note
    };
    (!unread.is_empty()).then(|| Notice::new(level, summary, ""))
}

/// For a VPC with no cluster, whose blockers do not show in its ending.
pub(super) fn if_blocked(outcome: &Outcome) -> Option<Notice> {
    outcome.errors().next()?;
    Some(blocked(outcome, Voice::CommandLine))
}

fn blocked(outcome: &Outcome, voice: Voice) -> Notice {
    Notice::error(
        format!("Cleanup is blocked for {}", subject(&outcome.scope)),
        [titled(
            "Clear these blockers, then run again. Each is listed under what it blocks:",
            blockers::errors_in_brief(outcome, voice),
        )],
    )
}

fn too_many(outcome: &Outcome, limit: usize, wanted: usize, voice: Voice) -> Notice {
    let raise = match voice {
        Voice::Guard => format!(
            "Check the list below. If it is right, run again with {}={wanted}.",
            table::MAX_DELETIONS_VARIABLE
        ),
        Voice::CommandLine => format!(
            "Check the list below. If it is right, pass --max-deletions {wanted} or more. Where {} is set, raise that too.",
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
            raise.into(),
            titled(
                &title,
                listing::in_brief(by_kind(outcome.findings.removable())),
            ),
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

    let not_gone = outcome
        .status
        .as_ref()
        .filter(|status| status.phase != Phase::Gone);
    let longer = match voice {
        Voice::Guard => format!(
            "To wait longer, run again with {}=2h.",
            table::TIMEOUT_VARIABLE
        ),
        Voice::CommandLine => "To wait longer, pass --timeout 2h.".to_owned(),
    };
    let last_look = match error {
        Some(error) => format!("It was held up: {}.", cloud_error(error, &outcome.caller)),
        None if outcome.status.is_none() => {
            "AWS had not yet answered the first listings.".to_owned()
        }
        None => String::new(),
    };
    let life = not_gone.map(|status| {
        Prose::paragraphs([
            format!("The cluster is not gone yet. {}", life::summary(status)).into(),
            life::evidence(status),
        ])
    });
    Notice::error(
        format!("The cleanup timed out for {}", subject(&outcome.scope)),
        [
            longer.into(),
            last_look.into(),
            life.unwrap_or_default(),
            titled(
                "It was still waiting for these:",
                listing::in_brief(listing::kept(pending, outcome, voice)),
            ),
            titled(
                "These are blockers too:",
                blockers::errors_in_brief(outcome, voice),
            ),
            blockers::warnings(outcome, voice, |class| class == Class::HoldsCluster),
            unconfirmed(outcome),
        ],
    )
}

fn failed(outcome: &Outcome, error: &CloudError, voice: Voice) -> Notice {
    let remedy = match error.kind {
        _ if remedy::is_beyond_a_grant(error) => remedy::BEYOND_A_GRANT.into(),
        ErrorKind::Denied => Prose::introducing(
            "Allow the denied action. This prints the whole policy:",
            Command::policy(&outcome.scope, &outcome.options),
        ),
        ErrorKind::Credentials if voice == Voice::CommandLine => {
            "Renew the credentials, or choose others with --profile or --role-arn.".into()
        }
        ErrorKind::Credentials => {
            "Renew the credentials. A teardown can outlast a one-hour session.".into()
        }
        _ if voice == Voice::CommandLine => {
            "Check --region, AWS_ENDPOINT_URL and the network.".into()
        }
        _ => "Check the provider's region and endpoints, and the network.".into(),
    };
    let cause = format!(
        "{}. Nothing is removed while a listing fails.",
        cloud_error(error, &outcome.caller)
    );
    Notice::error(
        format!("Cannot list the resources of {}", subject(&outcome.scope)),
        [remedy, cause.into()],
    )
}

fn interrupted(outcome: &Outcome) -> Notice {
    Notice::error(
        format!("The cleanup of {} was interrupted", subject(&outcome.scope)),
        ["Run it again to finish.".into(), unconfirmed(outcome)],
    )
}

fn unconfirmed(outcome: &Outcome) -> Prose {
    titled(
        "AWS was asked to remove these, and had not answered:",
        by_kind(&outcome.unconfirmed),
    )
}

/// The error of a guard whose cleanup `destroy` ran and could not finish.
pub fn not_handed_back(scope: &Scope) -> Notice {
    Notice::error(
        format!("Cleanup did not finish for {}", subject(scope)),
        [
            "See the destroy command's own report: it did the guard's work, and says what is left. The guard stays in state, and the next destroy carries on from here.",
        ],
    )
}

/// The outcomes, or the first one's error. For commands that cannot go on after a failed look.
pub fn succeeded(outcomes: Vec<Outcome>) -> Result<Vec<Outcome>, Notice> {
    let failure = outcomes.iter().find_map(|it| error(it, Voice::CommandLine));
    failure.map_or(Ok(outcomes), Err)
}

/// The handover file may hold a keep, so a guard that cannot read it removes nothing.
pub fn unreadable_handover(scope: &Scope, error: &std::io::Error) -> Notice {
    Notice::error(
        format!(
            "The guard of {} cannot read its instructions",
            subject(scope)
        ),
        [format!(
            "Use the same version of the destroy command and of the provider. The command left them in a file: {}. Nothing was changed.",
            clean(&error.to_string())
        )],
    )
}
