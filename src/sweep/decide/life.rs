//! Whether the cluster is alive. A provider cannot tell a destroy from the removal of its block,
//! so the answer has to come from AWS.

use std::sync::Arc;

use crate::sweep::creators;
use crate::sweep::model::{ClusterStatus, EksView, Instance, InstanceState, Object, Phase, Scope};

pub fn assess(scope: &Scope, eks: &EksView, instances: &[Arc<Instance>]) -> ClusterStatus {
    let here = eks.cluster_in(&scope.vpc_id);
    let members: Vec<_> = instances
        .iter()
        .filter(|instance| is_member(scope, instance))
        .collect();
    let is_compute =
        |member: &Arc<Instance>| creators::signature(&Object::Instance(member.clone())).is_none();
    let mut status = ClusterStatus {
        phase: Phase::Alive,
        eks_status: here.map(|cluster| cluster.status.clone()),
        namesake: eks.cluster.is_some() && here.is_none(),
        node_groups: eks.node_groups.len(),
        fargate_profiles: eks.fargate_profiles.len(),
        members: members.len(),
        compute_members: members
            .into_iter()
            .filter(|member| is_compute(member))
            .count(),
    };
    status.phase = match here {
        _ if scope.can_only_report() || status.has_compute() => Phase::Alive,
        _ if scope.cluster_name.is_none() => Phase::Gone,
        Some(cluster) if cluster.is_deleting() || scope.assume_teardown => Phase::Deleting,
        None if status.namesake || eks.not_found_in_a_row >= 2 => Phase::Gone,
        _ => Phase::Alive,
    };
    status
}

/// Stopped instances count: a kOps or OpenShift cluster is alive while it sleeps.
pub fn is_member(scope: &Scope, instance: &Instance) -> bool {
    instance.state != InstanceState::Terminated && scope.membership(&instance.tags).is_some()
}
