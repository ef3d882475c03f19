//! Listeners that tell how a run is going.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::console::Console;
use super::target::Target;
use crate::report::console::progress;
use crate::sweep::outcome::{Listener, Progress};
use crate::sweep::phase::Phase;

/// A log gets a line when the phase changes, and otherwise no more often than this.
const BETWEEN_LOGGED_LINES: Duration = Duration::from_secs(30);

pub fn silent() -> Arc<Listener> {
    Arc::new(|_| {})
}

/// A status line on a terminal, and plain lines in a log.
pub fn alone(console: &Arc<Console>, target: &Target) -> Arc<Listener> {
    if !console.is_live() {
        return logged(console, target, "", BETWEEN_LOGGED_LINES);
    }
    let (console, target) = (console.clone(), target.clone());
    Arc::new(move |news| console.status(&line(&news, &target)))
}

/// Plain lines, marked as ours among Terraform's. It shows that time passes, so counts are not repeated.
pub fn beside_terraform(console: &Arc<Console>, target: &Target) -> Arc<Listener> {
    logged(console, target, "cleanup: ", Duration::MAX)
}

fn logged(
    console: &Arc<Console>,
    target: &Target,
    prefix: &'static str,
    quiet: Duration,
) -> Arc<Listener> {
    let (console, target) = (console.clone(), target.clone());
    // The phase is absent for a look that failed.
    let last = Mutex::new(None::<(Option<Phase>, String, Instant)>);
    Arc::new(move |news| {
        let line = line(&news, &target);
        let phase = match news {
            Progress::Removed(_) => return console.say_line(&format!("{prefix}{line}")),
            Progress::Looked { vitals, .. } => Some(vitals.phase),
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

fn line(news: &Progress, target: &Target) -> String {
    match news {
        Progress::Looked { vitals, findings } => progress::status(&target.scope, vitals, findings),
        Progress::LookFailed(error) => progress::look_failed(error, &target.client.caller),
        Progress::Removed(finding) => progress::removed(finding),
    }
}
