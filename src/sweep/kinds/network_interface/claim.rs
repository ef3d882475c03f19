//! Decides whose an ENI is. Many have no cluster tag, so their node, load balancer or security groups must show it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::sweep::creators;
use crate::sweep::kinds::claim::{Claim, Claims};
use crate::sweep::model::services::{self, BALANCER_PREFIX};
use crate::sweep::model::{
    Balancer, Evidence, Facts, Interface, Kind, Object, Purpose, Reason, marks,
};

pub fn relate(facts: &Facts, claims: &mut Claims) {
    let cluster_groups = &cluster_groups(facts, claims);
    let of_balancer = |it: &Arc<Balancer>| {
        (
            it.interface_description(),
            claims.is_own(Kind::LoadBalancer, &it.id),
        )
    };
    let balancers = &facts.inventory.balancers.iter().map(of_balancer).collect();
    claims.revise(Kind::NetworkInterface, |claims, object, claim| {
        let relations = Relations {
            facts,
            claims,
            cluster_groups,
            balancers,
        };
        Some(relations.claim(object.try_as_interface_ref()?, object, claim.clone()))
    });
}

/// Guarded groups and the cluster's own, where no other cluster shares them.
fn cluster_groups<'a>(facts: &Facts<'a>, claims: &Claims) -> HashSet<&'a str> {
    let is_clusters = |id: &String| {
        let claim = claims.get(Kind::SecurityGroup, id).map(|(_, claim)| claim);
        claim.is_some_and(|it| it.is_own() && it.has_purpose(&Purpose::ClusterGroup))
            || facts.history.cluster_group.as_ref() == Some(id)
            || facts.scope.guarded_groups.contains(id)
    };
    let groups = facts.inventory.groups.iter();
    let own =
        groups.filter(|it| is_clusters(&it.id) && facts.inventory.is_exclusive(facts.scope, it));
    own.map(|it| it.id.as_str()).collect()
}

struct Relations<'a> {
    facts: &'a Facts<'a>,
    claims: &'a Claims,
    cluster_groups: &'a HashSet<&'a str>,
    /// Interface description to whether that balancer is the cluster's.
    balancers: &'a HashMap<String, bool>,
}

