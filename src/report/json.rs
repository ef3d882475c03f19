//! The JSON report. Keys may be added, and never changed or taken away.

use std::collections::HashSet;
use std::io::{self};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::blockers::Told;
use super::describe::{coded_reason, evidence, verdict_name};
use super::prose::Line;
use super::{Voice, life};
use crate::sweep::model::{
    Blocker, Caller, Class, ClusterStatus, Finding, Key, Ownership, Scope, Verdict,
};
use crate::sweep::run::outcome::{Ending, Outcome};

const FORMAT_VERSION: u32 = 1;

pub fn report(outcomes: &[Outcome]) -> Value {
    let scopes = outcomes.iter().map(|outcome| {
        let blockers = outcome
            .blockers
            .iter()
            .filter_map(|it| blocker(it, outcome));
        scope(
            &outcome.scope,
            &outcome.caller,
            outcome.status.as_ref(),
            ending(&outcome.ending),
            objects(outcome),
            blockers.collect(),
        )
    });
    document(scopes.collect())
}

pub fn of_destroy(
    outcomes: &[Outcome],
    rounds: usize,
    forgotten: &[String],
    backups: &[PathBuf],
) -> Value {
    let backups = Vec::from_iter(backups.iter().map(|path| json!(path.to_string_lossy())));
    with_rounds(report(outcomes), rounds as u64, json!(forgotten), backups)
}

/// One for all of Terragrunt's units, from each one's own.
pub fn of_units(reports: Vec<Value>) -> Value {
    let all = |key| reports.iter().filter_map(move |report| report.get(key));
    let joined = |key| Vec::from_iter(all(key).filter_map(Value::as_array).flatten().cloned());
    let rounds = all("rounds").filter_map(Value::as_u64).max().unwrap_or(0);
    with_rounds(
        document(joined("scopes")),
        rounds,
        json!(joined("forgotten")),
        joined("backups"),
    )
}

fn with_rounds(mut report: Value, rounds: u64, forgotten: Value, backups: Vec<Value>) -> Value {
    let more = [
        ("rounds", json!(rounds)),
        ("forgotten", forgotten),
        ("backups", json!(backups)),
    ];
    report
        .as_object_mut()
        .into_iter()
        .for_each(|keys| keys.extend(more.clone().map(|(key, value)| (key.to_owned(), value))));
    report
}

pub fn write(path: &Path, outcomes: &[Outcome]) -> io::Result<()> {
    write_document(path, &report(outcomes))
}

/// For a run that failed before its first look, so that no earlier report is mistaken for its own.
pub fn write_unstarted(path: &Path, of: &Scope, caller: &Caller) -> io::Result<()> {
    write_document(
        path,
        &document(vec![scope(
            of,
            caller,
            None,
            "failed",
            Vec::new(),
            Vec::new(),
        )]),
    )
}

fn document(scopes: Vec<Value>) -> Value {
    json!({ "format_version": FORMAT_VERSION, "scopes": scopes })
}

fn scope(
    scope: &Scope,
    caller: &Caller,
    status: Option<&ClusterStatus>,
    ending: &str,
    objects: Vec<Value>,
    blockers: Vec<Value>,
) -> Value {
    json!({
        "account_id": caller.account_id,
        "region": caller.region,
        "vpc_id": scope.vpc_id,
        "cluster_name": scope.cluster_name,
        "phase": status.map(|status| status.phase.name()),
        "state": status.map(ClusterStatus::state),
        "signs_of_life": Vec::from_iter(status.into_iter().flat_map(life::all_signs)),
        "ending": ending,
        "objects": objects,
        "blockers": blockers,
    })
}

fn ending(ending: &Ending) -> &'static str {
    match ending {
        Ending::Clear => "clear",
        Ending::Idle => "idle",
        Ending::Surveyed => "reported",
        Ending::Blocked => "blocked",
        Ending::StayedAlive => "stayed_alive",
        Ending::NameInUse => "name_in_use",
        Ending::Protected => "protected",
        Ending::TooMany { .. } => "too_many",
        Ending::TimedOut(_) => "timed_out",
        Ending::Failed(_) => "failed",
        Ending::Interrupted => "interrupted",
    }
}

/// What was removed, then everything else that the last look saw.
pub fn objects(outcome: &Outcome) -> Vec<Value> {
    let written = outcome.removed.iter().map(|finding| (finding, "removed"));
    let written: Vec<_> = written
        .chain(
            outcome
                .unconfirmed
                .iter()
                .map(|finding| (finding, "unconfirmed")),
        )
        .collect();
    let identity = |finding: &Finding| (finding.object.key(), finding.object.created());
    let listed: HashSet<(Key, _)> = written
        .iter()
        .map(|(finding, _)| identity(finding))
        .collect();
    let others = outcome
        .findings
        .iter()
        .filter(|finding| !listed.contains(&identity(finding)));
    let others = others.map(|finding| {
        (
            finding,
            if finding.verdict() == Verdict::Keep {
                "kept"
            } else {
                "pending"
            },
        )
    });
    written
        .iter()
        .copied()
        .chain(others)
        .map(|(finding, outcome)| object(finding, outcome))
        .collect()
}

fn object(finding: &Finding, outcome: &str) -> Value {
    let (reason_code, reason) = coded_reason(finding);
    let rule = match finding.object.try_as_rule_ref() {
        Some(rule) => json!({
            "group_id": rule.group_id,
            "direction": if rule.egress { "egress" } else { "ingress" },
            "protocol": rule.protocol,
            "from_port": rule.from_port,
            "to_port": rule.to_port,
            "referenced_group_id": rule.referenced_group_id,
            "description": rule.description,
            "tags": rule.tags,
        }),
        None => Value::Null,
    };
    json!({
        "kind": finding.object.kind().name(),
        "id": finding.object.id(),
        "name": finding.object.name(),
        "ownership": match finding.ownership {
            Ownership::Own => "cluster",
            Ownership::Likely => "likely",
            Ownership::Foreign => "other",
        },
        "workload": finding.workload,
        "verdict": verdict_name(finding.verdict()),
        "outcome": outcome,
        "reason": reason,
        "reason_code": reason_code,
        "evidence": Vec::from_iter(finding.evidence.iter().map(evidence)),
        "held_by": Vec::from_iter(finding.held_by.iter().map(|key| &key.id)),
        "rule": rule,
    })
}

fn blocker(blocker: &Blocker, outcome: &Outcome) -> Option<Value> {
    let told = Told::of(blocker, outcome, Voice::CommandLine)?;
    let holds = blocker
        .network
        .iter()
        .chain(&blocker.holds)
        .map(|key| &key.id);
    Some(json!({
        "kind": told.kind,
        "id": told.id,
        "severity": if blocker.is_error() { "error" } else { "warning" },
        "class": match blocker.class {
            Class::HoldsCluster => "holds_cluster",
            Class::Own => "own",
            Class::Kept => "kept",
            Class::Doubtful => "doubtful",
            Class::OutlivesEks => "outlives_eks",
            Class::OtherMaker => "other_maker",
            Class::Unknown => "unknown",
        },
        "maker": told.maker,
        "reason": told.reason,
        "holds": Vec::from_iter(holds),
        "rule_ids": told.rule_ids,
        "next_step": in_one_line(&told.steps),
    }))
}

pub(super) fn in_one_line(steps: &[Line]) -> Option<String> {
    (!steps.is_empty()).then(|| Vec::from_iter(steps.iter().map(Line::to_string)).join(" Or: "))
}

pub fn write_document(path: &Path, report: &Value) -> io::Result<()> {
    super::file::write(path, format!("{report:#}\n").as_bytes())
}
