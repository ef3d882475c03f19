//! What one look at AWS found.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::aws::{Balancer, Group, Instance, Interface, Rule, TargetGroup};
use super::error::CloudError;
use super::object::Object;
use super::status::EksView;

/// How much a look lists. What it skips is carried over from the look before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// The cluster and the VPC's EC2 objects.
    #[default]
    Quick,
    /// Also balancers, which AWS lists only by region, and the enabled kinds that have no VPC.
    Full,
    /// Also the kinds that are only reported.
    Everything,
}

#[derive(Clone, Debug, Default)]
pub struct Inventory {
    pub depth: Depth,
    pub taken: Timestamp,
    pub eks: EksView,
    /// A node group, Fargate profile or add-on is being deleted.
    pub part_deleting: bool,
    /// None is terminated.
    pub instances: Vec<Arc<Instance>>,
    pub interfaces: Vec<Arc<Interface>>,
    pub groups: Vec<Arc<Group>>,
    /// Those that name a group which could be the cluster's.
    pub rules: Vec<Arc<Rule>>,
    pub balancers: Vec<Arc<Balancer>>,
    /// The VPC's, and those of no VPC that its balancers use.
    pub target_groups: Vec<Arc<TargetGroup>>,
    pub without_vpc: WithoutVpc,
}

impl Inventory {
    /// All that gets a claim. A target group of no VPC is listed only for what it says of its balancer.
    pub fn objects(&self) -> impl Iterator<Item = Object> {
        let target_groups = self
            .target_groups
            .iter()
            .filter(|group| group.vpc_id.is_some());
        (self.instances.iter().cloned().map(Object::Instance))
            .chain(self.balancers.iter().cloned().map(Object::Balancer))
            .chain(target_groups.cloned().map(Object::TargetGroup))
            .chain(self.interfaces.iter().cloned().map(Object::Interface))
            .chain(self.rules.iter().cloned().map(Object::Rule))
            .chain(self.groups.iter().cloned().map(Object::Group))
            .chain(self.without_vpc.objects.iter().cloned())
    }
}

/// The kinds that have no VPC.
#[derive(Clone, Debug, Default)]
pub struct WithoutVpc {
    pub objects: Vec<Object>,
    /// Instances anywhere in the region that use one of those.
    pub users: Vec<Instance>,
    /// Instances in another VPC carry this cluster's name.
    pub namesake_members: bool,
    /// Failed listings of kinds that would only have been reported.
    pub unlisted: Vec<CloudError>,
}

/// What is read about a balancer, target group or instance just before it is removed.
#[derive(Clone, Debug, Default)]
pub struct Inspection {
    pub protected: bool,
    pub endpoint_service: Option<String>,
    /// The network balancers that have this application balancer as their target.
    pub fronted_by: BTreeSet<String>,
    /// Registered instances that still exist.
    pub instances: Vec<Instance>,
    /// Registered addresses, balancers and functions.
    pub targets: BTreeSet<(String, Health)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Healthy,
    Other,
}
