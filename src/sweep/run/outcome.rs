//! How a run ended, and what it left.

use std::collections::BTreeSet;

use super::observe::look::Failure;
use crate::sweep::config::settings::{Limits, Mode};
use crate::sweep::decide::holders::Findings;
use crate::sweep::model::{Caller, CloudError, ClusterStatus, Finding, Scope};

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// Nothing is left to remove or wait for.
    Clear,
    /// The cluster stands, but has no nodes and no leftovers, so nothing more can leak.
    Idle,
    /// It only looked.
    Surveyed,
    /// See [`Findings::obstacles`].
    Blocked,
    StayedAlive,
    /// Another live cluster uses the name, so there is nothing to wait for.
    NameInUse,
    /// EKS has deletion protection on.
    Protected,
    TooMany {
        limit: usize,
        wanted: usize,
    },
    /// With the error of the last look, if that failed.
    TimedOut(Option<CloudError>),
    Failed(Failure),
    Interrupted,
}

impl Ending {
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Clear | Self::Idle | Self::Surveyed)
    }
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub scope: Scope,
    pub mode: Mode,
    pub limits: Limits,
    pub caller: Caller,
    pub ending: Ending,
    /// Absent when no look succeeded.
    pub status: Option<ClusterStatus>,
    /// As of the last look. Something removed after it is in `removed` as well.
    pub findings: Findings,
    pub removed: Vec<Finding>,
    /// A removal was sent, and the run ended before it was known what came of it.
    pub unconfirmed: Vec<Finding>,
    /// Failed listings of kinds that would only have been reported.
    pub unlisted: Vec<CloudError>,
    /// A sign of life could not be looked for.
    pub denied_read: Option<CloudError>,
    pub unmatched_keeps: BTreeSet<String>,
}

/// News from a run in progress.
pub enum Progress<'a> {
    Looked {
        status: &'a ClusterStatus,
        findings: &'a Findings,
    },
    LookFailed(&'a CloudError),
    Removed(&'a Finding),
}

pub type Listener = dyn Fn(Progress) + Send + Sync;
