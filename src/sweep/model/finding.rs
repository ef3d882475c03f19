//! The verdict on one object, with its reason and evidence as data.

use serde::Serialize;

use super::aws::{Protection, Tags};
use super::error::CloudError;
use super::kind::{Key, Kind};
use super::object::Object;
use super::services::ServiceOwner;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Remove,
    Wait,
    Keep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ownership {
    /// Provably the cluster's.
    #[serde(rename = "cluster")]
    Own,
    /// Probably the cluster's, and therefore reported, but never removed.
    Likely,
    #[serde(rename = "other")]
    Foreign,
}

/// What an object's verdict means for the objects that it blocks, from mildest to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    /// It is being removed, or AWS will release it.
    Leaving,
    /// Someone wants it to stay.
    Choice,
    /// The sweep may not remove it.
    Foreign,
    /// It should go, and AWS will not let it.
    Stuck,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    Leftover,

    // Waited for.
    ShuttingDown,
    /// Terraform has yet to delete this node. Only when judging as if the cluster were gone.
    ClusterCompute,
    GoesWithInstance,
    GoesWithBalancer,
    NodeEnding(String),
    /// EC2 does not list its node, but may do so within seconds.
    NodeJustMissed(String),
    StillInUse,
    EksRemoves,
    PerhapsFargate,
    HealthyTarget(String),

    // Kept whatever else is true.
    KeepId,
    KeepTag(String),
    ClusterKept,
    Guarded,
    InState(String),
    OtherAccount(String),
    Shared,
    OtherCluster(String),
    NoManage,
    TagsUnread,
    DefaultGroup,
    Serves(String),

    // The cluster's, but not to be removed now, or not by this run.
    NotEnabled,
    NotPlanned,
    ClusterAlive,
    NodeLives(String),
    NodeUnconfirmed(String),
    EksStays,
    Namesake,
    OtherRegion,
    UsedBy(String),
    /// It stays with the instance or load balancer in `held_by`.
    PartOf,
    Needed,
    RuleInKeptGroup,

    // The cluster's, but it cannot be deleted.
    Held,
    Protected(Vec<Protection>),
    EndpointService(String),
    Refused(CloudError),

    // Not provably the cluster's.
    Unproven,
    NoSignature,
    SharesWithOwner,
    /// An earlier cluster of the name made it, or someone made it for the cluster to adopt.
    OlderThanCluster,
    /// The named tool made it, and a controller adopted it.
    MadeBy(&'static str),
    /// Its name is not a controller's. An annotation may have set it, or someone made it for a controller to adopt.
    CustomName,
    /// A later cluster of the same name may have made it, or may use it.
    Successor,
    Service(ServiceOwner),
    /// It is the VPC or a part of its network, and this run does not remove those.
    Network,
    KeptAddress(KeptAddress),
    NotOurs,
}

