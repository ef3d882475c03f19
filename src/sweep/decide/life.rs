//! Decides whether the cluster is dead. A provider cannot tell a destroy from the removal of its block, so the proof
//! has to come from AWS. There are three:
//!
//! 1. This run saw EKS deleting it.
//! 2. EKS had it, and has it no longer.
//! 3. Nothing could be it: every read succeeded, and there is no hint of life (`hints.rs`).
//!
//! None of them outweighs the cluster's own nodes, or the use of its name by something live (`name_in_use.rs`).

use std::sync::Arc;

use super::members::{Members, has_trace_of_node};
use super::others::OtherWorkloads;
use super::{hints, name_in_use};
use crate::sweep::creators;
use crate::sweep::model::{
    Cluster, ClusterPart, ClusterStatus, Group, Interface, LifeFacts, Object, Phase, Purpose,
    Record, Sign, marks,
};

pub fn assess(facts: LifeFacts) -> ClusterStatus {
    let LifeFacts {
        scope,
        inventory,
        history,
        ..
    } = facts;
    let (eks, others) = (&inventory.eks, OtherWorkloads::of(facts));
    let here = own_cluster(facts);
    let has_successor = history.successor.is_some();
    let namesake = eks.cluster.is_some() && eks.cluster_in(&scope.vpc_id).is_none();
    let mut status = ClusterStatus {
        phase: Phase::Alive,
        eks_status: here.map(|cluster| cluster.status.clone()),
        created: here.and_then(|cluster| cluster.created),
        record: others.record,
        namesake,
        node_groups: here.map_or(0, |_| eks.node_groups.len()),
        fargate_profiles: here.map_or(0, |_| eks.fargate_profiles.len()),
        members: others.members.all.len(),
        compute_members: others.members.compute.len(),
        signs: plain_signs(facts, &others.members),
        outsiders: others.members.outsiders.clone(),
        has_successor,
        has_moot_hints: false,
        is_real_cluster: is_real_cluster(facts, &others),
        neighbours: others.neighbours().map(str::to_owned).collect(),
    };
    // A later cluster of the same name explains any use of the name, and does not make this one alive.
    if status.signs.is_empty() && !has_successor {
        status.signs = name_in_use::signs(&others);
        if others.may_be_non_eks() {
            let hints = hints::of_life(&others);
            status.has_moot_hints = hints::are_moot(&hints, &others);
            status
                .signs
                .extend(hints.into_iter().filter(|_| !status.has_moot_hints));
        }
        if status.signs.is_empty() && scope.is_name_found && here.is_none() {
            status
                .signs
                .extend(hints::doubt(&others, status.is_real_cluster).map(Sign::Unclear));
        }
    }
    status.phase = match here {
        _ if scope.can_only_report() || !status.signs.is_empty() => Phase::Alive,
        _ if scope.cluster_name.is_none() => Phase::Gone,
        Some(_) => Phase::Deleting,
        None if namesake || has_successor || eks.not_found_in_a_row >= 2 => Phase::Gone,
        None => Phase::Alive,
    };
    status
}

/// Whether EKS or the cluster's nodes already show that it is alive, so that nothing more need be read.
pub fn is_plainly_alive(facts: LifeFacts) -> bool {
    !plain_signs(facts, &Members::of(facts)).is_empty()
}

/// Whether to ask EKS again before trusting "not found", which it has been seen to say of a live cluster. True if the
/// run saw the cluster or sees its nodes, or if the leftovers could be those of a cluster in a peered VPC.
pub fn doubts_absence(facts: LifeFacts) -> bool {
    let (eks, history) = (&facts.inventory.eks, facts.history);
    let is_new = eks.not_found_in_a_row > 0 && !eks.absence_has_lasted;
    let is_doubtful = || {
        let others = OtherWorkloads::of(facts);
        let is_untied = || {
            others.record == Record::None
                && !is_real_cluster(facts, &others)
                && others.has_leftovers()
        };
        history.was_listed || !others.members.all.is_empty() || is_untied()
    };
    is_new && !history.saw_deletion() && is_doubtful()
}

