//! Whether the cluster is alive. A provider cannot tell a destroy from the removal of its block,
//! so the answer has to come from AWS.

use std::sync::Arc;

use super::creators;
use super::marks;
use super::model::{Cluster, Instance, InstanceState};
use super::object::Object;
use super::scope::Scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Alive,
    Deleting,
    Gone,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Alive => "alive",
            Self::Deleting => "deleting",
            Self::Gone => "gone",
        }
    }
}

/// What EKS says about the cluster's name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EksView {
    pub cluster: Option<Cluster>,
    /// One "not found" is weak evidence.
    pub not_found_in_a_row: u32,
    pub node_groups: Vec<String>,
    pub fargate_profiles: Vec<String>,
}

impl EksView {
    pub fn cluster_in(&self, vpc_id: &str) -> Option<&Cluster> {
        self.cluster
            .as_ref()
            .filter(|cluster| cluster.is_in(vpc_id))
    }
}

/// The phase and what it rests on.
#[derive(Clone, Debug, PartialEq)]
pub struct ClusterStatus {
    pub phase: Phase,
    pub eks_status: Option<String>,
    /// The name is now a cluster's in another VPC.
    pub namesake: bool,
    pub node_groups: usize,
    pub fargate_profiles: usize,
    pub members: usize,
    /// Members that neither Karpenter nor Auto Mode launched.
    pub compute_members: usize,
}

impl ClusterStatus {
    pub fn assess(scope: &Scope, eks: &EksView, instances: &[Arc<Instance>]) -> Self {
        let here = eks.cluster_in(&scope.vpc_id);
        let members: Vec<_> = instances
            .iter()
            .filter(|instance| is_member(scope, instance))
            .collect();
        let is_compute = |member: &Arc<Instance>| {
            creators::signature(&Object::Instance(member.clone())).is_none()
        };
        let mut status = Self {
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

    pub fn has_compute(&self) -> bool {
        self.node_groups > 0 || self.fargate_profiles > 0 || self.compute_members > 0
    }
}

/// Stopped instances count: a kOps or OpenShift cluster is alive while it sleeps.
pub fn is_member(scope: &Scope, instance: &Instance) -> bool {
    instance.state != InstanceState::Terminated
        && marks::membership(scope, &instance.tags).is_some()
}
