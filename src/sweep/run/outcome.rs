//! How a run ended, and what it left.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::keep_tags::Tagging;
use super::observe::look::Failure;
use crate::sweep::decide::holders::Findings;
use crate::sweep::model::{
    Blocker, Caller, Class, CloudError, ClusterStatus, Finding, Job, Key, Managed, Obstacle,
    OnFailure, Options, Phase, Reason, Restrictions, Scope,
};

/// The names are public, as in the JSON report.
#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Ending {
    /// Nothing is left to remove or wait for.
    Clear,
    /// The cluster still exists, but has no nodes and no leftovers, so nothing more can leak.
    Idle,
    /// The run only read, and wrote nothing.
    #[strum(serialize = "reported")]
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
    /// With the error that was delaying the run, if there was one.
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
    pub restrictions: Restrictions,
    pub managed: Arc<Managed>,
    pub options: Options,

    pub caller: Caller,
    pub ending: Ending,
    pub looked_at: Timestamp,
    /// Absent when no look succeeded.
    pub status: Option<ClusterStatus>,
    /// As of the last look. Something removed after it is in `removed` as well.
    pub findings: Findings,
    pub blockers: Vec<Blocker>,
    /// Why the VPC was not deleted, in a job that was to delete it.
    pub obstacles: Vec<Obstacle>,
    pub removed: Vec<Finding>,
    /// Objects whose delete was sent, but not confirmed before the run ended.
    pub unconfirmed: Vec<Finding>,
    /// The kept objects that it tried to tag.
    pub tagged: Vec<Tagging>,
    /// The optional reads that failed.
    pub unread: Vec<CloudError>,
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

    /// The job that had this outcome.
    pub fn job(&self) -> Job {
        Job {
            scope: self.scope.clone(),
            restrictions: self.restrictions.clone(),
            managed: self.managed.clone(),
            options: self.options.clone(),
        }
    }

    /// The one definition of a dead cluster: a look that succeeded found it gone.
    pub fn is_dead(&self) -> bool {
        let has_failed = matches!(self.ending, Ending::Failed(_));
        !has_failed
            && self
                .status
                .as_ref()
                .is_some_and(|it| it.phase == Phase::Gone)
    }

    pub fn is_unclear(&self) -> bool {
        self.status.as_ref().is_some_and(ClusterStatus::is_unclear)
    }

    /// The leftovers that stay only because they were not on the approved list.
    pub fn unapproved(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|it| it.reason == Reason::NotPlanned)
    }

    /// Whether the guard's delete succeeds after this ending. Under `destroy`, it does not fail for a blocker that only
    /// state reveals, nor for one that Terraform is about to delete.
    pub fn guard_may_leave(&self, on_failure: OnFailure) -> bool {
        let is_own = |key: &Key| self.findings.get(key).is_some_and(Finding::is_own);
        let stops = |blocker: &Blocker| match blocker.class {
            Class::HoldsCluster | Class::Own => true,
            Class::Kept => false,
            _ => blocker.holds.iter().any(is_own) && !self.terraform_deletes(blocker),
        };
        match &self.ending {
            Ending::Clear | Ending::Idle | Ending::Surveyed | Ending::NameInUse => true,
            // `on_failure = "continue"` is for a cleanup that cannot finish, not one aimed at the wrong cluster.
            Ending::Failed(
                Failure::LiveAlias(_) | Failure::OwnedByOthers(_) | Failure::UnknownName(_),
            )
            | Ending::Interrupted => false,
            Ending::Blocked if !self.errors().any(stops) => true,
            _ => on_failure == OnFailure::Continue,
        }
    }

    pub fn terraform_deletes(&self, blocker: &Blocker) -> bool {
        let cause = blocker.object().and_then(|key| self.findings.get(key));
        cause.is_some_and(|it| it.object.identifiers().any(|id| self.managed.deletes(id)))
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
}

/// News from a run in progress.
pub enum Progress<'a> {
    Looked {
        status: &'a ClusterStatus,
        findings: &'a Findings,
    },
    LookFailed(&'a CloudError),
    Removed(&'a Finding),
    Ended(&'a Outcome),
}

pub type Listener = dyn Fn(Progress) + Send + Sync;