impl Relations<'_> {
    fn claim(&self, interface: &Interface, object: &Object, claim: Claim) -> Claim {
        if let Some(Purpose::ControlPlaneInterface { cluster }) = claim.purpose()
            && self.facts.scope.cluster_name.as_ref() == Some(cluster)
        {
            return claim.proven_by([Evidence::ControlPlaneOfCluster]);
        }
        // A service's interface is never the cluster's by its tags: services copy those from their resources.
        if let Some(owner) = services::owner(interface) {
            let claim = claim.foreign(Reason::Service(
                owner.or_firewall(&self.facts.inventory.network),
            ));
            return match interface.description.strip_prefix(BALANCER_PREFIX) {
                Some(balancer) if interface.requester_managed => {
                    self.of_balancer(interface, balancer, claim)
                }
                _ => claim,
            };
        }
        if let Some(Purpose::PodInterface { node, cluster_hint }) = claim.purpose().cloned() {
            return self.of_pods(interface, object, claim, node, cluster_hint);
        }
        if !interface.is_plain() {
            return claim.foreign(Reason::NotOurs);
        }
        if claim.is_own() || self.facts.scope.contest(object).is_some() {
            return claim;
        }
        self.of_plain(interface, claim)
    }

    fn of_pods(
        &self,
        interface: &Interface,
        object: &Object,
        claim: Claim,
        node: Option<String>,
        hint: Option<String>,
    ) -> Claim {
        let known = node
            .as_ref()
            .and_then(|id| self.facts.history.nodes.get(id));
        if let Some(other) = known.and_then(|node| node.other_cluster.clone()) {
            return claim.foreign(Reason::OtherCluster(other));
        }
        if claim.is_own() || self.facts.scope.contest(object).is_some() {
            return claim;
        }
        if let Some(member) = node.filter(|_| known.is_some_and(|node| node.member)) {
            return claim.proven_by([Evidence::NodeWasMember(member)]);
        }
        match (hint, self.cluster_group_of(interface)) {
            (Some(name), _) if self.facts.scope.is_named(&name) => {
                claim.proven_by([Evidence::Mark {
                    key: "io.cilium/cluster-name".to_owned(),
                    value: name,
                }])
            }
            (Some(name), Some(_)) => claim.likely(Reason::OtherCluster(name)),
            (Some(name), None) => claim.foreign(Reason::OtherCluster(name)),
            (None, Some(group)) if !self.holds_other_clusters_group(interface) => {
                claim.proven_by([Evidence::HoldsClusterGroup(group.clone())])
            }
            (None, _) if interface.is_detached() && !self.holds_other_clusters_group(interface) => {
                claim.likely(Reason::Unproven)
            }
            (None, _) => claim,
        }
    }

    fn of_balancer(&self, interface: &Interface, balancer: &str, claim: Claim) -> Claim {
        let of_own = [Evidence::OfOwnBalancer(balancer.to_owned())];
        match self.balancers.get(&interface.description) {
            Some(true) => claim.proven_by(of_own),
            Some(false) => claim,
            None if self
                .facts
                .history
                .own_balancers
                .contains(&interface.description) =>
            {
                claim.proven_by(of_own)
            }
            // An earlier run, or the controller, removed the balancer.
            None => match interface
                .groups
                .iter()
                .find(|id| self.is_for_own_balancers(id))
            {
                Some(group) => claim.proven_by([
                    Evidence::BalancerGone(balancer.to_owned()),
                    Evidence::HoldsClusterGroup(group.clone()),
                ]),
                None => claim,
            },
        }
    }

    fn of_plain(&self, interface: &Interface, claim: Claim) -> Claim {
        if !interface.is_detached() {
            return claim;
        }
        let member = self.facts.history.primaries.get(&interface.id);
        let only_cluster_groups = !interface.groups.is_empty()
            && interface
                .groups
                .iter()
                .all(|id| self.cluster_groups.contains(id.as_str()));
        let undescribed = interface.description.is_empty();
        // The CNI tags every ENI that it finds on a node, but only the primary was created with the node.
        let dead_node = creators::tagged_node(interface).filter(|node| {
            undescribed
                && self.claims.get(Kind::Instance, node).is_none()
                && !self.facts.history.secondaries.contains(&interface.id)
        });
        let is_marked = claim.doubt == Some(Reason::NoSignature);
        let dead_node = dead_node.filter(|_| only_cluster_groups || is_marked);
        match (member, dead_node) {
            // A public IP on a detached ENI is an Elastic IP that someone associated on purpose.
            _ if interface.public_ip.is_some()
                && (member.is_some() || dead_node.is_some() || only_cluster_groups) =>
            {
                claim.likely(Reason::Unproven)
            }
            (Some(member), _) if undescribed => {
                claim.proven_by([Evidence::PrimaryOfMember(member.clone())])
            }
            // Someone made it beforehand to give a node a fixed address, and may use it again.
            (Some(_), _) => claim.likely(Reason::Unproven),
            (None, Some(node)) if self.cluster_group_of(interface).is_some() => {
                claim.proven_by([Evidence::TaggedForDeadNode(node.to_owned())])
            }
            (None, Some(_)) => claim.likely(Reason::Unproven),
            _ if only_cluster_groups && undescribed && interface.tags.is_empty() => {
                claim.proven_by([Evidence::BareOnClusterGroups])
            }
            _ if undescribed && self.cluster_group_of(interface).is_some() => {
                claim.likely(Reason::Unproven)
            }
            _ => claim,
        }
    }

    /// Whether a controller made this group for the cluster's load balancers. EKS's group or a tag alone proves
    /// nothing, since users put their own load balancers in those too.
    fn is_for_own_balancers(&self, group_id: &str) -> bool {
        self.claims
            .get(Kind::SecurityGroup, group_id)
            .is_some_and(|(_, claim)| {
                claim.is_own()
                    && claim
                        .purpose()
                        .is_some_and(|purpose| *purpose != Purpose::ClusterGroup)
            })
    }

    fn holds_other_clusters_group(&self, interface: &Interface) -> bool {
        let groups = interface
            .groups
            .iter()
            .filter_map(|id| self.claims.get(Kind::SecurityGroup, id));
        groups
            .filter_map(|(group, _)| group.tags())
            .flat_map(marks::all)
            .any(|mark| mark.owns() && self.facts.scope.is_other_cluster(mark.cluster))
    }

    fn cluster_group_of<'i>(&self, interface: &'i Interface) -> Option<&'i String> {
        interface
            .groups
            .iter()
            .find(|id| self.cluster_groups.contains(id.as_str()))
    }
}
