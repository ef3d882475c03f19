//! The watch beside Terraform: one sweep after another, with one record and one deletion limit.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::cli::console::Console;
use crate::cli::job::Job;
use crate::cli::progress;
use crate::report::console::{Printout, sweep};
use crate::sweep::model::Blocker;
use crate::sweep::run::endings::Patience;
use crate::sweep::run::outcome::{Ending, Outcome};
use crate::sweep::run::sweeper::Sweeper;

/// Someone may yet switch protection off or renew credentials, and Terraform retries for minutes.
const BETWEEN_SWEEPS: Duration = Duration::from_secs(15);

pub struct Watch<'a> {
    sweeper: Sweeper,

    console: &'a Console,

    /// The latest sweep's, with the removals of them all.
    outcome: Outcome,
    said: BTreeSet<String>,
}

impl<'a> Watch<'a> {
    pub fn new(job: Job, console: &'a Arc<Console>) -> Self {
        let mut sweeper = job.sweeper(progress::beside_terraform(console, &job));
        let outcome = sweeper.finish(Ending::Interrupted);
        Self {
            sweeper,
            console,
            outcome,
            said: BTreeSet::new(),
        }
    }

    /// Returns when `stop` is cancelled, or at the deletion limit.
    pub async fn run(&mut self, stop: &CancellationToken) {
        while !stop.is_cancelled() && !self.is_at_limit() {
            self.sweep(Patience::Endless, stop).await;
            self.announce();
            stop.run_until_cancelled(sleep(BETWEEN_SWEEPS)).await;
        }
    }

    /// Terraform does not wait for what holds nothing of its own, such as a volume, so it may finish first.
    pub async fn finish(&mut self, stop: &CancellationToken) {
        if !self.is_at_limit() {
            self.sweep(Patience::None, stop).await;
        }
    }

    pub fn into_outcome(self) -> Outcome {
        self.outcome
    }

    fn is_at_limit(&self) -> bool {
        matches!(self.outcome.ending, Ending::TooMany { .. })
    }

    async fn sweep(&mut self, patience: Patience, stop: &CancellationToken) {
        let latest = self.sweeper.sweep(patience, stop).await;
        // One that was stopped before its first look has nothing to add.
        if latest.status.is_some() || latest.ending != Ending::Interrupted {
            self.outcome = latest;
        }
    }

    /// Says at once, and only once, what waiting will not cure.
    fn announce(&mut self) {
        let is_passing = match self.outcome.ending {
            Ending::Interrupted | Ending::TimedOut(_) => true,
            Ending::Blocked | Ending::Clear => {
                self.outcome.blockers.iter().all(|it| self.is_doomed(it))
            }
            _ => false,
        };
        if !is_passing {
            let mut notices = sweep::notices_without_removals(&self.outcome);
            notices.retain(|notice| {
                self.said
                    .insert(format!("{}\n{}", notice.summary, notice.detail))
            });
            self.console.say(&Printout::of_notices(&notices));
        }
    }

    /// Terraform is about to delete it.
    fn is_doomed(&self, blocker: &Blocker) -> bool {
        let cause = blocker
            .object()
            .and_then(|key| self.outcome.findings.get(key));
        cause.is_some_and(|it| {
            it.object
                .identifiers()
                .any(|id| self.outcome.scope.terraform_deletes(id))
        })
    }
}
