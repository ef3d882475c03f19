//! Instances. Only Karpenter's and those selected by `owner_tags` are ever terminated.

use std::collections::HashSet;

use super::claim::{Claim, Claims};
use super::traffic::Traffic;
use crate::sweep::decide::holders::Findings;
use crate::sweep::decide::{Facts, keep};
use crate::sweep::model::{
    Evidence, Instance, InstanceState, Kind, Object, Phase, Purpose, Reason, marks,
};

pub fn judge(facts: &Facts, claims: &Claims, traffic: &Traffic, findings: &mut Findings) {
    let matched_keys = facts
        .inventory
        .without_vpc
        .objects
        .iter()
        .filter(|object| object.kind() == Kind::KeyPair);
    let matched_keys: HashSet<&str> = matched_keys.filter_map(Object::name).collect();
    for (object, claim) in claims.all(Kind::Instance) {
        let Object::Instance(instance) = object else {
            continue;
        };
        let is_member = marks::membership(facts.scope, &instance.tags).is_some();
        if is_member && claim.signature.is_none() {
            // Its life is what keeps the cluster alive, so not even `owner_tags` ends it.
            findings.add(
                object.clone(),
                &claim.clone().proven_by([]),
                compute(facts, instance),
                Vec::new(),
            );
        } else if instance.managed && !claim.has_purpose(&Purpose::AutoModeInstance) {
            // Another service operates it, and copies its own resource's tags onto it.
            let claim = claim.clone().foreign(Reason::NotOurs);
            let reason = reason(facts, traffic, instance, object, &claim);
            findings.add(object.clone(), &claim, reason, Vec::new());
        } else if !claim.is_own() && was_left_bare(claims, &matched_keys, instance) {
            findings.add(
                object.clone(),
                &claim.clone().likely(Reason::SharesWithOwner),
                Reason::SharesWithOwner,
                Vec::new(),
            );
        } else {
            findings.add(
                object.clone(),
                claim,
                reason(facts, traffic, instance, object, claim),
                Vec::new(),
            );
        }
    }
}

fn compute(facts: &Facts, instance: &Instance) -> Reason {
    match instance.state {
        InstanceState::Live if facts.hypothetical => Reason::ClusterCompute,
        InstanceState::Live => Reason::ClusterAlive,
        InstanceState::ShuttingDown | InstanceState::Terminated => Reason::ShuttingDown,
    }
}

fn reason(
    facts: &Facts,
    traffic: &Traffic,
    instance: &Instance,
    object: &Object,
    claim: &Claim,
) -> Reason {
    if instance.state != InstanceState::Live {
        return Reason::ShuttingDown;
    }
    if let Some(reason) = keep::reason(facts, object, claim) {
        return reason;
    }
    if claim.has_purpose(&Purpose::AutoModeInstance) {
        return facts.left_to_eks();
    }
    if !facts.scope.removes(Kind::Instance) {
        return Reason::NotEnabled;
    }
    if facts.phase() == Phase::Alive {
        return Reason::ClusterAlive;
    }
    traffic
        .remembered_objection(facts, object)
        .or_else(|| facts.refusal(object))
        .unwrap_or(Reason::Leftover)
}

/// A launch whose tagging call was throttled leaves an instance that only its group or key gives away.
fn was_left_bare(claims: &Claims, matched_keys: &HashSet<&str>, instance: &Instance) -> bool {
    let is_matched = |id: &String| {
        claims
            .get(Kind::SecurityGroup, id)
            .is_some_and(|(_, claim)| {
                claim
                    .evidence
                    .iter()
                    .any(|proof| matches!(proof, Evidence::OwnerTags(_)))
            })
    };
    let shares_key = instance
        .key_name
        .as_deref()
        .is_some_and(|name| matched_keys.contains(name));
    let is_bare = instance.tags.keys().all(|key| key.starts_with("aws:"));
    instance.state == InstanceState::Live
        && is_bare
        && (shares_key || instance.groups.iter().any(is_matched))
}
