//! Progress lines for a run.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::findings::phase;
use crate::report::describe;
use crate::report::text::clean;
use crate::sweep::decide::holders::Findings;
use crate::sweep::model::{Caller, ClusterStatus, Phase, Scope, Verdict};
use crate::sweep::run::outcome::{Listener, Progress};

pub const LOOKING: &str = "Reading from AWS";

fn status(scope: &Scope, status: &ClusterStatus, findings: &Findings) -> String {
    let awaited = findings
        .pending(scope)
        .into_iter()
        .filter(|it| it.verdict() == Verdict::Wait);
    let awaited = match (describe::tally(awaited), status.phase) {
        (awaited, _) if !awaited.is_empty() => format!(", waiting for {awaited}"),
        (_, Phase::Alive) => ", waiting for its teardown".to_owned(),
        (_, Phase::Deleting) => ", waiting for EKS".to_owned(),
        (_, Phase::Gone) => String::new(),
    };
    let work = format!("{} to remove{awaited}", findings.removable().count());
    match scope.cluster_name {
        Some(_) => format!("{} is {}: {work}", describe::owner(scope), phase(status)),
        None => work,
    }
}

pub fn line(news: &Progress, scope: &Scope, caller: &Caller) -> Option<String> {
    Some(clean(&match news {
        Progress::Looked {
            status: now,
            findings,
        } => status(scope, now, findings),
        Progress::LookFailed(error) => {
            format!(
                "could not read from AWS: {}",
                describe::cloud_error(error, caller)
            )
        }
        Progress::Removed(finding) => format!("removed {}", describe::label(finding)),
        Progress::Ended(_) => return None,
    }))
}

/// Logs each removal and each change of phase. Other progress is logged at most once every `quiet`.
pub fn logger(
    scope: &Scope,
    caller: &Caller,
    quiet: Duration,
    write: impl Fn(&str) + Send + Sync + 'static,
) -> Arc<Listener> {
    let (scope, caller) = (scope.clone(), caller.clone());
    // The phase is absent for a look that failed.
    let last = Mutex::new(None::<(Option<Phase>, String, Instant)>);
    Arc::new(move |news| {
        let Some(line) = line(&news, &scope, &caller) else {
            return;
        };
        let phase = match news {
            Progress::Removed(_) | Progress::Ended(_) => return write(&line),
            Progress::Looked { status, .. } => Some(status.phase),
            Progress::LookFailed(_) => None,
        };
        let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
        if last.as_ref().is_none_or(|(last_phase, last_line, when)| {
            *last_phase != phase || (*last_line != line && when.elapsed() >= quiet)
        }) {
            write(&line);
            *last = Some((phase, line, Instant::now()));
        }
    })
}
