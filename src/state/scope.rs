//! Finds the clusters that a state describes.
//!
//! A guard or a cluster is a firm statement. An `owned` tag is weaker: it may hold the name that a
//! live cluster's controllers were given, and EKS would call a cluster of that name gone. So a tag
//! alone yields a scope only where nothing else could be meant, or when the user names it.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use jiff::Timestamp;

use super::State;
use super::address::{Address, without_key};
use super::resource::{Cluster, Guard, Location, Resource, Role, SecurityGroup};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FoundScope {
    pub vpc_id: String,
    /// `None` for a guard that selects by `owner_tags`, and for a VPC alone.
    pub cluster_name: Option<String>,
    /// The guard's own list. With no guard: the managed groups that the cluster owns or uses.
    pub security_group_ids: BTreeSet<String>,
    pub region: Option<String>,
    pub account_id: Option<String>,
    pub guard: Option<StoredGuard>,
    pub cluster_created: Option<Timestamp>,
    /// The resources that yielded this scope.
    pub addresses: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredGuard {
    pub address: String,
    /// An object with every attribute of `cleanup_guard`; those not set are null.
    pub attributes: serde_json::Value,
    /// What a newer release stored in it, in words.
    pub unknown: Option<String>,
}

impl StoredGuard {
    fn of(resource: &Resource, guard: &Guard) -> Self {
        Self {
            address: resource.address.clone(),
            attributes: guard.attributes.clone(),
            unknown: guard.unknown.clone(),
        }
    }
}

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
            scope.addresses.insert(resource.address.clone());
            scope.settle(resource, &group.location)?;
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
            let mut scope = FoundScope::new(id, None, resource)?;
            scope.settle(resource, location)?;
            scopes.push(scope);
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
    let address = &resource.address;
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
                if other.attributes == guard.attributes && other.unknown == guard.unknown =>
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
    let mut scope = FoundScope::new(vpc_id, name, resource)?;
    scope.settle(resource, &guard.location)?;
    scope.security_group_ids = guard.security_group_ids.clone();
    scope.guard = Some(StoredGuard::of(resource, guard));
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
        scope.addresses.insert(resource.address.clone());
        return scope.settle(resource, location);
    }
    let mut scope = FoundScope::new(vpc_id, Some(name), resource)?;
    scope.settle(resource, location)?;
    scopes.push(scope);
    Ok(())
}

type Tag<'a> = (&'a Resource, &'a SecurityGroup, &'a str);

/// The `owned` tags that are good for a scope of their own.
fn tag_evidence<'a>(state: &'a State, cluster_name: Option<&str>) -> Result<Vec<Tag<'a>>> {
    let tags = unclaimed_tags(state);
    if let Some(wanted) = cluster_name {
        return Ok(tags.filter(|(_, _, name)| *name == wanted).collect());
    }
    let guarded = state.guards().map(|(_, guard)| guard.vpc_id.as_deref());
    let inhabited = state.clusters().map(|(_, cluster)| state.vpc_of(cluster));
    let spoken_for: BTreeSet<_> = guarded.chain(inhabited).flatten().collect();
    let tags: Vec<_> = tags
        .filter(|(_, group, _)| !spoken_for.contains(group.vpc_id.as_str()))
        .collect();
    let names: BTreeSet<_> = tags.iter().map(|(_, _, name)| *name).collect();
    match names.len() {
        0 | 1 => Ok(tags),
        _ if !spoken_for.is_empty() => Ok(Vec::new()),
        _ => bail!(
            "state has no guard or cluster, and its security groups name several clusters: {}; \
             choose one with `--cluster-name`",
            listed(names)
        ),
    }
}

/// The `owned` tags whose name no guard or cluster of that region answers to. A tag in a peered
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
    let names: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
    names.join(", ")
}

pub(super) fn differ(a: &Option<String>, b: &Option<String>) -> bool {
    a.is_some() && b.is_some() && a != b
}

