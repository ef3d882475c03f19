//! Blockers: things that stay, and may make Terraform's deletes fail.

use serde::Serialize;

use super::aws::Part;
use super::kind::Key;

#[derive(Clone, Debug, PartialEq)]
pub struct Blocker {
    pub cause: Cause,
    pub class: Class,
    pub severity: Severity,
    /// The groups and balancers that stay because of it, the outermost first.
    pub holds: Vec<Key>,
    /// The subnet or VPC that is blocked in turn, unless Terraform is to delete the first of `holds`.
    pub network: Option<Key>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    Object(Key),

    /// A node group, Fargate profile or capability, which stops EKS from deleting the cluster.
    Part(Part),
    /// EKS's deletion protection.
    Protection,
}

/// In the order in which reports list them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// It stops EKS from deleting the cluster.
    HoldsCluster,
    /// The cluster's own, and nobody asked to keep it.
    Own,
    /// The cluster's own, and kept as asked.
    Kept,
    /// It is tagged for the cluster or looks like its leftover, but is contested or unproven.
    Doubtful,
    /// The cluster still exists, and this uses its security group, which EKS will therefore leave behind.
    OutlivesEks,
    /// Terraform cannot have made it.
    OtherMaker,
    /// Nothing shows who made it, so it may be Terraform's.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Warning,
    /// The run fails if it is still there at the end.
    Error,
    /// Waiting changes nothing, so the run fails at once.
    Hopeless,
}

impl Blocker {
    pub fn is_error(&self) -> bool {
        self.severity >= Severity::Error
    }

    pub fn object(&self) -> Option<&Key> {
        match &self.cause {
            Cause::Object(key) => Some(key),
            _ => None,
        }
    }
}
