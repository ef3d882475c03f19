//! The restrictions that guards set, in state or in the configuration, and the clusters that they bind.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, anyhow, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::report::command::PROGRAM;
use crate::state::{ConfiguredGuard, PlannedGuard, State, StoredGuard, block_of};
use crate::sweep::config::settings::{Invalid, Settings};
use crate::sweep::config::stored::Arguments;
use crate::sweep::config::table;
use crate::sweep::model::{ClusterNames, Restrictions, Scope};

/// Restrictions from outside a run's own state or plan. They can only make it remove less.
#[derive(Default)]
pub struct MoreRestrictions {
    pub guards: Vec<GuardRestrictions>,
    /// The addresses of objects to spare, by id.
    pub managed: BTreeMap<String, String>,
    /// The addresses of the resources that name an id, by that id.
    pub users: BTreeMap<String, String>,
}

impl MoreRestrictions {
    pub fn none() -> &'static Self {
        static NONE: MoreRestrictions = MoreRestrictions {
            guards: Vec::new(),
            managed: BTreeMap::new(),
            users: BTreeMap::new(),
        };
        &NONE
    }

    pub fn of_state(state: &State) -> Result<Self> {
        let ties = state.managed().ties.into_iter();
        let users =
            ties.flat_map(|(address, ids)| ids.into_iter().map(move |id| (id, address.clone())));
        Ok(Self {
            users: users.collect(),
            guards: GuardRestrictions::of_state(state)?,
            managed: state.managed_ids(),
        })
    }
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct GuardRestrictions {
    pub(super) address: String,
    /// It comes from this run's own configuration. In any other stack, its address means nothing.
    #[serde(skip)]
    is_own_block: bool,
    /// These three are `None` if they are not known, so that they may be any.
    vpc_id: Option<String>,
    region: Option<String>,
    account_id: Option<String>,
    /// The cluster's name, and then its aliases. `None` if they are not known.
    names: Option<Vec<String>>,
    restrictions: Restrictions,
    /// The arguments whose values Terraform cannot work out.
    pub(super) unknown: Vec<String>,
}

impl GuardRestrictions {
    pub fn of_state(state: &State) -> Result<Vec<Self>> {
        let of_stored = |guard: &StoredGuard| {
            let settings = arguments_of(guard)?;
            Ok(Self {
                address: guard.address.clone(),
                names: (settings.scope.cluster_name.is_some())
                    .then(|| settings.scope.names().map(str::to_owned).collect()),
                account_id: guard
                    .attributes
                    .get("account_id")
                    .and_then(Value::as_str)
                    .map(str::to_owned),
                vpc_id: Some(settings.scope.vpc_id),
                region: settings.region,
                restrictions: settings.restrictions,
                ..Self::default()
            })
        };
        state.all_guards().iter().map(of_stored).collect()
    }

    /// A block stays in the configuration when its guard has left state, so it outlives a failed run.
    pub fn of_planned(guard: &PlannedGuard) -> Result<Self> {
        let arguments = Arguments(guard.known.clone());
        let settings = arguments.parse_part().map_err(invalid)?;
        let scope = settings.scope;
        let knows_aliases = !guard
            .unknown
            .iter()
            .any(|it| it == table::CLUSTER_ALIASES.name);
        Ok(Self {
            address: guard.address.clone(),
            is_own_block: true,
            names: (scope.cluster_name.is_some() && knows_aliases)
                .then(|| scope.names().map(str::to_owned).collect()),
            vpc_id: Some(scope.vpc_id).filter(|it| !it.is_empty()),
            region: settings.region,
            account_id: None,
            restrictions: settings.restrictions,
            unknown: guard.unknown.clone(),
        })
    }

    /// For a block that Terraform could not plan.
    pub fn of_unplanned(block: &ConfiguredGuard) -> Self {
        Self {
            address: block.address.clone(),
            is_own_block: true,
            unknown: block.restrictions.clone(),
            ..Self::default()
        }
    }

    /// The restrictions that this guard puts on `scope`. `guard` is the address of that cluster's own guard, if any.
    pub(super) fn for_cluster(&self, scope: &Scope, guard: Option<&str>) -> Option<Restrictions> {
        let is_in_vpc = self.vpc_id.as_ref().map(|id| *id == scope.vpc_id);
        let is_named = self
            .names
            .as_ref()
            .map(|names| names.iter().any(|it| scope.is_named(it)));
        let is_block_of = |guard: &str| {
            self.is_own_block && [guard, &block_of(guard)].contains(&self.address.as_str())
        };
        let restrictions = self.restrictions.clone();
        match (guard, is_in_vpc, is_named) {
            (_, Some(true), Some(true)) => Some(restrictions),
            (Some(guard), _, _) => is_block_of(guard).then_some(restrictions),
            // A cluster whose VPC has gone may have been in the guard's.
            (None, Some(false), _) if scope.vpc_id.is_empty() && scope.has_owner() => {
                Some(restrictions.keeps_alone())
            }
            (None, Some(false), _) => None,
            // A guard's keeps hold for every cluster in its VPC.
            (None, _, Some(false)) => Some(restrictions.keeps_alone()),
            (None, _, _) => Some(restrictions),
        }
    }

    pub(super) fn may_be_in(&self, region: Option<&String>, account_id: Option<&String>) -> bool {
        let may_be = |own: &Option<String>, other: Option<&String>| {
            own.as_ref()
                .zip(other)
                .is_none_or(|(own, other)| own == other)
        };
        may_be(&self.region, region) && may_be(&self.account_id, account_id)
    }

    /// `None` unless the VPC and the names are known.
    pub(super) fn cluster(&self) -> Option<ClusterNames> {
        let (name, aliases) = self.names.as_ref()?.split_first()?;
        Some(ClusterNames {
            vpc_id: self.vpc_id.clone()?,
            name: name.clone(),
            aliases: aliases.iter().cloned().collect(),
        })
    }

    pub(super) fn restricts_namesake(&self, scope: &Scope) -> bool {
        let restricts = self.restrictions != Restrictions::default() || !self.unknown.is_empty();
        let is_namesake = |own: ClusterNames| {
            own.vpc_id != scope.vpc_id && own.all().any(|it| scope.is_named(it))
        };
        restricts && self.cluster().is_some_and(is_namesake)
    }
}

/// Parses a guard's stored arguments. An unknown one is an error, since it may be a restriction.
pub fn arguments_of(guard: &StoredGuard) -> Result<Settings> {
    let address = &guard.address;
    if let Some(unknown) = &guard.unknown {
        bail!(
            "`{address}` has {unknown} in state, which this release does not know; upgrade {PROGRAM} to the provider's version"
        );
    }
    let arguments = Arguments(guard.attributes.as_object().cloned().unwrap_or_default());
    arguments
        .parse()
        .map_err(invalid)
        .with_context(|| format!("cannot use `{address}` in state"))
}

pub fn invalid(problems: Vec<Invalid>) -> anyhow::Error {
    anyhow!(
        problems
            .iter()
            .map(|it| format!("invalid `{}`: {}", it.name, it.problem))
            .join(" ")
    )
}
