//! Decides whether an inspection forbids a removal: the object is protected, or sends traffic outside the cluster.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use ipnet::IpNet;

use super::keep;
use crate::sweep::kinds::claim::Claims;
use crate::sweep::model::{
    AddressBook, Facts, Health, Inspection, Instance, InstanceState, Interface, Kind, Reason,
    Scope, services,
};

/// A dead pod's target stays healthy until enough checks have failed.
const HEALTH_CHECK_LAG: Duration = Duration::from_secs(120);

pub struct Traffic {
    strangers: Strangers,
    /// In-use interfaces, and whether each is the cluster's.
    interfaces: AddressBook<bool>,
    /// The CIDRs of the cluster's Hybrid Nodes.
    remote_networks: Vec<IpNet>,
    /// The VPC's balancers, and whether each is the cluster's and not to be kept.
    balancers: HashMap<String, bool>,
    health_may_lag: bool,
}

impl Traffic {
    pub fn new(facts: &Facts, claims: &Claims) -> Self {
        let strangers = Strangers {
            scope: facts.scope.clone(),
            outsiders: facts.status.outsiders.clone(),
            are_all: facts.status.has_successor,
        };
        let is_own = |interface: &Interface| match interface
            .instance_id()
            .and_then(|id| claims.get(Kind::Instance, id)?.0.try_as_instance_ref())
        {
            Some(instance) => !strangers.include(instance),
            None => {
                let of_dead_node = interface
                    .instance_id()
                    .is_some_and(|id| facts.history.is_terminated(id));
                of_dead_node
                    || is_fargate_pod(facts, interface)
                    || (claims.is_own(Kind::NetworkInterface, &interface.id) && !strangers.are_all)
            }
        };
        let in_use = facts
            .inventory
            .interfaces
            .iter()
            .filter(|interface| !interface.is_detached());
        Self {
            interfaces: AddressBook::new(in_use.map(|it| (it.addresses.as_slice(), is_own(it)))),
            remote_networks: facts
                .history
                .cluster
                .iter()
                .filter(|_| !strangers.are_all)
                .flat_map(|it| it.remote_networks.clone())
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
            health_may_lag: facts.phase_age < HEALTH_CHECK_LAG
                || facts.history.last_node_end.is_some_and(|end| {
                    facts.inventory.taken.duration_since(end).unsigned_abs() < HEALTH_CHECK_LAG
                }),
            strangers,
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
            .find(|instance| self.strangers.include(instance));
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
            .or((!inspection.protections.is_empty())
                .then(|| Reason::Protected(inspection.protections.clone())))
            .or(inspection
                .endpoint_service
                .clone()
                .map(Reason::EndpointService))
            .or(by_target.pop())
    }

    fn target(&self, id: &str, health: Health) -> Option<Reason> {
        let is_own = match id.parse() {
            // Dead pods' IPs are reused, so an unhealthy IP target proves nothing.
            Ok(_) if health == Health::Other => return None,
            Ok(address) => {
                let is_hybrid = || self.remote_networks.iter().any(|it| it.contains(&address));
                self.interfaces
                    .holders(address)
                    .min()
                    .copied()
                    .or_else(|| is_hybrid().then_some(true))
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
            // Another workload's target, or a healthy one outside the VPC, as over peering.
            (Some(false), _) | (None, Health::Healthy) => Some(Reason::Serves(id.to_owned())),
        }
    }
}

/// Whether the ENI is one of the cluster's Fargate pods. Only a survey asks: no pod runs by the time of a real removal.
fn is_fargate_pod(facts: &Facts, interface: &Interface) -> bool {
    let is_on_cluster_group = |id| interface.groups.contains(id);
    facts.hypothetical
        && facts.status.fargate_profiles > 0
        && services::owner(interface).is_none()
        && facts
            .history
            .cluster_group
            .as_ref()
            .is_some_and(is_on_cluster_group)
}

struct Strangers {
    scope: Scope,
    outsiders: BTreeSet<String>,
    /// Every live instance counts as a stranger, since a later cluster of the same name tags its nodes alike.
    are_all: bool,
}

impl Strangers {
    fn include(&self, instance: &Instance) -> bool {
        let (scope, tags) = (&self.scope, &instance.tags);

        let is_contested = self.are_all
            || self.outsiders.contains(&instance.id)
            || scope.other_cluster(tags).is_some();
        instance.state == InstanceState::Live && (is_contested || !scope.claims_instance(tags))
    }
}
