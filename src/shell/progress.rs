//! Listeners that tell how a run is going.

use std::sync::Arc;
use std::time::Duration;

use super::console::Console;
use crate::report::console::progress;
use crate::select::job::Job;
use crate::sweep::run::outcome::Listener;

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
    Arc::new(move |news| console.status(&progress::line(&news, &job.scope, &job.client.caller)))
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
    let console = console.clone();
    progress::logger(&job.scope, &job.client.caller, quiet, move |line| {
        console.say_line(&format!("{prefix}{line}"))
    })
}
