//! The verdicts on one scope, as tables.

use std::collections::BTreeMap;

use itertools::{Itertools, chain};

use super::Printout;
use crate::report::prose::Prose;
use crate::report::{Level, describe, life};
use crate::sweep::model::{ClusterStatus, Finding, Key, Phase, Verdict};
use crate::sweep::run::outcome::Outcome;

/// The phase, with what keeps a live cluster alive.
pub(super) fn phase(status: &ClusterStatus) -> String {
    let signs = chain(status.eks_status.clone(), describe::compute(status)).join(", ");
    match status.phase {
        _ if status.is_unclear() => "unclear".to_owned(),
        Phase::Alive if !signs.is_empty() => format!("alive ({signs})"),
        Phase::Deleting => "being deleted".to_owned(),
        phase => <&str>::from(phase).to_owned(),
    }
}

pub(super) fn heading(outcome: &Outcome) -> Printout {
    let title = match (&outcome.scope.cluster_name, &outcome.status) {
        (Some(name), Some(status)) => format!("Cluster {name} is {}", phase(status)),
        (Some(name), None) => format!("Cluster {name}"),
        (None, _) if outcome.scope.has_owner() => "Objects with the owner tags".to_owned(),
        (None, _) => "No dead cluster has left anything".to_owned(),
    };
    let (caller, mut printout) = (&outcome.caller, Printout::default());
    let place = format!(
        "{}, {}, account {}",
        outcome.scope.vpc_id, caller.region, caller.account_id
    );
    printout.heading(&title, &place);
    printout
}

/// The signs of life that the heading does not already give.
pub(super) fn signs(outcome: &Outcome) -> Printout {
    let signs = outcome.status.iter().flat_map(life::other_signs);
    Printout::of_list(Level::Note, "Signs of life", Prose::from_iter(signs))
}

/// A cluster name that was only found in tags gets a `sweep` command only if the cluster is dead.
pub(super) fn may_offer_sweep(outcome: &Outcome) -> bool {
    !outcome.scope.is_name_found || outcome.is_dead()
}

pub(super) fn is_alive(outcome: &Outcome) -> bool {
    let has_cluster = outcome.scope.cluster_name.is_some();
    has_cluster
        && outcome
            .status
            .as_ref()
            .is_some_and(|status| status.phase == Phase::Alive)
}

/// One table for each verdict. What has nothing to do with the cluster is left out.
pub(super) fn tables(outcome: &Outcome) -> Printout {
    let (relevant, mut printout) = (relevant(outcome), Printout::default());
    let removal = if is_alive(outcome) {
        "To remove once the cluster is gone"
    } else {
        "To remove"
    };
    for (title, verdict) in [
        (removal, Verdict::Remove),
        ("To wait for", Verdict::Wait),
        ("To keep", Verdict::Keep),
    ] {
        let findings = relevant
            .iter()
            .filter(|finding| finding.verdict() == verdict && !finding.is_guarded());
        printout.table(title, findings.copied().map(row));
    }
    printout
}

/// What is or may be the cluster's, what has its mark, and what a run would wait for.
fn relevant(outcome: &Outcome) -> Vec<&Finding> {
    let findings = &outcome.findings;
    let claimed = findings.iter().filter(|it| it.concerns_cluster());
    let wholes = claimed
        .chain(findings.pending(&outcome.scope))
        .map(|it| findings.whole_of(it));
    let by_key: BTreeMap<Key, &Finding> = wholes.map(|whole| (whole.object.key(), whole)).collect();
    by_key.into_values().collect()
}

pub(super) fn row(finding: &Finding) -> [String; 3] {
    let object = &finding.object;
    let origin = match object.try_as_rule_ref() {
        Some(rule) => Some(format!(
            "in {}, names {}",
            rule.group_id, rule.referenced_group_id
        )),
        None => (finding.workload.clone())
            .or_else(|| finding.creator.map(|creator| format!("made by {creator}"))),
    };
    let reason = (finding.verdict() != Verdict::Remove).then(|| describe::reason(finding));
    let details = reason.into_iter().chain(origin).join("; ");

    [
        object.kind().spec().noun.to_owned(),
        describe::short_id(object).to_owned(),
        details,
    ]
}
