//! AWS's objects as plain data, with only the fields that a verdict or a message needs.

use std::collections::{BTreeMap, BTreeSet};

use ipnet::IpNet;
use jiff::Timestamp;

use super::kind::Kind;

pub type Tags = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interface {
    pub id: String,
    pub vpc_id: String,
    pub subnet_id: String,
    pub owner_id: String,
    pub description: String,
    /// An open set: AWS returns types that its own model lacks.
    pub interface_type: String,
    /// The status is `available`.
    pub available: bool,
    pub attachment: Option<Attachment>,
    pub requester_managed: bool,
    /// The account or service that made it.
    pub requester_id: String,
    pub groups: BTreeSet<String>,
    pub addresses: Vec<IpNet>,
    pub public_ip: Option<String>,
    pub tags: Tags,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attachment {
    /// Absent when the instance is AWS's own.
    pub instance_id: Option<String>,
    pub primary: bool,
    /// `DeleteOnTermination`.
    pub ends_with_instance: bool,
}

impl Interface {
    pub fn is_detached(&self) -> bool {
        self.available && self.attachment.is_none()
    }

    /// Whether this is an ordinary ENI: of the type `interface`, and not managed by an AWS service.
    pub fn is_plain(&self) -> bool {
        self.interface_type == "interface" && !self.requester_managed
    }

    pub fn instance_id(&self) -> Option<&str> {
        self.attachment.as_ref()?.instance_id.as_deref()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InstanceState {
    /// Pending, running, stopping, stopped, or a state that this release does not know.
    #[default]
    Live,
    ShuttingDown,
    Terminated,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instance {
    pub id: String,
    /// Lost on termination.
    pub vpc_id: Option<String>,
    pub owner_id: String,
    pub state: InstanceState,
    pub launched: Option<Timestamp>,
    /// When it was last told to stop or terminate, where EC2 says.
    pub ended: Option<Timestamp>,
    /// Its private DNS name, which Kubernetes uses as the node's name.
    pub host_name: String,
    pub groups: BTreeSet<String>,
    pub key_name: Option<String>,
    pub profile_arn: Option<String>,
    /// The volumes that have `DeleteOnTermination`.
    pub volumes_ending_with_it: BTreeSet<String>,
    /// An AWS service operates it, as under EKS Auto Mode.
    pub managed: bool,
    pub tags: Tags,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    pub id: String,
    pub vpc_id: String,
    pub owner_id: String,
    pub name: String,
    pub description: String,
    /// The groups that its rules name, in either direction.
    pub references: BTreeSet<String>,
    pub tags: Tags,
}

/// A security group rule. One that references a group has all its fields, so that a user can restore a revoked one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rule {
    pub id: String,
    pub group_id: String,
    /// Empty for a rule that names a CIDR block or a prefix list.
    pub referenced_group_id: String,
    pub egress: bool,
    pub protocol: String,
    pub from_port: Option<i32>,
    pub to_port: Option<i32>,
    pub description: Option<String>,
    pub tags: Tags,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BalancerType {
    #[default]
    Classic,
    Application,
    Network,
    Other,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Balancer {
    /// The ARN, or a classic balancer's name.
    pub id: String,
    pub name: String,
    pub dns_name: String,
    pub balancer_type: BalancerType,
    pub vpc_id: String,
    /// Tells a classic balancer from a later one of the same name.
    pub created: Option<Timestamp>,
    pub groups: BTreeSet<String>,
    /// A classic balancer's registered instances.
    pub instances: BTreeSet<String>,
    /// `None` until they are read: listings carry no tags.
    pub tags: Option<Tags>,
}

impl Balancer {
    pub fn is_classic(&self) -> bool {
        self.balancer_type == BalancerType::Classic
    }

    pub fn is_called(&self, word: &str) -> bool {
        [&self.id, &self.name, &self.dns_name]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(word))
    }

    /// The description that AWS gives this balancer's interfaces.
    pub fn interface_description(&self) -> String {
        let path = self
            .id
            .split_once(":loadbalancer/")
            .map_or(self.name.as_str(), |(_, path)| path);
        format!("ELB {path}")
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TargetGroup {
    pub arn: String,
    pub name: String,
    /// Absent for Lambda targets.
    pub vpc_id: Option<String>,
    pub balancer_arns: BTreeSet<String>,
    /// Its target type is `alb`.
    pub targets_balancers: bool,
    pub tags: Option<Tags>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    /// An instance id, an address or an ARN.
    pub id: String,
    /// It passes its health checks, or is too new to have failed them.
    pub healthy: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct EndpointService {
    pub id: String,
    pub balancer_arns: BTreeSet<String>,
}

/// An object of which only the id, name and tags matter, such as a launch template.
#[derive(Clone, Debug, PartialEq)]
pub struct Named {
    pub kind: Kind,
    pub id: String,
    pub name: String,
    pub tags: Tags,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct InstanceProfile {
    pub name: String,
    pub arn: String,
    pub path: String,
    /// Tells a profile from a later one of the same name.
    pub created: Option<Timestamp>,
    pub roles: Vec<String>,
    /// `None` in listings.
    pub tags: Option<Tags>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Volume {
    pub id: String,
    pub created: Option<Timestamp>,
    /// Such as `gp3`.
    pub volume_type: String,
    pub gibibytes: u32,
    pub available: bool,
    pub instances: BTreeSet<String>,
    pub tags: Tags,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScalingGroup {
    pub name: String,
    pub subnet_ids: BTreeSet<String>,
    pub is_being_deleted: bool,
    pub tags: Tags,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cluster {
    pub status: String,
    pub vpc_id: Option<String>,
    /// The `eks-cluster-sg-*` group.
    pub security_group_id: Option<String>,
    /// The groups in its `vpc_config`, which its maker deletes after it.
    pub configured_groups: BTreeSet<String>,
    /// Tells it from a later cluster of the same name.
    pub created: Option<Timestamp>,
    pub deletion_protection: bool,
    /// Where its Hybrid Nodes and their pods have their addresses.
    pub remote_networks: Vec<IpNet>,
}

impl Cluster {
    pub fn is_deleting(&self) -> bool {
        self.status == "DELETING"
    }

    /// A cluster with no VPC id counts as in any VPC.
    pub fn is_in(&self, vpc_id: &str) -> bool {
        self.vpc_id.as_ref().is_none_or(|own| own == vpc_id)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ClusterPart {
    NodeGroup,
    FargateProfile,
    Capability,
    Addon,
}

/// A node group, Fargate profile, capability or add-on.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub kind: ClusterPart,
    pub cluster: String,
    pub name: String,
    pub arn: String,
    pub status: String,
    /// What EKS says is wrong with it: each issue's code and message.
    pub health_issues: Vec<String>,
    pub tags: Tags,
}

impl Part {
    pub fn is_deleting(&self) -> bool {
        self.status == "DELETING"
    }
}

/// The VPC itself, or a part of its network, such as a subnet.
#[derive(Clone, Debug, PartialEq)]
pub struct NetworkObject {
    pub kind: Kind,
    pub id: String,
    /// The service that an endpoint leads to, or an Elastic IP's address.
    pub name: Option<String>,
    /// Absent for a detached gateway. A peering connection is listed once for each of its VPCs.
    pub vpc_id: Option<String>,
    /// A route table's or ACL's subnets, a NAT gateway's Elastic IPs, or what an Elastic IP is associated with.
    pub linked: BTreeSet<String>,
    pub condition: Condition,
    /// Set for a VPC or a subnet, which another account may have shared.
    pub owner_id: Option<String>,
    /// EC2 dates only NAT gateways and endpoints.
    pub created: Option<Timestamp>,
    pub tags: Tags,
}

impl NetworkObject {
    pub fn new(kind: Kind, id: String, vpc_id: Option<String>) -> Self {
        Self {
            kind,
            id,
            name: None,
            vpc_id,
            linked: BTreeSet::new(),
            condition: Condition::Usual,
            owner_id: None,
            created: None,
            tags: Tags::new(),
        }
    }
}

/// What is special about a part of a network.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    Usual,
    /// Another account's request for peering, which this VPC's owner has not answered.
    AwaitsAcceptance,
    /// A NAT gateway that is being deleted.
    Deleting,
    /// The default VPC. Or a main route table or default ACL, which AWS deletes with its VPC.
    Default,
    /// An endpoint that another service manages, or that leads to an appliance or another network.
    ServiceManaged,
}

/// The switches that make AWS refuse to delete a load balancer or terminate an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    Deletion,
    Termination,
    /// Stop protection blocks termination too.
    Stop,
}

/// Whose credentials these are, and where they point.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Caller {
    pub account_id: String,
    pub region: String,
    pub principal: String,
    pub identity: Identity,
}

/// How the credentials were chosen, so that a command to paste can choose the same.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Identity {
    pub profile: Option<String>,
    /// Assumed in this order.
    pub role_arns: Vec<String>,
    pub external_id: Option<String>,
}

/// Checks only the form, so that new regions need no release. The name becomes part of a host name.
pub fn is_region_name(text: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9'))
    };
    text.split('-').all(is_word)
}
