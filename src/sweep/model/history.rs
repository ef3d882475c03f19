//! The evidence that a run has gathered beyond its latest look. Nothing here outlives the process.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::aws::{Cluster, ClusterPart, Instance, InstanceState};
use super::finding::{Evidence, Finding};
use super::inventory::{Inspection, Inventory};
use super::kind::Key;
use super::object::{Incarnation, Object};
use super::scope::Scope;

/// How far a stale read can lag. A node that was launched within this time may be missing from a listing.
pub const STALE_READ: SignedDuration = SignedDuration::from_secs(6);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeState {
    Seen(InstanceState),
    /// Long terminated, or too new to be listed.
    MissingSince(Timestamp),
}

#[derive(Clone, Debug)]
pub struct KnownNode {
    pub state: NodeState,
    pub launched: Option<Timestamp>,
    pub member: bool,
    pub other_cluster: Option<String>,
}

#[derive(Debug, Default)]
pub struct History {
    pub nodes: HashMap<String, KnownNode>,
    /// For each ENI that was seen as a node's primary, that node's id.
    pub primaries: HashMap<String, String>,
    /// Interfaces that were seen as an instance's second or later one.
    pub secondaries: HashSet<String>,
    /// The node groups, Fargate profiles and add-ons that were seen `DELETING`.
    pub deleting_parts: BTreeSet<(ClusterPart, String)>,
    /// The cluster's instances at the last look. `last_node_end` is when one was last found to be gone.
    running: HashSet<String>,
    pub last_node_end: Option<Timestamp>,
    /// Interface descriptions of the balancers that were proven the cluster's.
    pub own_balancers: HashSet<String>,
    /// The evidence for security groups that were proven by a load balancer or a rule, which the sweep then removes.
    pub adopted_groups: HashMap<String, Vec<Evidence>>,
    /// The cluster's `eks-cluster-sg-*`, as EKS reported it.
    pub cluster_group: Option<String>,
    /// EKS has had a cluster of this name, in any VPC, even if only in a look that then failed.
    pub was_listed: bool,
    /// A look has shown that the cluster was EKS's. Removal destroys that evidence.
    pub was_eks: bool,
    /// A look has shown that a cluster of this name really ran here. Removal destroys that evidence.
    pub was_real_cluster: bool,
    /// A look has shown something that a controller of the cluster made.
    pub had_controller: bool,
    /// The target groups that were proven the cluster's. A custom-named one loses its proof with its balancer.
    pub own_target_groups: HashSet<String>,
    /// The latest description of the first cluster of this name that EKS had in this VPC.
    pub cluster: Option<Cluster>,
    /// The objects that existed while EKS had that cluster.
    predecessors: HashSet<Incarnation>,
    /// A later cluster of the same name.
    pub successor: Option<Cluster>,
    /// The groups that members were seen to use.
    pub member_groups: HashSet<String>,
    /// The inspections that stopped a removal.
    pub objections: HashMap<Key, Inspection>,
}

