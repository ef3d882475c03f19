//! What can use a VPC while it has no ENI there, and the listings that find it.

use std::collections::BTreeSet;

use super::api_call::ApiCall;
use super::values::Values;

#[derive(Clone, Debug, PartialEq)]
pub enum Resident {
    ScalingGroup(String),
    Cluster(String),
    /// A RAM resource share, through which another account may use a subnet or a security group.
    Share(String),
    LatticeAssociation(String),
    /// It has ENIs only while it runs, like a CodeBuild project. Lambda takes back those of a function that is long idle.
    Workload {
        noun: &'static str,
        name: String,
    },
    /// The address of a resource in state that names a part of the VPC.
    InState(String),
}

/// Another service's resource, and the VPCs, subnets and security groups that its settings name.
#[derive(Clone, Debug)]
pub struct Referrer {
    pub resident: Resident,
    pub ids: BTreeSet<String>,
}

/// An item of a listing. Many services list only names, and give the settings in a further call.
#[derive(Clone, Debug)]
pub enum Lead {
    Referrer(Referrer),
    Further(Referrers),
}

/// One listing on the way to [`Referrer`]s.
#[derive(Clone, Debug)]
pub enum Referrers {
    Shares,
    LatticeAssociations { vpc_id: String },
    Functions,
    FunctionCapacity { arn: String },
    BatchEnvironments,
    BuildProjectNames,
    BuildProjects { names: Values },
    EcsClusters,
    EcsCapacity { cluster_arn: String },
    EcsServiceArns { cluster_arn: String },
    EcsServices { cluster_arn: String, arns: Values },
    EventBuses { cluster_arns: Values },
    RuleNames { bus: String, cluster_arn: String },
    RuleTargets { bus: String, rule: String },
    ScheduleNames,
    Schedule { group: String, name: String },
}

impl Referrers {
    /// Where the search of a region starts. Only VPC Lattice can be asked about one VPC.
    pub const OF_REGION: [Self; 5] = [
        Self::Shares,
        Self::Functions,
        Self::BatchEnvironments,
        Self::BuildProjectNames,
        Self::EcsClusters,
    ];

    pub fn api_call(&self) -> ApiCall {
        match self {
            Self::Shares => ApiCall::GetShareAssociations,
            Self::LatticeAssociations { .. } => ApiCall::ListLatticeAssociations,
            Self::Functions => ApiCall::ListFunctions,
            Self::FunctionCapacity { .. } => ApiCall::GetFunctionCapacity,
            Self::BatchEnvironments => ApiCall::DescribeBatchEnvironments,
            Self::BuildProjectNames => ApiCall::ListBuildProjects,
            Self::BuildProjects { .. } => ApiCall::GetBuildProjects,
            Self::EcsClusters => ApiCall::ListEcsClusters,
            Self::EcsCapacity { .. } => ApiCall::DescribeEcsCapacity,
            Self::EcsServiceArns { .. } => ApiCall::ListEcsServices,
            Self::EcsServices { .. } => ApiCall::DescribeEcsServices,
            Self::EventBuses { .. } => ApiCall::ListEventBuses,
            Self::RuleNames { .. } => ApiCall::ListRuleNames,
            Self::RuleTargets { .. } => ApiCall::ListRuleTargets,
            Self::ScheduleNames => ApiCall::ListSchedules,
            Self::Schedule { .. } => ApiCall::GetSchedule,
        }
    }
}
