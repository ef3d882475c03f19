//! What a run would do: the destroy plan's warning, and `mode = "report"`.

use super::describe::{cloud_error, subject};
use super::ending::{self, what_stays};
use super::listing::{by_kind, explained, titled};
use super::prose::Prose;
use super::remedy::drop_guard;
use super::text::duration;
use super::{Notice, Voice, life};
use crate::sweep::config::settings::{Mode, Settings};
use crate::sweep::model::{Phase, Scope, Sign};
use crate::sweep::run::observe::look::Failure;
use crate::sweep::run::outcome::{Ending, Outcome};

const NO_CLUSTER: &str = "With no cluster there is no sign that a teardown is under way, so owner_tags alone only report.";

pub fn destroy_plan(outcome: &Outcome, settings: &Settings) -> Option<Notice> {
    match &outcome.ending {
        Ending::Surveyed => {}
        Ending::Interrupted => return None,
        Ending::Failed(Failure::Cloud(error)) => {
            return Some(unavailable(
                &outcome.scope,
                &cloud_error(error, &outcome.caller),
            ));
        }
        Ending::Failed(_) => return ending::error(outcome, Voice::Guard).map(as_warning),
        _ => return Some(too_slow(&outcome.scope)),
    }
    let removes = settings.mode == Mode::Delete && !outcome.scope.can_only_report();
    let status = outcome.status.as_ref().filter(|_| removes);
    if status.is_some_and(|status| status.signs.contains(&Sign::Protection)) {
        return Some(as_warning(life::protected(outcome)));
    }
    if let Some(status) = status.filter(|status| status.is_only_anothers()) {
        let cause = "Another live cluster uses the name, so the guard will remove only the interfaces of dead nodes:";
        return Some(Notice::warning(
            format!("No cleanup planned for {}", subject(&outcome.scope)),
            [titled(cause, life::evidence(status))],
        ));
    }
    let title = if removes {
        "The guard expects to remove these, and whatever leaks as the nodes end:"
    } else {
        "The guard only reports. It would remove:"
    };
    let mut paragraphs = findings(outcome, title, Voice::Guard);
    let alive = status.filter(|status| status.phase == Phase::Alive);
    // A delete sees state alone, and cannot know that the block has changed.
    if removes && (alive.is_some() || outcome.findings.removable().next().is_some()) {
        paragraphs.push("A keep that was added to the block needs an apply first, or CLEANUP_GUARD_KEEP_IDS for this run.".into());
    }
    if let Some(status) = alive {
        paragraphs.extend([
            format!("The cluster is alive. {}", life::summary(status)).into(),
            life::evidence(status),
        ]);
        let wait = format!(
            "The guard waits for its teardown, and fails after {} with no sign of one. If this plan drops only the guard, skip the wait with one of:",
            duration(settings.limits.teardown_wait)
        );
        paragraphs.push(titled(&wait, drop_guard()));
    }
    let notice = Notice::warning(
        format!("Cleanup planned for {}", subject(&outcome.scope)),
        paragraphs,
    );
    (!notice.detail.is_empty()).then_some(notice)
}

fn as_warning(notice: Notice) -> Notice {
    Notice {
        is_error: false,
        ..notice
    }
}

pub fn too_slow(scope: &Scope) -> Notice {
    unavailable(scope, "AWS did not answer in time")
}

pub fn unavailable(scope: &Scope, cause: &str) -> Notice {
    let detail = format!(
        "{}. The guard looks again when it is deleted.",
        cause.trim_end_matches('.')
    );
    Notice::warning(
        format!("No cleanup preview for {}", subject(scope)),
        [detail],
    )
}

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
        paragraphs.push(needs_users_word(voice).into());
    }
    Some(Notice::warning(
        format!("Leftovers of {}", subject(&outcome.scope)),
        paragraphs,
    ))
}

pub(super) fn needs_users_word(voice: Voice) -> String {
    match voice {
        Voice::Guard => format!(
            "{NO_CLUSTER} If this guard is only ever destroyed with what they select, apply assume_teardown = true."
        ),
        Voice::CommandLine => {
            format!("{NO_CLUSTER} To remove what they select, pass --assume-teardown.")
        }
    }
}

fn findings(outcome: &Outcome, title: &str, voice: Voice) -> Vec<Prose> {
    let obstacles = explained(outcome.findings.obstacles(&outcome.scope), outcome, voice);
    let mut paragraphs = vec![
        titled(title, by_kind(outcome.findings.removable())),
        titled("These will stop the cleanup:", obstacles),
    ];
    paragraphs.extend(what_stays(outcome, voice));
    if outcome.findings.removable().next().is_some() {
        paragraphs.push(titled(
            "These keeps matched nothing:",
            ending::unmatched(outcome),
        ));
    }
    paragraphs
}
