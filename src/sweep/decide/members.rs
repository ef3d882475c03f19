//! Which instances are the cluster's and which are strangers, and whether the cluster was EKS's.

use std::collections::BTreeSet;

use crate::sweep::creators;
use crate::sweep::model::{Instance, InstanceState, LifeFacts, Object, Purpose, Record, Scope};

/// Only AWS writes it, when an instance joins.
pub const JOINED_TAG: &str = "aws:eks:cluster-name";

/// Stopped instances count: a kOps or OpenShift cluster is alive while it sleeps.
#[derive(Default)]
pub struct Members<'a> {
    pub all: Vec<&'a Instance>,
    /// Those that neither Karpenter nor Auto Mode launched.
    pub compute: Vec<&'a Instance>,
    /// They have a member's tag, and are a successor's or no node at all.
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

    /// It is live, and is no member or is also another cluster's.
    pub fn is_stranger(&self, scope: &Scope, instance: &Instance) -> bool {
        let tags = &instance.tags;
        let is_claimed =
            scope.membership(tags).is_some() || scope.matching_owner_tags(tags).is_some();
        let is_own = is_claimed
            && scope.other_membership(tags).is_none()
            && !self.outsiders.contains(&instance.id);
        instance.state == InstanceState::Live && !is_own
    }
}

/// `default_tags` can give any instance a member's tag.
pub fn has_trace_of_node(facts: LifeFacts, instance: &Instance) -> bool {
    let is_for_nodes = |id: &String| {
        facts.scope.guarded_groups.contains(id) || facts.history.cluster_group.as_ref() == Some(id)
    };
    let mut attached = facts
        .inventory
        .interfaces
        .iter()
        .filter(|it| it.instance_id() == Some(&instance.id));
    // A controller opens its nodes' groups to its balancers.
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

/// EKS's own group and its nodes have a tag that only AWS can write. State and the guard have a date.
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
