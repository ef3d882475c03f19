//! `Spec`: all that the engine needs to know of a kind. No field has a default.

use std::time::Duration;

use super::case::Verdicts;
use super::claim::Claims;
use crate::sweep::model::{
    ApiCall, By, Facts, InstanceProfile, Inventory, Job, Key, Kind, NetworkObject, Object, Request,
};

/// AWS can take minutes to notice that a dependency is gone.
pub const USUAL_BUSY_PATIENCE: Duration = Duration::from_secs(10 * 60);

pub struct Spec {
    pub noun: &'static str,
    /// Set for the kinds that `explain` finds by their id.
    pub id_prefix: Option<&'static str>,
    pub place: Place,
    pub removal: Removal,
    /// `owner_tags` can stand in for its mark and signature.
    pub takes_owner_tags: bool,
    /// Revises claims where a relation stands in for a mark.
    pub relate: Option<fn(&Facts, &mut Claims)>,
    /// Hands each object to the gate. With `None`, another kind's judge does, or the objects stay.
    pub judge: Option<fn(&Facts, &Claims, &mut dyn Verdicts)>,
    pub recheck: Recheck,
    /// How long a removal is tried while AWS says that something depends on the object.
    pub busy_patience: Duration,
    /// What removes one, in order. The last removes the object itself.
    pub requests: fn(&Object) -> Vec<Request>,
    /// The command that does so by hand. `{id}`, `{vpc}` and `{group}` in it are filled in.
    pub delete_command: fn(&Object) -> Option<&'static str>,
    pub listing: ApiCall,
    /// The other calls that it takes to judge one.
    pub reads: &'static [ApiCall],
    pub writes: &'static [ApiCall],
    /// Set for kinds that state knows by a name, and not by an EC2 id or an ARN.
    pub names_in_state: Option<NamesInState>,
}

/// What it takes for a proven object of a kind to be removed.
#[derive(Clone, Copy, PartialEq)]
pub enum Removal {
    Default,
    /// `also_remove` must name it.
    OptIn,
    /// It runs a live cluster, so only `destroy` can turn it on, under a plan that deletes the cluster.
    WithCluster,
    /// Only `reap` can turn it on, for a VPC in which nothing but dead clusters is left.
    WithNetwork,
    Never,
}

pub enum Place {
    Vpc,
    /// It is the VPC or a part of its network. The function finds what holds one.
    Network(fn(&NetworkObject, &Inventory) -> Vec<Key>),
    /// EKS lists it under its cluster.
    Cluster,
    /// With no VPC to tell two clusters of one name apart, these need more care.
    NoVpc(Search),
}

/// How to find the objects of a kind that has no VPC, and the instances that use them.
pub struct Search {
    pub through: Through,
    /// Whether a controller makes these. If not, only `owner_tags` can select them.
    pub has_creator: bool,
    /// An object of this kind can show that the cluster is alive, so a failed listing can fail the look.
    pub shows_life: bool,
    /// The filters on instances that find an object's users.
    pub users: fn(&Object) -> Vec<(By, &str)>,
}

pub enum Through {
    TagKeys,
    /// All of the account's are listed, and tags are read for those that pass this test.
    Profiles(fn(&Job, &InstanceProfile) -> bool),
}

/// What is read between a verdict and its write.
#[derive(Clone, Copy)]
pub enum Recheck {
    /// Nothing. The look's listing is enough while it is fresh.
    Listing,
    /// It is read again if the look is some seconds old.
    WhenOld(Reread),
    /// It is always read again, with its protection and its traffic.
    Inspection(Reread),
}

#[derive(Clone, Copy)]
pub enum Reread {
    /// By its id.
    Listing(Kind),
    Balancers,
    TargetGroups,
}

pub struct NamesInState {
    pub resource_types: &'static [&'static str],
    pub attributes: &'static [&'static str],
}

impl Spec {
    pub fn has_vpc(&self) -> bool {
        matches!(self.place, Place::Vpc | Place::Network(_))
    }

    pub fn is_network(&self) -> bool {
        matches!(self.place, Place::Network(_))
    }

    /// It is a part of the network that must go before the VPC can.
    pub fn holds_vpc(&self) -> bool {
        self.is_network()
            && !matches!(
                self.listing,
                ApiCall::DescribeVpcs
                    | ApiCall::DescribeGroupAssociations
                    | ApiCall::DescribeAddresses
            )
    }

    pub fn is_inspected(&self) -> bool {
        matches!(self.recheck, Recheck::Inspection(_))
    }

    pub fn users_of<'a>(&self, object: &'a Object) -> Vec<(By, &'a str)> {
        match &self.place {
            Place::Vpc | Place::Network(_) | Place::Cluster => Vec::new(),
            Place::NoVpc(search) => (search.users)(object),
        }
    }
}
