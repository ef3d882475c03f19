//! Listeners that tell how a run is going.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::console::Console;
use super::job::Job;
use crate::report::console::progress;
use crate::sweep::model::Phase;
use crate::sweep::run::outcome::{Listener, Progress};

/// A log gets a line when the phase changes, and otherwise no more often than this.
const BETWEEN_LOGGED_LINES: Duration = Duration::from_secs(30);

pub fn silent() -> Arc<Listener> {
    Arc::new(|_| {})
}

/// A status line on a terminal, and plain lines in a log.
pub fn alone(console: &Arc<Console>, job: &Job) -> Arc<Listener> {
    if !console.is_live() {
        return logged(console, job, "", BETWEEN_LOGGED_LINES);
    }
    let (console, job) = (console.clone(), job.clone());
    Arc::new(move |news| console.status(&line(&news, &job)))
}

/// Plain lines, marked as ours among Terraform's. It shows that time passes, so counts are not repeated.
pub fn beside_terraform(console: &Arc<Console>, job: &Job) -> Arc<Listener> {
    logged(console, job, "cleanup: ", Duration::MAX)
}

fn logged(
    console: &Arc<Console>,
    job: &Job,
    prefix: &'static str,
    quiet: Duration,
) -> Arc<Listener> {
    let (console, job) = (console.clone(), job.clone());
    // The phase is absent for a look that failed.
    let last = Mutex::new(None::<(Option<Phase>, String, Instant)>);
    Arc::new(move |news| {
        let line = line(&news, &job);
        let phase = match news {
            Progress::Removed(_) => return console.say_line(&format!("{prefix}{line}")),
            Progress::Looked { status, .. } => Some(status.phase),
            Progress::LookFailed(_) => None,
        };
        let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
        let is_news = last.as_ref().is_none_or(|(last_phase, last_line, when)| {
            *last_phase != phase || (*last_line != line && when.elapsed() >= quiet)
        });
        if is_news {
            console.say_line(&format!("{prefix}{line}"));
            *last = Some((phase, line, Instant::now()));
        }
    })
}

fn line(news: &Progress, job: &Job) -> String {
    match news {
        Progress::Looked { status, findings } => progress::status(&job.scope, status, findings),
        Progress::LookFailed(error) => progress::look_failed(error, &job.client.caller),
        Progress::Removed(finding) => progress::removed(finding),
    }
}
