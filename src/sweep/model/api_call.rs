//! The table of every AWS call, and what a call is given. Pacing, error messages and `iam-policy` all read it.

use super::aws::{ClusterPart, Instance};
use super::kind::Kind;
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
const EC2_NAT_WRITE: RateLimit = limit(10.0, 1.0);
const EC2_ENDPOINT_WRITE: RateLimit = limit(4.0, 0.3);
const EC2_TAG: RateLimit = limit(100.0, 10.0);
const EC2_BULK_WRITE: RateLimit = limit(100.0, 5.0);
const ELB_READ: RateLimit = limit(40.0, 10.0);
const ELB_WRITE: RateLimit = limit(20.0, 3.0);
/// Every ELB call also draws on this one.
pub const ELB_ACCOUNT: RateLimit = limit(40.0, 10.0);
/// A cautious figure for the services that publish none, or that are seldom called.
const UNPUBLISHED: RateLimit = limit(20.0, 10.0);

/// What a run does if the call fails.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// Where it is made, its failure fails the look.
    Required,
    /// It lists a kind that the run may only name. If it is denied, the run says so and goes on,
    /// unless that kind is turned on or could show that the cluster lives.
    Optional,
    /// Optional, and not every region has it. Those that lack it refuse in different ways, so the run
    /// goes on after any failure but throttling.
    WhereOffered,
    Write,
}

macro_rules! api_calls {
    ($($api_call:ident => $permission:literal, $limit:expr, $need:ident;)*) => {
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

            pub fn need(self) -> Need {
                match self { $(Self::$api_call => Need::$need),* }
            }
        }
    };
}

