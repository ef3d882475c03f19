//! Lists the VPC's security groups, and those of their rules that can bear on a removal.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use crate::sweep::cloud::client::Client;
use crate::sweep::creators;
use crate::sweep::model::{By, CloudResult, Group, Job, Keeps, Kind, Object, Rule};

pub async fn list(
    client: &Client,
    Job {
        scope,
        managed,
        options,
        ..
    }: &Job,
    keeps: &Keeps,
    full: bool,
) -> CloudResult<(Vec<Arc<Group>>, Vec<Arc<Rule>>)> {
    let listed = client.groups(By::Vpc, &[&scope.vpc_id]).await?;
    let groups: Vec<_> = listed
        .into_iter()
        .filter(|group| group.vpc_id == scope.vpc_id)
        .map(Arc::new)
        .collect();
    let could_be_own = |group: &&Arc<Group>| {
        options.network.is_some()
            || creators::signature(&Object::Group(Arc::clone(group))).is_some()
            || scope.matching_owner_tags(&group.tags).is_some()
    };
    let candidates: HashSet<&str> = groups
        .iter()
        .filter(could_be_own)
        .map(|group| group.id.as_str())
        .collect();
    // Rules that reference one of Terraform's groups from outside are read only to name them as blockers.
    let is_terraforms = |id: &str| scope.guarded_groups.contains(id) || managed.deletes(id);
    let matters = |host: &str, named: &str| {
        candidates.contains(named) || (full && is_terraforms(named) && !is_terraforms(host))
    };
    let names_candidate = |group: &Group| {
        group
            .references
            .iter()
            .any(|id| *id != group.id && matters(&group.id, id))
    };
    let hosts: BTreeSet<&str> = groups
        .iter()
        .filter(|group| names_candidate(group) || candidates.contains(group.id.as_str()))
        .map(|group| group.id.as_str())
        .collect();
    let listed = client
        .list(Kind::SecurityGroupRule, By::Group, &Vec::from_iter(&hosts))
        .await?;
    // A group takes its rules with it, so any rule that is kept keeps its group.
    let is_kept = |rule: &Arc<Rule>| {
        candidates.contains(rule.group_id.as_str())
            && keeps.reason(&Object::Rule(rule.clone())).is_some()
    };
    let wanted = |rule: &Arc<Rule>| {
        hosts.contains(rule.group_id.as_str())
            && (matters(&rule.group_id, &rule.referenced_group_id) || is_kept(rule))
    };
    let rules = listed
        .into_iter()
        .filter_map(Object::try_as_rule)
        .filter(wanted)
        .collect();
    Ok((groups, rules))
}
