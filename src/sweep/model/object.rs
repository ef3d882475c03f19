//! One type for everything that can get a verdict.

use std::sync::Arc;

use jiff::Timestamp;

use super::api_call::Tagger;
use super::aws::{
    Balancer, ClusterPart, Condition, Group, Instance, InstanceProfile, Interface, Named,
    NetworkObject, Part, Rule, Tags, TargetGroup, Volume,
};
use super::kind::{Key, Kind};

#[derive(Clone, Debug, PartialEq, strum::EnumTryAs)]
pub enum Object {
    NodeGroup(Arc<Part>),
    FargateProfile(Arc<Part>),
    Instance(Arc<Instance>),
    Balancer(Arc<Balancer>),
    TargetGroup(Arc<TargetGroup>),
    Interface(Arc<Interface>),
    Rule(Arc<Rule>),
    Group(Arc<Group>),

    InstanceProfile(Arc<InstanceProfile>),
    Volume(Arc<Volume>),
    Named(Arc<Named>),
    Network(Arc<NetworkObject>),
}

/// The fields that every kind has. There is no default, so a new kind must give each.
struct Basics<'a> {
    kind: Kind,
    id: &'a str,
    name: Option<&'a str>,
    /// `None` when they could not be read.
    tags: Option<&'a Tags>,
}

impl Object {
    fn basics(&self) -> Basics<'_> {
        let (kind, id, name, tags) = match self {
            Self::NodeGroup(it) => (Kind::NodeGroup, &it.arn, Some(&it.name), Some(&it.tags)),
            Self::FargateProfile(it) => (
                Kind::FargateProfile,
                &it.arn,
                Some(&it.name),
                Some(&it.tags),
            ),
            Self::Instance(it) => (Kind::Instance, &it.id, None, Some(&it.tags)),
            Self::Balancer(it) => (Kind::LoadBalancer, &it.id, Some(&it.name), it.tags.as_ref()),
            Self::TargetGroup(it) => (Kind::TargetGroup, &it.arn, Some(&it.name), it.tags.as_ref()),
            Self::Interface(it) => (Kind::NetworkInterface, &it.id, None, Some(&it.tags)),
            Self::Rule(it) => (Kind::SecurityGroupRule, &it.id, None, Some(&it.tags)),
            Self::Group(it) => (Kind::SecurityGroup, &it.id, Some(&it.name), Some(&it.tags)),

            Self::InstanceProfile(it) => (
                Kind::InstanceProfile,
                &it.name,
                Some(&it.name),
                it.tags.as_ref(),
            ),
            Self::Volume(it) => (Kind::Volume, &it.id, None, Some(&it.tags)),
            Self::Named(it) => (it.kind, &it.id, Some(&it.name), Some(&it.tags)),
            Self::Network(it) => (it.kind, &it.id, it.name.as_ref(), Some(&it.tags)),
        };
        Basics {
            kind,
            id,
            name: name.map(String::as_str),
            tags,
        }
    }

    pub fn kind(&self) -> Kind {
        self.basics().kind
    }

    pub fn id(&self) -> &str {
        self.basics().id
    }

    pub fn key(&self) -> Key {
        Key::new(self.kind(), self.id())
    }

    /// The name that AWS itself knows it by, where it has one.
    pub fn name(&self) -> Option<&str> {
        self.basics().name
    }

    /// Everything that a user or a state file may call it.
    pub fn identifiers(&self) -> impl Iterator<Item = &str> {
        let arn = self
            .try_as_instance_profile_ref()
            .map(|profile| profile.arn.as_str());
        std::iter::once(self.id()).chain(arn.or(self.name()))
    }

    /// `None` when they could not be read.
    pub fn tags(&self) -> Option<&Tags> {
        self.basics().tags
    }

    pub fn tag(&self, key: &str) -> Option<&str> {
        self.tags()?.get(key).map(String::as_str)
    }

    /// `None` for the kinds that have no VPC, and for a rule, which only names its group.
    pub fn vpc_id(&self) -> Option<&str> {
        match self {
            Self::Instance(instance) => instance.vpc_id.as_deref(),
            Self::Balancer(balancer) => Some(&balancer.vpc_id),
            Self::TargetGroup(group) => group.vpc_id.as_deref(),
            Self::Interface(interface) => Some(&interface.vpc_id),
            Self::Group(group) => Some(&group.vpc_id),
            Self::Network(network) => network.vpc_id.as_deref(),
            _ => None,
        }
    }

    /// Only kinds that a shared VPC shows across accounts say who owns them.
    pub fn owner_id(&self) -> Option<&str> {
        match self {
            Self::Instance(instance) => Some(&instance.owner_id),
            Self::Interface(interface) => Some(&interface.owner_id),
            Self::Group(group) => Some(&group.owner_id),
            Self::Network(network) => network.owner_id.as_deref(),
            _ => None,
        }
    }

    /// Set for the kinds whose id a later object can take.
    pub fn created(&self) -> Option<Timestamp> {
        match self {
            Self::Balancer(balancer) => balancer.created,
            Self::InstanceProfile(profile) => profile.created,
            _ => None,
        }
    }

    /// When the object was created, if known. EC2 gives no time for security groups or ENIs, but the VPC CNI tags its
    /// ENIs with one.
    pub fn date(&self) -> Option<Timestamp> {
        self.created()
            .or_else(|| self.try_as_instance_ref()?.launched)
            .or_else(|| self.try_as_volume_ref()?.created)
            .or_else(|| self.try_as_network_ref()?.created)
            .or_else(|| self.tag("node.k8s.amazonaws.com/createdAt")?.parse().ok())
    }

    /// Capabilities and add-ons are never removed, and are no kind.
    pub fn of_part(part: &Arc<Part>) -> Option<Self> {
        match part.kind {
            ClusterPart::NodeGroup => Some(Self::NodeGroup(part.clone())),
            ClusterPart::FargateProfile => Some(Self::FargateProfile(part.clone())),
            ClusterPart::Capability | ClusterPart::Addon => None,
        }
    }

    /// A main route table or a default ACL, which AWS deletes together with its VPC.
    pub fn goes_with_vpc(&self) -> bool {
        self.try_as_network_ref()
            .is_some_and(|it| it.kind != Kind::Vpc && it.condition == Condition::Default)
    }

    pub fn as_part(&self) -> Option<&Part> {
        if let Self::NodeGroup(part) | Self::FargateProfile(part) = self {
            Some(part)
        } else {
            None
        }
    }

    /// `None` for a cluster's parts, which only a live cluster has.
    pub fn tagger(&self) -> Option<Tagger> {
        match self {
            Self::NodeGroup(_) | Self::FargateProfile(_) => None,
            Self::Balancer(it) if it.is_classic() => Some(Tagger::ClassicElb),
            Self::Balancer(_) | Self::TargetGroup(_) => Some(Tagger::Elb),
            Self::InstanceProfile(_) => Some(Tagger::Iam),
            _ => Some(Tagger::Ec2),
        }
    }

    pub fn incarnation(&self) -> Incarnation {
        (self.key(), self.created())
    }
}

/// An object's key, plus its creation time if a later object can reuse its id.
pub type Incarnation = (Key, Option<Timestamp>);
