//! Decides when a run is over, and with which ending.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use tokio::time::Instant;

use super::outcome::Ending;
use super::removals::Removals;
use crate::sweep::decide::decision::Decision;
use crate::sweep::decide::holders::Findings;
use crate::sweep::model::{
    ClusterStatus, Finding, Inventory, Key, Kind, Object, Phase, Reason, Scope, Severity, Sign,
};

/// A cluster that stays this long with no nodes is taken to be waiting for the guard.
const IDLE_WAIT: Duration = Duration::from_secs(60);
/// How long to keep looking after a new object appears, since a stale listing may be hiding another.
const SETTLING: Duration = Duration::from_secs(5);
/// How long a run that must fail still waits for AWS to detach what a terminated instance used.
const DETACHING_PATIENCE: Duration = Duration::from_secs(30);
/// A control plane's ENIs can briefly outlive the cluster, and a target can stay healthy after its pod has died.
const LINGERING_PATIENCE: Duration = Duration::from_secs(120);
const UNREAD_TAGS_PATIENCE: Duration = Duration::from_secs(30);

/// What to do about a live cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Patience {
    /// Fail after this long with no sign of a teardown.
    Guard(Duration),
    /// Remove what may go now, and stop.
    None,
    /// The caller knows that a teardown is under way, and will say when to stop.
    Endless,
}

/// What changed since the previous look.
pub struct News {
    pub changed: bool,
    /// A new object has appeared that the run must remove or wait for.
    pub surprise: bool,
    pub tearing_down: bool,
}

pub struct Endings {
    patience: Patience,
    started: Instant,
    last_sign: Instant,

    idle_since: Option<Instant>,
    unread_since: Option<Instant>,
    detaching_since: Option<Instant>,
    settled: Instant,
    seen: HashSet<Key>,
    /// For each new security group, when listings can be trusted to show what uses it.
    groups_settled: HashMap<String, Instant>,
    own: Vec<Object>,
    last: Option<(ClusterStatus, usize)>,
}

impl Endings {
    pub fn new(patience: Patience) -> Self {
        let now = Instant::now();
        Self {
            patience,
            started: now,
            last_sign: now,

            idle_since: None,
            unread_since: None,
            detaching_since: None,
            settled: now,
            seen: HashSet::new(),
            groups_settled: HashMap::new(),
            own: Vec::new(),
            last: None,
        }
    }

    pub fn note(
        &mut self,
        scope: &Scope,
        inventory: &Inventory,
        removals: &Removals,
        status: &ClusterStatus,
        findings: &Findings,
    ) -> News {
        let (now, pending) = (Instant::now(), findings.pending(scope));
        let is_new = |finding: &&Finding| {
            finding.object.kind() != Kind::SecurityGroupRule
                && !self.seen.contains(&finding.object.key())
        };
        let surprise = self.last.is_some() && pending.iter().any(is_new);
        let vanished = self
            .own
            .iter()
            .any(|object| findings.get(&object.key()).is_none() && !removals.includes(object));

        let tearing_down = inventory.parts.iter().any(|it| it.is_deleting())
            || status.is_busy()
            || pending
                .iter()
                .any(|finding| finding.is_own() && finding.reason == Reason::ShuttingDown);
        if tearing_down || vanished || status.phase != Phase::Alive {
            self.last_sign = now;
        }
        if surprise {
            self.settled = now + SETTLING;
        }
        let is_idle = status.eks_status.is_some()
            && !status.is_busy()
            && !status.has_compute()
            && status.members == 0;
        self.idle_since = is_idle.then(|| self.idle_since.unwrap_or(now));
        let has_unread = findings
            .iter()
            .any(|finding| finding.reason == Reason::TagsUnread);
        self.unread_since = has_unread.then(|| self.unread_since.unwrap_or(now));
        let is_detaching = pending
            .iter()
            .any(|finding| finding.reason == Reason::StillInUse);
        self.detaching_since = is_detaching.then(|| self.detaching_since.unwrap_or(now));

        let controllers_may_run = self.last.is_some() || status.phase != Phase::Gone;
        for object in findings.iter().map(|finding| &finding.object) {
            let is_new = self.seen.insert(object.key());
            if is_new && controllers_may_run && object.kind() == Kind::SecurityGroup {
                self.groups_settled
                    .insert(object.id().to_owned(), now + SETTLING);
            }
        }
        let own = findings
            .iter()
            .filter(|finding| finding.is_own() && finding.object.kind() != Kind::SecurityGroupRule);
        self.own = own.map(|finding| finding.object.clone()).collect();
        let summary = Some((status.clone(), pending.len()));
        let changed = vanished || surprise || self.last != summary;
        self.last = summary;
        News {
            changed,
            surprise,
            tearing_down,
        }
    }