api_calls! {
    DescribeRegions => "ec2:DescribeRegions", EC2_READ, Required;
    DescribeVpcs => "ec2:DescribeVpcs", EC2_READ, Required;
    DescribeSubnets => "ec2:DescribeSubnets", EC2_READ, Optional;
    DescribeRouteTables => "ec2:DescribeRouteTables", EC2_READ, Optional;
    DescribeGateways => "ec2:DescribeInternetGateways", EC2_READ, Optional;
    DescribeNatGateways => "ec2:DescribeNatGateways", EC2_READ, Optional;
    DescribeAddresses => "ec2:DescribeAddresses", EC2_READ, Optional;
    DescribeNetworkAcls => "ec2:DescribeNetworkAcls", EC2_READ, Optional;
    DescribeEgressOnlyGateways => "ec2:DescribeEgressOnlyInternetGateways", EC2_READ, Optional;
    DescribeCarrierGateways => "ec2:DescribeCarrierGateways", EC2_READ, WhereOffered;
    DescribeVpnGateways => "ec2:DescribeVpnGateways", EC2_READ, Optional;
    DescribePeeringConnections => "ec2:DescribeVpcPeeringConnections", EC2_READ, Optional;
    DescribeGroupAssociations => "ec2:DescribeSecurityGroupVpcAssociations", EC2_READ, WhereOffered;
    DescribeEndpoints => "ec2:DescribeVpcEndpoints", EC2_READ, Optional;
    DescribeInterfaces => "ec2:DescribeNetworkInterfaces", EC2_READ, Required;
    DescribeInstances => "ec2:DescribeInstances", EC2_READ, Required;
    DescribeInstanceAttribute => "ec2:DescribeInstanceAttribute", EC2_READ, Required;
    DescribeGroups => "ec2:DescribeSecurityGroups", EC2_READ, Required;
    DescribeRules => "ec2:DescribeSecurityGroupRules", EC2_READ, Required;
    DescribeEndpointServices => "ec2:DescribeVpcEndpointServiceConfigurations", EC2_READ, Optional;
    DescribeLaunchTemplates => "ec2:DescribeLaunchTemplates", EC2_READ, Optional;
    DescribeVolumes => "ec2:DescribeVolumes", EC2_READ, Optional;
    DescribeKeyPairs => "ec2:DescribeKeyPairs", EC2_READ, Optional;
    DescribeClassicBalancers => "elasticloadbalancing:DescribeLoadBalancers", ELB_READ, Required;
    DescribeClassicTags => "elasticloadbalancing:DescribeTags", ELB_READ, Required;
    DescribeBalancers => "elasticloadbalancing:DescribeLoadBalancers", ELB_READ, Required;
    DescribeBalancerTags => "elasticloadbalancing:DescribeTags", ELB_READ, Required;
    DescribeBalancerAttributes => "elasticloadbalancing:DescribeLoadBalancerAttributes", ELB_READ, Required;
    DescribeTargetGroups => "elasticloadbalancing:DescribeTargetGroups", ELB_READ, Required;
    DescribeTargetHealth => "elasticloadbalancing:DescribeTargetHealth", ELB_READ, Required;
    ListClusters => "eks:ListClusters", UNPUBLISHED, Required;
    DescribeCluster => "eks:DescribeCluster", UNPUBLISHED, Required;
    ListNodeGroups => "eks:ListNodegroups", UNPUBLISHED, Required;
    DescribeNodeGroup => "eks:DescribeNodegroup", UNPUBLISHED, Required;
    ListFargateProfiles => "eks:ListFargateProfiles", UNPUBLISHED, Required;
    DescribeFargateProfile => "eks:DescribeFargateProfile", UNPUBLISHED, Required;
    ListCapabilities => "eks:ListCapabilities", UNPUBLISHED, WhereOffered;
    DescribeCapability => "eks:DescribeCapability", UNPUBLISHED, WhereOffered;
    ListAddons => "eks:ListAddons", UNPUBLISHED, Required;
    DescribeAddon => "eks:DescribeAddon", UNPUBLISHED, Required;
    DescribeScalingGroups => "autoscaling:DescribeAutoScalingGroups", UNPUBLISHED, Required;
    GetShareAssociations => "ram:GetResourceShareAssociations", UNPUBLISHED, Required;
    ListLatticeAssociations => "vpc-lattice:ListServiceNetworkVpcAssociations", UNPUBLISHED, Required;
    DescribeOfferedServices => "ec2:DescribeVpcEndpointServices", EC2_READ, Required;
    ListFunctions => "lambda:ListFunctions", UNPUBLISHED, Required;
    GetFunctionCapacity => "lambda:GetCapacityProvider", UNPUBLISHED, Required;
    DescribeBatchEnvironments => "batch:DescribeComputeEnvironments", UNPUBLISHED, Required;
    ListBuildProjects => "codebuild:ListProjects", UNPUBLISHED, Required;
    GetBuildProjects => "codebuild:BatchGetProjects", UNPUBLISHED, Required;
    ListEcsClusters => "ecs:ListClusters", UNPUBLISHED, Required;
    DescribeEcsCapacity => "ecs:DescribeCapacityProviders", UNPUBLISHED, Required;
    ListEcsServices => "ecs:ListServices", UNPUBLISHED, Required;
    DescribeEcsServices => "ecs:DescribeServices", UNPUBLISHED, Required;
    ListEventBuses => "events:ListEventBuses", UNPUBLISHED, Required;
    ListRuleNames => "events:ListRuleNamesByTarget", UNPUBLISHED, Required;
    ListRuleTargets => "events:ListTargetsByRule", UNPUBLISHED, Required;
    ListSchedules => "scheduler:ListSchedules", UNPUBLISHED, Required;
    GetSchedule => "scheduler:GetSchedule", UNPUBLISHED, Required;
    ListInstanceProfiles => "iam:ListInstanceProfiles", UNPUBLISHED, Optional;
    GetInstanceProfile => "iam:GetInstanceProfile", UNPUBLISHED, Optional;
    DeleteInterface => "ec2:DeleteNetworkInterface", EC2_BULK_WRITE, Write;
    DeleteGroup => "ec2:DeleteSecurityGroup", EC2_WRITE, Write;
    RevokeIngress => "ec2:RevokeSecurityGroupIngress", EC2_WRITE, Write;
    RevokeEgress => "ec2:RevokeSecurityGroupEgress", EC2_WRITE, Write;
    TerminateInstance => "ec2:TerminateInstances", EC2_BULK_WRITE, Write;
    DeleteLaunchTemplate => "ec2:DeleteLaunchTemplate", EC2_WRITE, Write;
    DeleteVolume => "ec2:DeleteVolume", EC2_BULK_WRITE, Write;
    DeleteKeyPair => "ec2:DeleteKeyPair", EC2_WRITE, Write;
    DeleteNatGateway => "ec2:DeleteNatGateway", EC2_NAT_WRITE, Write;
    DeleteEndpoints => "ec2:DeleteVpcEndpoints", EC2_ENDPOINT_WRITE, Write;
    ReleaseAddress => "ec2:ReleaseAddress", EC2_WRITE, Write;
    DeleteSubnet => "ec2:DeleteSubnet", EC2_WRITE, Write;
    DeleteRouteTable => "ec2:DeleteRouteTable", EC2_WRITE, Write;
    DeleteNetworkAcl => "ec2:DeleteNetworkAcl", EC2_WRITE, Write;
    DetachGateway => "ec2:DetachInternetGateway", EC2_WRITE, Write;
    DeleteGateway => "ec2:DeleteInternetGateway", EC2_WRITE, Write;
    DeleteEgressOnlyGateway => "ec2:DeleteEgressOnlyInternetGateway", EC2_WRITE, Write;
    DeleteVpc => "ec2:DeleteVpc", EC2_WRITE, Write;
    DeleteClassicBalancer => "elasticloadbalancing:DeleteLoadBalancer", ELB_WRITE, Write;
    DeleteBalancer => "elasticloadbalancing:DeleteLoadBalancer", ELB_WRITE, Write;
    DeleteTargetGroup => "elasticloadbalancing:DeleteTargetGroup", ELB_WRITE, Write;
    DeleteNodeGroup => "eks:DeleteNodegroup", UNPUBLISHED, Write;
    DeleteFargateProfile => "eks:DeleteFargateProfile", UNPUBLISHED, Write;
    RemoveRole => "iam:RemoveRoleFromInstanceProfile", UNPUBLISHED, Write;
    DeleteInstanceProfile => "iam:DeleteInstanceProfile", UNPUBLISHED, Write;
    TagInEc2 => "ec2:CreateTags", EC2_TAG, Write;
    TagClassicBalancer => "elasticloadbalancing:AddTags", ELB_WRITE, Write;
    TagInElb => "elasticloadbalancing:AddTags", ELB_WRITE, Write;
    TagInstanceProfile => "iam:TagInstanceProfile", UNPUBLISHED, Write;
}

