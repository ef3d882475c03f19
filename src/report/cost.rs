//! The least that objects cost a month, at us-east-1's list prices for 730 hours. Traffic,
//! addresses, instances and other types of volume count as nothing.

use crate::sweep::model::{BalancerType, Finding, Object};
use crate::sweep::run::reap::Candidate;

/// Of what is provably the cluster's.
pub fn monthly_cents(candidate: &Candidate) -> u64 {
    monthly_cents_of(candidate.objects().filter(|it| it.is_own()))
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
    balancer.or(volume).unwrap_or(0)
}
