//! The watch beside Terraform: one sweep after another, with one record and one deletion limit.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::attempts::Attempts;
use super::selection::Watched;
use crate::handover::{Handover, Word};
use crate::report::console::{Printout, sweep};
use crate::shell::console::Console;
use crate::shell::progress;
use crate::state::{Fate, Plan};
use crate::sweep::model::{Blocker, Class, Finding, Key, Kind};
use crate::sweep::run::endings::Patience;
use crate::sweep::run::outcome::{Ending, Outcome};
use crate::sweep::run::sweeper::Sweeper;

/// Someone may yet switch protection off or renew credentials, and Terraform retries for minutes.
const BETWEEN_SWEEPS: Duration = Duration::from_secs(15);

pub struct Watch<'a> {
    watched: &'a Watched,
    sweeper: Sweeper,
    console: &'a Console,
    handover: &'a Handover,
    /// The latest sweep's, with the removals of them all.
    pub outcome: Outcome,
    said: BTreeSet<String>,
}

impl<'a> Watch<'a> {
    pub fn new(watched: &'a Watched, console: &'a Arc<Console>, handover: &'a Handover) -> Self {
        let mut sweeper = watched
            .job
            .sweeper(progress::beside_terraform(console, &watched.job));
        let outcome = sweeper.finish(Ending::Interrupted);
        Self {
            watched,
            sweeper,
            console,
            handover,
            outcome,
            said: BTreeSet::new(),
        }
    }

    /// Before an apply. A guard that is in an earlier stage than the last is ahead of its cluster.
    pub fn prepare_guard(&self, is_last_stage: bool) -> Result<()> {
        self.tell_guard(if is_last_stage && self.guard_waits() {
            Word::Wait
        } else {
            Word::Go
        })
    }

    /// Only the plan says that the cluster is done with, and Terraform may yet refuse that as stale.
    pub fn rests_on_plan(&self) -> bool {
        self.watched.job.scope.assume_teardown
    }

    /// Returns when `stop` is cancelled.
    pub async fn run(
        &mut self,
        is_last_stage: bool,
        attempts: &Attempts,
        stop: &CancellationToken,
    ) {
        if self.rests_on_plan() {
            stop.run_until_cancelled(attempts.begun.cancelled()).await;
        }
        let guard_waits = is_last_stage && self.guard_waits();
        let patience = if guard_waits {
            Patience::Guard(self.watched.job.limits.teardown_wait)
        } else {
            Patience::Endless
        };
        while !stop.is_cancelled() && self.outcome.scope.has_owner() {
            self.sweep(patience, stop).await;
            if guard_waits
                && let Err(error) = self.tell_guard(if self.lets_guard_go() {
                    Word::Go
                } else {
                    Word::Stop
                })
            {
                crate::shell::exit::report(&error, self.console);
            }
            self.announce();
            stop.run_until_cancelled(sleep(BETWEEN_SWEEPS)).await;
        }
    }

    /// Finishes what can be finished now. Terraform does not wait for what holds nothing of its own,
    /// such as a volume, so it may be done first.
    pub async fn settle(&mut self, stop: &CancellationToken) {
        self.sweep(Patience::None, stop).await;
    }

    /// Once the cluster's controllers have no work left. `plan` is a fresh one, which is applied next.
    pub async fn remove_strays(
        &mut self,
        kinds: &BTreeSet<Kind>,
        plan: &Plan,
        stop: &CancellationToken,
    ) {
        if self
            .watched
            .doomed_cluster
            .iter()
            .any(|it| plan.effect_on(it).cluster == Fate::Deleted)
        {
            self.sweeper.unlock(kinds);
            self.settle(stop).await;
        }
    }

    /// As the guard itself would. It fails neither for what only state shows to be in the way, nor
    /// for what Terraform is about to delete.
    pub fn lets_guard_go(&self) -> bool {
        let is_own = |key: &Key| self.outcome.findings.get(key).is_some_and(Finding::is_own);
        let stops = |it: &Blocker| match it.class {
            Class::HoldsCluster | Class::Own => true,
            Class::Kept => false,
            _ => it.holds.iter().any(is_own) && !self.is_doomed(it),
        };
        match self.outcome.ending {
            Ending::Blocked => !self.outcome.errors().any(stops),
            ref ending => ending.is_success() || *ending == Ending::NameInUse,
        }
    }

    fn guard_waits(&self) -> bool {
        self.watched
            .stand_in
            .as_ref()
            .is_some_and(|it| !it.is_behind_cluster)
    }

    fn tell_guard(&self, word: Word) -> Result<()> {
        let told = self
            .watched
            .stand_in
            .iter()
            .try_for_each(|it| self.handover.say(&it.key, word));
        told.with_context(|| format!("cannot write {}", self.handover.path.display()))
    }

    async fn sweep(&mut self, patience: Patience, stop: &CancellationToken) {
        if matches!(self.outcome.ending, Ending::TooMany { .. }) {
            return;
        }
        let latest = self.sweeper.sweep(patience, stop).await;
        // One that was stopped before its first look has nothing to add.
        if latest.status.is_some() || latest.ending != Ending::Interrupted {
            self.outcome = latest;
        }
    }

    /// Says at once, and only once, what waiting will not cure.
    fn announce(&mut self) {
        let is_passing = match self.outcome.ending {
            Ending::Interrupted | Ending::TimedOut(_) | Ending::StayedAlive => true,
            Ending::Blocked | Ending::Clear | Ending::Idle => {
                self.outcome.blockers.iter().all(|it| self.is_doomed(it))
            }
            _ => false,
        };
        if !is_passing {
            let mut notices = sweep::notices_without_removals(&self.outcome);
            // Not by their text, in which AWS's request ids change.
            let causes = Vec::from_iter(self.outcome.blockers.iter().map(Blocker::object));
            notices.retain(|notice| self.said.insert(format!("{} {causes:?}", notice.summary)));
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
