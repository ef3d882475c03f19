//! Runs one job, as a survey or as a sweep, and builds its outcome.

mod judge;
mod outage;
mod watch;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use self::outage::Outage;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::sweep::cloud::client::Client;
use crate::sweep::decide::decision::Decision;
use crate::sweep::decide::partition::Hidden;
use crate::sweep::model::{ClusterStatus, Inventory, Job, Keeps, Kind, Mode};
use crate::sweep::run::endings::Patience;
use crate::sweep::run::memory::Memory;
use crate::sweep::run::outcome::{Ending, Listener, Outcome};
use crate::sweep::run::tally::Tally;

/// A job that has been checked against AWS, with the client to run it.
#[derive(Clone)]
pub struct ReadyJob {
    pub job: Job,
    pub client: Client,
    /// How long connecting took, which counts towards the first run's deadline.
    pub start_up: Duration,
    pub tally: Tally,
    pub hidden: Hidden,
}

impl ReadyJob {
    pub fn new(job: Job, client: Client, start_up: Duration) -> Self {
        Self {
            job,
            client,
            start_up,
            tally: Tally::default(),
            hidden: Hidden::default(),
        }
    }
}

/// Runs one job. It may run several times, with one record of removals and one deletion limit.
pub struct Sweeper {
    client: Client,
    job: Job,
    keeps: Keeps,
    /// The keeps that have matched no object so far.
    unmatched: Keeps,
    listener: Arc<Listener>,
    memory: Memory,
    inventory: Inventory,
    /// The status at the last successful look, and when its phase was first seen.
    status: Option<(ClusterStatus, Instant)>,
    decision: Option<Decision>,
    /// When a sweep must next read the VPC's tags. `None` if a keep on the VPC would not bind it.
    vpc_tags_due: Option<Instant>,
    outage: Outage,
    start_up: Duration,
    tally: Tally,
    hidden: Hidden,
}

impl Sweeper {
    pub fn new(ready: ReadyJob, listener: Arc<Listener>) -> Self {
        let keeps = Keeps::of(&ready.job.restrictions);
        let (memory, inventory) = Default::default();
        Self {
            client: ready.client,
            job: ready.job,
            unmatched: keeps.clone(),
            keeps,
            listener,
            memory,
            inventory,
            status: None,
            decision: None,
            vpc_tags_due: None,
            outage: Outage::default(),
            start_up: ready.start_up,
            tally: ready.tally,
            hidden: ready.hidden,
        }
    }

    /// Turns on more kinds. Only for a cluster that an approved plan deletes, and whose controllers have no work left.
    pub fn unlock(&mut self, kinds: &BTreeSet<Kind>) {
        self.job.options.also_remove.extend(kinds);
    }

    /// Looks once, judges as if the cluster were gone, and writes nothing.
    pub async fn survey(&mut self, cancel: &CancellationToken) -> Outcome {
        self.report(true, cancel).await
    }

    /// Looks once, finds what a sweep would remove now, and writes nothing.
    pub async fn dry_run(&mut self, cancel: &CancellationToken) -> Outcome {
        self.report(false, cancel).await
    }

    /// Removes each leftover as soon as that is safe, until none is left or the run must end.
    pub async fn sweep(&mut self, patience: Patience, cancel: &CancellationToken) -> Outcome {
        if self.job.restrictions.mode != Mode::Delete || self.job.scope.can_only_report() {
            return self.survey(cancel).await;
        }

        let timeout = self.start();
        let scope = &self.job.scope;
        self.vpc_tags_due = (scope.is_name_found && !scope.vpc_id.is_empty()).then(Instant::now);
        let ending = bounded(self.watch(patience), timeout, cancel).await;
        self.finish(ending)
    }

    async fn report(&mut self, hypothetical: bool, cancel: &CancellationToken) -> Outcome {
        let timeout = self.start();
        let for_survey = self.client.for_survey(self.hidden.clone());
        let usual = std::mem::replace(&mut self.client, for_survey);
        let judged = async {
            self.judge_once(hypothetical)
                .await
                .map_or_else(Ending::Failed, |()| Ending::Surveyed)
        };
        let ending = bounded(judged, timeout, cancel).await;
        self.client = usual;
        self.finish(ending)
    }

    /// Resets for a new run, and returns its timeout. Earlier proofs and removals are remembered, and deletes that AWS
    /// refused are tried again.
    fn start(&mut self) -> Duration {
        self.memory.removals.doubt_replies();
        (
            self.memory.tags,
            self.memory.retries,
            self.memory.interfaces,
        ) = Default::default();
        (self.inventory, self.status, self.outage) = Default::default();
        self.job
            .options
            .timeout
            .saturating_sub(std::mem::take(&mut self.start_up))
    }

    /// Builds the outcome from what is known so far.
    pub fn finish(&mut self, ending: Ending) -> Outcome {
        let (findings, blockers, obstacles) = self
            .decision
            .take()
            .map(Decision::into_parts)
            .unwrap_or_default();
        Outcome {
            ending: match ending {
                Ending::TimedOut(_) => {
                    Ending::TimedOut(self.outage.end().or_else(|| self.client.trouble()))
                }
                other => other,
            },
            scope: self.job.scope.clone(),
            restrictions: self.job.restrictions.clone(),
            managed: self.job.managed.clone(),
            options: self.job.options.clone(),
            looked_at: self.inventory.taken,
            caller: self.client.caller.clone(),
            status: self.status.take().map(|(status, _)| status),
            findings,
            blockers,
            obstacles,
            removed: self.memory.removals.removed().cloned().collect(),
            unconfirmed: self.memory.removals.unconfirmed().cloned().collect(),
            tagged: self.memory.keep_tags.all(),
            unread: self.inventory.unread.clone(),
            unmatched_keeps: self.unmatched.labels(),
        }
    }
}

/// Dropping the work is what guarantees that no write follows an interrupt or the deadline.
async fn bounded(
    work: impl Future<Output = Ending>,
    timeout: Duration,
    cancel: &CancellationToken,
) -> Ending {
    tokio::select! {
        biased;
        () = cancel.cancelled() => Ending::Interrupted,
        () = sleep(timeout) => Ending::TimedOut(None),
        ending = Box::pin(work) => ending,
    }
}
