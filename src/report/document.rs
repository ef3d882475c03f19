//! The JSON report. Keys may be added, and never changed or taken away.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::blockers::BlockerText;
use super::describe::{cloud_error, coded_reason, evidence};
use super::prose::Line;
use super::{Voice, life, tree};
use crate::sweep::model::{
    Blocker, Caller, Class, CloudError, ClusterStatus, Finding, Kind, Ownership, Scope, Tags,
    Verdict,
};
use crate::sweep::run::outcome::Outcome;

/// Of every JSON document that a command prints.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    format_version: u32,
    scopes: Vec<ScopeReport>,
}

/// `destroy`'s report, which has more keys. Scopes are plain JSON, since Terragrunt's units pass theirs in files.
#[derive(Default, Deserialize, Serialize)]
pub struct DestroyReport {
    format_version: u32,
    scopes: Vec<serde_json::Value>,
    rounds: usize,
    forgotten: Vec<String>,
    backups: Vec<String>,
}

/// For a command that fails before it has a report of its own.
#[derive(Serialize)]
pub struct FailureReport {
    #[serde(flatten)]
    report: Report,
    error: String,
}

impl FailureReport {
    pub fn of(scope: &Scope, error: String) -> Self {
        let report = Report::of_unstarted(scope, &Caller::default());
        Self { report, error }
    }
}

#[derive(Default, Serialize)]
struct ScopeReport {
    #[serde(flatten)]
    cluster: ClusterReport,
    state: Option<&'static str>,
    signs_of_life: Vec<String>,
    ending: &'static str,
    objects: Vec<ObjectReport>,
    blockers: Vec<BlockerReport>,
    unread: Vec<UnreadReport>,
}

#[derive(Default, Serialize)]
pub(super) struct ClusterReport {
    account_id: String,
    region: String,
    vpc_id: String,
    cluster_name: Option<String>,
    phase: Option<&'static str>,
}

#[derive(Serialize)]
pub struct ObjectReport {
    kind: Kind,
    id: String,
    name: Option<String>,
    ownership: Ownership,
    workload: Option<String>,
    verdict: Verdict,
    outcome: &'static str,
    reason: String,
    reason_code: &'static str,
    evidence: Vec<String>,
    held_by: Vec<String>,
    rule: Option<RuleReport>,
    keep_tag: Option<&'static str>,
}

/// All that it takes to put a revoked rule back.
#[derive(Serialize)]
struct RuleReport {
    group_id: String,
    direction: &'static str,
    protocol: String,
    from_port: Option<i32>,
    to_port: Option<i32>,
    referenced_group_id: String,
    description: Option<String>,
    tags: Tags,
}

#[derive(Serialize)]
struct BlockerReport {
    kind: &'static str,
    id: String,
    severity: &'static str,
    class: Class,
    maker: Option<&'static str>,
    reason: String,
    holds: Vec<String>,
    rule_ids: Vec<String>,
    next_step: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(super) struct UnreadReport {
    action: &'static str,
    error: String,
}

impl Report {
    pub fn of(outcomes: &[Outcome]) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            scopes: outcomes.iter().map(ScopeReport::of).collect(),
        }
    }

    /// For a run that failed before its first look, so that no earlier report is mistaken for its own.
    pub fn of_unstarted(scope: &Scope, caller: &Caller) -> Self {
        let cluster = ClusterReport::of(scope, caller, None);
        let scopes = vec![ScopeReport {
            cluster,
            ending: "failed",
            ..ScopeReport::default()
        }];
        Self {
            format_version: FORMAT_VERSION,
            scopes,
        }
    }
}

impl DestroyReport {
    pub fn of(
        outcomes: &[Outcome],
        rounds: usize,
        forgotten: &[String],
        backups: &[PathBuf],
    ) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            scopes: outcomes
                .iter()
                .map(|it| serde_json::json!(ScopeReport::of(it)))
                .collect(),
            rounds,
            forgotten: forgotten.to_vec(),
            backups: backups.iter().map(|it| it.display().to_string()).collect(),
        }
    }

    /// Merges the reports of Terragrunt's units.
    pub fn of_units(units: Vec<Self>) -> Self {
        let mut all = Self::of(&[], 0, &[], &[]);
        for unit in units {
            all.scopes.extend(unit.scopes);
            all.rounds = all.rounds.max(unit.rounds);
            all.forgotten.extend(unit.forgotten);
            all.backups.extend(unit.backups);
        }
        all
    }
}

