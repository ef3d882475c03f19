//! Sends the removals that a decision approves. Each API action has its own queue, or lane, so that all of AWS's rate
//! limits are used at once and a failure delays only what depends on it.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures::future::join_all;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt, join, try_join};
use tokio::time::{Instant, timeout};

use super::endings::Endings;
use super::inspect::{self, Batch};
use super::memory::Memory;
use super::observe::{cluster, uses};
use super::outcome::{Listener, Progress};
use crate::sweep::cloud::client::{Client, Written};
use crate::sweep::decide::decision::Decision;
use crate::sweep::decide::write::Write;
use crate::sweep::kinds::spec::Recheck;
use crate::sweep::model::{
    ApiCall, By, CloudError, CloudResult, ClusterStatus, Depth, ErrorKind, Finding, Inspection,
    Instance, InstanceState, Inventory, Kind, Object, Scope,
};

/// No write is sent on evidence older than this.
pub const EVIDENCE_LIFETIME: Duration = Duration::from_secs(45);
/// Older evidence is read again first, where that can be done by id.
const FRESH: Duration = Duration::from_secs(10);
const FOR_OTHER_READS: Duration = Duration::from_secs(1);
const SHORTEST_ROUND: Duration = Duration::from_secs(2);
/// What each queued object adds to a round: half the time that its write takes at AWS's usual 5 a second. A
/// longer backlog thus gets fewer looks, and the work stays linear in the number of objects.
const ROUND_PER_OBJECT: Duration = Duration::from_millis(100);

/// The work between two looks.
pub struct Round<'a> {
    pub client: &'a Client,
    pub scope: &'a Scope,

    pub inventory: &'a Inventory,
    pub status: &'a ClusterStatus,
    pub decision: &'a Decision,
    pub endings: &'a Endings,
    /// When the look began.
    pub looked: Instant,
    pub listener: &'a Listener,
}

#[derive(Default)]
pub struct Worked {
    pub removed: usize,
    /// A verdict has changed, or a listing that quick looks carry over is out of date.
    pub needs_full_look: bool,
    /// A load balancer turned out to serve another workload, which may show that the cluster's name is in use.
    pub found_stranger: bool,
    /// Some evidence grew too old before its write.
    pub has_expired: bool,
    pub bad_credentials: Option<CloudError>,
}

impl Round<'_> {
    /// Whether EKS, the live instances and the Auto Scaling groups are as the look saw them. A deletion that has
    /// finished since is no change.
    async fn is_cluster_unchanged(&self) -> CloudResult<bool> {
        let Self {
            client,
            scope,
            inventory: then,
            status,
            ..
        } = *self;
        let (vpc, mut was_listed) = ([scope.vpc_id.as_str()], false);
        let (eks, instances, scaling) = try_join!(
            cluster::view(client, scope, &then.eks, &mut was_listed),
            client.instances(By::Vpc, &vpc),
            uses::with_scaling_groups(
                client,
                scope,
                &then.uses,
                then.uses.scaling_listed.is_some()
            ),
        )?;
        let known: HashMap<_, _> = then.instances.iter().map(|it| (&it.id, &it.tags)).collect();
        let is_known =
            |it: &Instance| it.state != InstanceState::Live || known.get(&it.id) == Some(&&it.tags);
        let has_ended = eks.cluster.is_none() && status.is_deleting();
        let is_same = (&eks.cluster, &eks.node_groups, &eks.fargate_profiles)
            == (
                &then.eks.cluster,
                &then.eks.node_groups,
                &then.eks.fargate_profiles,
            );
        Ok((has_ended || is_same)
            && instances.iter().all(is_known)
            && scaling.scaling_groups == then.uses.scaling_groups)
    }

    pub async fn work(&self, memory: &mut Memory) -> Worked {
        let is_listed_now = |finding: &&Finding| {
            let (object, inventory) = (&finding.object, self.inventory);
            let named = object.try_as_rule_ref().map(|it| &it.referenced_group_id);
            // A security group may only seem unused if this look did not list its ENIs.
            let is_overlooked = |group| {
                inventory
                    .focus
                    .as_ref()
                    .is_some_and(|it| !it.groups.contains(group))
            };
            (object.kind().spec().has_vpc() || inventory.depth >= Depth::Enabled)
                && !named
                    .or(object.try_as_group_ref().map(|it| &it.id))
                    .is_some_and(is_overlooked)
        };
        let mut queues: BTreeMap<(Kind, bool), Vec<&Finding>> = BTreeMap::new();
        for finding in self
            .decision
            .ready()
            .filter(is_listed_now)
            .filter(|finding| !self.endings.is_too_new(&finding.object, self.looked))
            .filter(|finding| memory.retries.is_due(&finding.object.key()))
        {
            let is_classic = finding
                .object
                .try_as_balancer_ref()
                .is_some_and(|it| it.is_classic());
            queues
                .entry((finding.object.kind(), is_classic))
                .or_default()
                .push(finding);
        }
        let backlog = queues.values().map(Vec::len).max().unwrap_or(0);
        let length = ROUND_PER_OBJECT
            .saturating_mul(u32::try_from(backlog).unwrap_or(u32::MAX))
            .max(SHORTEST_ROUND);
        let lanes = Lanes {
            round: self,
            until: Instant::now() + length,
            phase_seen: tokio::sync::Mutex::new(Some(self.looked)),
            ledger: Mutex::new((memory, Worked::default())),
        };
        let [rules, groups, endpoints] = [
            Kind::SecurityGroupRule,
            Kind::SecurityGroup,
            Kind::VpcEndpoint,
        ]
        .map(|kind| queues.remove(&(kind, false)).unwrap_or_default());
        let others: Vec<_> = queues.values().map(|lane| lanes.lane(lane)).collect();
        join!(
            join_all(others),
            lanes.groups_lane(&rules, groups),
            lanes.send_all(self.decision.approve_endpoints(&endpoints))
        );
        lanes
            .ledger
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .1
    }
}

