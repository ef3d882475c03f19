//! The input of a decision.

use std::collections::HashMap;
use std::time::Duration;

use super::aws::Caller;
use super::error::CloudError;
use super::finding::Reason;
use super::history::History;
use super::inventory::Inventory;
use super::job::Options;
use super::keeps::Keeps;
use super::kind::Key;
use super::managed::Managed;
use super::restrictions::Restrictions;
use super::scope::Scope;
use super::status::{ClusterStatus, Phase};

/// Everything that a verdict may depend on.
pub struct Facts<'a> {
    pub scope: &'a Scope,
    pub restrictions: &'a Restrictions,
    pub managed: &'a Managed,
    pub options: &'a Options,
    pub keeps: &'a Keeps,
    pub caller: &'a Caller,
    pub inventory: &'a Inventory,
    pub history: &'a History,
    /// The errors of the deletes that AWS refused and that are not retried.
    pub final_errors: &'a HashMap<Key, CloudError>,
    pub status: &'a ClusterStatus,
    /// How long the cluster has been in its phase, as far as this run has seen.
    pub phase_age: Duration,
    /// Judge as if the cluster were gone. Such a decision approves no write.
    pub hypothetical: bool,
}

impl Facts<'_> {
    pub fn phase(&self) -> Phase {
        if self.hypothetical {
            Phase::Gone
        } else {
            self.status.phase
        }
    }

    /// What becomes of an object that EKS deletes with its cluster.
    pub fn left_to_eks(&self) -> Reason {
        match self.phase() {
            Phase::Alive => Reason::EksStays,
            Phase::Deleting if !self.status.is_deleting() => Reason::EksStays,
            Phase::Deleting | Phase::Gone => Reason::EksRemoves,
        }
    }
}

/// Everything that the signs of life may depend on.
#[derive(Clone, Copy)]
pub struct LifeFacts<'a> {
    pub scope: &'a Scope,
    pub managed: &'a Managed,
    pub keeps: &'a Keeps,
    pub caller: &'a Caller,
    pub inventory: &'a Inventory,
    pub history: &'a History,
}
