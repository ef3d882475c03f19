//! The services and controllers whose objects in a cluster's VPC neither Terraform nor a sweep removes. A maker
//! explains a blocker, and never proves ownership.

use super::aws::Tags;
use super::object::Object;
use super::services;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    GuardDuty,
    GlobalAccelerator,
    Crossplane,
    Ack,
}

/// `eks:controller-version` is written by ACK when it runs as an EKS capability.
const BY_TAG_KEY: [(&str, Maker); 5] = [
    ("GuardDutyManaged", Maker::GuardDuty),
    ("crossplane-kind", Maker::Crossplane),
    ("crossplane-name", Maker::Crossplane),
    ("services.k8s.aws/controller-version", Maker::Ack),
    ("eks:controller-version", Maker::Ack),
];

impl Maker {
    pub fn of(object: &Object) -> Option<Self> {
        let service = match object {
            Object::Interface(interface) => services::owner(interface),
            Object::Group(group) => services::owner_of_group(group),
            _ => None,
        };
        let group = object.try_as_group_ref().map_or("", |it| &it.name);
        if service.is_some_and(|it| it.service.name == services::ACCELERATOR) {
            Some(Self::GlobalAccelerator)
        } else if group.starts_with("GuardDutyManagedSecurityGroup-") {
            Some(Self::GuardDuty)
        } else {
            Self::by_tags(object.tags()?)
        }
    }

    fn by_tags(tags: &Tags) -> Option<Self> {
        BY_TAG_KEY
            .iter()
            .find(|(key, _)| tags.contains_key(*key))
            .map(|(_, maker)| *maker)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::GuardDuty => "GuardDuty",
            Self::GlobalAccelerator => "Global Accelerator",
            Self::Crossplane => "Crossplane",
            Self::Ack => "ACK",
        }
    }
}
