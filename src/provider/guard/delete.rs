//! The guard's delete, which removes leftovers while Terraform tears the cluster down, and its preview at plan time.

use std::path::PathBuf;
use std::time::Duration;

use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::stored::Stored;
use crate::handover::{self, Entry, GuardInstruction};
use crate::plugin::{Diagnostic, Value};
use crate::provider::connections::Connections;
use crate::provider::diagnostics::{diagnostic, interruptible};
use crate::report::console::progress;
use crate::report::document::Report;
use crate::report::text::clean;
use crate::report::{Notice, Voice, ending, file, preview, setup};
use crate::select;
use crate::sweep::cloud::client::Client;
use crate::sweep::config::settings::Settings;
use crate::sweep::model::{Job, Mode, OnFailure};
use crate::sweep::run::endings::Patience;
use crate::sweep::run::outcome::Outcome;
use crate::sweep::run::sweeper::{ReadyJob, Sweeper};

const BETWEEN_READS: Duration = Duration::from_millis(100);
const PREVIEW_TIME: Duration = Duration::from_secs(20);

/// Only ever warns: an error here would block the whole destroy.
pub async fn preview(
    connections: &Connections,
    prior: &Value,
    is_block_gone: bool,
    cancel: &CancellationToken,
) -> Vec<Diagnostic> {
    let stored = match Stored::read(prior) {
        Ok(stored) if stored.settings.restrictions.mode == Mode::Off => return Vec::new(),
        Ok(stored) => stored,
        Err(errors) => {
            return errors
                .into_iter()
                .map(|error| Diagnostic::warning(error.summary, error.detail))
                .collect();
        }
    };
    let scope = &stored.settings.scope;
    let previewed = timeout(PREVIEW_TIME, async {
        match interruptible(cancel, stored.connect(connections)).await {
            Ok(client) => {
                let job = select::guard::job(stored.settings.clone(), None);
                let survey = sweeper(job, client, Duration::ZERO).survey(cancel).await;
                let of_block = preview::removed_block(&survey).filter(|_| is_block_gone);
                Vec::from_iter(of_block.into_iter().chain(preview::destroy_plan(&survey)))
            }
            Err(errors) => Vec::from_iter(errors.first().map(|error| {
                preview::unavailable(scope, &format!("{}. {}", error.summary, error.detail))
            })),
        }
    });
    let notices = previewed
        .await
        .unwrap_or_else(|_| vec![preview::too_slow(scope)]);
    notices.into_iter().map(diagnostic).collect()
}

pub async fn delete(
    connections: &Connections,
    prior: &Value,
    cancel: &CancellationToken,
) -> Vec<Diagnostic> {
    let stored = match Stored::read(prior) {
        Ok(stored) => stored,
        Err(errors) => return errors,
    };
    let settings = &stored.settings;
    let handed_over = match await_handover(settings, cancel).await {
        Err(error) => return vec![error],
        Ok(None) => None,
        Ok(Some(entry)) if entry.instruction == GuardInstruction::Work => Some(entry.restrictions),
        Ok(Some(_)) => return Vec::new(),
    };
    let job = select::guard::job(settings.clone(), handed_over);
    let mut diagnostics = Vec::from_iter(setup::overrides(&stored.overrides).map(diagnostic));
    if job.restrictions.mode == Mode::Off {
        return diagnostics;
    }
    if let Some(path) = &settings.options.report_path {
        // Ignore an error here: the final write then fails too, and warns.
        let _ = file::reserve(path, &Report::of_unstarted(&settings.scope, &stored.home));
    }
    let (began, limit) = (Instant::now(), settings.options.timeout);
    let connected = timeout(limit, interruptible(cancel, stored.connect(connections))).await;
    let too_late = |_| {
        Err(vec![Diagnostic::error(
            "Cannot connect to AWS",
            format!("The guard's {}.", setup::no_start(limit, None)),
        )])
    };
    let outcome = match connected.unwrap_or_else(too_late) {
        Ok(client) => {
            let patience = Patience::Guard(settings.options.teardown_wait);
            Some(
                sweeper(job, client, began.elapsed())
                    .sweep(patience, cancel)
                    .await,
            )
        }
        Err(errors) => {
            diagnostics.extend(errors);
            None
        }
    };
    diagnostics.extend(outcome.iter().flat_map(notices).map(diagnostic));
    if let Some(path) = &settings.options.report_path {
        let report = match outcome {
            Some(outcome) => Report::of(&[outcome]),
            None => Report::of_unstarted(&settings.scope, &stored.home),
        };
        let written = file::write_json(path, &report);
        // The cleanup's result stands whether or not its record could be written.
        let detail = |error| clean(&format!("{}: {error}", path.display()));
        diagnostics.extend(
            written
                .err()
                .map(|error| Diagnostic::warning("Cannot write the cleanup report", detail(error))),
        );
    }
    diagnostics
}

/// Waits for as long as `destroy` does this guard's work. `None` if it has nothing to tell this guard.
async fn await_handover(
    settings: &Settings,
    cancel: &CancellationToken,
) -> Result<Option<Entry>, Diagnostic> {
    let Some(path) = std::env::var_os(handover::VARIABLE).map(PathBuf::from) else {
        return Ok(None);
    };
    let (key, scope) = (handover::key(&settings.scope), &settings.scope);
    let heard = async {
        loop {
            match handover::read(&path, &key) {
                Ok(Some(entry)) if entry.instruction == GuardInstruction::Wait => {
                    tokio::time::sleep(BETWEEN_READS).await
                }
                heard => return heard,
            }
        }
    };
    match cancel
        .run_until_cancelled(timeout(settings.options.timeout, heard))
        .await
    {
        Some(Ok(Ok(entry)))
            if entry
                .as_ref()
                .is_none_or(|it| it.instruction != GuardInstruction::Fail) =>
        {
            Ok(entry)
        }
        Some(Ok(Err(error))) => Err(diagnostic(ending::unreadable_handover(scope, &error))),
        _ => Err(diagnostic(ending::not_handed_back(scope))),
    }
}

fn notices(outcome: &Outcome) -> Vec<Notice> {
    let on_failure = outcome.options.on_failure;
    if on_failure == OnFailure::Continue && outcome.guard_may_leave(on_failure) {
        return ending::notices_when_continuing(outcome);
    }
    ending::notices(outcome, Voice::Guard)
}

fn sweeper(job: Job, client: Client, start_up: Duration) -> Sweeper {
    // Terraform has no way to show progress during a delete but its log.
    let vpc_id = job.scope.vpc_id.clone();
    let listener = progress::logger(&job.scope, &client.caller, Duration::ZERO, move |line| {
        tracing::info!("{vpc_id}: {line}")
    });
    Sweeper::new(ReadyJob::new(job, client, start_up), listener)
}
