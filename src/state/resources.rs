//! The resources of a state, and what it manages.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};

use super::read;
use super::resource::{self, Resource, Role};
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

    /// Each managed resource's own id and ARN, mapped to its address. The kinds that AWS's calls
    /// name by their name are listed by that too.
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
}
