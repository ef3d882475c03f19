//! The table of every AWS call. Pacing, error messages and `iam-policy` all read it.

use std::collections::BTreeSet;

use super::object::Kind;
use super::values::Values;

/// A token bucket, as AWS documents it for one action in one account and region.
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
/// AWS publishes no figures for EKS or IAM.
const UNPUBLISHED: RateLimit = limit(20.0, 10.0);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Access {
    Read,
    Write(Kind),
}

macro_rules! api_calls {
    ($($api_call:ident => $permission:literal, $limit:expr, $access:expr;)*) => {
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

            fn access(self) -> Access {
                use Access::{Read, Write};
                match self { $(Self::$api_call => $access),* }
            }
        }
    };
}

api_calls! {
    DescribeVpcs => "ec2:DescribeVpcs", EC2_READ, Read;
    DescribeSubnets => "ec2:DescribeSubnets", EC2_READ, Read;
    DescribeGateways => "ec2:DescribeInternetGateways", EC2_READ, Read;
    DescribeInterfaces => "ec2:DescribeNetworkInterfaces", EC2_READ, Read;
    DescribeInstances => "ec2:DescribeInstances", EC2_READ, Read;
    DescribeInstanceAttribute => "ec2:DescribeInstanceAttribute", EC2_READ, Read;
    DescribeGroups => "ec2:DescribeSecurityGroups", EC2_READ, Read;
    DescribeRules => "ec2:DescribeSecurityGroupRules", EC2_READ, Read;
    DescribeEndpointServices => "ec2:DescribeVpcEndpointServiceConfigurations", EC2_READ, Read;
    DescribeLaunchTemplates => "ec2:DescribeLaunchTemplates", EC2_READ, Read;
    DescribeVolumes => "ec2:DescribeVolumes", EC2_READ, Read;
    DescribeKeyPairs => "ec2:DescribeKeyPairs", EC2_READ, Read;
    DescribeClassicBalancers => "elasticloadbalancing:DescribeLoadBalancers", ELB_READ, Read;
    DescribeClassicTags => "elasticloadbalancing:DescribeTags", ELB_READ, Read;
    DescribeBalancers => "elasticloadbalancing:DescribeLoadBalancers", ELB_READ, Read;
    DescribeBalancerTags => "elasticloadbalancing:DescribeTags", ELB_READ, Read;
    DescribeBalancerAttributes => "elasticloadbalancing:DescribeLoadBalancerAttributes", ELB_READ, Read;
    DescribeTargetGroups => "elasticloadbalancing:DescribeTargetGroups", ELB_READ, Read;
    DescribeTargetHealth => "elasticloadbalancing:DescribeTargetHealth", ELB_READ, Read;
    DescribeCluster => "eks:DescribeCluster", UNPUBLISHED, Read;
    ListNodeGroups => "eks:ListNodegroups", UNPUBLISHED, Read;
    DescribeNodeGroup => "eks:DescribeNodegroup", UNPUBLISHED, Read;
    ListFargateProfiles => "eks:ListFargateProfiles", UNPUBLISHED, Read;
    DescribeFargateProfile => "eks:DescribeFargateProfile", UNPUBLISHED, Read;
    ListAddons => "eks:ListAddons", UNPUBLISHED, Read;
    DescribeAddon => "eks:DescribeAddon", UNPUBLISHED, Read;
    ListInstanceProfiles => "iam:ListInstanceProfiles", UNPUBLISHED, Read;
    GetInstanceProfile => "iam:GetInstanceProfile", UNPUBLISHED, Read;
    DeleteInterface => "ec2:DeleteNetworkInterface", EC2_BULK_WRITE, Write(Kind::NetworkInterface);
    DeleteGroup => "ec2:DeleteSecurityGroup", EC2_WRITE, Write(Kind::SecurityGroup);
    RevokeIngress => "ec2:RevokeSecurityGroupIngress", EC2_WRITE, Write(Kind::SecurityGroupRule);
    RevokeEgress => "ec2:RevokeSecurityGroupEgress", EC2_WRITE, Write(Kind::SecurityGroupRule);
    TerminateInstance => "ec2:TerminateInstances", EC2_BULK_WRITE, Write(Kind::Instance);
    DeleteLaunchTemplate => "ec2:DeleteLaunchTemplate", EC2_WRITE, Write(Kind::LaunchTemplate);
    DeleteVolume => "ec2:DeleteVolume", EC2_BULK_WRITE, Write(Kind::Volume);
    DeleteKeyPair => "ec2:DeleteKeyPair", EC2_WRITE, Write(Kind::KeyPair);
    DeleteClassicBalancer => "elasticloadbalancing:DeleteLoadBalancer", ELB_WRITE, Write(Kind::LoadBalancer);
    DeleteBalancer => "elasticloadbalancing:DeleteLoadBalancer", ELB_WRITE, Write(Kind::LoadBalancer);
    DeleteTargetGroup => "elasticloadbalancing:DeleteTargetGroup", ELB_WRITE, Write(Kind::TargetGroup);
    RemoveRole => "iam:RemoveRoleFromInstanceProfile", UNPUBLISHED, Write(Kind::InstanceProfile);
    DeleteInstanceProfile => "iam:DeleteInstanceProfile", UNPUBLISHED, Write(Kind::InstanceProfile);
}

impl ApiCall {
    pub fn is_elb(self) -> bool {
        self.permission().starts_with("elasticloadbalancing:")
    }

    pub fn read_permissions() -> BTreeSet<&'static str> {
        Self::permissions(|access| access == Access::Read)
    }

    /// For the default kinds and those in `also_remove`.
    pub fn write_permissions(also_remove: &BTreeSet<Kind>) -> BTreeSet<&'static str> {
        Self::permissions(
            |access| matches!(access, Access::Write(kind) if !Kind::OPTIONAL.contains(&kind) || also_remove.contains(&kind)),
        )
    }

    fn permissions(wanted: impl Fn(Access) -> bool) -> BTreeSet<&'static str> {
        let api_calls = Self::ALL
            .iter()
            .filter(|api_call| wanted(api_call.access()));
        api_calls.map(|api_call| api_call.permission()).collect()
    }
}

/// The field that a listing is filtered on. Values are literal: `*` and `?` are plain characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum By {
    Vpc,
    Id,
    TagKey,
    /// Instances only.
    ProfileArn,
    /// Instances only.
    KeyName,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub by: By,
    pub values: Values,
}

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
}
