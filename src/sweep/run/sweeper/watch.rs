//! A sweep's loop: read AWS, decide, remove, and read again.

use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use super::Sweeper;
use crate::sweep::model::{Depth, ErrorKind, Phase};
use crate::sweep::run::endings::{Endings, Patience};
use crate::sweep::run::execute::{EVIDENCE_LIFETIME, Round};
use crate::sweep::run::memory::Memory;
use crate::sweep::run::observe::look::Failure;
use crate::sweep::run::outcome::{Ending, Progress};
use crate::sweep::run::schedule::{LONGEST_PAUSE, Schedule};
use crate::sweep::run::wait;

const BETWEEN_CONFIRMING_LOOKS: Duration = Duration::from_millis(100);
const AFTER_A_FAILED_LOOK: Duration = Duration::from_secs(2);
const LONGEST_OUTAGE: Duration = Duration::from_secs(10 * 60);
/// An unrecognized error is seldom transient.
const LONGEST_UNKNOWN_ERROR: Duration = Duration::from_secs(5);

impl Sweeper {
    pub(super) async fn watch(&mut self, patience: Patience) -> Ending {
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
}