impl FoundScope {
    fn new(vpc_id: &str, cluster_name: Option<&str>, resource: &Resource) -> Result<Self> {
        let digits = vpc_id.strip_prefix("vpc-").unwrap_or_default();
        ensure!(
            !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_alphanumeric()),
            "the VPC id that state holds for `{}` is not a VPC id",
            resource.address
        );
        Ok(Self {
            vpc_id: vpc_id.to_owned(),
            cluster_name: cluster_name.map(str::to_owned),
            security_group_ids: BTreeSet::new(),
            region: None,
            account_id: None,
            guard: None,
            cluster_created: None,
            addresses: BTreeSet::from([resource.address.clone()]),
        })
    }

    pub(super) fn is_named(&self, name: &str) -> bool {
        self.cluster_name.as_deref() == Some(name)
    }

    /// Takes region and account from `resource`. The VPC's own ARN is never used, because a shared
    /// VPC belongs to another account.
    fn settle(&mut self, resource: &Resource, location: &Location) -> Result<()> {
        for (what, known, given) in [
            ("region", &mut self.region, &location.region),
            ("account", &mut self.account_id, &location.account_id),
        ] {
            match (known.as_deref(), given) {
                (None, _) => known.clone_from(given),
                (Some(known), Some(given)) if known != given => bail!(
                    "`{}` is in {what} {given}, but the rest of its cluster in {} is in {known}; \
                     give `--vpc-id` and `--cluster-name` instead of state",
                    resource.address,
                    self.vpc_id
                ),
                _ => {}
            }
        }
        Ok(())
    }
}

impl State {
    pub fn all_guards(&self) -> Vec<StoredGuard> {
        self.guards()
            .map(|(resource, guard)| StoredGuard::of(resource, guard))
            .collect()
    }

    pub fn states_any_name(&self) -> bool {
        self.guards().next().is_some() || self.clusters().next().is_some()
    }

    /// A guard or a cluster has this name, which a mere tag does not prove to be a cluster's.
    pub fn states_name(&self, name: &str) -> bool {
        self.guards()
            .any(|(_, guard)| self.name_of(guard) == Some(name))
            || self.clusters().any(|(_, cluster)| cluster.name == name)
    }

    /// A deposed guard holds old arguments, so it counts only when nothing has replaced it.
    fn guards(&self) -> impl Iterator<Item = (&Resource, &Guard)> {
        let is_replaced = |old: &Resource| {
            old.deposed.is_some()
                && self.resources.iter().any(|new| {
                    new.deposed.is_none() && new.file == old.file && new.address == old.address
                })
        };
        self.resources
            .iter()
            .filter_map(move |resource| match &resource.role {
                Role::Guard(guard) if !is_replaced(resource) => Some((resource, &**guard)),
                _ => None,
            })
    }

    fn clusters(&self) -> impl Iterator<Item = (&Resource, &Cluster)> {
        self.resources
            .iter()
            .filter_map(|resource| match &resource.role {
                Role::Cluster(cluster) => Some((resource, &**cluster)),
                _ => None,
            })
    }

    fn security_groups(&self) -> impl Iterator<Item = (&Resource, &SecurityGroup)> {
        self.resources
            .iter()
            .filter_map(|resource| match &resource.role {
                Role::SecurityGroup(group) => Some((resource, &**group)),
                _ => None,
            })
    }

    fn name_of<'a>(&'a self, guard: &'a Guard) -> Option<&'a str> {
        if guard.cluster_name.is_some() || guard.has_owner_tags {
            return guard.cluster_name.as_deref();
        }
        let owners = self
            .security_groups()
            .filter(|(_, group)| guard.security_group_ids.contains(&group.id))
            .flat_map(|(_, group)| &group.owners);
        owners.map(String::as_str).all_equal_value().ok()
    }

    /// A cluster whose creation failed has no VPC id, but its subnets and groups do.
    fn vpc_of<'a>(&'a self, cluster: &'a Cluster) -> Option<&'a str> {
        cluster.vpc_id.as_deref().or_else(|| {
            self.resources
                .iter()
                .filter_map(|resource| {
                    let (vpc_id, ids) = match &resource.role {
                        Role::Network { vpc_id, .. } => (vpc_id, &cluster.subnet_ids),
                        Role::SecurityGroup(group) => (&group.vpc_id, &cluster.security_group_ids),
                        _ => return None,
                    };
                    let is_used = ids.iter().any(|id| resource.has_id(id));
                    is_used.then_some(vpc_id.as_str())
                })
                .all_equal_value()
                .ok()
        })
    }