    /// A controller creates a security group just before its load balancer, so a new group may only seem unused.
    pub fn is_too_new(&self, object: &Object, looked: Instant) -> bool {
        let named = object
            .try_as_rule_ref()
            .map(|rule| &rule.referenced_group_id);
        let group = named.or(object.try_as_group_ref().map(|group| &group.id));
        group
            .and_then(|group| self.groups_settled.get(group))
            .is_some_and(|settled| looked < *settled)
    }

    /// The ending that this look calls for. The sweeper ends only when two full looks in a row agree.
    pub fn ending(
        &self,
        scope: &Scope,
        status: &ClusterStatus,
        decision: &Decision,
    ) -> Option<Ending> {
        let (findings, blockers) = (decision.findings(), decision.blockers());
        let pending = findings.pending(scope);
        let has_work = findings.removable().next().is_some();
        if status.signs.contains(&Sign::Protection) {
            return Some(Ending::Protected);
        }
        let worst = blockers.iter().map(|it| it.severity).max();
        let unless_blocked = |ending: Ending| {
            if ending.is_success() && worst >= Some(Severity::Error) {
                Ending::Blocked
            } else {
                ending
            }
        };
        let is_detaching = self
            .detaching_since
            .is_some_and(|since| since.elapsed() < DETACHING_PATIENCE);
        let more_may_go = pending.iter().any(|finding| may_become_work(finding)) || is_detaching;
        if worst == Some(Severity::Hopeless) && !has_work && !more_may_go {
            return Some(Ending::Blocked);
        }
        if status.phase == Phase::Alive {
            return self
                .while_alive(status, findings, &pending, has_work)
                .map(unless_blocked);
        }
        let is_sure = Instant::now() >= self.settled
            && self
                .unread_since
                .is_none_or(|since| since.elapsed() >= UNREAD_TAGS_PATIENCE);
        (pending.is_empty() && status.is_settled() && is_sure)
            .then(|| unless_blocked(Ending::Clear))
    }

    /// The next time at which a timer could change the ending.
    pub fn alarm(&self) -> Option<Instant> {
        let gives_up = match self.patience {
            Patience::Guard(wait) => Some(self.last_sign + wait),
            Patience::None | Patience::Endless => None,
        };
        let alarms = [
            gives_up,
            self.idle_since.map(|since| since + IDLE_WAIT),
            Some(self.settled),
        ];
        alarms
            .into_iter()
            .flatten()
            .filter(|alarm| *alarm > Instant::now())
            .min()
    }

    fn while_alive(
        &self,
        status: &ClusterStatus,
        findings: &Findings,
        pending: &[&Finding],
        has_work: bool,
    ) -> Option<Ending> {
        let signs = &status.signs;
        if status.is_name_only_used_by_another() {
            // The cluster's nodes that are still shutting down may leave ENIs behind.
            let is_ending = pending
                .iter()
                .any(|it| it.is_own() && it.reason == Reason::ShuttingDown);
            return (!has_work && !is_ending).then_some(Ending::NameInUse);
        }
        if pending.iter().any(|it| it.object.as_part().is_some()) {
            return None;
        }
        let may_linger = |sign: &Sign| {
            matches!(
                sign,
                Sign::ControlPlane {
                    other_account: None,
                    ..
                } | Sign::Healthy { .. }
            )
        };
        if !signs.is_empty()
            && signs.iter().all(may_linger)
            && self.started.elapsed() < LINGERING_PATIENCE
            && self.patience == Patience::None
        {
            return None;
        }
        let teardown_wait = match self.patience {
            Patience::Guard(wait) => wait,
            Patience::None => return (!has_work).then_some(Ending::StayedAlive),
            Patience::Endless => return None,
        };
        let awaits_teardown = |finding: &Finding| {
            matches!(
                finding.reason,
                Reason::ClusterAlive
                    | Reason::NodeLives(_)
                    | Reason::NodeUnconfirmed(_)
                    | Reason::TagsUnread
            )
        };
        if self
            .idle_since
            .is_some_and(|since| since.elapsed() >= IDLE_WAIT)
            && pending.is_empty()
            && !findings.iter().any(awaits_teardown)
        {
            return Some(Ending::Idle);
        }
        (self.last_sign.elapsed() >= teardown_wait && !has_work).then_some(Ending::StayedAlive)
    }
}

/// Whether this wait ends by itself and may leave something to remove. Even a run that must fail waits for it.
fn may_become_work(finding: &Finding) -> bool {
    match finding.reason {
        Reason::ShuttingDown | Reason::NodeJustMissed(_) => true,
        Reason::GoesWithBalancer | Reason::HealthyTarget(_) => finding.is_own(),
        _ => false,
    }
}
