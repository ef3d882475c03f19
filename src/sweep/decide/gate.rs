//! Gives each object its verdict, and is the only code that can say `remove`. Every kind passes the same checks in the
//! same order, and a kind's own code can only add objections.

use std::collections::{HashMap, HashSet};

use jiff::SignedDuration;

use super::holders::Findings;
use super::keep;
use super::traffic::Traffic;
use crate::sweep::kinds::case::{Case, Verdicts};
use crate::sweep::kinds::claim::Claims;
use crate::sweep::kinds::spec::Removal;
use crate::sweep::model::{
    ErrorKind, Facts, Finding, Hold, InstanceState, Key, Kind, NodeState, Object, Ownership, Phase,
    Reason, STALE_READ, Sign, Verdict, marks,
};

/// A node that has just been launched may not be listed yet.
const LISTING_LAG: SignedDuration = SignedDuration::from_mins(5);

pub struct Gate<'a> {
    facts: &'a Facts<'a>,
    claims: &'a Claims,
    traffic: &'a Traffic,
    kept_by_part: HashMap<Key, Reason>,
    pub findings: Findings,
    /// The objects that passed every check. Only these can be removed, whatever a finding says.
    pub passed: HashSet<Key>,
}

impl Verdicts for Gate<'_> {
    fn finding(&self, key: &Key) -> Option<&Finding> {
        self.findings.get(key)
    }

    fn objection(&self, case: &Case) -> Option<Reason> {
        self.succession(case)
            .or_else(|| case.foregone.clone())
            .or_else(|| self.keeps(case))
            .or_else(|| case.claim.doubt.clone())
            .or_else(|| case.off_limits.clone())
            .or_else(|| self.opt_in(case))
            .or_else(|| self.phase(case))
            .or_else(|| self.objections(case))
            .or_else(|| self.holders(case))
            .or_else(|| self.approved_list(case))
    }

    fn objection_to_editing(&self, group_id: &str) -> Option<Reason> {
        let Some((host, _)) = self.claims.get(Kind::SecurityGroup, group_id) else {
            return Some(Reason::RuleInKeptGroup);
        };
        self.facts
            .keeps
            .reason(host)
            .map(|_| Reason::RuleInKeptGroup)
            .or_else(|| keep::of_other_account(self.facts, host))
    }

    fn judge(&mut self, case: Case) {
        let reason = self.objection(&case).unwrap_or_else(|| {
            self.passed.insert(case.object.key());
            Reason::Leftover
        });
        let needs_keep_tag = self.needs_keep_tag(&case);
        let (hold, claim) = (self.hold(&case, &reason), case.claim);
        self.findings.insert(Finding {
            needs_keep_tag,
            object: case.object,
            ownership: if reason == Reason::Successor {
                Ownership::Foreign
            } else {
                claim.ownership
            },
            reason,
            hold,
            evidence: claim.evidence,
            creator: claim.signature.as_ref().map(|signature| signature.creator),
            workload: claim.signature.and_then(|signature| signature.workload),
            held_by: case.held_by,
        });
    }
}

impl<'a> Gate<'a> {
    pub fn new(facts: &'a Facts, claims: &'a Claims, traffic: &'a Traffic) -> Self {
        Self {
            facts,
            claims,
            traffic,
            kept_by_part: keep::by_part(facts),
            findings: Findings::among(&facts.inventory.rules),
            passed: HashSet::new(),
        }
    }

    /// A later cluster of the same name tags its objects just as this one did, so keep any that could belong to it.
    fn succession(&self, case: &Case) -> Option<Reason> {
        let is_unsure = |object: &Object| {
            self.facts.history.may_be_successors(object) || !object.kind().spec().has_vpc()
        };
        (self.facts.status.has_successor && case.claim.is_own() && is_unsure(&case.object))
            .then_some(Reason::Successor)
    }

    fn keeps(&self, case: &Case) -> Option<Reason> {
        let host = case.object.try_as_rule_ref().map(|rule| &rule.group_id);
        host.and_then(|host| self.objection_to_editing(host))
            .or_else(|| keep::reason(self.facts, &case.object, &case.claim))
            .or_else(|| {
                self.kept_by_part
                    .get(&case.object.key())
                    .filter(|_| case.claim.is_own())
                    .cloned()
            })
    }

    /// Only a proven leftover of a deleted cluster gets the keep tag. Its kind need not be in `also_remove`, since a
    /// later run may turn that on.
    fn needs_keep_tag(&self, case: &Case) -> bool {
        let (facts, object) = (self.facts, &case.object);
        let lacks_tag = |it: &Object| {
            it.tags()
                .is_some_and(|tags| !tags.keys().any(|key| marks::is_keep_tag(key)))
        };
        let is_of_live_cluster = |it: &Object| {
            it.tags()
                .into_iter()
                .flat_map(marks::all)
                .any(|mark| facts.status.neighbours.contains(mark.cluster))
        };
        let is_kept_for_now = || match self.keeps(case) {
            Some(Reason::KeepId) => true,
            Some(Reason::KeepTag(key)) => !marks::is_keep_tag(&key),
            // The group may be Terraform's, so the rule gets the tag.
            Some(Reason::RuleInKeptGroup) => object
                .try_as_rule_ref()
                .and_then(|rule| self.claims.get(Kind::SecurityGroup, &rule.group_id))
                .is_some_and(|(host, _)| lacks_tag(host) && !is_of_live_cluster(host)),
            _ => false,
        };
        let is_deleted = match facts.status.phase {
            Phase::Alive => false,
            Phase::Deleting => !facts.options.needs_dead_cluster,
            Phase::Gone => true,
        };
        // A later run may not know when the cluster was created, and would then take an older volume for a leftover.
        let is_proven = (object.kind() == Kind::Volume
            && case.claim.doubt == Some(Reason::OlderThanCluster))
            || (case.claim.is_own() && case.claim.doubt.is_none());
        // An instance's ENI can outlive the instance. No sweep removes any other object whose fate is foregone, so it needs no tag.
        let is_open = case.foregone.is_none()
            || object
                .try_as_interface_ref()
                .is_some_and(|it| !it.requester_managed);
        is_deleted
            && is_proven
            && is_open
            && is_kept_for_now()
            && lacks_tag(object)
            && self.succession(case).is_none()
            && case.off_limits.is_none()
            && keep::unless_kept_by_user(facts, object, &case.claim).is_none()
    }

