//! What one look at AWS found.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;

use super::api_call::ApiCall;
use super::aws::{
    Balancer, Group, Instance, Interface, Part, Protection, Rule, ScalingGroup, Target, TargetGroup,
};
use super::error::CloudError;
use super::kind::Kind;
use super::marks;
use super::object::Object;
use super::residents::Resident;
use super::scope::Scope;
use super::status::EksView;

/// How much a look lists. What it skips is carried over from the look before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// The cluster and the VPC's EC2 objects.
    #[default]
    Quick,
    /// Also the cluster's parts, and the enabled kinds that have no VPC.
    Enabled,
    /// Also balancers, which AWS lists only by region.
    Full,
    /// Also every interface, however large the VPC is. Only this can end a run.
    Whole,
    /// Also the kinds that are only reported.
    Everything,
}

#[derive(Clone, Debug, Default)]
pub struct Inventory {
    pub depth: Depth,
    pub taken: Timestamp,
    pub eks: EksView,
    /// As of the last look that was more than quick.
    pub parts: Vec<Arc<Part>>,
    /// Node groups and Fargate profiles get a verdict only if their kind is in here.
    pub judged_parts: BTreeSet<Kind>,
    /// None is terminated.
    pub instances: Vec<Arc<Instance>>,
    pub interfaces: Vec<Arc<Interface>>,
    /// Set if only these were listed, and the other interfaces are carried over.
    pub focus: Option<Focus>,
    pub groups: Vec<Arc<Group>>,
    /// Those that name a group which could be the cluster's, or which Terraform deletes.
    pub rules: Vec<Arc<Rule>>,
    pub balancers: Vec<Arc<Balancer>>,
    /// The VPC's, and those of no VPC that its balancers use.
    pub target_groups: Vec<Arc<TargetGroup>>,
    pub without_vpc: WithoutVpc,
    /// The volumes that terminating the cluster's instances would delete. They are read only to check for keeps.
    pub instance_volumes: Vec<Object>,
    pub uses: Uses,
    /// Listed if the VPC is to be deleted, by Terraform or by `reap`, and for `explain`. Otherwise, at most the
    /// security groups' VPC associations.
    pub network: Vec<Object>,
    /// Listed only where the network is to go.
    pub residents: Vec<Resident>,
    /// The optional reads that failed. What they would have shown is not known.
    pub unread: Vec<CloudError>,
    /// A listing still showed an object whose delete AWS has just confirmed.
    pub lags: bool,
}

/// The interfaces that matter to a run, in a VPC with too many others to list them all each time.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    pub ids: BTreeSet<String>,
    /// Also those that use one of these.
    pub groups: BTreeSet<String>,
}

/// What is read only to learn whether the name is still in use.
#[derive(Clone, Debug, Default)]
pub struct Uses {
    /// The Auto Scaling groups in the VPC that are tagged for the cluster.
    pub scaling_groups: Vec<ScalingGroup>,
    pub scaling_listed: Option<Timestamp>,
    /// An Auto Scaling group in another VPC is tagged for this cluster name too.
    pub scales_elsewhere: bool,

    /// The instances outside the VPC that the cluster's volumes are attached to.
    pub volume_users: Vec<Instance>,
    /// By target group.
    pub targets: HashMap<String, Vec<Target>>,
    /// The other workloads that existed when `targets` were read.
    pub strangers: BTreeSet<String>,
}

impl Inventory {
    /// Whether no other cluster shares this security group, so that using it is evidence of ownership.
    pub fn is_exclusive(&self, scope: &Scope, group: &Group) -> bool {
        let marked_for_others = marks::all(&group.tags)
            .any(|mark| mark.shares() || scope.is_other_cluster(mark.cluster));
        let mut users = self
            .instances
            .iter()
            .filter(|instance| instance.groups.contains(&group.id));
        // AWS puts anything that is created without a security group in the default one.
        group.name != "default"
            && !marked_for_others
            && users.all(|user| scope.other_cluster(&user.tags).is_none())
    }

    /// Every object that gets a claim. Leaves out Lambda target groups, which are listed only for their targets.
    pub fn objects(&self) -> impl Iterator<Item = Object> {
        let target_groups = self
            .target_groups
            .iter()
            .filter(|group| group.vpc_id.is_some());
        let parts = self.parts.iter().filter_map(Object::of_part);
        parts
            .filter(|it| self.judged_parts.contains(&it.kind()))
            .chain(self.instances.iter().cloned().map(Object::Instance))
            .chain(self.balancers.iter().cloned().map(Object::Balancer))
            .chain(target_groups.cloned().map(Object::TargetGroup))
            .chain(self.interfaces.iter().cloned().map(Object::Interface))
            .chain(self.rules.iter().cloned().map(Object::Rule))
            .chain(self.groups.iter().cloned().map(Object::Group))
            .chain(self.without_vpc.objects.iter().cloned())
            .chain(self.network.iter().cloned())
    }

    /// Why this kind's optional listing failed, if it did.
    pub fn unread_call(&self, api_call: ApiCall) -> Option<&CloudError> {
        self.unread.iter().find(|error| error.api_call == api_call)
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
}

/// What is read about a balancer, target group or instance just before it is removed.
#[derive(Clone, Debug, Default)]
pub struct Inspection {
    pub protections: Vec<Protection>,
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
