//! What is known of a cluster's life.

use super::aws::Cluster;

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
    pub fn has_compute(&self) -> bool {
        self.node_groups > 0 || self.fargate_profiles > 0 || self.compute_members > 0
    }
}
