//! One cluster or VPC as state describes it, and the resources that belong to it.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;

use super::State;
use super::address::Address;
use super::resource::{Cluster, Location, Resource, Role, SecurityGroup, StoredGuard, differ};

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

impl FoundScope {
    pub(super) fn new(
        vpc_id: &str,
        cluster_name: Option<&str>,
        resource: &Resource,
        location: &Location,
    ) -> Result<Self> {
        let digits = vpc_id.strip_prefix("vpc-").unwrap_or_default();
        ensure!(
            !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_alphanumeric()),
            "the VPC id that state holds for `{}` is not a VPC id",
            resource.address
        );
        Ok(Self {
            vpc_id: vpc_id.to_owned(),
            cluster_name: cluster_name.map(str::to_owned),
            region: location.region.clone(),
            account_id: location.account_id.clone(),
            addresses: BTreeSet::from([resource.address.clone()]),
            ..Self::default()
        })
    }

    pub(super) fn is_named(&self, name: &str) -> bool {
        self.cluster_name.as_deref() == Some(name)
    }

    /// Adds a resource of the cluster, with its region and account. The VPC itself is never added, because a shared
    /// VPC belongs to another account.
    pub(super) fn add(&mut self, resource: &Resource, location: &Location) -> Result<()> {
        self.addresses.insert(resource.address.clone());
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
    pub(super) fn guards_of(&self, scope: &FoundScope) -> Vec<&Resource> {
        let stored = scope.guard.as_ref().map(|guard| &guard.attributes);
        self.guards()
            .filter(|(_, guard)| stored == Some(&guard.stored.attributes))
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
            resource.is_modules_node_security_group()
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
                    used.extend(security_group_ids);
                } else {
                    shared.extend(security_group_ids);
                }
            }
        }
        &used - &shared
    }

    /// One of [`Self::networks`], for a cluster that state does not have.
    pub fn for_cluster(&self, network: &FoundScope, name: &str) -> FoundScope {
        let mut scope = network.clone();
        scope.cluster_name = Some(name.to_owned());
        let groups = self.groups_of(&scope);
        scope.security_group_ids = groups.iter().map(|(_, group)| group.id.clone()).collect();
        scope
    }
}
