//! Security groups, and exactly the rules that name one that is being removed.

use std::collections::HashMap;
use std::sync::Arc;

use crate::sweep::decide::holders::Findings;
use crate::sweep::decide::{Facts, keep};
use crate::sweep::kinds::claim::{Claim, Claims};
use crate::sweep::model::{Evidence, Key, Kind, Object, Phase, Purpose, Reason, Rule};

pub fn judge(facts: &Facts, claims: &Claims, findings: &mut Findings) {
    let mut holders = Holders::new(facts);
    for (object, claim) in claims.all(Kind::SecurityGroup) {
        let mut held_by = holders.users.remove(object.id()).unwrap_or_default();
        let hosts = holders.hosts.remove(object.id()).unwrap_or_default();
        let reason = match reason_to_stay(facts, object, claim) {
            Some(reason) => reason,
            None => findings.reason_behind(&held_by),
        };
        if reason != Reason::Leftover {
            held_by.extend(hosts.iter().map(|host| Key::new(Kind::SecurityGroup, host)));
            findings.add(object.clone(), claim, reason, held_by);
            continue;
        }

        let rules = holders.rules.remove(object.id()).unwrap_or_default();
        let objections: Vec<_> = rules
            .iter()
            .map(|rule| rule_objection(facts, claims, rule))
            .collect();
        let untouchable_host = hosts
            .iter()
            .find(|host| host_objection(facts, claims, host).is_some());
        let group_goes = untouchable_host.is_none() && objections.iter().all(Option::is_none);
        // A rule goes only with the group that it names, so one that must stay spares the others.
        for (rule, objection) in rules.into_iter().zip(objections) {
            let Some(reason) = objection.or(group_goes.then_some(Reason::Leftover)) else {
                continue;
            };
            let rule_object = Object::Rule(rule.clone());
            let claim = Claim::direct(facts, &rule_object)
                .proven_by([Evidence::NamesRemovedGroup(object.id().to_owned())]);
            let users = held_by
                .iter()
                .filter(|key| key.kind != Kind::SecurityGroupRule)
                .cloned()
                .collect();
            held_by.push(rule_object.key());
            findings.add(
                rule_object,
                &claim,
                reason,
                if group_goes { users } else { Vec::new() },
            );
        }
        let reason = match findings.reason_behind(&held_by) {
            Reason::Leftover if !group_goes => Reason::Needed,
            reason => reason,
        };
        findings.add(object.clone(), claim, reason, held_by);
    }
}

fn reason_to_stay(facts: &Facts, object: &Object, claim: &Claim) -> Option<Reason> {
    keep::reason(facts, object, claim).or_else(|| match facts.phase() {
        Phase::Alive | Phase::Deleting
            if claim.has_purpose(&Purpose::ClusterGroup)
                || facts.memory.cluster_group.as_deref() == Some(object.id()) =>
        {
            Some(facts.left_to_eks())
        }
        Phase::Alive => Some(Reason::ClusterAlive),
        Phase::Deleting | Phase::Gone => facts.refusal(object),
    })
}

fn rule_objection(facts: &Facts, claims: &Claims, rule: &Arc<Rule>) -> Option<Reason> {
    let object = Object::Rule(rule.clone());
    host_objection(facts, claims, &rule.group_id)
        .or_else(|| keep::by_user(facts.scope, &object))
        .or_else(|| keep::contest(facts.scope, &object))
        .or_else(|| {
            facts
                .scope
                .managed
                .get(&rule.id)
                .cloned()
                .map(Reason::InState)
        })
        .or_else(|| facts.refusal(&object))
}

/// Why no rule of this group may be revoked.
fn host_objection(facts: &Facts, claims: &Claims, host_id: &str) -> Option<Reason> {
    let Some((host, _)) = claims.get(Kind::SecurityGroup, host_id) else {
        return Some(Reason::RuleInKeptGroup);
    };
    keep::by_user(facts.scope, host)
        .map(|_| Reason::RuleInKeptGroup)
        .or_else(|| keep::of_other_account(facts, host))
}

/// By the id of the group that they hold.
#[derive(Default)]
struct Holders<'a> {
    users: HashMap<&'a str, Vec<Key>>,
    /// Other groups with a rule that names it. A group's rules about itself hold nothing.
    hosts: HashMap<&'a str, Vec<&'a str>>,
    rules: HashMap<&'a str, Vec<&'a Arc<Rule>>>,
}

impl<'a> Holders<'a> {
    fn new(facts: &Facts<'a>) -> Self {
        let (inventory, mut holders) = (facts.inventory, Self::default());
        let users = (inventory
            .instances
            .iter()
            .map(|user| (Kind::Instance, &user.id, &user.groups)))
        .chain(
            inventory
                .balancers
                .iter()
                .map(|user| (Kind::LoadBalancer, &user.id, &user.groups)),
        )
        .chain(
            inventory
                .interfaces
                .iter()
                .map(|user| (Kind::NetworkInterface, &user.id, &user.groups)),
        );
        for (kind, id, groups) in users {
            for group in groups {
                holders
                    .users
                    .entry(group)
                    .or_default()
                    .push(Key::new(kind, id));
            }
        }
        for host in &inventory.groups {
            for named in host.references.iter().filter(|named| **named != host.id) {
                holders.hosts.entry(named).or_default().push(&host.id);
            }
        }
        for rule in &inventory.rules {
            let host_is_listed = holders
                .hosts
                .get(rule.referenced_group_id.as_str())
                .is_some_and(|hosts| hosts.contains(&rule.group_id.as_str()));
            if host_is_listed {
                holders
                    .rules
                    .entry(&rule.referenced_group_id)
                    .or_default()
                    .push(rule);
            }
        }
        holders
    }
}
