//! How a run ended, and what it left.

use std::collections::{BTreeSet, HashSet};

use super::observe::look::Failure;
use crate::sweep::config::settings::{Limits, Mode};
use crate::sweep::decide::holders::Findings;
use crate::sweep::model::{
    Blocker, Caller, CloudError, ClusterStatus, Finding, Key, Reason, Scope,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// Nothing is left to remove or wait for.
    Clear,
    /// The cluster stands, but has no nodes and no leftovers, so nothing more can leak.
    Idle,
    /// It only looked.
    Surveyed,
    /// One of the blockers is an error.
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
    /// With the error that was holding it up, if one was.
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
    pub blockers: Vec<Blocker>,
    pub removed: Vec<Finding>,
    /// A removal was sent, and the run ended before it was known what came of it.
    pub unconfirmed: Vec<Finding>,
    /// Failed listings of kinds that would only have been reported.
    pub unlisted: Vec<CloudError>,
    /// A sign of life could not be looked for.
    pub denied_read: Option<CloudError>,
    pub unmatched_keeps: BTreeSet<String>,
}

impl Outcome {
    /// The cluster's name, and where it was looked for.
    pub fn cluster(&self) -> Option<(&str, &Caller)> {
        Some((self.scope.cluster_name.as_deref()?, &self.caller))
    }

    pub fn errors(&self) -> impl Iterator<Item = &Blocker> {
        self.blockers.iter().filter(|it| it.is_error())
    }

    /// Without the objects that have nothing to do with the cluster. Each of a VPC's clusters would
    /// otherwise hold a copy of all of them.
    pub fn without_bystanders(mut self) -> Self {
        let concerned = self.findings.iter().filter(|it| it.concerns_cluster());
        let mut keys = HashSet::new();
        for finding in concerned {
            keys.insert(finding.object.key());
            keys.extend(finding.held_by.iter().cloned());
        }
        for blocker in &self.blockers {
            keys.extend(blocker.object().into_iter().chain(&blocker.holds).cloned());
        }
        self.findings.retain(|key| keys.contains(key));
        self
    }

    /// Where several scopes share a VPC, each speaks for its own objects, and the others do not.
    pub fn share_out_blockers(outcomes: &mut [Self]) {
        let is_claimed = |it: &&Finding| it.is_own() || it.reason == Reason::Guarded;
        let claims = |outcome: &Self| {
            HashSet::<Key>::from_iter(
                outcome
                    .findings
                    .iter()
                    .filter(is_claimed)
                    .chain(&outcome.removed)
                    .map(|it| it.object.key()),
            )
        };
        let claims = Vec::from_iter(outcomes.iter().map(claims));
        for (outcome, own) in outcomes.iter_mut().zip(&claims) {
            let is_anothers =
                |key: &Key| !own.contains(key) && claims.iter().any(|it| it.contains(key));
            let is_own_leftover =
                |key: &Key| outcome.findings.get(key).is_some_and(Finding::is_own);
            outcome.blockers.retain(|it| {
                !it.object().is_some_and(is_anothers) || it.holds.iter().any(is_own_leftover)
            });
            let is_settled = outcome
                .status
                .as_ref()
                .is_some_and(ClusterStatus::is_settled);
            if outcome.ending == Ending::Blocked && is_settled && outcome.errors().next().is_none()
            {
                outcome.ending = Ending::Clear;
            }
        }
    }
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
