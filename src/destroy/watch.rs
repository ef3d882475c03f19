//! The watch beside Terraform: one sweep after another, with one record and one deletion limit.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::attempts::Attempts;
use crate::handover::{GuardInstruction, Handover};
use crate::report::Level;
use crate::report::console::{Printout, sweep};
use crate::select::{self, Selected};
use crate::shell::console::Console;
use crate::shell::progress;
use crate::state::{Fate, Fault, FoundScope, Plan};
use crate::sweep::model::{Blocker, Kind};
use crate::sweep::run::endings::Patience;
use crate::sweep::run::outcome::{Ending, Outcome};
use crate::sweep::run::sweeper::{ReadyJob, Sweeper};

/// Someone may yet switch protection off or renew credentials, and Terraform retries for minutes.
const BETWEEN_SWEEPS: Duration = Duration::from_secs(15);

/// A cluster whose leftovers are removed beside Terraform's apply.
pub struct Watched {
    pub ready: ReadyJob,
    /// The address of the guard whose arguments it uses.
    pub guard: Option<String>,
    /// Set if the plan deletes that guard, which then waits for the watch.
    pub stand_in: Option<StandIn>,
    /// Set if the plan deletes the cluster.
    pub doomed_cluster: Option<FoundScope>,
}

pub struct StandIn {
    key: String,
    /// The cluster waits for the guard, so the guard must not wait for the cluster.
    is_behind_cluster: bool,
}

impl Watched {
    pub fn new(Selected { ready, found }: Selected, plan: &Plan) -> Result<Self> {
        let effect = plan.effect_on(&found);
        let mut stand_in = None;
        if let Some(guard) = found
            .guard
            .as_ref()
            .filter(|_| effect.guard == Fate::Deleted)
        {
            let checks = crate::state::check(&plan.prior_state, found.cluster_name.as_deref())?;
            let mut own = checks.iter().filter(|it| it.scope == found);
            stand_in = Some(StandIn {
                key: select::guard::key(guard)?,
                is_behind_cluster: own.any(|it| it.problems.contains_key(&Fault::BehindCluster)),
            });
        }
        Ok(Self {
            ready,
            guard: found.guard.as_ref().map(|it| it.address.clone()),
            stand_in,
            doomed_cluster: (effect.cluster == Fate::Deleted).then_some(found),
        })
    }
}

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
        let mut sweeper = Sweeper::new(
            watched.ready.clone(),
            progress::beside_terraform(console, &watched.ready),
        );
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
            GuardInstruction::Wait
        } else {
            GuardInstruction::Proceed
        })
    }

    /// Only the plan says that the cluster is done with, and Terraform may yet refuse that as stale.
    pub fn rests_on_plan(&self) -> bool {
        self.outcome.scope.assume_teardown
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
            Patience::Guard(self.outcome.options.teardown_wait)
        } else {
            Patience::Endless
        };
        while !stop.is_cancelled() && self.outcome.scope.has_owner() {
            self.sweep(patience, stop).await;
            if guard_waits
                && let Err(error) = self.tell_guard(
                    if self
                        .outcome
                        .guard_may_leave(self.outcome.options.on_failure)
                    {
                        GuardInstruction::Proceed
                    } else {
                        GuardInstruction::Fail
                    },
                )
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

    fn guard_waits(&self) -> bool {
        self.watched
            .stand_in
            .as_ref()
            .is_some_and(|it| !it.is_behind_cluster)
    }

    fn tell_guard(&self, instruction: GuardInstruction) -> Result<()> {
        let told = self
            .watched
            .stand_in
            .iter()
            .try_for_each(|it| self.handover.instruct(&it.key, instruction));
        told.context("cannot write the file for the guards")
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
            Ending::Blocked | Ending::Clear | Ending::Idle => self
                .outcome
                .blockers
                .iter()
                .all(|it| self.outcome.terraform_deletes(it)),
            _ => false,
        };
        if !is_passing {
            let mut notices = sweep::notices_without_removals(&self.outcome);
            // Not by their text, in which AWS's request ids change.
            let causes = Vec::from_iter(self.outcome.blockers.iter().map(Blocker::object));
            notices.retain(|notice| {
                notice.level != Level::Note
                    && self.said.insert(format!("{} {causes:?}", notice.summary))
            });
            self.console.say(&Printout::of_notices(&notices));
        }
    }
}
