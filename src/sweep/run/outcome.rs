//! How a run ended, and what it left.

use super::observe::look::Failure;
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
