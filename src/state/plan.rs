//! What a saved plan deletes, from `terraform show -json PLAN`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::address::Address;
use super::read::{self, Change, ConfiguredGuard, PlannedGuard};
use super::resource::{self, Resource};
use super::{FoundScope, State, find};
use crate::sweep::model::{Identity, Managed};

#[derive(Default)]
pub struct Plan {
    /// The refreshed state that the plan starts from. Find scopes in this.
    pub prior_state: State,
    /// Applying it would change no resource and no output.
    pub is_empty: bool,
    /// Planning failed, so the plan is partial and cannot be applied.
    pub errored: bool,
    pub configured_guards: Vec<ConfiguredGuard>,
    /// A destroy plan has none.
    pub planned_guards: Vec<PlannedGuard>,
    /// The root module's variables that have no default. They may be secrets.
    pub required_variables: Map<String, Value>,
    /// How the configuration gets into AWS, as far as the plan shows.
    pub identities: Vec<Identity>,
    /// All of the root module's. They may be secrets.
    pub variables: Map<String, Value>,
    forgotten: BTreeSet<String>,
    /// Address and deposed key.
    deletions: BTreeSet<(String, Option<String>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// This state does not manage it, or no longer does.
    NotInState,
    /// It stays, is replaced, or is only forgotten.
    Kept,
    Deleted,
}

/// What a plan does to one scope.
#[derive(Debug, PartialEq, Eq)]
pub struct PlanEffect {
    pub cluster: Fate,
    pub guard: Fate,
    pub vpc: Fate,
    /// Those of the scope's guarded groups that the plan deletes.
    pub deleted_security_group_ids: BTreeSet<String>,
}

impl Plan {
    pub fn read(input: impl Read, name: &str) -> Result<Self> {
        let document = read::plan(input).with_context(|| format!("cannot read {name}"))?;
        let (changes, configuration) = (document.changes, document.configuration);
        let variables = document.variables.as_object().into_iter().flatten();
        let variables: Map<_, _> = variables
            .map(|(name, it)| (name.clone(), it.get("value").cloned().unwrap_or_default()))
            .collect();
        let forgotten = changes.iter().filter(|it| it.is_forgetting());
        Ok(Self {
            prior_state: State {
                resources: document.resources,
            },
            is_empty: !document.changes_outputs && !changes.iter().any(Change::has_effect),
            errored: document.errored,
            configured_guards: configuration.guards(),
            planned_guards: changes.iter().filter_map(|it| it.guard.clone()).collect(),
            required_variables: configuration.required_variables(&variables),
            identities: configuration.identities(&variables),
            variables,
            forgotten: forgotten.map(|it| it.address.clone()).collect(),
            deletions: changes
                .into_iter()
                .filter(Change::is_deletion)
                .map(|change| (change.address, change.deposed))
                .collect(),
        })
    }

    /// The part of [`State::managed_ids`] that the plan deletes.
    pub fn deleted_ids(&self) -> BTreeMap<String, String> {
        resource::addresses_by_id(self.deleted())
    }

    fn deleted(&self) -> impl Iterator<Item = &Resource> {
        self.prior_state
            .resources
            .iter()
            .filter(|it| self.deletes(it))
    }

    /// Leaves out [`Self::forgotten_ids`]. They become keeps instead, so they get the keep tag and survive later runs.
    pub fn managed(&self) -> Managed {
        let (mut addresses, deleted) = (self.prior_state.managed_ids(), self.deleted_ids());
        let forgotten = self.forgotten_ids();
        addresses.retain(|id, _| !forgotten.contains(id));
        let not_deleted = addresses.keys().filter(|id| !deleted.contains_key(*id));
        Managed {
            users: BTreeMap::new(),
            not_deleted: not_deleted.cloned().collect(),
            ties: resource::ties_by_address(self.deleted()),
            addresses,
        }
    }

    /// The ids of the load balancers, target groups and volumes that leave state and stay in AWS.
    /// One that was imported from a controller still has the tags of a leftover.
    pub fn forgotten_ids(&self) -> BTreeSet<String> {
        const TYPES: [&str; 6] = [
            "aws_alb",
            "aws_alb_target_group",
            "aws_ebs_volume",
            "aws_elb",
            "aws_lb",
            "aws_lb_target_group",
        ];
        let resources = self.prior_state.resources.iter();
        let forgotten = resources.filter(|it| {
            self.forgotten.contains(&it.address)
                && TYPES.contains(&Address::parse(&it.address).resource_type)
        });
        forgotten
            .flat_map(|it| it.own_ids.iter().cloned())
            .collect()
    }

    /// The VPCs that it deletes, and those in which it deletes a subnet, gateway or security group.
    pub fn networks(&self) -> Result<Vec<FoundScope>> {
        find::networks_of(self.deleted())
    }

    pub fn deleted_addresses(&self) -> BTreeSet<&str> {
        self.deletions
            .iter()
            .map(|(address, _)| address.as_str())
            .collect()
    }

    /// `scope` is one of those found in [`Plan::prior_state`].
    pub fn effect_on(&self, scope: &FoundScope) -> PlanEffect {
        let state = &self.prior_state;
        let fate_of = |id| self.fate(state.resources.iter().filter(|r| r.has_id(id)));
        let groups = scope.security_group_ids.iter();
        PlanEffect {
            cluster: self.fate(state.clusters_of(scope).into_iter().map(|(r, _)| r)),
            guard: self.fate(state.guards_of(scope).into_iter()),
            vpc: fate_of(scope.vpc_id.as_str()),
            deleted_security_group_ids: groups
                .filter(|id| fate_of(id.as_str()) == Fate::Deleted)
                .cloned()
                .collect(),
        }
    }

    fn deletes(&self, resource: &Resource) -> bool {
        self.deletions
            .contains(&(resource.address.clone(), resource.deposed.clone()))
    }

    /// Something that state holds twice is deleted only if both entries are.
    fn fate<'a>(&self, entries: impl Iterator<Item = &'a Resource>) -> Fate {
        let mut entries = entries.peekable();
        if entries.peek().is_none() {
            Fate::NotInState
        } else if entries.all(|resource| self.deletes(resource)) {
            Fate::Deleted
        } else {
            Fate::Kept
        }
    }
}
