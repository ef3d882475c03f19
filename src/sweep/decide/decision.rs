//! The verdicts of one look, and the gate through which every write passes.

use std::collections::BTreeMap;

use super::Facts;
use super::holders::Findings;
use super::write::Write;
use crate::sweep::kinds::traffic::Traffic;
use crate::sweep::model::{Finding, Inspection, Kind, Object, Values, Verdict};
use crate::sweep::run::inspect;

const RULES_PER_CALL: usize = 100;

pub struct Decision {
    findings: Findings,
    traffic: Traffic,
    hypothetical: bool,
}

impl Decision {
    pub fn new(facts: &Facts, findings: Findings, traffic: Traffic) -> Self {
        Self {
            findings,
            traffic,
            hypothetical: facts.hypothetical,
        }
    }

    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    pub fn into_findings(self) -> Findings {
        self.findings
    }

    /// To be removed, with nothing left that must go first. A group's rules go together with it.
    pub fn ready(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|finding| self.is_ready(finding))
    }

    pub fn objects_to(&self, inspection: &Inspection) -> bool {
        self.traffic.objection(inspection).is_some()
            || self.traffic.fronting(inspection).next().is_some()
    }

    /// The writes that remove `current`: none unless it is ready and exactly as it was judged.
    pub fn approve(&self, current: &Object, inspection: Option<&Inspection>) -> Vec<Write> {
        let judged = self.findings.get(&current.key());
        let stands =
            judged.is_some_and(|finding| self.is_ready(finding) && finding.object == *current);
        let cleared = inspection.map_or(!inspect::is_needed(current.kind()), |inspection| {
            !self.objects_to(inspection)
        });
        if stands && cleared {
            Write::removing(current)
        } else {
            Vec::new()
        }
    }

    /// One write for each group and direction, with the rules that it revokes.
    pub fn approve_rules(&self, rules: &[&Finding]) -> Vec<(Write, Vec<&Finding>)> {
        let mut by_call: BTreeMap<(&str, bool), Vec<&Finding>> = BTreeMap::new();
        for finding in rules
            .iter()
            .filter_map(|rule| self.findings.get(&rule.object.key()))
        {
            if let (Object::Rule(rule), true) = (&finding.object, self.is_ready(finding)) {
                by_call
                    .entry((&rule.group_id, rule.egress))
                    .or_default()
                    .push(finding);
            }
        }
        let mut writes = Vec::new();
        for ((group_id, egress), findings) in by_call {
            for batch in findings.chunks(RULES_PER_CALL) {
                let ids = Values::batches(
                    batch.iter().map(|finding| finding.object.id()),
                    RULES_PER_CALL,
                );
                writes.extend(
                    ids.into_iter()
                        .map(|ids| (Write::revoking(group_id, egress, ids), batch.to_vec())),
                );
            }
        }
        writes
    }

    fn is_ready(&self, finding: &Finding) -> bool {
        let unheld = finding
            .held_by
            .iter()
            .all(|holder| holder.kind == Kind::SecurityGroupRule);
        !self.hypothetical && finding.verdict() == Verdict::Remove && unheld
    }
}
