//! Estimates the least that objects cost a month, at us-east-1's list prices for 730 hours. Traffic, instances,
//! endpoints, and volumes other than gp2 and gp3 are not priced.

use crate::sweep::model::{BalancerType, Finding, Kind, Object};
use crate::sweep::run::network::Network;
use crate::sweep::run::reap::Candidate;

const CONTROL_PLANE: u64 = 7300;
const NAT_GATEWAY: u64 = 3285;
const ADDRESS: u64 = 365;

/// The cost of what is provably the cluster's, plus that of `network` if no other cluster is in it.
pub fn monthly_cents(candidate: &Candidate, network: Option<&Network>) -> u64 {
    let is_in_eks = candidate
        .survey
        .status
        .as_ref()
        .is_some_and(|it| it.eks_status.is_some());
    monthly_cents_of(candidate.objects().filter(|it| it.is_own()))
        + if is_in_eks { CONTROL_PLANE } else { 0 }
        + network
            .filter(|it| it.names.len() == 1)
            .map_or(0, of_network)
}

/// It has something that costs money, and that is not priced here.
pub fn has_unpriced(candidate: &Candidate) -> bool {
    let is_unpriced_volume =
        |it: &Finding| it.object.kind() == Kind::Volume && of_object(&it.object) == 0;
    candidate.running_instances().next().is_some() || candidate.objects().any(is_unpriced_volume)
}

/// Of its NAT gateways and their addresses.
pub fn of_network(network: &Network) -> u64 {
    let gateways = network
        .nat_gateways
        .iter()
        .flatten()
        .filter_map(Object::try_as_network_ref);
    gateways
        .map(|it| NAT_GATEWAY + ADDRESS * it.linked.len() as u64)
        .sum()
}

pub fn monthly_cents_of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> u64 {
    findings.into_iter().map(|it| of_object(&it.object)).sum()
}

pub fn dollars(cents: u64) -> String {
    format!("{}.{:02}", cents / 100, cents % 100)
}

fn of_object(object: &Object) -> u64 {
    let balancer = object
        .try_as_balancer_ref()
        .map(|it| match it.balancer_type {
            BalancerType::Classic => 1825,
            BalancerType::Application | BalancerType::Network => 1643,
            BalancerType::Other => 0,
        });
    let volume = object.try_as_volume_ref().map(|it| {
        let per_gibibyte = match it.volume_type.as_str() {
            "gp3" => 8,
            "gp2" => 10,
            _ => 0,
        };
        u64::from(it.gibibytes) * per_gibibyte
    });
    balancer.or(volume).unwrap_or(match object.kind() {
        Kind::NatGateway => NAT_GATEWAY,
        Kind::ElasticIp => ADDRESS,
        _ => 0,
    })
}
