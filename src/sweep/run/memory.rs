//! What a run knows beyond its latest look. Nothing here outlives the process.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

use crate::sweep::model::{
    CloudError, ErrorKind, Evidence, Finding, Inspection, Instance, InstanceState, Key, Kind,
    Object, Scope, Tags, marks,
};

/// AWS can take minutes to notice that a holder is gone.
const BUSY_PATIENCE: Duration = Duration::from_secs(10 * 60);
/// What holds a balancer is another service, which waiting does not move.
const BUSY_BALANCER_PATIENCE: Duration = Duration::from_secs(60);
const TRIES_FOR_UNKNOWN_ERRORS: u32 = 3;
const RETRY_STEP: Duration = Duration::from_millis(750);
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(3);

/// An id and, where a later object can take it, the time of creation.
type Incarnation = (Key, Option<Timestamp>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeState {
    Seen(InstanceState),
    /// Long terminated, or too new to be listed.
    MissingSince(Timestamp),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub state: NodeState,
    pub member: bool,
    pub other_cluster: Option<String>,
}

#[derive(Debug)]
pub struct Retry {
    /// Set once more tries cannot help.
    pub verdict: Option<CloudError>,
    pub retry_at: Instant,
    since: Instant,
    tries: u32,
}

#[derive(Debug, Default)]
pub struct Memory {
    pub nodes: HashMap<String, Node>,
    /// Interface to the member whose primary one it was.
    pub primaries: HashMap<String, String>,
    /// Interface descriptions of the balancers that were proven the cluster's.
    pub own_balancers: HashSet<String>,
    /// Groups proven by a relation that removal itself destroys.
    pub adopted_groups: HashMap<String, Vec<Evidence>>,
    /// The cluster's `eks-cluster-sg-*`, as EKS reported it.
    pub cluster_group: Option<String>,
    /// Tags as last read. They only screen: each removal reads them again.
    pub tags: HashMap<Incarnation, Tags>,
    /// The inspections that stopped a removal.
    pub objections: HashMap<Key, Inspection>,
    pub refusals: HashMap<Key, Retry>,
    /// A write went out, and no reply has said what came of it.
    pub sent: BTreeMap<Key, Finding>,
    pub removed: BTreeMap<Incarnation, Finding>,
    /// Those of `removed` that no reply confirmed: a listing merely lacked them.
    presumed: BTreeSet<Incarnation>,
}

pub fn incarnation(object: &Object) -> Incarnation {
    (object.key(), object.created())
}

impl Memory {
    /// AWS has said so, which outweighs any listing that still shows it.
    pub fn has_removed(&self, object: &Object) -> bool {
        let id = incarnation(object);
        self.removed.contains_key(&id) && !self.presumed.contains(&id)
    }

    pub fn note_removed(&mut self, finding: Finding) {
        let key = finding.object.key();
        self.sent.remove(&key);
        self.refusals.remove(&key);
        self.presumed.remove(&incarnation(&finding.object));
        self.removed.insert(incarnation(&finding.object), finding);
    }

    /// A write whose reply was lost took effect if its object is no longer there. A stale listing
    /// can miss an object, so one that comes back is in doubt again. Returns those newly gone.
    pub fn settle_unanswered_writes(&mut self, is_there: impl Fn(&Object) -> bool) -> Vec<Finding> {
        let has_returned = |id: &Incarnation| {
            let removed = self.removed.get(id);
            removed.is_some_and(|finding| is_there(&finding.object))
        };
        for id in Vec::from_iter(self.presumed.extract_if(.., has_returned)) {
            let finding = self.removed.remove(&id);
            self.sent.extend(finding.map(|finding| (id.0, finding)));
        }
        let gone = self.sent.values().filter(|sent| !is_there(&sent.object));
        let gone: Vec<Finding> = gone.cloned().collect();
        for finding in &gone {
            self.note_removed(finding.clone());
            self.presumed.insert(incarnation(&finding.object));
        }
        gone
    }

    pub fn note_node(&mut self, scope: &Scope, instance: &Instance) {
        let known = self.nodes.get(&instance.id);
        // A terminated instance may lose its tags, and a stale read must not revive it.
        let was_member =
            known.is_some_and(|node| node.member) && instance.state != InstanceState::Live;
        let state = if self.is_terminated(&instance.id) {
            InstanceState::Terminated
        } else {
            instance.state
        };
        let node = Node {
            state: NodeState::Seen(state),
            member: was_member || marks::membership(scope, &instance.tags).is_some(),
            other_cluster: marks::other_cluster(scope, &instance.tags)
                .map(str::to_owned)
                .or_else(|| known.and_then(|node| node.other_cluster.clone())),
        };
        self.nodes.insert(instance.id.clone(), node);
    }

    pub fn note_missing_node(&mut self, id: &str, now: Timestamp) {
        let missing = NodeState::MissingSince(now);
        let node = self.nodes.entry(id.to_owned()).or_insert(Node {
            state: missing,
            member: false,
            other_cluster: None,
        });
        node.state = match node.state {
            NodeState::Seen(InstanceState::Live) => missing,
            NodeState::Seen(_) => NodeState::Seen(InstanceState::Terminated),
            already_missing => already_missing,
        };
    }

    pub fn is_terminated(&self, instance_id: &str) -> bool {
        self.nodes
            .get(instance_id)
            .is_some_and(|node| node.state == NodeState::Seen(InstanceState::Terminated))
    }

    /// A write or its inspection did not go through. With no error, it is only worth a pause.
    pub fn note_refusal(&mut self, key: Key, error: Option<CloudError>) {
        let now = Instant::now();
        let patience = if key.kind == Kind::LoadBalancer {
            BUSY_BALANCER_PATIENCE
        } else {
            BUSY_PATIENCE
        };
        let refusal = self.refusals.entry(key).or_insert(Retry {
            verdict: None,
            retry_at: now,
            since: now,
            tries: 0,
        });
        refusal.tries += 1;
        refusal.retry_at = now
            + RETRY_STEP
                .saturating_mul(refusal.tries)
                .min(LONGEST_RETRY_PAUSE);
        refusal.verdict = error.filter(|error| match error.kind {
            ErrorKind::Denied | ErrorKind::Protected => true,
            ErrorKind::Busy => now - refusal.since >= patience,
            ErrorKind::Other => refusal.tries >= TRIES_FOR_UNKNOWN_ERRORS,
            ErrorKind::NotFound
            | ErrorKind::Throttled
            | ErrorKind::Transient
            | ErrorKind::Credentials => false,
        });
    }

    pub fn is_due(&self, key: &Key) -> bool {
        self.refusals
            .get(key)
            .is_none_or(|refusal| refusal.retry_at <= Instant::now())
    }
}
