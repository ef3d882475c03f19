//! Finds hints that a cluster which EKS has no record of is alive. It may be kOps, k3s, Gardener or anything else, so
//! it is dead only if nothing in the VPC could belong to it. `name_in_use.rs` checks for healthy targets.

use std::sync::Arc;

use super::members::has_trace_of_node;
use super::others::OtherWorkloads;
use crate::sweep::creators;
use crate::sweep::model::{Doubt, Group, Instance, LifeFacts, Object, Record, Sign, marks};

/// How Gardener's technical ids begin.
const GARDENER_PREFIX: &str = "shoot-";

pub fn of_life(others: &OtherWorkloads) -> Vec<Sign> {
    let LifeFacts {
        scope,
        keeps,
        inventory,
        ..
    } = others.facts;
    let scaling = inventory
        .uses
        .scaling_groups
        .iter()
        .filter(|it| !keeps.names_exactly(&it.name));
    let scaling = scaling.filter_map(|it| {
        Some(Sign::ScalingGroup {
            name: it.name.clone(),
            tag: scope.any_mark(&it.tags)?.tag(),
        })
    });
    // Karpenter's and Auto Mode's nodes are leftovers.
    let unsigned = inventory
        .instances
        .iter()
        .filter(|it| creators::signature(&Object::Instance(Arc::clone(it))).is_none());
    let instances = unsigned.filter(|it| {
        others
            .stranger(&it.id)
            .is_some_and(|user| user.cluster.is_none())
            && !keeps.names_exactly(&it.id)
    });

    scaling
        .chain(instances.filter_map(|it| may_be_node(others, it)))
        .chain(
            groups_of_neighbours(others)
                .into_iter()
                .filter(|_| others.record == Record::None),
        )
        .collect()
}

/// The security groups tagged for the cluster, unless the value is `shared`.
fn named_groups<'a>(facts: LifeFacts<'a>) -> impl Iterator<Item = &'a Arc<Group>> {
    facts
        .inventory
        .groups
        .iter()
        .filter(|it| facts.scope.unshared_mark(&it.tags).is_some())
}

/// A sign if the instance may be a node. A `shared` tag is not enough, since `default_tags` can put it on any instance.
fn may_be_node(others: &OtherWorkloads, instance: &Instance) -> Option<Sign> {
    let facts = others.facts;
    let mut marks = marks::all(&instance.tags)
        .filter(|it| it.is_for_nodes() && facts.scope.is_named(it.cluster));
    let by_tag = marks.find(|mark| !mark.shares() || has_trace_of_node(facts, instance));
    if let Some(mark) = by_tag {
        return Some(Sign::Member {
            instance: instance.id.clone(),
            tag: mark.tag(),
            is_node: false,
        });
    }
    // If the cluster was an EKS cluster, an untagged instance in its security group is taken for a bastion.
    let group = named_groups(facts)
        .find(|it| others.record == Record::None && instance.groups.contains(&it.id))?;
    Some(Sign::Used {
        object: Object::Group(group.clone()),
        user: others.user(instance),
    })
}

/// A sign for each of the cluster's security groups that another live cluster uses. That cluster's controllers may go
/// by this name, which need not be its name in EKS.
fn groups_of_neighbours(others: &OtherWorkloads) -> Vec<Sign> {
    let users = others.groups_of_neighbours();
    let sign = |group: &Arc<Group>| {
        Some(Sign::Used {
            object: Object::Group(group.clone()),
            user: users.get(group.id.as_str())?.clone(),
        })
    };
    // `name_in_use.rs` already reports the groups that a controller made.
    let groups = named_groups(others.facts)
        .filter(|it| creators::signature(&Object::Group(Arc::clone(it))).is_none());
    groups.filter_map(sign).collect()
}

/// Whether the hints can be ignored: the user named the cluster, the hints only show that something else uses its
/// security groups, and there is nothing to remove. Waiting or failing would protect nothing.
pub fn are_moot(hints: &[Sign], others: &OtherWorkloads) -> bool {
    let LifeFacts {
        scope, inventory, ..
    } = others.facts;
    let has_loose_interface = || {
        inventory
            .interfaces
            .iter()
            .any(|it| it.is_detached() && it.description.is_empty())
    };
    !scope.is_name_found
        && !hints.is_empty()
        && hints.iter().all(|it| matches!(it, Sign::Used { .. }))
        && !others.has_leftovers()
        && !has_loose_interface()
}

/// Why a name that was found in tags may be a live cluster's, though there is no sign of life. `is_real_cluster` means that
/// the name was a cluster's own, and not just a name that another cluster's controller uses.
pub fn doubt(others: &OtherWorkloads, is_real_cluster: bool) -> Option<Doubt> {
    let of_neighbour = || {
        others
            .sleeper()
            .map(|name| Doubt::Sleeper(name.to_owned()))
            .or(others.any_user().map(Doubt::Runs))
    };
    let of_itself = || may_sleep(others.facts).or_else(|| may_be_unbuilt(others.facts));
    if !is_real_cluster && let Some(doubt) = of_neighbour() {
        return Some(doubt);
    }
    (others.record == Record::None).then(of_itself)?
}

fn may_sleep(facts @ LifeFacts { scope, managed, .. }: LifeFacts) -> Option<Doubt> {
    // A tag on a VPC that Terraform is deleting was written by that stack.
    let of_vpc = scope
        .unshared_mark(&scope.vpc_tags)
        .filter(|_| !managed.deletes(&scope.vpc_id))
        .map(|mark| (&scope.vpc_id, mark));
    let of_group = || {
        named_groups(facts).find_map(|it| {
            Some((
                &it.id,
                scope.unshared_mark(&it.tags).filter(|mark| !mark.owns())?,
            ))
        })
    };
    let tagged = of_vpc
        .or_else(of_group)
        .map(|(id, mark)| Doubt::NetworkTag {
            id: id.clone(),
            tag: mark.tag(),
        });
    tagged.or(scope
        .names()
        .any(|name| name.starts_with(GARDENER_PREFIX))
        .then_some(Doubt::Gardener))
}

/// Whether an apply may still be building the cluster: it creates a security group and the nodes' ENIs before any node.
/// Groups in state are skipped, since state then has their ENIs too.
fn may_be_unbuilt(
    facts @ LifeFacts {
        scope,
        managed,
        inventory,
        history,
        ..
    }: LifeFacts,
) -> Option<Doubt> {
    let groups = Vec::from_iter(named_groups(facts).filter(|it| managed.address(&it.id).is_none()));
    let on_group = || {
        inventory
            .interfaces
            .iter()
            .filter(|it| groups.iter().any(|group| it.groups.contains(&group.id)))
    };
    let bare = on_group().find(|it| it.is_detached())?;
    let marked = inventory
        .objects()
        .filter(|it| it.tags().is_some_and(|tags| scope.own_mark(tags).is_some()));
    let mut traces = marked.chain(on_group().cloned().map(Object::Interface));
    let had_controller =
        history.had_controller || traces.any(|it| creators::signature(&it).is_some());
    (!had_controller).then(|| Doubt::BeingBuilt(bare.id.clone()))
}