impl ApiCall {
    /// The call whose token bucket this one uses. Each ELB API has one bucket for reads and one for writes.
    pub fn counted_as(self) -> Self {
        match self {
            Self::DescribeClassicTags => Self::DescribeClassicBalancers,
            Self::DescribeBalancerTags
            | Self::DescribeBalancerAttributes
            | Self::DescribeTargetGroups
            | Self::DescribeTargetHealth => Self::DescribeBalancers,
            Self::DeleteTargetGroup | Self::TagInElb => Self::DeleteBalancer,
            Self::TagClassicBalancer => Self::DeleteClassicBalancer,
            other => other,
        }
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
    /// Interfaces and rules only.
    Group,
    /// Target groups only.
    Balancer,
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
            Self::TagKey | Self::Group | Self::Balancer => None,
            Self::ProfileArn => instance.profile_arn.as_deref(),
            Self::KeyName => instance.key_name.as_deref(),
        }
    }
}

/// The listings that give names alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index<'a> {
    /// Those that the account has enabled.
    Regions,
    Clusters,
    /// Of the cluster with this name.
    Parts(&'a str, ClusterPart),
}

impl Index<'_> {
    pub fn api_call(self) -> ApiCall {
        match self {
            Self::Regions => ApiCall::DescribeRegions,
            Self::Clusters => ApiCall::ListClusters,
            Self::Parts(_, part) => part.listing(),
        }
    }
}

impl ClusterPart {
    pub fn listing(self) -> ApiCall {
        match self {
            Self::NodeGroup => ApiCall::ListNodeGroups,
            Self::FargateProfile => ApiCall::ListFargateProfiles,
            Self::Capability => ApiCall::ListCapabilities,
            Self::Addon => ApiCall::ListAddons,
        }
    }

    pub fn description(self) -> ApiCall {
        match self {
            Self::NodeGroup => ApiCall::DescribeNodeGroup,
            Self::FargateProfile => ApiCall::DescribeFargateProfile,
            Self::Capability => ApiCall::DescribeCapability,
            Self::Addon => ApiCall::DescribeAddon,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub by: By,
    pub values: Values,
}

/// One listing.
#[derive(Clone, Debug)]
pub struct Query {
    pub kind: Kind,
    /// Load balancers have two, one for each API.
    pub api_call: ApiCall,
    /// With none, it lists the whole region.
    pub filter: Option<Filter>,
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
    DeleteNatGateway(String),
    /// Some may go though the call fails for another.
    DeleteEndpoints(Values),
    ReleaseAddress(String),
    DeleteSubnet(String),
    DeleteRouteTable(String),
    DeleteNetworkAcl(String),
    DetachGateway {
        id: String,
        vpc_id: String,
    },
    DeleteGateway(String),
    DeleteEgressOnlyGateway(String),
    DeleteVpc(String),
    DeleteNodeGroup {
        cluster: String,
        name: String,
    },
    DeleteFargateProfile {
        cluster: String,
        name: String,
    },
    /// Adds the keep tag to the object of this id. There is no way to write another tag.
    Tag(Tagger, String),
}

/// The API that tags an object.
#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Tagger {
    Ec2,
    ClassicElb,
    Elb,
    Iam,
}

impl Tagger {
    pub fn api_call(self) -> ApiCall {
        match self {
            Self::Ec2 => ApiCall::TagInEc2,
            Self::ClassicElb => ApiCall::TagClassicBalancer,
            Self::Elb => ApiCall::TagInElb,
            Self::Iam => ApiCall::TagInstanceProfile,
        }
    }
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
            Self::DeleteNatGateway(_) => ApiCall::DeleteNatGateway,
            Self::DeleteEndpoints(_) => ApiCall::DeleteEndpoints,
            Self::ReleaseAddress(_) => ApiCall::ReleaseAddress,
            Self::DeleteSubnet(_) => ApiCall::DeleteSubnet,
            Self::DeleteRouteTable(_) => ApiCall::DeleteRouteTable,
            Self::DeleteNetworkAcl(_) => ApiCall::DeleteNetworkAcl,
            Self::DetachGateway { .. } => ApiCall::DetachGateway,
            Self::DeleteGateway(_) => ApiCall::DeleteGateway,
            Self::DeleteEgressOnlyGateway(_) => ApiCall::DeleteEgressOnlyGateway,
            Self::DeleteVpc(_) => ApiCall::DeleteVpc,
            Self::DeleteNodeGroup { .. } => ApiCall::DeleteNodeGroup,
            Self::DeleteFargateProfile { .. } => ApiCall::DeleteFargateProfile,
            Self::Tag(tagger, _) => tagger.api_call(),
        }
    }
}
