//! Whether an inspection speaks against a removal: protection, or traffic to something that is not
//! the cluster's.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::keep;
use crate::sweep::kinds::claim::Claims;
use crate::sweep::model::{
    Facts, Health, Inspection, Instance, InstanceState, Interface, Kind, Object, Reason, Scope,
};

/// A dead pod's target stays healthy until enough checks have failed.
const HEALTH_CHECK_LAG: Duration = Duration::from_secs(120);

pub struct Traffic {
    scope: Scope,
    /// In-use interfaces, and whether each is the cluster's.
    interfaces: Vec<(Arc<Interface>, bool)>,
    /// The VPC's balancers, and whether each is the cluster's and not to be kept.
    balancers: HashMap<String, bool>,
    health_may_lag: bool,
}

impl Traffic {
    pub fn new(facts: &Facts, claims: &Claims) -> Self {
        let is_own = |interface: &Interface| match interface
            .instance_id()
            .and_then(|id| claims.get(Kind::Instance, id))
        {
            Some((Object::Instance(instance), _)) => !is_live_stranger(facts.scope, instance),
            _ => {
                let of_dead_node = interface
                    .instance_id()
                    .is_some_and(|id| facts.history.is_terminated(id));
                of_dead_node || claims.is_own(Kind::NetworkInterface, &interface.id)
            }
        };
        let in_use = facts
            .inventory
            .interfaces
            .iter()
            .filter(|interface| !interface.is_detached());
        Self {
            scope: Scope {
                managed: Default::default(),
                ..facts.scope.clone()
            },
            interfaces: in_use
                .map(|interface| (interface.clone(), is_own(interface)))
                .collect(),
            balancers: claims
                .all(Kind::LoadBalancer)
                .map(|(object, claim)| {
                    (
                        object.id().to_owned(),
                        claim.is_own() && keep::reason(facts, object, claim).is_none(),
                    )
                })
                .collect(),
            health_may_lag: facts.phase_age < HEALTH_CHECK_LAG,
        }
    }

    pub fn fronting<'a>(&self, inspection: &'a Inspection) -> impl Iterator<Item = &'a String> {
        inspection
            .fronted_by
            .iter()
            .filter(|arn| self.balancers.contains_key(*arn))
    }

    pub fn objection(&self, inspection: &Inspection) -> Option<Reason> {
        let stranger = inspection
            .instances
            .iter()
            .find(|instance| is_live_stranger(&self.scope, instance));
        let mut by_target: Vec<Reason> = inspection
            .targets
            .iter()
            .filter_map(|(id, health)| self.target(id, *health))
            .collect();
        let served = by_target
            .iter()
            .position(|reason| matches!(reason, Reason::Serves(_)))
            .map(|at| by_target.swap_remove(at));
        (stranger.map(|instance| Reason::Serves(instance.id.clone())))
            .or(served)
            .or(inspection.protected.then_some(Reason::Protected))
            .or(inspection
                .endpoint_service
                .clone()
                .map(Reason::EndpointService))
            .or(by_target.pop())
    }

    fn target(&self, id: &str, health: Health) -> Option<Reason> {
        let is_own = match id.parse() {
            Ok(address) => {
                let holders = self.interfaces.iter().filter(|(interface, _)| {
                    interface
                        .addresses
                        .iter()
                        .any(|block| block.contains(address))
                });
                holders.map(|(_, is_own)| *is_own).min()
            }
            Err(_) if id.contains(":loadbalancer/") => self.balancers.get(id).copied(),
            // A Lambda function, or a kind of target that this release does not know.
            Err(_) => Some(false),
        };
        match (is_own, health) {
            (Some(true), _) | (None, Health::Other) => None,
            (None, Health::Healthy) if self.health_may_lag => {
                Some(Reason::HealthyTarget(id.to_owned()))
            }
            // It answers from outside the VPC, as over peering.
            (Some(false), _) | (None, Health::Healthy) => Some(Reason::Serves(id.to_owned())),
        }
    }
}

fn is_live_stranger(scope: &Scope, instance: &Instance) -> bool {
    let claimed = scope.membership(&instance.tags).is_some()
        || scope.matching_owner_tags(&instance.tags).is_some();
    instance.state == InstanceState::Live
        && !(claimed && scope.other_cluster(&instance.tags).is_none())
}
