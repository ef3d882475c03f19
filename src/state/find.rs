//! Finds the clusters that a state describes.
//!
//! A guard or a cluster is a firm statement. An `owned` tag is weaker: it may hold the name that a
//! live cluster's controllers were given, and EKS would call a cluster of that name gone. So a tag
//! alone yields a scope only where nothing else could be meant, or when the user names it.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::resource::{Guard, Location, Resource, Role, SecurityGroup, differ};
use super::{FoundScope, State};

/// The scopes of `state`, ordered by VPC and name; with `cluster_name`, only that cluster's.
///
/// The list is empty when state has no guard, cluster or `owned` group. A `cluster_name` that
/// state does not know is an error, so that a mistyped name cannot read as a cluster that is gone.
pub fn find_scopes(state: &State, cluster_name: Option<&str>) -> Result<Vec<FoundScope>> {
    let is_wanted = |name: Option<&str>| cluster_name.is_none() || name == cluster_name;
    let mut scopes = Vec::new();
    for (resource, guard) in state.guards() {
        let name = state.name_of(guard);
        if is_wanted(name) {
            add_guard(&mut scopes, resource, guard, name)?;
        }
    }
    for (resource, cluster) in state.clusters() {
        if is_wanted(Some(&cluster.name)) {
            let vpc_id = state.vpc_of(cluster).with_context(|| {
                format!(
                    "state does not say which VPC `{}` is in; give `--vpc-id` and `--cluster-name`",
                    resource.address
                )
            })?;
            add_evidence(
                &mut scopes,
                vpc_id,
                &cluster.name,
                resource,
                &cluster.location,
            )?;
        }
    }
    for (resource, group, name) in tag_evidence(state, cluster_name)? {
        add_evidence(&mut scopes, &group.vpc_id, name, resource, &group.location)?;
    }
    for scope in scopes.iter_mut().filter(|scope| scope.guard.is_none()) {
        for (resource, group) in state.groups_of(scope) {
            scope.security_group_ids.insert(group.id.clone());
            scope.add(resource, &group.location)?;
        }
    }
    for scope in &mut scopes {
        scope.cluster_created = state
            .clusters_of(scope)
            .iter()
            .filter_map(|(_, cluster)| cluster.created)
            .max();
    }
    if let Some(name) = cluster_name {
        ensure!(!scopes.is_empty(), unknown_name(state, name));
    }
    scopes.sort_by(|a, b| (&a.vpc_id, &a.cluster_name).cmp(&(&b.vpc_id, &b.cluster_name)));
    Ok(scopes)
}

/// Names in `owned` tags that none of `scopes` covers. `--cluster-name` selects one.
pub fn names_passed_over(state: &State, scopes: &[FoundScope]) -> BTreeSet<String> {
    unclaimed_tags(state)
        .map(|(_, _, name)| name)
        .filter(|name| !scopes.iter().any(|scope| scope.is_named(name)))
        .map(str::to_owned)
        .collect()
}

impl State {
    /// Each managed VPC, as a scope that names no cluster.
    pub fn networks(&self) -> Result<Vec<FoundScope>> {
        networks_of(
            self.resources
                .iter()
                .filter(|it| matches!(it.role, Role::Vpc { .. })),
        )
    }
}

/// The VPCs that these resources are or are in, each as a scope that names no cluster.
pub(super) fn networks_of<'a>(
    resources: impl Iterator<Item = &'a Resource>,
) -> Result<Vec<FoundScope>> {
    let mut scopes: Vec<FoundScope> = Vec::new();
    for resource in resources {
        let (id, location) = match &resource.role {
            Role::Vpc { id, location }
            | Role::Network {
                vpc_id: id,
                location,
            } => (id, &**location),
            Role::SecurityGroup(group) => (&group.vpc_id, &group.location),
            _ => continue,
        };
        if scopes.iter().all(|it| it.vpc_id != *id) {
            scopes.push(FoundScope::new(id, None, resource, location)?);
        }
    }
    Ok(scopes)
}

