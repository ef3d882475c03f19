//! A sweep's loop: read AWS, decide, remove, and read again.

use std::time::Duration;

use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, sleep, sleep_until};

use super::Sweeper;
use crate::sweep::cloud::client::Client;
use crate::sweep::model::{Depth, Interface, Phase};
use crate::sweep::run::endings::{Endings, News, Patience};
use crate::sweep::run::execute::{EVIDENCE_LIFETIME, Round};
use crate::sweep::run::observe::look::Failure;
use crate::sweep::run::outcome::{Ending, Progress};
use crate::sweep::run::schedule::{LONGEST_PAUSE, Schedule};
use crate::sweep::run::wait;

const BETWEEN_CONFIRMING_LOOKS: Duration = Duration::from_millis(100);
const AFTER_A_FAILED_LOOK: Duration = Duration::from_secs(2);

/// What one pass of the loop leaves for the next.
struct Watch {
    endings: Endings,
    schedule: Schedule,
    depth: Depth,
    /// The ending that the last look called for. The next must agree.
    proposed: Option<Ending>,
    turn: Option<OwnedSemaphorePermit>,
}

impl Sweeper {
    pub(super) async fn watch(&mut self, patience: Patience) -> Ending {
        let mut watch = Watch {
            endings: Endings::new(patience),
            schedule: Schedule::new(),
            depth: Depth::Everything,
            proposed: None,
            turn: None,
        };
        loop {
            if let Some(ending) = self.pass(&mut watch).await {
                return ending;
            }
        }
    }

    /// One look, and the writes that follow from it. `None` means that the run goes on.
    async fn pass(&mut self, watch: &mut Watch) -> Option<Ending> {
        if watch.turn.is_none() {
            watch.turn = self.client.turn().await;
        }
        let (looked, proposed) = (Instant::now(), watch.proposed.take());
        let was_alive = self
            .status
            .as_ref()
            .is_some_and(|(it, _)| it.phase == Phase::Alive);
        let status = match self.look(watch.depth).await {
            Ok(status) => status,
            Err(failure) => return self.after_failure(failure, watch).await,
        };
        self.decision = None;
        if status.phase == Phase::Deleting && !status.is_settled() {
            self.memory.retries.renew_patience();
        }
        let decision = self.decide(&status, false);
        let decision = &*self.decision.insert(decision);
        let (scope, findings, memory) = (&self.job.scope, decision.findings(), &mut self.memory);
        (self.listener)(Progress::Looked {
            status: &status,
            findings,
        });
        let news = watch
            .endings
            .note(scope, &self.inventory, &memory.removals, &status, findings);
        watch.schedule.note(watch.depth, news.changed);

        // Listings that were carried over from while the cluster lived must not justify a removal.
        if was_alive && status.phase != Phase::Alive && watch.depth < Depth::Everything {
            watch.depth = Depth::Everything;
            return None;
        }
        // Tag before any removal or ending, so that the keeps outlast a run that stops early.
        let (keep_tags, cache) = (&mut memory.keep_tags, &mut memory.tags);
        let expiry = Instant::now() + EVIDENCE_LIFETIME;
        if !keep_tags
            .write(&self.client, decision, status.phase, cache, expiry)
            .await
        {
            return None;
        }
        let ending = watch.endings.ending(scope, &status, decision);
        if let Some(ending) = ending.filter(|_| !self.inventory.lags) {
            if proposed.as_ref() == Some(&ending) {
                return proposed;
            }
            watch.propose(ending, self.inventory.depth).await;
            return None;
        }

        let wanted = memory.removals.removed().len() + findings.removable().count();
        let wanted = self.tally.count(scope, wanted);
        let limit = self.job.restrictions.max_deletions;
        if let Some(limit) = limit.filter(|limit| wanted > *limit) {
            return Some(Ending::TooMany { limit, wanted });
        }
        let round = Round {
            client: &self.client,
            scope,
            inventory: &self.inventory,
            status: &status,
            decision,
            endings: &watch.endings,
            looked,
            listener: &*self.listener,
        };
        let worked = round.work(memory).await;
        if let Some(error) = worked.bad_credentials {
            return Some(Ending::Failed(error.into()));
        }
        if worked.found_stranger {
            self.inventory.uses.targets.clear();
        }
        // The evidence expired because the look was slow. A shallower look is faster.
        if worked.has_expired && watch.depth > Depth::Enabled {
            watch.depth = Depth::Enabled;
            return None;
        }

        let pending = findings.pending(scope);
        if worked.removed == 0 {
            let awaited = wait::awaited(decision, &pending);
            watch
                .rest(&self.client, status.phase, &news, &awaited)
                .await;
        }
        let looks_done = worked.removed > 0 && worked.removed == pending.len();
        let is_stale = worked.needs_full_look
            || (status.phase != Phase::Alive && (news.surprise || looks_done));
        watch.depth = match is_stale {
            true => Depth::Full,
            false => watch.schedule.depth(status.phase, &pending),
        };
        None
    }

    async fn after_failure(&mut self, failure: Failure, watch: &mut Watch) -> Option<Ending> {
        let Failure::Cloud(error) = &failure else {
            return Some(Ending::Failed(failure));
        };
        (self.listener)(Progress::LookFailed(error));
        if self.outage.is_hopeless_after(error) {
            return Some(Ending::Failed(failure));
        }
        watch.turn = None;
        sleep(AFTER_A_FAILED_LOOK).await;
        None
    }
}

impl Watch {
    /// An ending counts only if it comes from a look that listed the whole VPC.
    async fn propose(&mut self, ending: Ending, listed: Depth) {
        self.depth = Depth::Whole;
        if listed >= Depth::Whole {
            self.proposed = Some(ending);
            sleep(BETWEEN_CONFIRMING_LOOKS).await;
        }
    }

    /// Waits until the next look is due, and lets another sweep work meanwhile.
    async fn rest(&mut self, client: &Client, phase: Phase, news: &News, awaited: &[&Interface]) {
        self.turn = None;
        let pause = self.schedule.pause(phase, news.tearing_down);
        let after = |pause| {
            let wake = Instant::now() + pause;
            self.endings.alarm().map_or(wake, |alarm| alarm.min(wake))
        };
        if phase == Phase::Gone && !awaited.is_empty() {
            let latest = after(LONGEST_PAUSE.max(pause * 4));
            wait::for_release(client, awaited, pause, latest).await;
        } else {
            sleep_until(after(pause)).await;
        }
    }
}