/// Why a NAT gateway's Elastic IP is not released, though the rest of its network goes.
#[derive(Clone, Debug, PartialEq)]
pub enum KeptAddress {
    /// It has neither the `--vpc-tag` nor the gateway's `Name`.
    Unmatched,
    OtherCluster(String),
    MadeBy(&'static str),
    /// Someone associated it with something else after its gateway was deleted.
    Reused,
    NotPlanned,
}

impl Reason {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Leftover => Verdict::Remove,
            Self::ShuttingDown
            | Self::ClusterCompute
            | Self::GoesWithInstance
            | Self::GoesWithBalancer
            | Self::NodeEnding(_)
            | Self::NodeJustMissed(_)
            | Self::StillInUse
            | Self::EksRemoves
            | Self::PerhapsFargate
            | Self::HealthyTarget(_) => Verdict::Wait,
            _ => Verdict::Keep,
        }
    }

    pub fn is_users_keep(&self) -> bool {
        matches!(self, Self::KeepId | Self::KeepTag(_) | Self::ClusterKept)
    }

    /// Whether it looks like a leftover, but may have been made to outlive the cluster.
    pub fn may_be_adopted(&self) -> bool {
        matches!(
            self,
            Self::OlderThanCluster | Self::MadeBy(_) | Self::CustomName
        )
    }

    /// It is the cluster's, and would go if nothing held it.
    pub fn is_held_up(&self) -> bool {
        matches!(self, Self::Held | Self::Needed)
    }

    /// No amount of waiting changes it.
    pub fn is_hopeless(&self) -> bool {
        matches!(
            self,
            Self::Protected(_) | Self::EndpointService(_) | Self::Refused(_)
        )
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Evidence {
    InVpc,
    Mark {
        key: String,
        value: String,
    },
    Signature {
        creator: &'static str,
        sign: &'static str,
    },
    OwnerTags(Tags),
    NamedProfile,
    ControlPlaneOfCluster,
    /// EKS lists it under a cluster that an approved plan deletes.
    PartOfDoomedCluster,
    /// The user chose its VPC, in which only dead clusters are left.
    PartOfDeadNetwork,
    NodeWasMember(String),
    AttachedToMember(String),
    PrimaryOfMember(String),
    /// The CNI tagged it for this instance, which has ended.
    TaggedForDeadNode(String),
    HoldsClusterGroup(String),
    BareOnClusterGroups,
    OfOwnBalancer(String),
    BalancerGone(String),
    NamedByGuardedGroup(String),
    NamesRemovedGroup(String),
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub object: Object,
    pub ownership: Ownership,
    pub reason: Reason,
    pub hold: Hold,
    pub evidence: Vec<Evidence>,
    /// The controller whose signature it has, whichever cluster that works for.
    pub creator: Option<&'static str>,
    /// Such as "Ingress default/web".
    pub workload: Option<String>,
    /// What must go first. For a security group, these include the rules that reference it, or else their groups.
    pub held_by: Vec<Key>,
    /// It needs the keep tag, since a later run would not know of the keep that saves it.
    pub needs_keep_tag: bool,
}

impl Finding {
    pub fn verdict(&self) -> Verdict {
        self.reason.verdict()
    }

    pub fn is_marked(&self) -> bool {
        self.evidence
            .iter()
            .any(|proof| matches!(proof, Evidence::Mark { .. }))
    }

    /// It is or may be the cluster's, or has its mark.
    pub fn concerns_cluster(&self) -> bool {
        self.ownership != Ownership::Foreign || self.is_marked()
    }

    pub fn is_guarded(&self) -> bool {
        self.reason == Reason::Guarded
    }

    /// It stays only because its kind is not turned on.
    pub fn needs_opt_in(&self) -> bool {
        self.reason == Reason::NotEnabled
    }

    /// Whether it stays only because its name is not one that a controller generates.
    pub fn has_custom_name(&self) -> bool {
        self.reason == Reason::CustomName
    }

    /// A controller made it, and it goes once the cluster is being deleted.
    pub fn awaits_teardown(&self) -> bool {
        self.reason == Reason::ClusterAlive && self.creator.is_some()
    }

    /// It is or may be the cluster's, and stays for a reason that a user would not expect.
    pub fn stays_unexpectedly(&self) -> bool {
        let is_expected = matches!(
            self.reason,
            Reason::Guarded
                | Reason::PartOf
                | Reason::Held
                | Reason::Needed
                | Reason::EksStays
                | Reason::InState(_)
        );
        let may_be_own = self.ownership != Ownership::Foreign || self.reason == Reason::TagsUnread;
        may_be_own && self.verdict() == Verdict::Keep && !is_expected
    }

    pub fn other_cluster(&self) -> Option<&str> {
        if let Reason::OtherCluster(name) = &self.reason {
            Some(name)
        } else {
            None
        }
    }

    /// Whether it is a VPC endpoint or NAT gateway with ENIs. Messages name the ENIs, which show what it blocks.
    pub fn is_shown_by_interfaces(&self) -> bool {
        matches!(self.object.kind(), Kind::VpcEndpoint | Kind::NatGateway)
            && !self.held_by.is_empty()
    }

    /// AWS removes it by itself, so a run that plans for it only waits.
    pub fn goes_by_itself(&self) -> bool {
        let is_services = self
            .object
            .try_as_interface_ref()
            .is_some_and(|it| it.requester_managed && !it.is_detached());
        is_services
            || matches!(
                self.reason,
                Reason::ShuttingDown
                    | Reason::GoesWithInstance
                    | Reason::GoesWithBalancer
                    | Reason::EksRemoves
            )
    }

    pub fn is_own(&self) -> bool {
        self.ownership == Ownership::Own
    }

    /// IAM is global, so an instance profile may be that of a namesake in another region.
    pub fn is_own_in_this_region(&self) -> bool {
        self.is_own() && self.reason != Reason::OtherRegion
    }
}
