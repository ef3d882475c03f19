//! What `scan --all` and `reap` found and did, and its JSON. Keys may be added, and never changed
//! or taken away.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::command::Command;
use super::{Notice, Voice, cost, ending, json, life, remedy};
use crate::sweep::model::{ClusterStatus, Finding};
use crate::sweep::run::reap::{Candidate, Fate};

const FORMAT_VERSION: u32 = 1;

pub struct Account {
    pub id: String,
    pub regions: Vec<Region>,
}

pub struct Region {
    pub name: String,
    /// Why it could not be read.
    pub error: Option<Notice>,
    pub candidates: Vec<Candidate>,
}

impl Account {
    pub fn candidates(&self) -> impl Iterator<Item = &Candidate> {
        self.regions.iter().flat_map(|it| &it.candidates)
    }

    pub fn with_fate(&self, fate: Fate) -> impl Iterator<Item = &Candidate> {
        self.candidates().filter(move |it| it.fate == Some(fate))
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
            || self.with_fate(Fate::Failed).next().is_some()
    }

    pub fn to_json(&self) -> Value {
        let region =
            |it: &Region| json!({ "region": it.name, "error": it.error.as_ref().map(in_words) });
        json!({
            "format_version": FORMAT_VERSION,
            "account_id": self.id,
            "regions": Vec::from_iter(self.regions.iter().map(region)),
            "clusters": Vec::from_iter(self.candidates().map(cluster)),
            "cost_basis": "a floor, at us-east-1 list prices",
        })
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
    ending::error(candidate.outcome(), Voice::CommandLine)
        .filter(|_| !matches!(candidate.fate, Some(Fate::CameToLife | Fate::Unclear)))
}

/// Only a dead name gets one, and only while it has something to remove.
fn sweep_command(candidate: &Candidate) -> Option<Command> {
    let is_settled = matches!(
        candidate.fate,
        Some(Fate::Reaped | Fate::CameToLife | Fate::Unclear)
    );
    (!is_settled && !candidate.leftovers().is_empty())
        .then(|| remedy::sweep_command(candidate.outcome()))
}

fn in_words(notice: &Notice) -> String {
    format!("{}\n{}", notice.summary, notice.detail)
        .trim_end()
        .to_owned()
}

fn cluster(candidate: &Candidate) -> Value {
    let (outcome, status) = (candidate.outcome(), status(candidate));
    json!({
        "region": outcome.caller.region,
        "vpc_id": outcome.scope.vpc_id,
        "cluster_name": outcome.scope.cluster_name,
        "state": status.map(ClusterStatus::state),
        "evidence": status.map(evidence).unwrap_or_default(),
        "age_seconds": candidate.age().map(|age| age.as_secs()),
        "monthly_cost_usd": cost::monthly_cents(candidate) as f64 / 100.0,
        "sweep_command": sweep_command(candidate).map(|it| it.to_string()),
        "result": candidate.fate.map(|fate| match fate {
            Fate::Planned => "planned",
            Fate::TooYoung => "too_young",
            Fate::NotInPlan => "not_in_plan",
            Fate::CameToLife => "came_to_life",
            Fate::Unclear => "unclear",
            Fate::Reaped => "reaped",
            Fate::Left => "left",
            Fate::Failed => "failed",
        }),
        "error": error(candidate).as_ref().map(in_words),
        "objects": json::objects(outcome),
    })
}
