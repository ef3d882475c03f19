//! The table of every AWS call, and what a call is given. Pacing, error messages and `iam-policy` all read it.

use super::aws::{Instance, NetworkKind};
use super::values::Values;

/// A token bucket, as AWS documents it for one action, or one category, in one account and region.
#[derive(Clone, Copy, Debug)]
pub struct RateLimit {
    pub burst: f64,
    pub per_second: f64,
}

const fn limit(burst: f64, per_second: f64) -> RateLimit {
    RateLimit { burst, per_second }
}

const EC2_READ: RateLimit = limit(100.0, 20.0);
const EC2_WRITE: RateLimit = limit(50.0, 5.0);
const EC2_BULK_WRITE: RateLimit = limit(100.0, 5.0);
const ELB_READ: RateLimit = limit(40.0, 10.0);
const ELB_WRITE: RateLimit = limit(20.0, 3.0);
/// Every ELB call also draws on this one.
pub const ELB_ACCOUNT: RateLimit = limit(40.0, 10.0);
/// AWS publishes no figures for EKS, IAM or Auto Scaling.
const UNPUBLISHED: RateLimit = limit(20.0, 10.0);

macro_rules! api_calls {
    ($($api_call:ident => $permission:literal, $limit:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum ApiCall { $($api_call),* }

        impl ApiCall {
            pub const ALL: &[Self] = &[$(Self::$api_call),*];

            /// The IAM action that allows the call.
            pub fn permission(self) -> &'static str {
                match self { $(Self::$api_call => $permission),* }
            }

            pub fn rate_limit(self) -> RateLimit {
                match self { $(Self::$api_call => $limit),* }
            }


        }
    };
}

api_calls! {
    DescribeRegions => "ec2:DescribeRegions", EC2_READ;
    DescribeVpcs => "ec2:DescribeVpcs", EC2_READ;
    DescribeSubnets => "ec2:DescribeSubnets", EC2_READ;
    DescribeGateways => "ec2:DescribeInternetGateways", EC2_READ;
    DescribeEndpoints => "ec2:DescribeVpcEndpoints", EC2_READ;
    DescribeInterfaces => "ec2:DescribeNetworkInterfaces", EC2_READ;
    DescribeInstances => "ec2:DescribeInstances", EC2_READ;
    DescribeInstanceAttribute => "ec2:DescribeInstanceAttribute", EC2_READ;
    DescribeGroups => "ec2:DescribeSecurityGroups", EC2_READ;
    DescribeRules => "ec2:DescribeSecurityGroupRules", EC2_READ;
    DescribeEndpointServices => "ec2:DescribeVpcEndpointServiceConfigurations", EC2_READ;
    DescribeLaunchTemplates => "ec2:DescribeLaunchTemplates", EC2_READ;
    DescribeVolumes => "ec2:DescribeVolumes", EC2_READ;
    DescribeKeyPairs => "ec2:DescribeKeyPairs", EC2_READ;
    DescribeClassicBalancers => "elasticloadbalancing:DescribeLoadBalancers", ELB_READ;
    DescribeClassicTags => "elasticloadbalancing:DescribeTags", ELB_READ;
    DescribeBalancers => "elasticloadbalancing:DescribeLoadBalancers", ELB_READ;
    DescribeBalancerTags => "elasticloadbalancing:DescribeTags", ELB_READ;
    DescribeBalancerAttributes => "elasticloadbalancing:DescribeLoadBalancerAttributes", ELB_READ;
    DescribeTargetGroups => "elasticloadbalancing:DescribeTargetGroups", ELB_READ;
    DescribeTargetHealth => "elasticloadbalancing:DescribeTargetHealth", ELB_READ;
    ListClusters => "eks:ListClusters", UNPUBLISHED;
    DescribeCluster => "eks:DescribeCluster", UNPUBLISHED;
    ListNodeGroups => "eks:ListNodegroups", UNPUBLISHED;
    DescribeNodeGroup => "eks:DescribeNodegroup", UNPUBLISHED;
    ListFargateProfiles => "eks:ListFargateProfiles", UNPUBLISHED;
    DescribeFargateProfile => "eks:DescribeFargateProfile", UNPUBLISHED;
    ListAddons => "eks:ListAddons", UNPUBLISHED;
    DescribeAddon => "eks:DescribeAddon", UNPUBLISHED;
    DescribeScalingGroups => "autoscaling:DescribeAutoScalingGroups", UNPUBLISHED;
    ListInstanceProfiles => "iam:ListInstanceProfiles", UNPUBLISHED;
    GetInstanceProfile => "iam:GetInstanceProfile", UNPUBLISHED;
    DeleteInterface => "ec2:DeleteNetworkInterface", EC2_BULK_WRITE;
    DeleteGroup => "ec2:DeleteSecurityGroup", EC2_WRITE;
    RevokeIngress => "ec2:RevokeSecurityGroupIngress", EC2_WRITE;
    RevokeEgress => "ec2:RevokeSecurityGroupEgress", EC2_WRITE;
    TerminateInstance => "ec2:TerminateInstances", EC2_BULK_WRITE;
    DeleteLaunchTemplate => "ec2:DeleteLaunchTemplate", EC2_WRITE;
    DeleteVolume => "ec2:DeleteVolume", EC2_BULK_WRITE;
    DeleteKeyPair => "ec2:DeleteKeyPair", EC2_WRITE;
    DeleteClassicBalancer => "elasticloadbalancing:DeleteLoadBalancer", ELB_WRITE;
    DeleteBalancer => "elasticloadbalancing:DeleteLoadBalancer", ELB_WRITE;
    DeleteTargetGroup => "elasticloadbalancing:DeleteTargetGroup", ELB_WRITE;
    DeleteNodeGroup => "eks:DeleteNodegroup", UNPUBLISHED;
    DeleteFargateProfile => "eks:DeleteFargateProfile", UNPUBLISHED;
    RemoveRole => "iam:RemoveRoleFromInstanceProfile", UNPUBLISHED;
    DeleteInstanceProfile => "iam:DeleteInstanceProfile", UNPUBLISHED;
}

