//! The restrictions that guards set, in state or in the configuration, and the clusters that they bind.

use crate::state::{Plan, State, block_of};
use crate::sweep::config::settings::{Invalid, Settings};
use crate::sweep::config::stored::Arguments;
use crate::sweep::model::{Restrictions, Scope};

pub struct GuardRestrictions {
    /// In state, that of one instance. In the configuration, that of the block.
    pub address: String,
    /// `None` if it is not known, so that it may be any.
    vpc_id: Option<String>,
    /// The cluster's name and aliases. `None` if they are not known.
    names: Option<Vec<String>>,
    /// False for a block whose every guard is in state, and so has a cluster of its own.
    binds_unguarded: bool,
    restrictions: Restrictions,
    /// The restrictions that the block sets to a value which the plan does not show.
    pub unknown: Vec<&'static str>,
}

impl GuardRestrictions {
    pub fn of_stored(
        address: &str,
        Settings {
            scope,
            restrictions,
            ..
        }: Settings,
    ) -> Self {
        Self {
            address: address.to_owned(),
            names: Some(scope.names().map(str::to_owned).collect()),
            vpc_id: Some(scope.vpc_id),
            binds_unguarded: true,
            restrictions,
            unknown: Vec::new(),
        }
    }

    /// A block stays in the configuration when its guard has left state, so it outlives a failed run.
    pub fn of_blocks(plan: &Plan, state: &State) -> Result<Vec<Self>, Vec<Invalid>> {
        let blocks = plan.guards.iter().map(|block| {
            Ok(Self {
                address: block.address.clone(),
                vpc_id: block.vpc_id.clone(),
                names: None,
                binds_unguarded: !state.has_whole_block(&block.address),
                restrictions: Arguments(block.known.clone()).parse_part()?.restrictions,
                unknown: block.unknown.clone(),
            })
        });
        blocks.collect()
    }

    /// What it asks of `scope`, whose own guard in state, if it has one, is at `guard`.
    pub fn for_cluster(&self, scope: &Scope, guard: Option<&str>) -> Option<Restrictions> {
        let restrictions = || self.restrictions.clone();
        if let Some(guard) = guard {
            return (self.names.is_none() && block_of(guard) == self.address).then(restrictions);
        }
        if !self.binds_unguarded || self.vpc_id.as_ref().is_some_and(|id| *id != scope.vpc_id) {
            return None;
        }
        let is_its_cluster =
            |names: &Vec<String>| scope.cluster_name.iter().any(|name| names.contains(name));
        // What a guard keeps in its VPC stays, under whichever name it is found.
        Some(if self.names.as_ref().is_none_or(is_its_cluster) {
            restrictions()
        } else {
            restrictions().keeps_alone()
        })
    }
}