/// A mistyped name reads as a dead cluster that has left nothing. Returns the cluster that was
/// probably meant: the one whose nodes use a guarded group.
pub fn meant_instead(facts: LifeFacts, status: &ClusterStatus) -> Option<String> {
    let (scope, inventory) = (facts.scope, facts.inventory);
    let has_name = |object: Object| {
        object
            .tags()
            .is_none_or(|tags| scope.any_mark(tags).is_some())
    };
    let is_unknown = scope.cluster_name.is_some()
        && status.phase == Phase::Gone
        && status.record == Record::None;
    if !is_unknown || status.neighbours.is_empty() || inventory.objects().any(has_name) {
        return None;
    }
    let others = OtherWorkloads::of(facts);
    let mut guarded = inventory
        .groups
        .iter()
        .filter(|it| scope.guarded_groups.contains(&it.id));
    guarded.find_map(|group| others.other_cluster_in(group)?.cluster)
}

fn own_cluster(facts: LifeFacts<'_>) -> Option<&Cluster> {
    let listed = facts.inventory.eks.cluster_in(&facts.scope.vpc_id);
    listed.filter(|_| facts.history.successor.is_none())
}

fn plain_signs(facts: LifeFacts, members: &Members) -> Vec<Sign> {
    let (scope, inventory, mut signs) = (facts.scope, facts.inventory, Vec::new());
    if let Some(cluster) = own_cluster(facts) {
        if !cluster.is_deleting() {
            signs.extend(cluster.deletion_protection.then_some(Sign::Protection));
            signs.extend((!scope.assume_teardown).then_some(Sign::Listed));
        }
        let parts = inventory.parts.iter();
        let capabilities =
            parts.filter(|it| it.kind == ClusterPart::Capability && !cluster.is_deleting());
        let capabilities = Vec::from_iter(capabilities.map(|it| it.name.clone()));
        for (part, names) in [
            (ClusterPart::NodeGroup, &inventory.eks.node_groups),
            (ClusterPart::FargateProfile, &inventory.eks.fargate_profiles),
            (ClusterPart::Capability, &capabilities),
        ] {
            signs.extend(names.iter().map(|name| {
                Sign::Part {
                    part,
                    name: name.clone(),
                    status: inventory
                        .parts
                        .iter()
                        .find(|it| it.kind == part && it.name == *name)
                        .map(|it| it.status.clone()),
                }
            }));
        }
    }
    signs.extend(members.compute.iter().filter_map(|member| {
        Some(Sign::Member {
            instance: member.id.clone(),
            tag: scope.membership(&member.tags)?.tag(),
            is_node: has_trace_of_node(facts, member),
        })
    }));
    signs
}

/// Whether a cluster of this name really ran in this VPC. EKS's security group proves it. So does a node, a CNI ENI or
/// an `owned` group that no controller made, unless another cluster with no nodes could have left those.
fn is_real_cluster(facts: LifeFacts, others: &OtherWorkloads) -> bool {
    let LifeFacts {
        scope,
        inventory,
        history,
        ..
    } = facts;
    let purpose = |object| creators::signature(&object).map(|signature| signature.purpose);
    let groups = || {
        let all = inventory.groups.iter();
        all.filter(|it| scope.own_mark(&it.tags).is_some())
            .map(|it| (it, purpose(Object::Group(it.clone()))))
    };
    if history.was_real_cluster
        || history.cluster.is_some()
        || groups().any(|(_, purpose)| purpose == Some(Purpose::ClusterGroup))
    {
        return true;
    }
    if scope.is_name_found && others.sleeper().is_some() {
        return false;
    }
    let is_for_nodes = |group: &Group| {
        marks::owners(&group.tags).any(|name| scope.is_named(name))
            && inventory.is_exclusive(scope, group)
            && others.other_cluster_in(group).is_none()
    };
    let is_for_pods = |it: &Arc<Interface>| {
        scope.own_mark(&it.tags).is_some()
            && matches!(
                purpose(Object::Interface(it.clone())),
                Some(Purpose::PodInterface { .. })
            )
    };
    !others.members.compute.is_empty()
        || groups().any(|(group, purpose)| purpose.is_none() && is_for_nodes(group))
        || inventory.interfaces.iter().any(is_for_pods)
}
