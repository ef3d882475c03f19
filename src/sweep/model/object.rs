//! One type for everything that can get a verdict.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    Balancer, Group, Instance, InstanceProfile, Interface, KeyPair, LaunchTemplate, Rule, Tags,
    TargetGroup, Volume,
};

/// In the order in which reports list them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Instance,
    LoadBalancer,
    TargetGroup,
    NetworkInterface,
    SecurityGroupRule,
    SecurityGroup,
    LaunchTemplate,
    InstanceProfile,
    Volume,
    KeyPair,
}

impl Kind {
    /// The kinds that only `also_remove` turns on.
    pub const OPTIONAL: [Self; 5] = [
        Self::Instance,
        Self::LaunchTemplate,
        Self::InstanceProfile,
        Self::Volume,
        Self::KeyPair,
    ];

    /// The public name, as in the JSON report.
    pub fn name(self) -> &'static str {
        match self {
            Self::Instance => "instance",
            Self::LoadBalancer => "load_balancer",
            Self::TargetGroup => "target_group",
            Self::NetworkInterface => "network_interface",
            Self::SecurityGroupRule => "security_group_rule",
            Self::SecurityGroup => "security_group",
            Self::LaunchTemplate => "launch_template",
            Self::InstanceProfile => "instance_profile",
            Self::Volume => "volume",
            Self::KeyPair => "key_pair",
        }
    }

    pub fn has_vpc(self) -> bool {
        !matches!(
            self,
            Self::LaunchTemplate | Self::InstanceProfile | Self::Volume | Self::KeyPair
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub kind: Kind,
    pub id: String,
}

impl Key {
    pub fn new(kind: Kind, id: &str) -> Self {
        Self {
            kind,
            id: id.to_owned(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Object {
    Instance(Arc<Instance>),
    Balancer(Arc<Balancer>),
    TargetGroup(Arc<TargetGroup>),
    Interface(Arc<Interface>),
    Rule(Arc<Rule>),
    Group(Arc<Group>),
    LaunchTemplate(Arc<LaunchTemplate>),
    InstanceProfile(Arc<InstanceProfile>),
    Volume(Arc<Volume>),
    KeyPair(Arc<KeyPair>),
}

impl Object {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Instance(_) => Kind::Instance,
            Self::Balancer(_) => Kind::LoadBalancer,
            Self::TargetGroup(_) => Kind::TargetGroup,
            Self::Interface(_) => Kind::NetworkInterface,
            Self::Rule(_) => Kind::SecurityGroupRule,
            Self::Group(_) => Kind::SecurityGroup,
            Self::LaunchTemplate(_) => Kind::LaunchTemplate,
            Self::InstanceProfile(_) => Kind::InstanceProfile,
            Self::Volume(_) => Kind::Volume,
            Self::KeyPair(_) => Kind::KeyPair,
        }
    }

    pub fn id(&self) -> &str {
        match self {
            Self::Instance(instance) => &instance.id,
            Self::Balancer(balancer) => &balancer.id,
            Self::TargetGroup(group) => &group.arn,
            Self::Interface(interface) => &interface.id,
            Self::Rule(rule) => &rule.id,
            Self::Group(group) => &group.id,
            Self::LaunchTemplate(template) => &template.id,
            Self::InstanceProfile(profile) => &profile.name,
            Self::Volume(volume) => &volume.id,
            Self::KeyPair(pair) => &pair.id,
        }
    }

    pub fn key(&self) -> Key {
        Key::new(self.kind(), self.id())
    }

    /// The name that AWS itself knows it by, where it has one.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Balancer(balancer) => Some(&balancer.name),
            Self::TargetGroup(group) => Some(&group.name),
            Self::Group(group) => Some(&group.name),
            Self::LaunchTemplate(template) => Some(&template.name),
            Self::InstanceProfile(profile) => Some(&profile.name),
            Self::KeyPair(pair) => Some(&pair.name),
            Self::Instance(_) | Self::Interface(_) | Self::Rule(_) | Self::Volume(_) => None,
        }
    }

    /// Everything that a user or a state file may call it.
    pub fn identifiers(&self) -> impl Iterator<Item = &str> {
        let other = match self {
            Self::InstanceProfile(profile) => Some(profile.arn.as_str()),
            _ => self.name(),
        };
        std::iter::once(self.id()).chain(other)
    }

    /// `None` when they could not be read.
    pub fn tags(&self) -> Option<&Tags> {
        match self {
            Self::Instance(instance) => Some(&instance.tags),
            Self::Balancer(balancer) => balancer.tags.as_ref(),
            Self::TargetGroup(group) => group.tags.as_ref(),
            Self::Interface(interface) => Some(&interface.tags),
            Self::Rule(rule) => Some(&rule.tags),
            Self::Group(group) => Some(&group.tags),
            Self::LaunchTemplate(template) => Some(&template.tags),
            Self::InstanceProfile(profile) => profile.tags.as_ref(),
            Self::Volume(volume) => Some(&volume.tags),
            Self::KeyPair(pair) => Some(&pair.tags),
        }
    }

    pub fn tag(&self, key: &str) -> Option<&str> {
        self.tags()?.get(key).map(String::as_str)
    }

    /// Only kinds that a shared VPC shows across accounts say who owns them.
    pub fn owner_id(&self) -> Option<&str> {
        match self {
            Self::Instance(instance) => Some(&instance.owner_id),
            Self::Interface(interface) => Some(&interface.owner_id),
            Self::Group(group) => Some(&group.owner_id),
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
}
