//! The least IAM permissions that a run needs.

use std::collections::BTreeSet;

use strum::VariantArray;

use crate::sweep::kinds::spec::Removal;
use crate::sweep::model::{ApiCall, Kind, Options, Scope, Tagger};

/// The reads that belong to no kind, and show whether the cluster is alive.
const COMMON_READS: &[ApiCall] = &[
    ApiCall::DescribeCluster,
    ApiCall::ListCapabilities,
    ApiCall::DescribeCapability,
    ApiCall::ListAddons,
    ApiCall::DescribeAddon,
    ApiCall::DescribeScalingGroups,
];

/// The reads that find what uses a network without an ENI.
const NETWORK_READS: &[ApiCall] = &[
    ApiCall::GetShareAssociations,
    ApiCall::ListLatticeAssociations,
    ApiCall::DescribeOfferedServices,
    ApiCall::ListFunctions,
    ApiCall::GetFunctionCapacity,
    ApiCall::DescribeBatchEnvironments,
    ApiCall::ListBuildProjects,
    ApiCall::GetBuildProjects,
    ApiCall::ListEcsClusters,
    ApiCall::DescribeEcsCapacity,
    ApiCall::ListEcsServices,
    ApiCall::DescribeEcsServices,
    ApiCall::ListEventBuses,
    ApiCall::ListRuleNames,
    ApiCall::ListRuleTargets,
    ApiCall::ListSchedules,
    ApiCall::GetSchedule,
];

/// Every kind is read, since one that is not turned on is still reported.
pub fn reads() -> BTreeSet<&'static str> {
    let specs = Kind::all().map(Kind::spec);
    let of_kinds = specs.flat_map(|spec| spec.reads.iter().chain([&spec.listing]));
    COMMON_READS
        .iter()
        .chain(of_kinds)
        .map(|call| call.permission())
        .collect()
}

/// `reads`, plus those that `scan --all` and `reap` need.
pub fn reads_of_account() -> BTreeSet<&'static str> {
    let mut all = reads();
    all.extend([ApiCall::DescribeRegions, ApiCall::ListClusters].map(ApiCall::permission));
    all
}

/// What `--also-remove network` adds to `reads_of_account`.
pub fn reads_of_network() -> impl Iterator<Item = &'static str> {
    NETWORK_READS.iter().map(|call| call.permission())
}

pub fn writes(turned_on: &BTreeSet<Kind>) -> BTreeSet<&'static str> {
    // The VPC stands for its whole network.
    let is_on = |kind: &Kind| match kind.spec().removal {
        Removal::Default => true,
        Removal::WithNetwork => turned_on.contains(&Kind::Vpc),
        _ => turned_on.contains(kind),
    };
    let kinds = Kind::all().filter(is_on);
    kinds
        .flat_map(|kind| kind.spec().writes)
        .map(|call| call.permission())
        .collect()
}

/// The tagging actions. A policy can limit them to the keep tag's key.
pub fn tagging() -> BTreeSet<&'static str> {
    Tagger::VARIANTS
        .iter()
        .map(|it| it.api_call().permission())
        .collect()
}

/// The opt-in kinds of which a run may remove anything.
pub fn optional_kinds(scope: &Scope, options: &Options) -> BTreeSet<Kind> {
    let mut kinds = options.also_remove.clone();
    kinds.extend(options.network.is_some().then_some(Kind::Vpc));
    kinds.extend((!scope.instance_profile_names.is_empty()).then_some(Kind::InstanceProfile));
    kinds
}
