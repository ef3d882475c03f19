//! Decides whose a security group is when its cluster tag is missing, or names another cluster.

use std::collections::HashMap;

use crate::sweep::kinds::claim::{Claim, Claims};
use crate::sweep::model::services::{self, BALANCER_PREFIX};
use crate::sweep::model::{Depth, Evidence, Facts, Kind, Object, Purpose, Reason};

pub fn relate(facts: &Facts, claims: &mut Claims) {
    let exclusive = facts.inventory.groups.iter().filter(|group| {
        facts.scope.guarded_groups.contains(&group.id)
            && facts.inventory.is_exclusive(facts.scope, group)
    });
    let named_by: HashMap<&str, &String> = exclusive
        .flat_map(|guarded| {
            guarded
                .references
                .iter()
                .map(|named| (named.as_str(), &guarded.id))
        })
        .collect();
    claims.revise(Kind::SecurityGroup, |claims, object, claim| {
        let service = object
            .try_as_group_ref()
            .and_then(|it| services::owner_of_group(it));
        if let Some(owner) = service.filter(|_| !claim.is_own()) {
            return Some(claim.clone().foreign(Reason::Service(owner)));
        }
        let guarded = named_by.get(object.id()).copied();
        (!claim.is_own() && claim.signature.is_some())
            .then(|| by_relation(facts, claims, object, claim.clone(), guarded))
    });
}

fn by_relation(
    facts: &Facts,
    claims: &Claims,
    object: &Object,
    claim: Claim,
    named_by: Option<&String>,
) -> Claim {
    let unmarked = facts.scope.contest(object).is_none();
    if let (true, Some(Purpose::ClassicBalancerGroup { balancer })) = (unmarked, claim.purpose()) {
        let remembered = facts.history.adopted_groups.get(object.id()).cloned();
        let proof = match claims.get(Kind::LoadBalancer, balancer) {
            Some((_, of_balancer)) => of_balancer
                .is_own()
                .then(|| vec![Evidence::OfOwnBalancer(balancer.clone())]),
            None => remembered.or_else(|| without_balancer(facts, balancer, named_by)),
        };
        return match proof {
            Some(evidence) => claim.proven_by(evidence),
            None if claims.get(Kind::LoadBalancer, balancer).is_none() => {
                claim.likely(Reason::Unproven)
            }
            None => claim,
        };
    }
    // A guarded group references this one, so the cluster's controller may have made it under another cluster name.
    match named_by {
        Some(_) => claim.likely(Reason::Unproven),
        None => claim,
    }
}

fn without_balancer(
    facts: &Facts,
    balancer: &str,
    named_by: Option<&String>,
) -> Option<Vec<Evidence>> {
    if facts
        .history
        .own_balancers
        .contains(&format!("{BALANCER_PREFIX}{balancer}"))
    {
        return Some(vec![Evidence::OfOwnBalancer(balancer.to_owned())]);
    }
    // Only a fresh listing of balancers shows that one is gone.
    let guarded = named_by.filter(|_| facts.inventory.depth >= Depth::Full)?;
    Some(vec![
        Evidence::BalancerGone(balancer.to_owned()),
        Evidence::NamedByGuardedGroup(guarded.clone()),
    ])
}
