//! What `scan --all` and `reap` found and did, and its JSON. Keys may be added, and never changed
//! or taken away.

use std::collections::HashSet;

use serde::Serialize;

use super::command::Command;
use super::{Notice, Voice, cost, document, ending, life, remedy};
use crate::sweep::model::{ClusterStatus, Finding};
use crate::sweep::run::reap::{Candidate, ReapResult};

pub struct AccountListing {
    pub id: String,
    pub regions: Vec<Region>,
}

pub struct Region {
    pub name: String,
    /// Why it could not be read.
    pub error: Option<Notice>,
    pub candidates: Vec<Candidate>,
}

impl AccountListing {
    pub fn candidates(&self) -> impl Iterator<Item = &Candidate> {
        self.regions.iter().flat_map(|it| &it.candidates)
    }

    pub fn with_result(&self, result: ReapResult) -> impl Iterator<Item = &Candidate> {
        self.candidates()
            .filter(move |it| it.result == Some(result))
    }

    pub fn candidates_mut(&mut self) -> impl Iterator<Item = &mut Candidate> {
        self.regions.iter_mut().flat_map(|it| &mut it.candidates)
    }

    pub fn regions_read(&self) -> Vec<String> {
        let read = self.regions.iter().filter(|it| it.error.is_none());
        read.map(|it| it.name.clone()).collect()
    }

    /// All that `reap` may remove.
    pub fn planned(&self) -> Vec<&Finding> {
        distinct(self.candidates().flat_map(Candidate::planned))
    }

    pub fn has_failures(&self) -> bool {
        self.regions.iter().any(|it| it.error.is_some())
            || self.with_result(ReapResult::Failed).next().is_some()
    }

    pub fn document(&self) -> impl Serialize {
        let region = |it: &Region| RegionReport {
            region: it.name.clone(),
            error: it.error.as_ref().map(in_words),
        };
        AccountReport {
            format_version: document::FORMAT_VERSION,
            account_id: self.id.clone(),
            regions: self.regions.iter().map(region).collect(),
            clusters: self.candidates().map(cluster).collect(),
            cost_basis: "a floor, at us-east-1 list prices",
        }
    }
}

/// What has no VPC is listed under each dead namesake.
pub(super) fn distinct<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<&'a Finding> {
    let mut seen = HashSet::new();
    let is_new = |it: &&Finding| it.object.kind().spec().has_vpc() || seen.insert(it.object.key());
    findings.into_iter().filter(is_new).collect()
}

/// A look that failed says nothing of it.
pub(super) fn status(candidate: &Candidate) -> Option<&ClusterStatus> {
    let of_census = || {
        candidate
            .survey
            .status
            .as_ref()
            .filter(|_| !candidate.has_failed())
    };
    candidate
        .sweep
        .as_ref()
        .and_then(|it| it.status.as_ref())
        .or_else(of_census)
}

/// What its state rests on, the plainest first.
pub(super) fn evidence(status: &ClusterStatus) -> Vec<String> {
    let signs = Vec::from_iter(life::all_signs(status));
    if !signs.is_empty() {
        return signs;
    }
    let why_sure = if status.is_whole {
        "a group or an interface shows that the name was a whole cluster's"
    } else {
        "nothing runs in its VPC"
    };
    [
        "EKS has no such cluster in its VPC",
        "nothing shows its name in use",
        why_sure,
    ]
    .map(str::to_owned)
    .into()
}

pub(super) fn error(candidate: &Candidate) -> Option<Notice> {
    ending::error(candidate.outcome(), Voice::CommandLine).filter(|_| {
        !matches!(
            candidate.result,
            Some(ReapResult::CameToLife | ReapResult::Unclear)
        )
    })
}

/// Only a dead name gets one, and only while it has something to remove.
fn sweep_command(candidate: &Candidate) -> Option<Command> {
    let is_settled = matches!(
        candidate.result,
        Some(ReapResult::Reaped | ReapResult::CameToLife | ReapResult::Unclear)
    );
    (!is_settled && !candidate.leftovers().is_empty())
        .then(|| remedy::sweep_command(candidate.outcome()))
}

fn in_words(notice: &Notice) -> String {
    format!("{}\n{}", notice.summary, notice.detail)
        .trim_end()
        .to_owned()
}

#[derive(Serialize)]
struct AccountReport {
    format_version: u32,
    account_id: String,
    regions: Vec<RegionReport>,
    clusters: Vec<ClusterReport>,
    cost_basis: &'static str,
}

#[derive(Serialize)]
struct RegionReport {
    region: String,
    error: Option<String>,
}

#[derive(Serialize)]
struct ClusterReport {
    region: String,
    vpc_id: String,
    cluster_name: Option<String>,
    state: Option<&'static str>,
    evidence: Vec<String>,
    age_seconds: Option<u64>,
    monthly_cost_usd: f64,
    sweep_command: Option<String>,
    result: Option<ReapResult>,
    error: Option<String>,
    objects: Vec<document::ObjectReport>,
    unread: Vec<document::UnreadReport>,
}

fn cluster(candidate: &Candidate) -> ClusterReport {
    let (outcome, status) = (candidate.outcome(), status(candidate));
    ClusterReport {
        region: outcome.caller.region.clone(),
        vpc_id: outcome.scope.vpc_id.clone(),
        cluster_name: outcome.scope.cluster_name.clone(),
        state: status.map(ClusterStatus::state),
        evidence: status.map(evidence).unwrap_or_default(),
        age_seconds: candidate.age().map(|age| age.as_secs()),
        monthly_cost_usd: cost::monthly_cents(candidate) as f64 / 100.0,
        sweep_command: sweep_command(candidate).map(|it| it.to_string()),
        result: candidate.result,
        error: error(candidate).as_ref().map(in_words),
        objects: document::objects(outcome),
        unread: document::unread(outcome),
    }
}
