//! Runs one job's loop: read AWS, decide, remove, and read again.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::endings::{Endings, Patience};
use super::execute::{EVIDENCE_LIFETIME, Round};
use super::memory::Memory;
use super::observe::look::{Failure, look};
use super::outcome::{Ending, Listener, Outcome, Progress};
use super::schedule::{LONGEST_PAUSE, Schedule};
use super::tally::Tally;
use super::{inspect, wait};
use crate::sweep::cloud::client::Client;
use crate::sweep::decide::decision::{Decision, decide};
use crate::sweep::decide::life;
use crate::sweep::decide::partition::Hidden;
use crate::sweep::model::{
    CloudError, ClusterStatus, Depth, EksView, ErrorKind, Facts, Inventory, Job, Keeps, Kind,
    LifeFacts, Mode, Object, Phase, Reason, Sign,
};

const BETWEEN_CONFIRMING_LOOKS: Duration = Duration::from_millis(100);
const AFTER_A_FAILED_LOOK: Duration = Duration::from_secs(2);
const LONGEST_OUTAGE: Duration = Duration::from_secs(10 * 60);
/// An unrecognized error is seldom transient.
const LONGEST_UNKNOWN_ERROR: Duration = Duration::from_secs(5);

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
    outage: Option<(CloudError, Instant)>,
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
            outage: None,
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

    async fn judge_once(&mut self, hypothetical: bool) -> Result<(), Failure> {
        let status = self.look(Depth::Everything).await?;
        let decision = self.decide(&status, hypothetical);
        if self.client.is_for_census() {
            self.decision = Some(decision);
            return Ok(());
        }
        let unsure = decision
            .findings()
            .removable()
            .map(|finding| &finding.object)
            .filter(|object| object.kind().spec().is_inspected());
        self.memory.history.objections =
            inspect::inspect(&self.client, &self.inventory, &Vec::from_iter(unsure)).await?;
        self.decision = Some(self.decide(&status, hypothetical));
        Ok(())
    }

    async fn watch(&mut self, patience: Patience) -> Ending {
        let (mut endings, mut schedule) = (Endings::new(patience), Schedule::new());
        let (mut depth, mut proposed, mut turn) = (Depth::Everything, None, None);
        loop {
            if turn.is_none() {
                turn = self.client.turn().await;
            }
            let looked = Instant::now();
            let phase_before = self.status.as_ref().map(|(status, _)| status.phase);
            let status = match self.look(depth).await {
                Ok(status) => status,
                Err(failure) => {
                    if let Some(ending) = self.give_up(failure) {
                        return ending;
                    }
                    (proposed, turn) = (None, None);
                    sleep(AFTER_A_FAILED_LOOK).await;
                    continue;
                }
            };
            self.decision = None;
            if status.phase == Phase::Deleting && !status.is_settled() {
                self.memory.retries.renew_patience();
            }
            let decision = self.decide(&status, false);
            let decision = &*self.decision.insert(decision);
            let (scope, findings) = (&self.job.scope, decision.findings());
            (self.listener)(Progress::Looked {
                status: &status,
                findings,
            });
            let news = endings.note(
                scope,
                &self.inventory,
                &self.memory.removals,
                &status,
                findings,
            );
            schedule.note(depth, news.changed);

            // The cluster has just stopped being alive. Listings carried over from before must not justify a removal.
            if phase_before == Some(Phase::Alive)
                && status.phase != Phase::Alive
                && depth < Depth::Everything
            {
                (depth, proposed) = (Depth::Everything, None);
                continue;
            }
            // Tag before any removal or ending, so that the keeps outlast a run that stops early.
            let Memory {
                keep_tags, tags, ..
            } = &mut self.memory;
            let expiry = Instant::now() + EVIDENCE_LIFETIME;
            if !keep_tags
                .write(&self.client, decision, status.phase, tags, expiry)
                .await
            {
                proposed = None;
                continue;
            }
            if let Some(ending) = endings
                .ending(scope, &status, decision)
                .filter(|_| !self.inventory.lags)
            {
                if proposed.as_ref() == Some(&ending) {
                    return ending;
                }
                proposed = (self.inventory.depth >= Depth::Whole).then_some(ending);
                depth = Depth::Whole;
                if proposed.is_some() {
                    sleep(BETWEEN_CONFIRMING_LOOKS).await;
                }
                continue;
            }
            proposed = None;

            let wanted = self.memory.removals.removed().len() + findings.removable().count();
            let (wanted, limit) = (
                self.tally.count(scope, wanted),
                self.job.restrictions.max_deletions,
            );
            if let Some(limit) = limit.filter(|limit| wanted > *limit) {
                return Ending::TooMany { limit, wanted };
            }
            let listener = &*self.listener;
            let round = Round {
                client: &self.client,
                scope,
                inventory: &self.inventory,
                status: &status,
                decision,
                endings: &endings,
                looked,
                listener,
            };
            let worked = round.work(&mut self.memory).await;
            if let Some(error) = worked.bad_credentials {
                return Ending::Failed(error.into());
            }
            if worked.found_stranger {
                self.inventory.uses.targets.clear();
            }
            let pending = findings.pending(scope);
            // The evidence expired because the look was slow. A shallower look is faster.
            if worked.has_expired && depth > Depth::Enabled {
                depth = Depth::Enabled;
                continue;
            }
            if worked.removed == 0 {
                turn = None;
                let pause = schedule.pause(status.phase, news.tearing_down);
                let wake = |pause| {
                    let wake = Instant::now() + pause;
                    endings.alarm().map_or(wake, |alarm| alarm.min(wake))
                };
                match wait::awaited(decision, &pending).as_slice() {
                    awaited @ [_, ..] if status.phase == Phase::Gone => {
                        wait::for_release(
                            &self.client,
                            awaited,
                            pause,
                            wake(LONGEST_PAUSE.max(pause * 4)),
                        )
                        .await
                    }
                    _ => sleep_until(wake(pause)).await,
                }
            }
            let looks_done = worked.removed > 0 && worked.removed == pending.len();
            let is_stale = worked.needs_full_look
                || (status.phase != Phase::Alive && (news.surprise || looks_done));
            depth = if is_stale {
                Depth::Full
            } else {
                schedule.depth(status.phase, &pending)
            };
        }
    }

    async fn look(&mut self, depth: Depth) -> Result<ClusterStatus, Failure> {
        // Only the deepest look lists volumes that are not in `also_remove`, so a sign from a volume needs it.
        let is_by_volume = |sign: &Sign| matches!(sign, Sign::Used { object, .. } if !object.kind().spec().has_vpc());
        let mut signs = self.status.iter().flat_map(|(status, _)| &status.signs);
        let depth = if depth >= Depth::Full && signs.any(is_by_volume) {
            Depth::Everything
        } else if self.job.options.network.is_some() {
            // No part of a network goes unless this very look has found the whole VPC empty.
            depth.max(Depth::Whole)
        } else {
            depth
        };
        let looked = look(
            &self.client,
            &self.job,
            &self.keeps,
            &mut self.memory,
            &self.inventory,
            depth,
        )
        .await;
        // EKS's "not found" must come twice in a row, so a failed look resets the count.
        self.inventory = looked.inspect_err(|_| self.inventory.eks = EksView::default())?;
        self.unmatched.strike_out(&self.job.scope, &self.inventory);
        if depth >= Depth::Full {
            self.renew_objections().await;
        }
        self.outage = None;
        let facts = LifeFacts {
            scope: &self.job.scope,
            managed: &self.job.managed,
            keeps: &self.keeps,
            caller: &self.client.caller,
            inventory: &self.inventory,
            history: &self.memory.history,
        };
        let status = life::assess(facts);
        // Check for a mistyped name only at first. Later, the run may itself have removed all that had the name.
        let is_first_look = self.status.is_none() && self.memory.removals.removed().len() == 0;
        if let Some(meant) = is_first_look
            .then(|| life::meant_instead(facts, &status))
            .flatten()
        {
            return Err(Failure::UnknownName(meant));
        }
        self.memory.history.was_real_cluster = status.is_real_cluster;
        let same_phase = self
            .status
            .take()
            .filter(|(before, _)| before.phase == status.phase);
        self.status = Some((
            status.clone(),
            same_phase.map_or_else(Instant::now, |(_, since)| since),
        ));
        Ok(status)
    }

    /// Repeats the inspections that blocked a removal, since protection gets turned off and targets die. If one fails,
    /// its old result stands.
    async fn renew_objections(&mut self) {
        let (client, inventory) = (&self.client, &self.inventory);
        let before = &self.memory.history.objections;
        let objected = inventory
            .objects()
            .filter_map(|object| Some((before.get(&object.key())?.clone(), object)));
        let renew = async |(old, object): (_, Object)| {
            let read = inspect::inspect(client, inventory, &[&object]).await;
            read.unwrap_or_else(|_| [(object.key(), old)].into())
        };
        self.memory.history.objections = join_all(Vec::from_iter(objected.map(renew)))
            .await
            .into_iter()
            .flatten()
            .collect();
    }

    fn decide(&mut self, status: &ClusterStatus, hypothetical: bool) -> Decision {
        let decision = decide(&Facts {
            scope: &self.job.scope,
            restrictions: &self.job.restrictions,
            managed: &self.job.managed,
            options: &self.job.options,
            keeps: &self.keeps,
            caller: &self.client.caller,
            inventory: &self.inventory,
            history: &self.memory.history,
            final_errors: &self.memory.retries.final_errors,
            status,
            phase_age: self
                .status
                .as_ref()
                .map_or(Duration::ZERO, |(_, since)| since.elapsed()),
            hypothetical,
        });
        for own in decision
            .findings()
            .iter()
            .filter(|finding| finding.is_own())
        {
            self.memory.history.note_proof(own);
        }
        self.settle_unanswered_writes(&decision);
        self.memory
            .interfaces
            .focus_on(&self.job.scope, decision.findings());
        decision
    }

    fn settle_unanswered_writes(&mut self, decision: &Decision) {
        let is_there = |object: &Object| match object.try_as_rule_ref() {
            Some(sent) => self.inventory.rules.iter().any(|rule| rule.id == sent.id),
            None => decision.findings().get(&object.key()).is_some_and(|now| {
                now.reason != Reason::ShuttingDown && now.object.created() == object.created()
            }),
        };
        for finding in self.memory.removals.settle_unanswered_writes(is_there) {
            self.memory.retries.forget(&finding.object.key());
            (self.listener)(Progress::Removed(&finding));
        }
    }

    fn give_up(&mut self, failure: Failure) -> Option<Ending> {
        let Failure::Cloud(error) = &failure else {
            return Some(Ending::Failed(failure));
        };
        (self.listener)(Progress::LookFailed(error));
        let patience = match error.kind {
            ErrorKind::Denied | ErrorKind::Credentials => Duration::ZERO,
            ErrorKind::Throttled => Duration::MAX,
            ErrorKind::Transient => LONGEST_OUTAGE,
            ErrorKind::NotFound | ErrorKind::Busy | ErrorKind::Protected | ErrorKind::Other => {
                LONGEST_UNKNOWN_ERROR
            }
        };
        let since = self
            .outage
            .take()
            .filter(|(last, _)| last.kind == error.kind)
            .map_or_else(Instant::now, |(_, since)| since);
        self.outage = Some((error.clone(), since));
        (since.elapsed() >= patience).then_some(Ending::Failed(failure))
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
                Ending::TimedOut(_) => Ending::TimedOut(
                    self.outage
                        .take()
                        .map(|(error, _)| error)
                        .or_else(|| self.client.trouble()),
                ),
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
