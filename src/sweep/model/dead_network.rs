//! The options for deleting a dead cluster's whole VPC, and the obstacles that can stop it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::aws::Tags;
use super::error::CloudError;
use super::finding::Reason;
use super::kind::Key;
use super::object::Object;
use super::residents::Resident;

/// Only `reap` makes one. A job that has it may remove the VPC and its network.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeadNetwork {
    /// The tags by which the user chose the VPC. An Elastic IP that has them too belongs to the network.
    pub vpc_tags: TagFilter,
    /// The `Name` tags of its NAT gateways when the removal was planned.
    pub gateway_names: BTreeSet<String>,
    /// What the clusters' own sweeps remove first, or have just removed.
    pub leaving: BTreeSet<Key>,
}

/// As in EC2's filters, every key must be there, with any one of its values.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct TagFilter(pub BTreeMap<String, BTreeSet<String>>);

impl TagFilter {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn admits(&self, tags: &Tags) -> bool {
        let mut wanted = self.0.iter();
        wanted.all(|(key, values)| tags.get(key).is_some_and(|it| values.contains(it)))
    }
}

/// Why a network stays whole.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// It runs in the VPC, or links it to another network.
    Tenant(Object),
    Resident(Resident),
    /// A part of the network that must stay: it is kept, in state, or another account's or cluster's.
    Spared(Object, Reason),
    /// A part that this tool or controller made, and would make again.
    MadeBy(Object, &'static str),
    DefaultVpc,
    /// The VPC no longer has the `--vpc-tag`.
    NoLongerChosen,
    /// EC2 lists parts of the VPC, and not the VPC.
    VpcUnlisted,
    Unread(CloudError),
    NoDeadCluster,
    NotDead(String),
    /// The sweep of this cluster failed or was interrupted.
    Unswept(String),
    /// Something was made in it, or a node ended, after the plan.
    UsedSincePlan,
    /// A dead cluster that the flags or the plan leave out.
    NotChosen(String),
    /// A keep or a guard's mode spares this cluster.
    ClusterSpared(String),
    /// No object has a creation time, as in the first seconds of an apply.
    Undated,
}

impl Obstacle {
    /// The user has asked for the network to stay.
    pub fn is_users_wish(&self) -> bool {
        match self {
            Self::Spared(_, reason) => reason.is_users_keep(),
            Self::ClusterSpared(_) | Self::NotChosen(_) => true,
            _ => false,
        }
    }
}
