//! The watch: sweeps one cluster repeatedly while Terraform applies, with one record and one deletion limit.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use futures::future::pending;
use tokio::select;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::attempts::Attempts;
use crate::handover::{GuardInstruction, Handover};
use crate::report::Level;
use crate::report::console::Printout;
use crate::report::ending;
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

/// The longest that Terraform is held up for a first look.
const FIRST_LOOK: Duration = Duration::from_secs(15);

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
    /// Terraform deletes the cluster only after the guard, so the guard must not wait for the cluster.
    is_behind_cluster: bool,
}

impl Watched {
    pub fn new(Selected { ready, found }: Selected, plan: &Plan) -> Result<Self> {
        let effect = plan.effect_on(&found);
        let mut stand_in = None;
        if effect.guard == Fate::Deleted
            && let Some(guard) = &found.guard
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
    /// The latest sweep's outcome, with the removals of all sweeps.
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

    /// Tells the guard whether to wait in the next apply. In an early stage it must not wait, since the cluster
    /// is deleted after it.
    pub fn prepare_guard(&self, is_last_stage: bool) -> Result<()> {
        self.tell_guard(if is_last_stage && self.guard_waits() {
            GuardInstruction::Wait
        } else {
            GuardInstruction::Proceed
        })
    }

    /// Whether only the plan shows the teardown. Terraform may yet refuse the plan as stale, so `run` then waits for
    /// the first delete.
    pub fn rests_on_plan(&self) -> bool {
        self.outcome.scope.assume_teardown
    }

    /// A name that only tags give is proved dead by seeing its nodes end, so they must be seen before Terraform can
    /// end them. If AWS is slow or fails, Terraform starts anyway.
    pub async fn see_nodes(&mut self, stop: &CancellationToken) {
        if !self.outcome.scope.is_name_found {
            return;
        }
        // A sweeper must be cancelled, and not dropped, or it would go on with the dry run's cached listings.
        let stop = stop.child_token();
        let give_up = async {
            sleep(FIRST_LOOK).await;
            stop.cancel();
            pending::<()>().await;
        };
        select! {
            _ = self.sweeper.dry_run(&stop) => {}
            () = give_up => {}
        }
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
            if guard_waits && let Err(error) = self.tell_guard(self.guards_result()) {
                crate::shell::exit::report(&error, self.console);
            }
            self.announce();
            stop.run_until_cancelled(sleep(BETWEEN_SWEEPS)).await;
        }
    }

    /// Removes what can be removed now. Terraform can finish first, since a leftover volume, say, does not block it.
    pub async fn settle(&mut self, stop: &CancellationToken) {
        self.sweep(Patience::None, stop).await;
    }

    /// Removes the node groups and Fargate profiles outside state, if `plan` deletes the cluster. Call it once the
    /// cluster's controllers have no work left, with the fresh plan that is applied next.
    pub async fn remove_strays(
        &mut self,
        kinds: &BTreeSet<Kind>,
        plan: &Plan,
        stop: &CancellationToken,
    ) {
        if let Some(cluster) = &self.watched.doomed_cluster
            && plan.effect_on(cluster).cluster == Fate::Deleted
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

    /// How the guard would have ended, had it made the latest sweep itself.
    fn guards_result(&self) -> GuardInstruction {
        match self
            .outcome
            .guard_may_leave(self.outcome.options.on_failure)
        {
            true => GuardInstruction::Proceed,
            false => GuardInstruction::Fail,
        }
    }

    fn tell_guard(&self, instruction: GuardInstruction) -> Result<()> {
        let Some(stand_in) = &self.watched.stand_in else {
            return Ok(());
        };
        let told = self.handover.instruct(&stand_in.key, instruction);
        told.context("cannot write the file for the guards")
    }

    async fn sweep(&mut self, patience: Patience, stop: &CancellationToken) {
        if matches!(self.outcome.ending, Ending::TooMany { .. }) {
            return;
        }
        let latest = self.sweeper.sweep(patience, stop).await;
        // A sweep that was stopped before its first look has nothing to add.
        if latest.status.is_some() || latest.ending != Ending::Interrupted {
            self.outcome = latest;
        }
    }

    /// Prints, at once and only once, each problem that waiting will not fix.
    fn announce(&mut self) {
        let is_temporary = match self.outcome.ending {
            Ending::Interrupted | Ending::TimedOut(_) | Ending::StayedAlive => true,
            Ending::Blocked | Ending::Clear | Ending::Idle => self
                .outcome
                .blockers
                .iter()
                .all(|it| self.outcome.terraform_deletes(it)),
            _ => false,
        };
        if !is_temporary {
            let mut notices = ending::notices_without_removals(&self.outcome);
            // Tell repeats apart by cause and not by full text, in which AWS's request ids change.
            let causes = Vec::from_iter(self.outcome.blockers.iter().map(Blocker::object));
            notices.retain(|notice| {
                notice.level != Level::Note
                    && self.said.insert(format!("{} {causes:?}", notice.summary))
            });
            self.console.say(&Printout::of_notices(&notices));
        }
    }
}