    fn opt_in(&self, case: &Case) -> Option<Reason> {
        let Facts { scope, options, .. } = self.facts;
        let is_wanted = options.removes(case.object.kind()) || scope.singles_out(&case.object);
        (!is_wanted).then_some(Reason::NotEnabled)
    }

    /// A pod's ENI stays while its node lives. Everything else stays while the cluster lives.
    fn phase(&self, case: &Case) -> Option<Reason> {
        match case
            .node
            .as_ref()
            .filter(|_| case.object.kind() == Kind::NetworkInterface)
        {
            Some(node) => node_objection(self.facts, &self.findings, node, &case.object),
            // A node group or Fargate profile must go before its cluster can, unless deletion protection keeps that.
            None if case.object.kind().spec().removal == Removal::WithCluster => self
                .facts
                .status
                .signs
                .contains(&Sign::Protection)
                .then_some(Reason::ClusterAlive),
            None => (self.facts.phase() == Phase::Alive).then_some(Reason::ClusterAlive),
        }
    }

    /// The first objection from the kind's own judge, from an inspection, or from AWS refusing the delete.
    fn objections(&self, case: &Case) -> Option<Reason> {
        let key = case.object.key();
        let inspected = || {
            self.traffic
                .objection(self.facts.history.objections.get(&key)?)
        };
        let refused = || {
            self.facts
                .final_errors
                .get(&key)
                .map(|error| match error.kind {
                    ErrorKind::Protected => Reason::Protected(vec![error.protection()]),
                    _ => Reason::Refused(error.clone()),
                })
        };
        case.objection.clone().or_else(inspected).or_else(refused)
    }

    fn holders(&self, case: &Case) -> Option<Reason> {
        match self.worst_hold(case)? {
            Hold::Leaving => None,
            Hold::Choice => Some(Reason::Needed),
            Hold::Foreign | Hold::Stuck => Some(Reason::Held),
        }
    }

    /// Checked last, so that `reap`'s plan can only narrow what would be removed.
    fn approved_list(&self, case: &Case) -> Option<Reason> {
        if self.facts.options.needs_dead_cluster && self.facts.phase() != Phase::Gone {
            return Some(Reason::ClusterAlive);
        }
        let only = self.facts.restrictions.only.as_ref()?;
        (!only.contains(&case.object.incarnation())).then_some(Reason::NotPlanned)
    }

    fn worst_hold(&self, case: &Case) -> Option<Hold> {
        case.held_by
            .iter()
            .map(|key| self.hold_of(self.facts, key))
            .max()
    }

    fn hold(&self, case: &Case, reason: &Reason) -> Hold {
        let is_chosen = reason.is_users_keep()
            || reason.may_be_adopted()
            || *reason == Reason::SharesWithOwner
            || case.claim.is_own();
        match reason {
            Reason::PartOf | Reason::Held => self.worst_hold(case).unwrap_or(Hold::Foreign),
            _ if reason.verdict() != Verdict::Keep => Hold::Leaving,
            _ if reason.is_hopeless() => Hold::Stuck,
            _ if is_chosen => Hold::Choice,
            _ => Hold::Foreign,
        }
    }
}

/// The CNI makes an interface before it attaches it, so "detached" proves nothing while the node lives.
fn node_objection(
    facts: &Facts,
    findings: &Findings,
    node: &str,
    object: &Object,
) -> Option<Reason> {
    let unconfirmed = Some(Reason::NodeUnconfirmed(node.to_owned()));
    match facts.history.nodes.get(node).map(|known| known.state) {
        Some(NodeState::Seen(InstanceState::Terminated)) => None,
        Some(NodeState::Seen(_)) => match findings.get(&Key::new(Kind::Instance, node)) {
            Some(instance) if instance.hold == Hold::Leaving => {
                Some(Reason::NodeEnding(node.to_owned()))
            }
            _ => Some(Reason::NodeLives(node.to_owned())),
        },
        Some(NodeState::MissingSince(missing)) => {
            let since = object.date().unwrap_or(missing);
            let age = facts.inventory.taken.duration_since(since);
            match facts.phase() {
                Phase::Alive if age < LISTING_LAG => unconfirmed,
                // Nothing launches nodes any more, so only a stale read can hide one.
                Phase::Deleting if age < STALE_READ => {
                    Some(Reason::NodeJustMissed(node.to_owned()))
                }
                Phase::Alive | Phase::Deleting | Phase::Gone => None,
            }
        }
        None => unconfirmed,
    }
}
