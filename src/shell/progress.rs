//! Listeners that tell how a run is going.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::console::Console;
use crate::report::console::{progress, reap};
use crate::report::describe;
use crate::sweep::run::outcome::{Listener, Progress};
use crate::sweep::run::sweeper::ReadyJob;

/// A log gets a line when the phase changes, and otherwise no more often than this.
const BETWEEN_LOGGED_LINES: Duration = Duration::from_secs(30);

/// A status line on a terminal, and plain lines in a log.
pub fn alone(console: &Arc<Console>, ready: &ReadyJob) -> Arc<Listener> {
    if !console.is_live() {
        return logged(console, ready, "", BETWEEN_LOGGED_LINES);
    }
    let (console, ready) = (console.clone(), ready.clone());
    Arc::new(move |news| {
        if let Some(line) = progress::line(&news, &ready.job.scope, &ready.client.caller) {
            console.status(&line);
        }
    })
}

/// Plain lines, prefixed to stand out among Terraform's. Terraform shows that time passes, so counts are not repeated.
pub fn beside_terraform(console: &Arc<Console>, ready: &ReadyJob) -> Arc<Listener> {
    logged(console, ready, "cleanup: ", Duration::MAX)
}

fn logged(
    console: &Arc<Console>,
    ready: &ReadyJob,
    prefix: &'static str,
    quiet: Duration,
) -> Arc<Listener> {
    let console = console.clone();
    progress::logger(&ready.job.scope, &ready.client.caller, quiet, move |line| {
        console.say_line(&format!("{prefix}{line}"))
    })
}

/// One count for all of `reap`'s sweeps. A killed job leaves no report, so a log also gets a line for each removal and
/// for each sweep that ends.
pub fn of_many(console: &Arc<Console>, sweeps: usize) -> Arc<Listener> {
    let (console, ended, removed) = (console.clone(), AtomicUsize::new(0), AtomicUsize::new(0));
    Arc::new(move |news| {
        removed.fetch_add(usize::from(matches!(news, Progress::Removed(_))), Relaxed);
        ended.fetch_add(usize::from(matches!(news, Progress::Ended(_))), Relaxed);
        let line = reap::progress(ended.load(Relaxed), sweeps, removed.load(Relaxed));
        match news {
            Progress::Removed(finding) if !console.is_live() => {
                console.say_line(&format!("removed {}", describe::label(finding)))
            }
            Progress::Ended(outcome) if !console.is_live() => {
                console.say_line(&format!("{line}. {}", reap::ended(outcome)))
            }
            _ => console.status(&line),
        }
    })
}
