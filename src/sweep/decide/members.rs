//! Sorts the VPC's instances into the cluster's nodes and strangers, and finds whether it was an EKS cluster.

use std::collections::BTreeSet;

use crate::sweep::creators;
use crate::sweep::model::{Instance, InstanceState, LifeFacts, Object, Purpose, Record, Scope};

/// Only AWS can write this tag. It does when an instance joins the cluster.
pub const JOINED_TAG: &str = "aws:eks:cluster-name";

/// The cluster's nodes. Stopped instances count, since a stopped kOps or OpenShift cluster can be started again.
#[derive(Default)]
pub struct Members<'a> {
    pub all: Vec<&'a Instance>,
    /// Those that neither Karpenter nor Auto Mode launched.
    pub compute: Vec<&'a Instance>,
    /// Instances that are tagged as nodes, but belong to a later cluster of the same name or are not nodes at all.
    pub outsiders: BTreeSet<String>,
}

impl<'a> Members<'a> {
    pub fn of(facts: LifeFacts<'a>) -> Self {
        let LifeFacts {
            scope,
            keeps,
            history,
            ..
        } = facts;
        let mut members = Self::default();
        for instance in &facts.inventory.instances {
            if instance.state == InstanceState::Terminated
                || scope.membership(&instance.tags).is_none()
            {
                continue;
            }
            let object = Object::Instance(instance.clone());
            let is_compute = creators::signature(&object).is_none();
            let has_stray_tag = is_compute
                && (history.saw_deletion() || keeps.names_exactly(&instance.id))
                && !has_trace_of_node(facts, instance);
            if has_stray_tag || history.may_be_successors(&object) {
                members.outsiders.insert(instance.id.clone());
            } else {
                members.all.push(instance);
                members
                    .compute
                    .extend(is_compute.then_some(instance.as_ref()));
            }
        }
        members
    }

    /// Whether the instance is live, and either is not this cluster's or is also another cluster's.
    pub fn is_stranger(&self, scope: &Scope, instance: &Instance) -> bool {
        let tags = &instance.tags;
        let is_own = scope.claims_instance(tags)
            && scope.other_membership(tags).is_none()
            && !self.outsiders.contains(&instance.id);
        instance.state == InstanceState::Live && !is_own
    }
}

/// Whether anything but its cluster tag shows that the instance is a node. `default_tags` can tag any instance.
pub fn has_trace_of_node(facts: LifeFacts, instance: &Instance) -> bool {
    let is_for_nodes = |id: &String| {
        facts.scope.guarded_groups.contains(id) || facts.history.cluster_group.as_ref() == Some(id)
    };
    let mut attached = facts
        .inventory
        .interfaces
        .iter()
        .filter(|it| it.instance_id() == Some(&instance.id));
    // A controller adds rules to its nodes' security groups that let its load balancers' groups in.
    let groups = || facts.inventory.groups.iter();
    let is_controllers = |id: &String| {
        groups().any(|it| {
            it.id == *id
                && facts.scope.own_mark(&it.tags).is_some()
                && creators::signature(&Object::Group(it.clone()))
                    .is_some_and(|it| it.purpose != Purpose::ClusterGroup)
        })
    };
    let is_opened = || {
        groups()
            .filter(|it| instance.groups.contains(&it.id))
            .any(|it| it.references.iter().any(is_controllers))
    };
    instance.tags.contains_key(JOINED_TAG)
        || instance.groups.iter().any(is_for_nodes)
        || is_opened()
        || attached.any(|it| creators::signature(&Object::Interface(it.clone())).is_some())
}

/// What shows that this was an EKS cluster: the run saw it in EKS, its security group or a node has the tag that only
/// AWS can write, or state or the guard has its creation time.
pub fn record(facts: LifeFacts) -> Record {
    let LifeFacts {
        scope,
        inventory,
        history,
        ..
    } = facts;
    let of_groups = inventory.groups.iter().map(|it| &it.tags);
    let mut tags = of_groups.chain(inventory.instances.iter().map(|it| &it.tags));
    let is_joined = tags.any(|it| it.get(JOINED_TAG).is_some_and(|name| scope.is_named(name)));
    if history.saw_deletion() {
        Record::SawDeletion
    } else if is_joined
        || history.was_eks
        || history.cluster.is_some()
        || scope.cluster_created.is_some()
    {
        Record::WasEks
    } else {
        Record::None
    }
}
