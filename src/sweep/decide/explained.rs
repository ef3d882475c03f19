//! Finds the objects that disappear when Terraform deletes a resource in state, such as a database's ENIs.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::holders::Findings;
use crate::sweep::model::services::ServiceOwner;
use crate::sweep::model::{Finding, Interface, Key, Kind, LINK_TYPES, Maker, Managed, Reason};

/// Tags in which AWS names an object's parent, each with the parent's Terraform resource type.
const PARENTS: [(&str, &str); 6] = [
    ("aws:autoscaling:groupName", "aws_autoscaling_group"),
    ("aws:cloudformation:stack-name", "aws_cloudformation_stack"),
    ("aws:ec2:fleet-id", "aws_ec2_fleet"),
    ("aws:ec2spot:fleet-request-id", "aws_spot_fleet_request"),
    ("aws:elasticmapreduce:job-flow-id", "aws_emr_cluster"),
    ("eks:nodegroup-name", "aws_eks_node_group"),
];

pub struct Explained<'a> {
    managed: &'a Managed,
    /// The ids and ARNs of each type of resource.
    by_type: HashMap<&'a str, Vec<&'a str>>,
    /// By resource type, the ids that each resource refers to, such as its subnets and security groups.
    ties: HashMap<&'a str, Vec<&'a BTreeSet<String>>>,
    findings: &'a Findings,
}

impl<'a> Explained<'a> {
    pub fn by(managed: &'a Managed, findings: &'a Findings) -> Self {
        let mut by_type: HashMap<_, Vec<_>> = HashMap::new();
        for (id, address) in managed
            .addresses
            .iter()
            .filter(|(id, _)| managed.deletes(id))
        {
            if let Some(resource_type) = type_of(address) {
                by_type.entry(resource_type).or_default().push(id.as_str());
            }
        }
        let mut ties: HashMap<_, Vec<_>> = HashMap::new();
        for (address, ids) in &managed.ties {
            if let Some(resource_type) = type_of(address) {
                ties.entry(resource_type).or_default().push(ids);
            }
        }
        Self {
            managed,
            by_type,
            ties,
            findings,
        }
    }

    pub fn includes(&self, finding: &Finding) -> bool {
        let object = &finding.object;
        let has_parent = |(key, parent): &(&str, &str)| {
            object.tag(key).is_some_and(|name| self.has(parent, name))
        };
        object.identifiers().any(|id| self.managed.deletes(id))
            || match &finding.reason {
                Reason::Service(owner) => self.has_service(owner, finding),
                Reason::Network => {
                    let mut links = self.ties_of(&LINK_TYPES);
                    links.any(|ids| object.id().split(',').all(|id| ids.contains(id)))
                }
                // That cluster's own sweep reports its leftovers.
                Reason::OtherCluster(name) => self.has_cluster(name),
                _ => !finding.is_own() && PARENTS.iter().any(has_parent),
            }
    }

    /// Whether Terraform deletes the resource behind a service's ENI. Matches by the id in the ENI's description, or
    /// else by its subnet and security groups.
    fn has_service(&self, owner: &ServiceOwner, finding: &Finding) -> bool {
        let types = owner.service.resource_types;
        if let Some(id) = owner.id_in_state() {
            return types.iter().any(|it| self.has(it, id))
                || self.ties_of(types).any(|ids| ids.contains(id));
        }
        if owner.service.own_group.is_some() {
            return self.has_target_here(types, finding);
        }
        // A database in state does not account for the ENI of one that Crossplane or ACK made in the same group.
        let is_controllers = matches!(
            self.findings.maker_of(finding),
            Some(Maker::Crossplane | Maker::Ack)
        );
        let interface = finding
            .object
            .try_as_interface_ref()
            .filter(|_| !is_controllers);
        interface.is_some_and(|interface| self.ties_of(types).any(|ids| is_tied(interface, ids)))
    }

    /// The resource of a service that makes its own security group refers only to a target, such as a load balancer.
    /// That may be deleted by now, so the resource also counts as in this VPC if Terraform deletes no other.
    fn has_target_here(&self, types: &'static [&str], finding: &Finding) -> bool {
        // AWS does not delete Global Accelerator's security group with the accelerator.
        if finding.object.kind() == Kind::SecurityGroup && self.findings.maker_of(finding).is_some()
        {
            return false;
        }
        let is_here = |id: &String| {
            [Kind::LoadBalancer, Kind::Instance]
                .iter()
                .any(|kind| self.findings.get(&Key::new(*kind, id)).is_some())
        };
        let is_elsewhere =
            |id: &&str| id.starts_with("vpc-") && Some(*id) != finding.object.vpc_id();
        self.ties_of(types).flatten().any(is_here)
            || (types.iter().any(|it| self.by_type.contains_key(it))
                && !self.ids("aws_vpc").any(is_elsewhere))
    }

    fn ties_of(&self, types: &'static [&str]) -> impl Iterator<Item = &BTreeSet<String>> {
        types
            .iter()
            .filter_map(|it| self.ties.get(it))
            .flatten()
            .copied()
    }

    pub fn has_cluster(&self, name: &str) -> bool {
        self.has("aws_eks_cluster", name)
    }

    fn has(&self, resource_type: &str, name: &str) -> bool {
        self.ids(resource_type)
            .any(|id| id.split([':', '/']).any(|part| part == name))
    }

    fn ids(&self, resource_type: &str) -> impl Iterator<Item = &&str> {
        self.by_type.get(resource_type).into_iter().flatten()
    }
}

/// The resource type in an address. A module may be named like one.
fn type_of(address: &str) -> Option<&str> {
    let mut parts = std::iter::once("")
        .chain(address.split('.'))
        .tuple_windows();
    let (_, part) = parts.find(|(before, part)| *before != "module" && part.starts_with("aws_"))?;
    Some(part)
}

/// Whether a resource's `ids` include the ENI itself, or match its subnet and security groups.
fn is_tied(interface: &Interface, ids: &BTreeSet<String>) -> bool {
    let named = |prefix| Vec::from_iter(ids.iter().filter(|id| id.starts_with(prefix)));
    let (subnets, groups) = (named("subnet-"), named("sg-"));
    let is_in_subnet = subnets.contains(&&interface.subnet_id);
    let has_groups = groups.iter().copied().eq(&interface.groups);
    ids.contains(&interface.id)
        || match (subnets.is_empty(), groups.is_empty()) {
            (true, true) => false,
            (true, false) => has_groups,
            (false, true) => is_in_subnet,
            (false, false) => is_in_subnet && has_groups,
        }
}
