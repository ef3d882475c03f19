//! What stops EKS from deleting the cluster: deletion protection, node groups, Fargate profiles and capabilities.

use super::explained::Explained;
use super::holders::Findings;
use crate::sweep::model::{
    Blocker, Cause, Class, ClusterPart, Facts, Part, Severity, Sign, Verdict,
};

pub fn find(facts: &Facts, findings: &Findings, explained: &Explained) -> Vec<Blocker> {
    let signs = &facts.status.signs;
    let is_listed = |part: &&Part| {
        signs.iter().any(|sign| matches!(sign, Sign::Part { part: kind, name, .. } if (*kind, name) == (part.kind, &part.name)))
    };
    let parts = Vec::from_iter(
        facts
            .inventory
            .parts
            .iter()
            .map(AsRef::as_ref)
            .filter(is_listed),
    );
    let is_in_state = |part: &Part| facts.managed.deletes(&part.arn);
    let severity = |part: &Part| {
        let deleting = &facts.history.deleting_parts;
        let finding = findings.part(part.kind, &part.name);
        match part.status.as_str() {
            "DELETING" => None,
            _ if finding.is_some_and(|it| it.verdict() != Verdict::Keep) => None,
            // The run saw the delete begin and then fail, so Terraform has given up on it.
            "DELETE_FAILED" if deleting.contains(&(part.kind, part.name.clone())) => {
                Some(Severity::Hopeless)
            }
            // The part is not in state. Terraform deletes those that are, and then its one DeleteCluster call fails.
            _ if !is_in_state(part) && explained.has_cluster(&part.cluster) => {
                let others_go = parts.iter().any(|it| is_in_state(it) || it.is_deleting());
                Some(if others_go {
                    Severity::Error
                } else {
                    Severity::Hopeless
                })
            }
            "CREATE_FAILED" if is_in_state(part) => None,
            "CREATE_FAILED" | "DELETE_FAILED" => Some(Severity::Warning),
            // A destroy has begun to delete other parts, and has left this one out.
            _ => (!is_in_state(part)
                && deleting
                    .iter()
                    .any(|(other, _)| *other != ClusterPart::Addon))
            .then_some(Severity::Warning),
        }
    };
    let protection = signs
        .contains(&Sign::Protection)
        .then_some((Cause::Protection, Severity::Hopeless));
    let of_parts = parts
        .iter()
        .filter_map(|it| Some((Cause::Part((*it).clone()), severity(it)?)));
    let blocker = |(cause, severity)| Blocker {
        cause,
        class: Class::HoldsCluster,
        severity,
        holds: Vec::new(),
        network: None,
    };
    protection
        .into_iter()
        .chain(of_parts)
        .map(blocker)
        .collect()
}