    pub(super) fn guards_of(&self, scope: &FoundScope) -> Vec<&Resource> {
        let stored = scope.guard.as_ref().map(|guard| &guard.attributes);
        self.guards()
            .filter(|(_, guard)| stored == Some(&guard.attributes))
            .map(|(resource, _)| resource)
            .collect()
    }

    pub(super) fn clusters_of(&self, scope: &FoundScope) -> Vec<(&Resource, &Cluster)> {
        self.clusters()
            .filter(|(_, cluster)| scope.is_named(&cluster.name))
            .filter(|(_, cluster)| self.vpc_of(cluster) == Some(&scope.vpc_id))
            .collect()
    }

    pub fn has_cluster_of(&self, scope: &FoundScope) -> bool {
        !self.clusters_of(scope).is_empty()
    }

    /// The managed groups that the scope's cluster owns, or uses while no other cluster owns them.
    pub(super) fn groups_of(&self, scope: &FoundScope) -> Vec<(&Resource, &SecurityGroup)> {
        let clusters = self.clusters_of(scope);
        let name = scope.cluster_name.as_deref().unwrap_or_default();
        let templates = self.node_template_groups(scope);
        let is_used = |group: &SecurityGroup| {
            templates.contains(&group.id)
                || clusters
                    .iter()
                    .any(|(_, c)| c.security_group_ids.contains(&group.id))
        };
        // Some releases of terraform-aws-eks leave the `owned` tag off.
        let is_modules = |resource: &Resource, group: &SecurityGroup| {
            let address = Address::parse(&resource.address);
            let is_beside = |(cluster, _): &(&Resource, _)| {
                cluster.file == resource.file
                    && Address::parse(&cluster.address).modules == address.modules
            };
            let is_named = group
                .name
                .strip_prefix(name)
                .and_then(|it| it.strip_prefix("-node"))
                .is_some_and(|rest| {
                    rest.trim_start_matches('-')
                        .bytes()
                        .all(|it| it.is_ascii_hexdigit())
                });
            without_key(address.name) == "node"
                && !address.modules.is_empty()
                && (is_named || clusters.iter().any(is_beside))
        };
        self.security_groups()
            .filter(|(_, group)| group.vpc_id == scope.vpc_id)
            .filter(|(_, group)| !differ(&group.location.account_id, &scope.account_id))
            .filter(|(resource, group)| {
                group.owners.iter().any(|name| scope.is_named(name))
                    || (group.owners.is_empty() && (is_used(group) || is_modules(resource, group)))
            })
            .collect()
    }

    /// The groups that only the launch templates of the cluster's own node groups use.
    fn node_template_groups(&self, scope: &FoundScope) -> BTreeSet<&String> {
        let own = BTreeSet::from_iter(self.resources.iter().filter_map(|it| match &it.role {
            Role::Compute {
                cluster_name,
                launch_template,
            } if scope.is_named(cluster_name) => launch_template.as_ref(),
            _ => None,
        }));
        let (mut used, mut shared) = (BTreeSet::new(), BTreeSet::new());
        for resource in &self.resources {
            if let Role::LaunchTemplate {
                id,
                security_group_ids,
            } = &resource.role
            {
                if own.contains(id) {
                    &mut used
                } else {
                    &mut shared
                }
                .extend(security_group_ids);
            }
        }
        &used - &shared
    }

    /// Each managed VPC, as a scope that names no cluster.
    pub fn networks(&self) -> Result<Vec<FoundScope>> {
        networks_of(
            self.resources
                .iter()
                .filter(|it| matches!(it.role, Role::Vpc { .. })),
        )
    }

    /// One of [`Self::networks`], for a cluster that state does not have.
    pub fn for_cluster(&self, network: &FoundScope, name: &str) -> FoundScope {
        let scope = FoundScope {
            cluster_name: Some(name.to_owned()),
            ..network.clone()
        };
        FoundScope {
            security_group_ids: self
                .groups_of(&scope)
                .iter()
                .map(|(_, it)| it.id.clone())
                .collect(),
            ..scope
        }
    }
}
