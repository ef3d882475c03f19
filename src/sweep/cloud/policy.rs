//! The least that IAM must allow.

use std::collections::BTreeSet;

use crate::sweep::model::{ApiCall, Index, Kind, Options, Scope};

/// The reads that belong to no kind: those of the network and of the cluster's life.
const COMMON_READS: &[ApiCall] = &[
    ApiCall::DescribeVpcs,
    ApiCall::DescribeSubnets,
    ApiCall::DescribeGateways,
    ApiCall::DescribeEndpoints,
    ApiCall::DescribeCluster,
    ApiCall::ListAddons,
    ApiCall::DescribeAddon,
    ApiCall::DescribeScalingGroups,
];

/// Every kind is read, since one that is not turned on is still reported.
pub fn reads() -> BTreeSet<&'static str> {
    let of_kinds = Kind::ALL.iter().flat_map(|kind| kind.spec().reads);
    COMMON_READS
        .iter()
        .chain(of_kinds)
        .map(|call| call.permission())
        .collect()
}

/// With those of `scan --all` and `reap`.
pub fn reads_of_account() -> BTreeSet<&'static str> {
    let mut all = reads();
    all.extend(Index::ALL.map(|index| index.api_call().permission()));
    all
}

pub fn writes(turned_on: &BTreeSet<Kind>) -> BTreeSet<&'static str> {
    let kinds = Kind::ALL
        .iter()
        .filter(|kind| !kind.spec().is_opt_in)
        .chain(turned_on);
    kinds
        .flat_map(|kind| kind.spec().writes)
        .map(|call| call.permission())
        .collect()
}

/// The opt-in kinds of which a run may remove anything.
pub fn optional_kinds(scope: &Scope, options: &Options) -> BTreeSet<Kind> {
    let mut kinds = options.also_remove.clone();
    kinds.extend((!scope.instance_profile_names.is_empty()).then_some(Kind::InstanceProfile));
    kinds
}
