//! The resources of a state, and what it manages.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::read;
use super::resource::{self, Cluster, Guard, Resource, Role, SecurityGroup, StoredGuard};
use crate::sweep::model::Managed;

/// The managed resources of one or more states. Outputs are never kept, and of data sources
/// only the names of clusters.
#[derive(Debug, Default)]
pub struct State {
    pub(super) resources: Vec<Resource>,
}

impl State {
    pub fn empty() -> &'static Self {
        static EMPTY: State = State {
            resources: Vec::new(),
        };
        &EMPTY
    }

    /// Reads raw version 4 state or the output of `show -json`. Errors call the input `name`.
    pub fn read(input: impl Read, name: &str) -> Result<Self> {
        let resources = read::state(input).with_context(|| format!("cannot read {name}"))?;
        Ok(Self { resources })
    }

    pub fn read_path(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        read::check_size(size).with_context(|| format!("cannot read {name}"))?;
        Self::read(file, &name)
    }

    /// Adds the resources of another state. Start from `State::default()` to fold several.
    pub fn merge(&mut self, other: Self) {
        let offset = self.resources.last().map_or(0, |last| last.file + 1);
        self.resources
            .extend(other.resources.into_iter().map(|mut resource| {
                resource.file += offset;
                resource
            }));
    }

    /// Each managed resource's own id and ARN, mapped to its address. Objects that AWS's API
    /// identifies by name are listed by name too.
    pub fn managed_ids(&self) -> BTreeMap<String, String> {
        resource::addresses_by_id(&self.resources)
    }

    /// With no plan, a whole destroy is assumed.
    pub fn managed(&self) -> Managed {
        Managed {
            addresses: self.managed_ids(),
            not_deleted: BTreeSet::new(),
            users: BTreeMap::new(),
            ties: resource::ties_by_address(&self.resources),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.resources.is_empty()
    }

    pub fn addresses(&self) -> BTreeSet<&str> {
        self.resources
            .iter()
            .map(|it| it.address.as_str())
            .collect()
    }

    /// The managed VPCs, and the subnets, gateways and security groups of any other VPC.
    pub fn outermost_network_ids(&self) -> Vec<String> {
        let vpcs = self.vpc_ids();
        let outermost = self.resources.iter().filter(|it| match &it.role {
            Role::Vpc { .. } => true,
            Role::Network { vpc_id, .. } => !vpcs.contains(vpc_id.as_str()),
            Role::SecurityGroup(group) => !vpcs.contains(group.vpc_id.as_str()),
            _ => false,
        });
        let ids = outermost.flat_map(|it| &it.own_ids);
        ids.filter(|id| !id.starts_with("arn:")).cloned().collect()
    }

    /// The managed VPCs.
    pub fn vpc_ids(&self) -> BTreeSet<&str> {
        self.resources
            .iter()
            .filter_map(|resource| match &resource.role {
                Role::Vpc { id, .. } => Some(id.as_str()),
                _ => None,
            })
            .collect()
    }

    pub fn all_guards(&self) -> Vec<StoredGuard> {
        self.guards()
            .map(|(_, guard)| guard.stored.clone())
            .collect()
    }

    pub fn has_guard_or_cluster(&self) -> bool {
        self.guards().next().is_some() || self.clusters().next().is_some()
    }

    /// A tag does not count, since it may hold a name that no cluster ever had.
    pub fn has_guard_or_cluster_named(&self, name: &str) -> bool {
        self.guards()
            .any(|(_, guard)| self.name_of(guard) == Some(name))
            || self.clusters().any(|(_, cluster)| cluster.name == name)
    }

    /// A deposed guard holds old arguments, so it counts only when nothing has replaced it.
    pub(super) fn guards(&self) -> impl Iterator<Item = (&Resource, &Guard)> {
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

    pub(super) fn clusters(&self) -> impl Iterator<Item = (&Resource, &Cluster)> {
        self.resources
            .iter()
            .filter_map(|resource| match &resource.role {
                Role::Cluster(cluster) => Some((resource, &**cluster)),
                _ => None,
            })
    }

    pub(super) fn security_groups(&self) -> impl Iterator<Item = (&Resource, &SecurityGroup)> {
        self.resources
            .iter()
            .filter_map(|resource| match &resource.role {
                Role::SecurityGroup(group) => Some((resource, &**group)),
                _ => None,
            })
    }

    /// A guard with neither `cluster_name` nor `owner_tags` takes the one name in its groups' `owned` tags.
    pub(super) fn name_of<'a>(&'a self, guard: &'a Guard) -> Option<&'a str> {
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
    pub(super) fn vpc_of<'a>(&'a self, cluster: &'a Cluster) -> Option<&'a str> {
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
}
