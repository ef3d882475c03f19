//! Decides what to do with each object of one look, and approves the writes that follow from that.

use std::collections::{BTreeMap, HashSet};

use super::gate::Gate;
use super::holders::Findings;
use super::traffic::Traffic;
use super::write::Write;
use super::{blockers, dead_network};
use crate::sweep::kinds::claim::{Claim, Claims};
use crate::sweep::kinds::network;
use crate::sweep::model::{
    Blocker, Facts, Finding, Inspection, Key, Kind, Object, Obstacle, Reason, Request, Values,
};

pub struct Decision {
    findings: Findings,
    blockers: Vec<Blocker>,
    /// Why the VPC is not deleted, in a job that was to delete it.
    obstacles: Vec<Obstacle>,
    traffic: Traffic,
    passed: HashSet<Key>,
    /// The earliest stage of a network's removal that is not over.
    stage: Option<u8>,
    /// The verdicts only assume that the cluster is gone, so no write is approved.
    is_hypothetical: bool,
}

pub fn decide(facts: &Facts) -> Decision {
    let mut claims = Claims::default();
    for object in facts.inventory.objects() {
        let spec = object.kind().spec();
        let claim = Claim::direct(facts.scope, &object, spec.has_vpc(), spec.takes_owner_tags);
        claims.add(object, claim);
    }
    // Claims run in reverse kind order, since a cluster's security group is evidence for the
    // interfaces in it. Verdicts run forward, since a group can go only after its interfaces.
    for relate in Kind::all().rev().filter_map(|kind| kind.spec().relate) {
        relate(facts, &mut claims);
    }
    let obstacles =
        (facts.options.network.as_ref()).map(|it| dead_network::claim(facts, it, &mut claims));
    let traffic = Traffic::new(facts, &claims);
    let mut gate = Gate::new(facts, &claims, &traffic);
    for judge in Kind::all().filter_map(|kind| kind.spec().judge) {
        judge(facts, &claims, &mut gate);
    }
    network::common::judge(facts, &claims, &mut gate);
    let Gate {
        findings, passed, ..
    } = gate;
    Decision {
        blockers: blockers::find(facts, &findings),
        obstacles: obstacles.unwrap_or_default(),
        stage: findings.iter().filter_map(dead_network::stage).min(),
        findings,
        traffic,
        passed,
        is_hypothetical: facts.hypothetical,
    }
}

impl Decision {
    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    pub fn blockers(&self) -> &[Blocker] {
        &self.blockers
    }

    pub fn into_parts(self) -> (Findings, Vec<Blocker>, Vec<Obstacle>) {
        (self.findings, self.blockers, self.obstacles)
    }

    /// The objects that can be removed now. Rules do not delay a group, since the same round revokes them first.
    pub fn ready(&self) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(|finding| self.is_ready(finding))
    }

    pub fn is_vetoed_by(&self, inspection: &Inspection) -> bool {
        self.traffic.objection(inspection).is_some()
            || self.traffic.fronting(inspection).next().is_some()
    }

    pub fn finds_stranger(&self, inspection: &Inspection) -> bool {
        matches!(self.traffic.objection(inspection), Some(Reason::Serves(_)))
    }

    /// The writes that remove `current`: none unless it is ready and exactly as it was judged.
    pub fn approve(&self, current: &Object, inspection: Option<&Inspection>) -> Vec<Write> {
        let spec = current.kind().spec();
        let judged = self.findings.get(&current.key());
        let stands =
            judged.is_some_and(|finding| self.is_ready(finding) && finding.object == *current);
        let cleared = inspection.map_or(!spec.is_inspected(), |inspection| {
            !self.is_vetoed_by(inspection)
        });
        if stands && cleared {
            (spec.requests)(current)
                .into_iter()
                .map(Write::approved)
                .collect()
        } else {
            Vec::new()
        }
    }

    /// The writes that add the keep tag, each with the object that it tags.
    pub fn approve_keep_tags(&self) -> impl Iterator<Item = (Write, &Finding)> {
        self.findings
            .to_tag()
            .filter(|_| !self.is_hypothetical)
            .filter_map(|it| {
                let request = Request::Tag(it.object.tagger()?, it.object.id().to_owned());
                Some((Write::approved(request), it))
            })
    }

    /// One write for each group and direction, with the rules that it revokes.
    pub fn approve_rules(&self, rules: &[&Finding]) -> Vec<(Write, Vec<&Finding>)> {
        let mut by_call: BTreeMap<(&str, bool), Vec<&Finding>> = BTreeMap::new();
        for finding in self.ready_among(rules) {
            if let Object::Rule(rule) = &finding.object {
                by_call
                    .entry((&rule.group_id, rule.egress))
                    .or_default()
                    .push(finding);
            }
        }
        let writes = by_call
            .into_iter()
            .flat_map(|((group_id, egress), findings)| {
                let request = |rule_ids| Request::RevokeRules {
                    group_id: group_id.to_owned(),
                    egress,
                    rule_ids,
                };
                in_batches(&findings, Values::PER_REVOCATION, request)
            });
        writes.collect()
    }

    /// One write for all of them, since AWS allows this call only once in three seconds.
    pub fn approve_endpoints(&self, endpoints: &[&Finding]) -> Vec<(Write, Vec<&Finding>)> {
        let ready = self
            .ready_among(endpoints)
            .filter(|it| it.object.kind() == Kind::VpcEndpoint);
        in_batches(
            &Vec::from_iter(ready),
            Values::PER_ENDPOINT_DELETION,
            Request::DeleteEndpoints,
        )
    }

    fn ready_among(&self, findings: &[&Finding]) -> impl Iterator<Item = &Finding> {
        let judged = findings
            .iter()
            .filter_map(|it| self.findings.get(&it.object.key()));
        judged.filter(|it| self.is_ready(it))
    }

    fn is_ready(&self, finding: &Finding) -> bool {
        let unheld = finding
            .held_by
            .iter()
            .all(|holder| holder.kind == Kind::SecurityGroupRule);
        let is_due = dead_network::stage(finding) <= self.stage;
        unheld && is_due && !self.is_hypothetical && self.passed.contains(&finding.object.key())
    }
}

fn in_batches<'a>(
    findings: &[&'a Finding],
    size: usize,
    request: impl Fn(Values) -> Request,
) -> Vec<(Write, Vec<&'a Finding>)> {
    let writes = findings.chunks(size).flat_map(|batch| {
        let ids = Values::batches(batch.iter().map(|it| it.object.id()), size).into_iter();
        ids.map(|ids| (Write::approved(request(ids)), batch.to_vec()))
    });
    writes.collect()
}