impl History {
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
        let node = KnownNode {
            state: NodeState::Seen(state),
            launched: instance.launched,
            member: was_member || scope.membership(&instance.tags).is_some(),
            other_cluster: scope
                .other_cluster(&instance.tags)
                .map(str::to_owned)
                .or_else(|| known.and_then(|node| node.other_cluster.clone())),
        };
        if node.member && node.other_cluster.is_none() {
            self.member_groups.extend(instance.groups.iter().cloned());
        }
        self.nodes.insert(instance.id.clone(), node);
    }

    pub fn note_missing_node(&mut self, id: &str, now: Timestamp) {
        let missing = NodeState::MissingSince(now);
        let node = self.nodes.entry(id.to_owned()).or_insert(KnownNode {
            state: missing,
            launched: None,
            member: false,
            other_cluster: None,
        });
        let is_new = node
            .launched
            .is_some_and(|it| now.duration_since(it) < STALE_READ);
        node.state = match node.state {
            NodeState::Seen(InstanceState::Live) => missing,
            NodeState::Seen(InstanceState::ShuttingDown) if is_new => missing,
            NodeState::Seen(_) => NodeState::Seen(InstanceState::Terminated),
            already_missing => already_missing,
        };
    }

    pub fn is_terminated(&self, instance_id: &str) -> bool {
        self.nodes
            .get(instance_id)
            .is_some_and(|node| node.state == NodeState::Seen(InstanceState::Terminated))
    }

    pub fn note_look(&mut self, scope: &Scope, inventory: &Inventory) {
        self.note_cluster(scope, inventory);
        let own = inventory
            .instances
            .iter()
            .filter(|it| scope.claims_instance(&it.tags));
        let running = HashSet::from_iter(own.map(|it| it.id.clone()));
        if !std::mem::replace(&mut self.running, running).is_subset(&self.running) {
            self.last_node_end = Some(inventory.taken);
        }
        let deleting = inventory.parts.iter().filter(|it| it.is_deleting());
        self.deleting_parts
            .extend(deleting.map(|it| (it.kind, it.name.clone())));
        for interface in &inventory.interfaces {
            let is_primary = interface
                .attachment
                .as_ref()
                .is_some_and(|attachment| attachment.primary);
            if interface.instance_id().is_some() && !is_primary {
                self.secondaries.insert(interface.id.clone());
            }
            let is_member = |id: &&str| {
                self.nodes
                    .get(*id)
                    .is_some_and(|node| node.member && node.other_cluster.is_none())
            };
            if let Some(member) = interface
                .instance_id()
                .filter(|id| is_primary && is_member(id))
            {
                self.primaries
                    .insert(interface.id.clone(), member.to_owned());
            }
        }
    }

    /// Records the cluster that EKS has. One with the same name and a later creation time is a successor.
    fn note_cluster(&mut self, scope: &Scope, inventory: &Inventory) {
        let Some(listed) = inventory.eks.cluster_in(&scope.vpc_id) else {
            return;
        };
        let first = self.cluster.as_ref().and_then(|first| first.created);
        if first.is_some() && listed.created > first {
            self.successor = Some(listed.clone());
        } else if self.successor.is_none() {
            self.cluster = Some(listed.clone());
            self.cluster_group = listed
                .security_group_id
                .clone()
                .or(self.cluster_group.take());
            self.predecessors
                .extend(inventory.objects().map(|object| object.incarnation()));
        }
    }

    pub fn cluster_created(&self, scope: &Scope) -> Option<Timestamp> {
        let listed = self.cluster.as_ref().and_then(|it| it.created);
        listed.or(scope.cluster_created)
    }

    pub fn saw_deletion(&self) -> bool {
        self.cluster.as_ref().is_some_and(Cluster::is_deleting)
    }

    /// Whether there is a later cluster of the same name, and nothing shows that the object predates it.
    pub fn may_be_successors(&self, object: &Object) -> bool {
        self.successor.as_ref().is_some_and(|successor| {
            let is_older = object.created().is_some() && object.created() < successor.created;
            // The successor's group and ENIs can be in `predecessors` if EKS's answer was older than EC2's.
            let is_its_own = successor.security_group_id.as_ref().is_some_and(|group| {
                object.id() == group
                    || object
                        .try_as_interface_ref()
                        .is_some_and(|it| it.groups.contains(group))
            });
            is_its_own || !(is_older || self.predecessors.contains(&object.incarnation()))
        })
    }

    /// Remembers the evidence that removing `own` would destroy, since other objects' proofs rest on it.
    pub fn note_proof(&mut self, own: &Finding) {
        self.had_controller |= own.creator.is_some();
        self.own_target_groups.extend(
            own.object
                .try_as_target_group_ref()
                .map(|it| it.arn.clone()),
        );
        if let Some(balancer) = own.object.try_as_balancer_ref() {
            self.own_balancers.insert(balancer.interface_description());
        }
        let Some(group) = own.object.try_as_group_ref() else {
            return;
        };
        let relations = own.evidence.iter().filter(|proof| {
            matches!(
                proof,
                Evidence::BalancerGone(_) | Evidence::NamedByGuardedGroup(_)
            )
        });
        let relations: Vec<_> = relations.cloned().collect();
        if !relations.is_empty() {
            self.adopted_groups
                .entry(group.id.clone())
                .or_insert(relations);
        }
    }
}