fn add_guard(
    scopes: &mut Vec<FoundScope>,
    resource: &Resource,
    guard: &Guard,
    name: Option<&str>,
) -> Result<()> {
    let (address, stored) = (&resource.address, &guard.stored);
    let vpc_id = guard.vpc_id.as_deref();
    let vpc_id = vpc_id.with_context(|| format!("`{address}` has no `vpc_id` in state"))?;
    ensure!(
        name.is_some() || guard.has_owner_tags,
        "`{address}` has neither `cluster_name` nor `owner_tags` in state; \
         give `--vpc-id` and `--cluster-name`"
    );
    for scope in scopes.iter_mut().filter(|scope| scope.vpc_id == vpc_id) {
        match (&scope.guard, name) {
            (Some(other), _)
                if other.attributes == stored.attributes && other.unknown == stored.unknown =>
            {
                scope.addresses.insert(address.clone());
                return Ok(());
            }
            // Following either one could remove what the other keeps.
            (Some(other), Some(name)) if scope.is_named(name) => bail!(
                "`{}` and `{address}` both guard cluster `{name}`, with different arguments; \
                 keep one of them, or give `--vpc-id` and `--cluster-name` instead of state",
                other.address
            ),
            _ => {}
        }
    }
    let mut scope = FoundScope::new(vpc_id, name, resource, &guard.location)?;
    scope.security_group_ids = guard.security_group_ids.clone();
    scope.guard = Some(stored.clone());
    scopes.push(scope);
    Ok(())
}

fn add_evidence(
    scopes: &mut Vec<FoundScope>,
    vpc_id: &str,
    name: &str,
    resource: &Resource,
    location: &Location,
) -> Result<()> {
    let is_same = |scope: &&mut FoundScope| scope.vpc_id == vpc_id && scope.is_named(name);
    if let Some(scope) = scopes.iter_mut().find(is_same) {
        return scope.add(resource, location);
    }
    scopes.push(FoundScope::new(vpc_id, Some(name), resource, location)?);
    Ok(())
}

type Tag<'a> = (&'a Resource, &'a SecurityGroup, &'a str);

/// The `owned` tags that yield a scope, though no guard or cluster has their name.
fn tag_evidence<'a>(state: &'a State, cluster_name: Option<&str>) -> Result<Vec<Tag<'a>>> {
    let tags = unclaimed_tags(state);
    if let Some(wanted) = cluster_name {
        return Ok(tags.filter(|(_, _, name)| *name == wanted).collect());
    }
    let guarded = state.guards().map(|(_, guard)| guard.vpc_id.as_deref());
    let of_clusters = state.clusters().map(|(_, cluster)| state.vpc_of(cluster));
    let stated_vpcs: BTreeSet<_> = guarded.chain(of_clusters).flatten().collect();
    let tags: Vec<_> = tags
        .filter(|(_, group, _)| !stated_vpcs.contains(group.vpc_id.as_str()))
        .collect();
    let names: BTreeSet<_> = tags.iter().map(|(_, _, name)| *name).collect();
    match names.len() {
        0 | 1 => Ok(tags),
        _ if !stated_vpcs.is_empty() => Ok(Vec::new()),
        _ => bail!(
            "state has no guard or cluster, and its security groups name several clusters: {}; \
             choose one with `--cluster-name`",
            listed(names)
        ),
    }
}

/// The `owned` tags whose name no guard or cluster of that region has. A tag in a peered
/// VPC, for one, is about the cluster in state and not about a second one that is gone.
fn unclaimed_tags(state: &State) -> impl Iterator<Item = Tag<'_>> {
    let mut claims = Vec::new();
    for (_, guard) in state.guards() {
        let names = guard.aliases.iter().map(String::as_str);
        let names = names.chain(state.name_of(guard));
        claims.extend(names.map(|name| (name, &guard.location)));
    }
    for (_, cluster) in state.clusters() {
        claims.push((&cluster.name, &cluster.location));
    }
    state
        .security_groups()
        .flat_map(|(resource, group)| {
            let names = group.owners.iter();
            names.map(move |name| (resource, group, name.as_str()))
        })
        .filter(move |(_, group, name)| {
            !claims.iter().any(|(claimed, location)| {
                claimed == name && !differ(&location.region, &group.location.region)
            })
        })
}

fn unknown_name(state: &State, name: &str) -> String {
    let mut known: BTreeSet<_> = unclaimed_tags(state).map(|(_, _, name)| name).collect();
    known.extend(state.guards().filter_map(|(_, guard)| state.name_of(guard)));
    known.extend(state.clusters().map(|(_, cluster)| cluster.name.as_str()));
    let advice = match (known.is_empty(), state.vpc_ids()) {
        (false, _) => format!("it has: {}", listed(known)),
        (true, vpcs) if vpcs.is_empty() => "add `--vpc-id`".to_owned(),
        (true, vpcs) => format!("add `--vpc-id` (state has {})", listed(vpcs)),
    };
    format!("state has no guard, cluster or `owned` security group for `{name}`; {advice}")
}

fn listed(names: BTreeSet<&str>) -> String {
    names.iter().map(|name| format!("`{name}`")).join(", ")
}
