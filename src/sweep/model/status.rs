//! What is known of a cluster's life.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::aws::{Cluster, ClusterPart};
use super::object::Object;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Phase {
    #[default]
    Alive,
    Deleting,
    Gone,
}

/// What EKS says about the cluster's name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EksView {
    pub cluster: Option<Cluster>,
    /// One "not found" is weak evidence.
    pub not_found_in_a_row: u32,
    /// EKS has said "not found" for several seconds in a row.
    pub absence_has_lasted: bool,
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

/// What shows that the cluster was in EKS. The less there is, the more evidence it takes to call it dead.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Record {
    /// It may be a cluster of any kind, running or stopped. It is dead only if there is no hint of life.
    #[default]
    None,
    /// EKS had it, so EKS's "not found" proves it dead.
    WasEks,
    /// This run saw EKS deleting it.
    SawDeletion,
}

/// The phase and what it rests on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClusterStatus {
    pub phase: Phase,
    pub eks_status: Option<String>,
    /// When EKS made it, while EKS has it.
    pub created: Option<Timestamp>,
    pub record: Record,
    /// EKS has a cluster of this name in another VPC.
    pub namesake: bool,
    pub node_groups: usize,
    pub fargate_profiles: usize,
    pub members: usize,
    /// Members that neither Karpenter nor Auto Mode launched.
    pub compute_members: usize,
    /// Why the cluster is alive, the most direct sign first. Signs that its name is in use are looked for only if EKS
    /// and the nodes give none.
    pub signs: Vec<Sign>,
    /// Instances that have a member's tag and are not counted as members.
    pub outsiders: BTreeSet<String>,
    /// EKS has a later cluster of the name in this VPC.
    pub has_successor: bool,
    /// An instance may be its node, but there is nothing to remove. The sweep can end, but the cluster's Kubernetes
    /// resources may not be dropped from state.
    pub has_moot_hints: bool,
    /// A cluster of this name really ran here, so it is not just a name that another cluster's controller uses.
    pub is_real_cluster: bool,
    /// The other clusters that live in the VPC.
    pub neighbours: BTreeSet<String>,
}

/// One piece of evidence that a name is in use.
#[derive(Clone, Debug, PartialEq)]
pub enum Sign {
    Protection,
    /// EKS has the cluster, and is not deleting it.
    Listed,
    Part {
        part: ClusterPart,
        name: String,
        status: Option<String>,
    },
    Member {
        instance: String,
        tag: (String, String),
        /// More than the tag shows that it is a node.
        is_node: bool,
    },
    ScalingGroup {
        name: String,
        tag: (String, String),
    },
    /// A control plane's ENI is in use, though this account's EKS does not have the cluster.
    ControlPlane {
        interface: String,
        other_account: Option<String>,
    },
    /// An object of the cluster's is attached to, or serves, something live that is no member.
    Used {
        object: Object,
        user: User,
    },
    /// Something answers the health checks of one of its target groups.
    Healthy {
        object: Object,
        target: String,
    },
    /// The cluster's controller has put a rule in a security group that another live cluster uses.
    Rule {
        rule: String,
        group: String,
        user: User,
    },
    /// The object is newer than a cluster of the same name in another VPC.
    AfterNamesake {
        object: Object,
        vpc_id: String,
    },
    /// The name was only found in tags, and may be a live cluster's.
    Unclear(Doubt),
}

/// What may still be using a cluster name that was only found in tags.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    Runs(User),
    /// Another live cluster, which has no nodes.
    Sleeper(String),
    /// The VPC or a security group is tagged for the name, as by installers whose clusters can scale to no instance.
    NetworkTag {
        id: String,
        tag: (String, String),
    },
    /// Gardener gives such names, and its clusters hibernate with no instance.
    Gardener,
    /// No controller has made anything, and this bare interface may be for a node that is yet to start.
    BeingBuilt(String),
}

/// A live instance, or an interface of a cluster's control plane or of a Fargate pod.
#[derive(Clone, Debug, PartialEq)]
pub struct User {
    pub id: String,
    /// The other cluster that it belongs to.
    pub cluster: Option<String>,
}

impl Sign {
    /// It shows that another live cluster uses the name.
    fn is_anothers(&self) -> bool {
        match self {
            Self::Used { user, .. } | Self::Rule { user, .. } => user.cluster.is_some(),
            Self::AfterNamesake { .. } => true,
            _ => false,
        }
    }

    /// It shows the cluster itself, which a destroy may yet end.
    fn is_the_clusters_own(&self) -> bool {
        !matches!(
            self,
            Self::Used { .. }
                | Self::Healthy { .. }
                | Self::Rule { .. }
                | Self::AfterNamesake { .. }
                | Self::Unclear(_)
        )
    }
}

impl ClusterStatus {
    /// Another live cluster uses the name, and nothing of the cluster itself is left to wait for.
    pub fn is_name_only_used_by_another(&self) -> bool {
        let stands = self.signs.iter().any(Sign::is_the_clusters_own) || self.is_deleting();
        self.signs.iter().any(Sign::is_anothers) && !stands
    }

    pub fn is_deleting(&self) -> bool {
        self.eks_status.as_deref() == Some("DELETING")
    }

    /// Whether EKS is deleting or updating the cluster, which it will finish whatever the guard does.
    pub fn is_busy(&self) -> bool {
        self.is_deleting() || self.eks_status.as_deref() == Some("UPDATING")
    }

    /// Whether nothing more will happen to the cluster until the guard's delete returns.
    pub fn is_settled(&self) -> bool {
        match self.phase {
            Phase::Alive => false,
            Phase::Deleting => !self.is_busy(),
            Phase::Gone => true,
        }
    }

    pub fn is_unclear(&self) -> bool {
        matches!(self.signs.as_slice(), [Sign::Unclear(_)])
    }

    /// `alive`, `dead` or `unclear`.
    pub fn state(&self) -> &'static str {
        match self.phase {
            _ if self.is_unclear() => "unclear",
            Phase::Alive | Phase::Deleting => "alive",
            Phase::Gone => "dead",
        }
    }

    pub fn has_compute(&self) -> bool {
        self.node_groups > 0 || self.fargate_profiles > 0 || self.compute_members > 0
    }
}