impl ApiCall {
    /// ELB counts all reads of one API together, and all writes. This names the call that stands for them.
    pub fn counted_as(self) -> Self {
        match self {
            Self::DescribeClassicTags => Self::DescribeClassicBalancers,
            Self::DescribeBalancerTags
            | Self::DescribeBalancerAttributes
            | Self::DescribeTargetGroups
            | Self::DescribeTargetHealth => Self::DescribeBalancers,
            Self::DeleteTargetGroup => Self::DeleteBalancer,
            other => other,
        }
    }

    #[cfg(test)]
    pub fn is_write(self) -> bool {
        ![":Describe", ":List", ":Get"]
            .iter()
            .any(|verb| self.permission().contains(verb))
    }

    pub fn is_elb(self) -> bool {
        self.permission().starts_with("elasticloadbalancing:")
    }
}

/// The field that a listing is filtered on. Values are literal: `*` and `?` are plain characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum By {
    Vpc,
    Id,
    TagKey,
    /// Interfaces only.
    Group,
    /// Instances only.
    ProfileArn,
    /// Instances only.
    KeyName,
}

impl By {
    /// What an instance has in this field, for those that hold one value.
    pub fn of(self, instance: &Instance) -> Option<&str> {
        match self {
            Self::Vpc => instance.vpc_id.as_deref(),
            Self::Id => Some(&instance.id),
            Self::TagKey | Self::Group => None,
            Self::ProfileArn => instance.profile_arn.as_deref(),
            Self::KeyName => instance.key_name.as_deref(),
        }
    }
}

/// EC2's listings of kinds that have no VPC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    LaunchTemplates,
    Volumes,
    KeyPairs,
}

/// The listings that only a look at a whole account makes. Each gives names or ids alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    /// Those that the account has enabled.
    Regions,
    Vpcs,
    Clusters,
}

impl Index {
    pub const ALL: [Self; 3] = [Self::Regions, Self::Vpcs, Self::Clusters];

    pub fn api_call(self) -> ApiCall {
        match self {
            Self::Regions => ApiCall::DescribeRegions,
            Self::Vpcs => ApiCall::DescribeVpcs,
            Self::Clusters => ApiCall::ListClusters,
        }
    }
}

impl NetworkKind {
    pub fn api_call(self) -> ApiCall {
        match self {
            Self::Vpc => ApiCall::DescribeVpcs,
            Self::Subnet => ApiCall::DescribeSubnets,
            Self::Gateway => ApiCall::DescribeGateways,
            Self::Endpoint => ApiCall::DescribeEndpoints,
        }
    }
}

impl Listing {
    pub fn api_call(self) -> ApiCall {
        match self {
            Self::LaunchTemplates => ApiCall::DescribeLaunchTemplates,
            Self::Volumes => ApiCall::DescribeVolumes,
            Self::KeyPairs => ApiCall::DescribeKeyPairs,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub by: By,
    pub values: Values,
}

/// A change to AWS. It can be sent only once the gate has made a `Write` of it.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    DeleteInterface(String),
    DeleteClassicBalancer(String),
    DeleteBalancer(String),
    DeleteTargetGroup(String),
    RevokeRules {
        group_id: String,
        egress: bool,
        rule_ids: Values,
    },
    DeleteGroup(String),
    /// One at a time: a batch with a protected instance half succeeds.
    TerminateInstance(String),
    DeleteLaunchTemplate(String),
    RemoveRole {
        profile: String,
        role: String,
    },
    DeleteInstanceProfile(String),
    DeleteVolume(String),
    DeleteKeyPair(String),
    DeleteNodeGroup {
        cluster: String,
        name: String,
    },
    DeleteFargateProfile {
        cluster: String,
        name: String,
    },
}

impl Request {
    pub fn api_call(&self) -> ApiCall {
        match self {
            Self::DeleteInterface(_) => ApiCall::DeleteInterface,
            Self::DeleteClassicBalancer(_) => ApiCall::DeleteClassicBalancer,
            Self::DeleteBalancer(_) => ApiCall::DeleteBalancer,
            Self::DeleteTargetGroup(_) => ApiCall::DeleteTargetGroup,
            Self::RevokeRules { egress: false, .. } => ApiCall::RevokeIngress,
            Self::RevokeRules { egress: true, .. } => ApiCall::RevokeEgress,
            Self::DeleteGroup(_) => ApiCall::DeleteGroup,
            Self::TerminateInstance(_) => ApiCall::TerminateInstance,
            Self::DeleteLaunchTemplate(_) => ApiCall::DeleteLaunchTemplate,
            Self::RemoveRole { .. } => ApiCall::RemoveRole,
            Self::DeleteInstanceProfile(_) => ApiCall::DeleteInstanceProfile,
            Self::DeleteVolume(_) => ApiCall::DeleteVolume,
            Self::DeleteKeyPair(_) => ApiCall::DeleteKeyPair,
            Self::DeleteNodeGroup { .. } => ApiCall::DeleteNodeGroup,
            Self::DeleteFargateProfile { .. } => ApiCall::DeleteFargateProfile,
        }
    }
}
