//! Judges security groups, and the rules that reference a group which is to be deleted.

use std::collections::HashMap;
use std::sync::Arc;

use crate::sweep::kinds::case::{Case, Verdicts};
use crate::sweep::kinds::claim::Claims;
use crate::sweep::kinds::network::group_association;
use crate::sweep::model::{Evidence, Facts, Key, Kind, Phase, Purpose, Reason, Rule};

pub fn judge(facts: &Facts, claims: &Claims, verdicts: &mut dyn Verdicts) {
    let mut uses = Uses::new(facts);
    for (object, claim) in claims.all(Kind::SecurityGroup) {
        let hosts = uses.hosts.remove(object.id()).unwrap_or_default();
        let is_of_eks = claim.has_purpose(&Purpose::ClusterGroup)
            || facts.history.cluster_group.as_deref() == Some(object.id());
        let mut group = Case {
            off_limits: (is_of_eks && facts.phase() != Phase::Gone).then(|| facts.left_to_eks()),
            held_by: uses.users.remove(object.id()).unwrap_or_default(),
            ..Case::new(object, claim)
        };
        group.objection = verdicts.objection(&group);
        let rules = uses.rules.remove(object.id()).unwrap_or_default();
        let rules = rules
            .iter()
            .filter_map(|rule| claims.get(Kind::SecurityGroupRule, &rule.id));
        let proof = || [Evidence::NamesRemovedGroup(object.id().to_owned())];
        let rules = rules.map(|(rule, claim)| Case::new(rule, &claim.clone().proven_by(proof())));
        if group.objection.is_none() {
            judge_rules(&mut group, &hosts, rules, verdicts);
        } else {
            group
                .held_by
                .extend(hosts.iter().map(|host| Key::new(Kind::SecurityGroup, host)));
            // A later run may be able to delete the group, so judge the kept rules now, for the keep tag.
            let is_kept =
                |reason: Reason| reason.is_users_keep() || reason == Reason::RuleInKeptGroup;

            for rule in rules.filter(|_| claim.is_own()) {
                if verdicts.objection(&rule).is_some_and(is_kept) {
                    verdicts.judge(rule);
                }
            }
        }
        verdicts.judge(group);
    }
}

/// Rules are revoked only to delete the group that they reference, so if one must stay, all do.
fn judge_rules(
    group: &mut Case,
    hosts: &[&str],
    rules: impl Iterator<Item = Case>,
    verdicts: &mut dyn Verdicts,
) {
    let (staying, free): (Vec<_>, Vec<_>) =
        rules.partition(|rule| verdicts.objection(rule).is_some());
    let group_goes = staying.is_empty()
        && hosts
            .iter()
            .all(|host| verdicts.objection_to_editing(host).is_none());
    let (rules, users) = if group_goes {
        (free, group.held_by.clone())
    } else {
        (staying, Vec::new())
    };
    for rule in rules {
        group.held_by.push(rule.object.key());
        verdicts.judge(Case {
            held_by: users.clone(),
            ..rule
        });
    }
    if !group_goes {
        group.objection = verdicts.objection(group).or(Some(Reason::Needed));
    }
}

/// What uses each security group, by the group's id.
#[derive(Default)]
struct Uses<'a> {
    users: HashMap<&'a str, Vec<Key>>,
    /// Other groups with a rule that names it. A group's rules about itself hold nothing.
    hosts: HashMap<&'a str, Vec<&'a str>>,
    rules: HashMap<&'a str, Vec<&'a Arc<Rule>>>,
}

impl<'a> Uses<'a> {
    fn new(facts: &Facts<'a>) -> Self {
        let (inventory, mut uses) = (facts.inventory, Self::default());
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
                uses.users
                    .entry(group)
                    .or_default()
                    .push(Key::new(kind, id));
            }
        }
        for association in &inventory.network {
            if let Some(group) = group_association::group_of(association) {
                uses.users.entry(group).or_default().push(association.key());
            }
        }
        for host in &inventory.groups {
            for named in host.references.iter().filter(|named| **named != host.id) {
                uses.hosts.entry(named).or_default().push(&host.id);
            }
        }
        for rule in &inventory.rules {
            let host_is_listed = uses
                .hosts
                .get(rule.referenced_group_id.as_str())
                .is_some_and(|hosts| hosts.contains(&rule.group_id.as_str()));
            if host_is_listed {
                uses.rules
                    .entry(&rule.referenced_group_id)
                    .or_default()
                    .push(rule);
            }
        }
        uses
    }
}
