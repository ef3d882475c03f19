//! The rules that keep an object. They come before any proof of ownership, so a keep always wins.

use std::collections::HashMap;
use std::sync::Arc;

use crate::sweep::kinds::claim::Claim;
use crate::sweep::model::{
    ClusterPart, Facts, Instance, Interface, Key, Kind, Object, Purpose, Reason,
};

const NODE_GROUP_TAG: &str = "eks:nodegroup-name";
const NO_MANAGE_TAG: &str = "node.k8s.amazonaws.com/no_manage";

pub fn of_other_account(facts: &Facts, object: &Object) -> Option<Reason> {
    let owner = object
        .owner_id()
        .filter(|owner| *owner != facts.caller.account_id)?;
    Some(Reason::OtherAccount(owner.to_owned()))
}

/// Why the object stays even if it is the cluster's.
pub fn reason(facts: &Facts, object: &Object, claim: &Claim) -> Option<Reason> {
    facts
        .keeps
        .reason(object)
        .or_else(|| unless_kept_by_user(facts, object, claim))
}

/// Why the object would stay even if none of the user's keeps matched it.
pub fn unless_kept_by_user(facts: &Facts, object: &Object, claim: &Claim) -> Option<Reason> {
    let scope = facts.scope;
    if let Object::Group(group) = object {
        // Users often guard EKS's own group just to order the guard. Terraform cannot delete it, so the sweep may.
        if scope.guarded_groups.contains(&group.id) && !claim.has_purpose(&Purpose::ClusterGroup) {
            return Some(Reason::Guarded);
        }
        if group.name == "default" {
            return Some(Reason::DefaultGroup);
        }
    }
    if claim.is_own() && facts.keeps.cover_cluster(scope) {
        return Some(Reason::ClusterKept);
    }
    if let Some(address) = object
        .identifiers()
        .find_map(|id| facts.managed.address(id))
    {
        return Some(Reason::InState(address.to_owned()));
    }
    if let Some(reason) = of_other_account(facts, object) {
        return Some(reason);
    }
    if let Some(reason) = scope
        .contest(object)
        .filter(|_| !object.kind().spec().is_network())
    {
        return Some(reason);
    }
    object
        .tag(NO_MANAGE_TAG)
        .is_some_and(|value| value.eq_ignore_ascii_case("true"))
        .then_some(Reason::NoManage)
}

/// The objects that must stay because deleting them would also delete a kept ENI, volume, rule or node.
pub fn by_part(facts: &Facts) -> HashMap<Key, Reason> {
    let mut kept = by_interface(facts);
    kept.extend(by_volume(facts));
    kept.extend(facts.inventory.rules.iter().filter_map(|rule| {
        let reason = facts.keeps.reason(&Object::Rule(rule.clone()))?;
        Some((Key::new(Kind::SecurityGroup, &rule.group_id), reason))
    }));
    let group_of = |node: &Arc<Instance>| {
        let object = Object::Instance(node.clone());
        let reason = facts.keeps.reason(&object);
        let reason = reason.or_else(|| kept.get(&object.key()).cloned())?;
        facts.scope.membership(&node.tags)?;
        let name = object.tag(NODE_GROUP_TAG)?;
        let mut parts = facts.inventory.parts.iter();
        let group = parts.find(|it| it.kind == ClusterPart::NodeGroup && it.name == name)?;
        Some((Object::of_part(group)?.key(), reason))
    };
    let groups = Vec::from_iter(facts.inventory.instances.iter().filter_map(group_of));
    kept.extend(groups);
    kept
}

fn by_volume(facts: &Facts) -> Vec<(Key, Reason)> {
    let volumes = facts.inventory.instance_volumes.iter();
    let kept: HashMap<_, _> = volumes
        .filter_map(|it| Some((it.id(), facts.keeps.reason(it)?)))
        .collect();
    let owner = |instance: &Arc<Instance>| {
        let reason = instance
            .volumes_ending_with_it
            .iter()
            .find_map(|id| kept.get(id.as_str()))?;
        Some((Key::new(Kind::Instance, &instance.id), reason.clone()))
    };
    facts.inventory.instances.iter().filter_map(owner).collect()
}

/// A balancer's interfaces go with it, and so do most of an instance's.
fn by_interface(facts: &Facts) -> HashMap<Key, Reason> {
    let owner = |interface: &Arc<Interface>| {
        let reason = facts.keeps.reason(&Object::Interface(interface.clone()))?;
        let ends_with_it = interface
            .attachment
            .as_ref()
            .is_some_and(|it| it.primary || it.ends_with_instance);
        let instance = interface
            .instance_id()
            .filter(|_| ends_with_it)
            .map(|id| Key::new(Kind::Instance, id));
        let mut balancers = facts.inventory.balancers.iter();
        let balancer = || {
            balancers
                .find(|it| it.interface_description() == interface.description)
                .map(|it| Key::new(Kind::LoadBalancer, &it.id))
        };
        Some((instance.or_else(balancer)?, reason))
    };
    facts
        .inventory
        .interfaces
        .iter()
        .filter_map(owner)
        .collect()
}