struct Lanes<'a> {
    round: &'a Round<'a>,
    until: Instant,
    /// When the phase was last confirmed. `None` ends the round.
    phase_seen: tokio::sync::Mutex<Option<Instant>>,
    /// Updated as each reply arrives, so that an interrupt loses no record.
    ledger: Mutex<(&'a mut Memory, Worked)>,
}

/// What the objects of one lane share.
#[derive(Default)]
struct Lane {
    batch: tokio::sync::Mutex<Option<Batch>>,
    /// Each object holds a read lock while its evidence is read, so taking the write lock waits for all those reads.
    reading: tokio::sync::RwLock<()>,
}

impl Lanes<'_> {
    /// Removes each object as soon as its own evidence is read. The action's rate limit caps the removals in flight, so
    /// that evidence is still fresh when the delete is sent.
    async fn lane(&self, findings: &[&Finding]) {
        let Round {
            client, inventory, ..
        } = *self.round;
        let lane = Lane::default();
        let (mut running, mut load) = (FuturesUnordered::new(), 0);
        let mut rest = findings;
        while let [next, later @ ..] = rest {
            let (api_call, calls) = inspect::cost(inventory, &next.object);
            while f64::from(load + calls) > client.window(api_call)
                && let Some(done) = running.next().await
            {
                load -= done;
            }
            if rest.len() < findings.len() && Instant::now() >= self.until {
                break;
            }
            load += calls;
            running.push(self.recheck_and_remove(rest, &lane).map(move |()| calls));
            rest = later;
        }
        while running.next().await.is_some() {}
    }

    /// Sends writes that each remove several objects.
    async fn send_all(&self, writes: Vec<(Write, Vec<&Finding>)>) {
        let expiry = self.round.looked + EVIDENCE_LIFETIME;
        if !writes.is_empty() && self.confirm_phase().await.is_some() {
            let sent = writes
                .iter()
                .map(|(write, findings)| self.send(write, findings, expiry, true));
            join_all(Vec::from_iter(sent)).await;
        }
    }

    async fn groups_lane(&self, rules: &[&Finding], mut groups: Vec<&Finding>) {
        self.send_all(self.round.decision.approve_rules(rules))
            .await;
        let findings = self.round.decision.findings();
        self.record(|memory, _| {
            groups.retain(|group| {
                findings
                    .holders(group)
                    .all(|rule| memory.removals.confirms(&rule.object))
            })
        });
        self.lane(&groups).await;
    }

    /// When the cluster's phase was last confirmed, or `None` to stop. A long round must notice a cluster that revives.
    async fn confirm_phase(&self) -> Option<Instant> {
        let mut seen = self.phase_seen.lock().await;
        if seen.is_some_and(|seen| seen.elapsed() >= FRESH) {
            let began = Instant::now();
            *seen = matches!(self.round.is_cluster_unchanged().await, Ok(true)).then_some(began);
        }
        seen.filter(|_| {
            self.record(|_, worked| worked.bad_credentials.is_none() && !worked.found_stranger)
        })
    }

    /// Removes the first object of `queue`, if it is unchanged. The call that rereads it also covers the next ones.
    async fn recheck_and_remove(&self, queue: &[&Finding], lane: &Lane) {
        let Round {
            client,
            inventory,
            looked,
            decision,
            ..
        } = *self.round;
        let (Some(finding), Some(phase_seen)) = (queue.first(), self.confirm_phase().await) else {
            return;
        };
        let object = &finding.object;
        let how = match object.kind().spec().recheck {
            Recheck::WhenOld(how) if looked.elapsed() >= FRESH => how,
            Recheck::Inspection(how) => how,
            Recheck::WhenOld(_) | Recheck::Listing => {
                return self
                    .remove(finding, Some(object), None, looked + EVIDENCE_LIFETIME)
                    .await;
            }
        };
        let reread = async {
            let mut batch = lane.batch.lock().await;
            let known = batch
                .take()
                .filter(|it| it.began.elapsed() < FRESH && it.covers(object));
            let read = match known {
                Some(known) => known,
                None => Batch::read(client, how, queue.iter().map(|it| &it.object)).await?,
            };
            Ok(batch.insert(read).of(object))
        };
        let reading = lane.reading.read().await;
        let began = Instant::now();
        let read = timeout(EVIDENCE_LIFETIME, async {
            try_join!(reread, inspect::one(client, inventory, object))
        })
        .await;
        let too_slow = |_| {
            Err(client.note_fault(
                inspect::cost(inventory, object).0,
                "the reads before a removal got no reply in time",
            ))
        };
        let ((current, seen, endpoint_service), inspection) = match read.unwrap_or_else(too_slow) {
            Ok(read) => read,
            Err(error) => return self.refused(finding, Some(error)),
        };
        let inspection = inspection.map(|it| Inspection {
            endpoint_service,
            ..it
        });
        let serves_stranger = inspection
            .as_ref()
            .is_some_and(|it| decision.finds_stranger(it));
        self.record(|_, worked| worked.found_stranger |= serves_stranger);
        drop(reading);
        // Wait for the other load balancers' reads, which may show that the cluster's name is in use.
        if object.kind() == Kind::LoadBalancer {
            drop(timeout(FOR_OTHER_READS, lane.reading.write()).await);
        }
        // Once one load balancer serves another workload, leave the rest until the next look has weighed that.
        if serves_stranger || !self.record(|_, worked| worked.found_stranger) {
            self.remove(
                finding,
                current.as_ref(),
                inspection.as_ref(),
                began.min(seen).min(phase_seen) + EVIDENCE_LIFETIME,
            )
            .await;
        }
    }

    async fn remove(
        &self,
        finding: &Finding,
        current: Option<&Object>,
        inspection: Option<&Inspection>,
        expiry: Instant,
    ) {
        let decision = self.round.decision;
        let writes = current
            .map(|current| decision.approve(current, inspection))
            .unwrap_or_default();
        if writes.is_empty() {
            self.refused(finding, None);
            self.record(|memory, worked| {
                worked.needs_full_look |=
                    !matches!(finding.object.kind().spec().recheck, Recheck::WhenOld(_));
                memory.tags.forget(&finding.object);
                if let Some(inspection) =
                    inspection.filter(|inspection| decision.is_vetoed_by(inspection))
                {
                    memory
                        .history
                        .objections
                        .insert(finding.object.key(), inspection.clone());
                }
            });
        }
        for (step, write) in writes.iter().enumerate() {
            if !self
                .send(write, &[finding], expiry, step + 1 == writes.len())
                .await
            {
                return;
            }
        }
    }

    /// Says whether the write took effect.
    async fn send(
        &self,
        write: &Write,
        findings: &[&Finding],
        expiry: Instant,
        completes: bool,
    ) -> bool {
        let in_doubt_before = self.record(|memory, _| {
            findings
                .iter()
                .any(|finding| memory.removals.is_in_doubt(finding))
        });
        let tries = AtomicU32::new(0);
        let sending = || {
            tries.fetch_add(1, Ordering::Relaxed);
            self.record(|memory, _| {
                findings
                    .iter()
                    .for_each(|finding| memory.removals.note_sent(finding))
            });
        };
        let error = match self.round.client.write(write, expiry, sending).await {
            Written::Done | Written::NotFound if !completes => return true,
            Written::Done => {
                for finding in findings {
                    self.record(|memory, worked| {
                        memory.removals.note_confirmed(finding, write.api_call());
                        memory.retries.forget(&finding.object.key());
                        worked.removed += 1;
                    });
                    (self.round.listener)(Progress::Removed(finding));
                }
                return true;
            }
            Written::Expired => {
                self.record(|_, worked| worked.has_expired = true);
                return false;
            }
            // AWS also says "not found" of an object that is too new, so only a listing can confirm the removal.
            Written::NotFound => None,
            Written::Failed(error) => Some(error),
        };
        let may_have_happened = tries.into_inner() > 1
            || (write.api_call() == ApiCall::DeleteEndpoints && findings.len() > 1)
            || error
                .as_ref()
                .is_some_and(|error| error.kind == ErrorKind::Transient);
        self.record(|memory, worked| {
            worked.needs_full_look |= error.is_none() && write.api_call().is_elb();
            if !may_have_happened && !in_doubt_before {
                findings
                    .iter()
                    .for_each(|finding| memory.removals.note_had_no_effect(finding));
            }
        });
        findings
            .iter()
            .for_each(|finding| self.refused(finding, error.clone()));
        false
    }

    fn refused(&self, finding: &Finding, error: Option<CloudError>) {
        self.record(|memory, worked| {
            if error
                .as_ref()
                .is_some_and(|error| error.kind == ErrorKind::Credentials)
            {
                worked.bad_credentials.clone_from(&error);
            }
            memory.retries.note_refusal(finding.object.key(), error);
        });
    }

    fn record<T>(&self, change: impl FnOnce(&mut Memory, &mut Worked) -> T) -> T {
        let (memory, worked) = &mut *self.ledger.lock().unwrap_or_else(PoisonError::into_inner);
        change(memory, worked)
    }
}