impl ClusterReport {
    pub(super) fn of(scope: &Scope, caller: &Caller, status: Option<&ClusterStatus>) -> Self {
        Self {
            account_id: caller.account_id.clone(),
            region: caller.region.clone(),
            vpc_id: scope.vpc_id.clone(),
            cluster_name: scope.cluster_name.clone(),
            phase: status.map(|status| status.phase.into()),
        }
    }
}

impl ScopeReport {
    fn of(outcome: &Outcome) -> Self {
        let (status, blockers) = (outcome.status.as_ref(), outcome.blockers.iter());
        Self {
            cluster: ClusterReport::of(&outcome.scope, &outcome.caller, status),
            state: status.map(ClusterStatus::state),
            signs_of_life: status.into_iter().flat_map(life::all_signs).collect(),
            ending: (&outcome.ending).into(),
            objects: objects(outcome),
            blockers: blockers.filter_map(|it| blocker(it, outcome)).collect(),
            unread: unread(&outcome.unread, &outcome.caller),
        }
    }
}

/// What was removed, then everything else that the last look saw.
pub fn objects(outcome: &Outcome) -> Vec<ObjectReport> {
    let removed = outcome.removed.iter().map(|it| (it, "removed"));
    let written = removed.chain(outcome.unconfirmed.iter().map(|it| (it, "unconfirmed")));
    let listed: HashSet<_> = written
        .clone()
        .map(|(it, _)| it.object.incarnation())
        .collect();
    let others = outcome
        .findings
        .iter()
        .filter(|it| !listed.contains(&it.object.incarnation()));
    let others = others.map(|it| match it.verdict() {
        Verdict::Keep => (it, "kept"),
        Verdict::Remove | Verdict::Wait => (it, "pending"),
    });
    let tagged: HashMap<_, _> = outcome
        .tagged
        .iter()
        .map(|it| (it.finding.object.incarnation(), &it.result))
        .collect();
    let keep_tag = |finding: &Finding| {
        Some(match tagged.get(&finding.object.incarnation())? {
            Some(Ok(())) => "added",
            Some(Err(_)) => "failed",
            None => "unconfirmed",
        })
    };
    written
        .chain(others)
        .map(|(it, outcome)| object(it, outcome, keep_tag(it)))
        .collect()
}

pub(super) fn unread(errors: &[CloudError], caller: &Caller) -> Vec<UnreadReport> {
    let report = |error: &CloudError| UnreadReport {
        action: error.api_call.permission(),
        error: cloud_error(error, caller),
    };
    errors.iter().map(report).collect()
}

fn object(
    finding: &Finding,
    outcome: &'static str,
    keep_tag: Option<&'static str>,
) -> ObjectReport {
    let (reason_code, reason) = coded_reason(finding);
    ObjectReport {
        kind: finding.object.kind(),
        id: finding.object.id().to_owned(),
        name: finding.object.name().map(str::to_owned),
        ownership: finding.ownership,
        workload: finding.workload.clone(),
        verdict: finding.verdict(),
        outcome,
        keep_tag,
        reason,
        reason_code,
        evidence: finding.evidence.iter().map(evidence).collect(),
        held_by: finding.held_by.iter().map(|key| key.id.clone()).collect(),
        rule: finding.object.try_as_rule_ref().map(|rule| RuleReport {
            group_id: rule.group_id.clone(),
            direction: if rule.egress { "egress" } else { "ingress" },
            protocol: rule.protocol.clone(),
            from_port: rule.from_port,
            to_port: rule.to_port,
            referenced_group_id: rule.referenced_group_id.clone(),
            description: rule.description.clone(),
            tags: rule.tags.clone(),
        }),
    }
}

fn blocker(blocker: &Blocker, outcome: &Outcome) -> Option<BlockerReport> {
    let told = BlockerText::of(blocker, outcome, Voice::CommandLine)?;
    let held = blocker.network.iter().chain(&blocker.holds);
    Some(BlockerReport {
        kind: told.kind,
        id: told.id,
        severity: if blocker.is_error() {
            "error"
        } else {
            "warning"
        },
        class: blocker.class,
        maker: told.maker,
        reason: told.reason,
        holds: held.map(|key| key.id.clone()).collect(),
        rule_ids: told.rule_ids,
        next_step: in_one_line(&told.steps),
    })
}

pub(super) fn in_one_line(steps: &[Line]) -> Option<String> {
    let line = tree::steps(steps.to_vec()).join(" ");
    line.strip_prefix("Next: ").map(str::to_owned)
}
