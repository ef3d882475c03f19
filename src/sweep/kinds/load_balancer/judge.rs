//! Load balancers and target groups.

use crate::sweep::decide::holders::Findings;
use crate::sweep::decide::{Facts, keep};
use crate::sweep::kinds::claim::{Claim, Claims};
use crate::sweep::kinds::traffic::Traffic;
use crate::sweep::model::{Key, Kind, Object, Ownership, Phase, Reason};

pub fn judge(facts: &Facts, claims: &Claims, traffic: &Traffic, findings: &mut Findings) {
    let reason_to_stay = |object: &Object, claim: &Claim| {
        keep::reason(facts, object, claim)
            .or_else(|| (facts.phase() == Phase::Alive).then_some(Reason::ClusterAlive))
            .or_else(|| traffic.remembered_objection(facts, object))
            .or_else(|| facts.refusal(object))
    };
    let objection = |object: &Object| facts.memory.objections.get(&object.key());
    // One that stands behind another follows it, so it is judged last.
    let (behind, in_front): (Vec<_>, Vec<_>) =
        claims.all(Kind::LoadBalancer).partition(|(object, _)| {
            objection(object).is_some_and(|found| !found.fronted_by.is_empty())
        });
    for (object, claim) in in_front.into_iter().chain(behind) {
        let Object::Balancer(balancer) = object else {
            continue;
        };
        let on_likely_group = |id: &String| {
            claims
                .get(Kind::SecurityGroup, id)
                .is_some_and(|(_, claim)| claim.ownership == Ownership::Likely)
        };
        let is_likely = !claim.is_own()
            && claim.signature.is_some()
            && balancer.groups.iter().any(on_likely_group);
        let claim = if is_likely {
            &claim.clone().likely(Reason::Unproven)
        } else {
            claim
        };
        let fronting = objection(object)
            .into_iter()
            .flat_map(|inspection| traffic.fronting(inspection));
        let held_by: Vec<Key> = fronting
            .map(|arn| Key::new(Kind::LoadBalancer, arn))
            .collect();
        let reason =
            reason_to_stay(object, claim).unwrap_or_else(|| findings.reason_behind(&held_by));
        findings.add(object.clone(), claim, reason, held_by);
    }
    for (object, claim) in claims.all(Kind::TargetGroup) {
        let Object::TargetGroup(group) = object else {
            continue;
        };
        let balancers = group
            .balancer_arns
            .iter()
            .map(|arn| Key::new(Kind::LoadBalancer, arn));
        let held_by: Vec<Key> = balancers
            .filter(|key| findings.get(key).is_some())
            .collect();
        let reason =
            reason_to_stay(object, claim).unwrap_or_else(|| findings.reason_behind(&held_by));
        findings.add(object.clone(), claim, reason, held_by);
    }
}
