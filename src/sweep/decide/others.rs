//! Finds the other workloads in the VPC, and which of the cluster's objects they could be using.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

use super::members::{self, JOINED_TAG, Members};
use crate::sweep::creators;
use crate::sweep::kinds::adoption;
use crate::sweep::model::{
    AddressBook, Group, Instance, Interface, LifeFacts, Object, Purpose, Record, Signature, Target,
    TargetGroup, User, marks,
};

pub struct OtherWorkloads<'a> {
    pub(super) facts: LifeFacts<'a>,
    pub record: Record,
    pub(super) members: Members<'a>,
    pub(super) strangers: BTreeMap<&'a str, &'a Instance>,
    /// The control planes' interfaces that are in use, each with its cluster's name.
    pub(super) control_planes: Vec<(&'a Interface, String)>,
    /// The `eks-cluster-sg-*` of other live clusters, each with an interface of its control plane.
    pub(super) neighbours_groups: HashMap<&'a str, User>,
    /// The in-use ENIs by IP address. Built on first use, since most looks do not need it.
    addresses: OnceLock<AddressBook<&'a Arc<Interface>>>,
}

impl<'a> OtherWorkloads<'a> {
    pub fn of(facts: LifeFacts<'a>) -> Self {
        let LifeFacts {
            scope, inventory, ..
        } = facts;
        let members = Members::of(facts);
        let instances = inventory.instances.iter().map(AsRef::as_ref);
        let strangers = instances.filter(|it| members.is_stranger(scope, it));
        let in_use = inventory
            .interfaces
            .iter()
            .filter(|it| !it.is_detached() && it.instance_id().is_none());
        let control_planes = Vec::from_iter(in_use.filter_map(|interface| {
            match creators::signature(&Object::Interface(interface.clone()))?.purpose {
                Purpose::ControlPlaneInterface { cluster } => Some((interface.as_ref(), cluster)),
                _ => None,
            }
        }));
        let neighbours_groups = inventory.groups.iter().filter_map(|group| {
            let name = group
                .tags
                .get(JOINED_TAG)
                .filter(|name| scope.is_other_cluster(name))?;
            let control_plane = control_planes.iter().find(|(_, of)| of == name)?;
            Some((group.id.as_str(), control_plane_user(control_plane)))
        });
        Self {
            facts,
            record: members::record(facts),
            strangers: strangers.map(|it| (it.id.as_str(), it)).collect(),
            neighbours_groups: neighbours_groups.collect(),
            addresses: OnceLock::new(),
            members,
            control_planes,
        }
    }

    pub(super) fn neighbours(&self) -> impl Iterator<Item = &str> {
        let scope = self.facts.scope;
        let of_nodes = self
            .strangers
            .values()
            .filter_map(|it| scope.other_membership(&it.tags));
        of_nodes.chain(self.others_control_planes().map(|(_, name)| name.as_str()))
    }

    /// The control planes of the other live clusters.
    fn others_control_planes(&self) -> impl Iterator<Item = &(&'a Interface, String)> {
        let scope = self.facts.scope;
        let all = self.control_planes.iter();
        all.filter(|(_, name)| scope.is_other_cluster(name))
    }

    /// Another live cluster that has no nodes, so that nothing shows which cluster name its controllers use.
    pub(super) fn sleeper(&self) -> Option<&str> {
        let scope = self.facts.scope;
        let has_node = |name: &str| {
            let mut instances = self.strangers.values();
            instances.any(|it| scope.other_membership(&it.tags) == Some(name))
        };
        let mut names = self.others_control_planes().map(|(_, it)| it.as_str());
        names.find(|name| !has_node(name))
    }

    /// A node or the control plane of another live cluster that is in the group.
    pub(super) fn other_cluster_in(&self, group: &Group) -> Option<User> {
        let nodes = self.strangers.values();
        let nodes = nodes.filter(|it| it.groups.contains(&group.id));
        let of_eks = self.others_control_planes();
        let of_eks = of_eks.filter(|(it, _)| it.groups.contains(&group.id));
        nodes
            .map(|it| self.user(it))
            .chain(of_eks.map(control_plane_user))
            .find(|it| it.cluster.is_some())
    }

    /// The ids of other workloads' instances and cluster security groups. Traffic to one shows that the name is in use.
    pub fn could_be_served(&self) -> BTreeSet<String> {
        let ids = self.strangers.keys().chain(self.neighbours_groups.keys());
        ids.map(|id| (*id).to_owned()).collect()
    }

    /// Whether EKS has the cluster and is not deleting it, so that only `assume_teardown` says it is going.
    pub fn is_only_assumed_ending(&self) -> bool {
        let LifeFacts {
            scope, inventory, ..
        } = self.facts;
        scope.assume_teardown
            && inventory
                .eks
                .cluster_in(&scope.vpc_id)
                .is_some_and(|it| !it.is_deleting())
    }

    /// Whether a keep matches the object, or it is an adopted load balancer or target group.
    pub(super) fn is_kept(&self, object: &Object) -> bool {
        let LifeFacts {
            scope,
            keeps,
            history,
            ..
        } = self.facts;
        let is_balancing = matches!(object, Object::Balancer(_) | Object::TargetGroup(_));
        keeps.reason(object).is_some()
            || (is_balancing && adoption::is_adopted(object, history.cluster_created(scope)))
    }

    /// Whether a cluster outside EKS, such as kOps, could have the name. EKS's security group can outlive its cluster
    /// by years, so it does not rule that out for a name that was found in tags.
    pub fn may_be_non_eks(&self) -> bool {
        self.record == Record::None
            || (self.record == Record::WasEks && self.facts.scope.is_name_found)
    }

    /// Whether any healthy target is a sign of life, even one on the cluster's own Karpenter node.
    pub fn any_health_counts(&self) -> bool {
        self.record == Record::None || self.is_only_assumed_ending()
    }

    /// Whether any object that a controller made is tagged for this cluster alone.
    pub(super) fn has_leftovers(&self) -> bool {
        self.facts
            .inventory
            .objects()
            .any(|it| self.own_signature(&it).is_some())
    }

    /// The in-use target groups that are the cluster's or behind its load balancers. Each comes with the object to name
    /// in a sign: a kept one, if there is one.
    pub fn serving_groups(&self) -> impl Iterator<Item = (&'a TargetGroup, Object)> {
        let inventory = self.facts.inventory;
        let balancers: HashMap<_, _> = inventory.balancers.iter().map(|it| (&it.id, it)).collect();
        let in_use = inventory
            .target_groups
            .iter()
            .filter(|it| !it.balancer_arns.is_empty());
        in_use.filter_map(move |group| {
            let fronts = group
                .balancer_arns
                .iter()
                .filter_map(|arn| balancers.get(arn));
            let mut objects = Vec::from_iter(fronts.map(|it| Object::Balancer(Arc::clone(it))));
            objects.push(Object::TargetGroup(group.clone()));
            let named = objects.iter().find(|it| self.own_signature(it).is_some())?;
            let kept = objects.iter().find(|it| self.is_kept(it));
            Some((group.as_ref(), kept.unwrap_or(named).clone()))
        })
    }

    /// The cluster's volumes, each with an instance that it is attached to.
    pub fn attached_volumes(&self) -> impl Iterator<Item = (&'a Object, &'a str)> {
        let objects = self.facts.inventory.without_vpc.objects.iter();
        objects
            .filter(|it| self.own_signature(it).is_some())
            .flat_map(|object| {
                let ids = object
                    .try_as_volume_ref()
                    .into_iter()
                    .flat_map(|it| &it.instances);
                ids.map(move |id| (object, id.as_str()))
            })
    }

    pub fn is_served(&self, targets: &[Target]) -> bool {
        targets.iter().any(|target| self.served(target).is_some())
    }

    /// The signature of the controller that made the object, if it is tagged for this cluster and no other.
    pub(super) fn own_signature(&self, object: &Object) -> Option<Signature> {
        let scope = self.facts.scope;
        scope.own_mark(object.tags()?)?;
        creators::signature(object).filter(|_| scope.contest(object).is_none())
    }

    pub(super) fn user(&self, instance: &Instance) -> User {
        let cluster = self.facts.scope.other_membership(&instance.tags);
        User {
            id: instance.id.clone(),
            cluster: cluster.map(str::to_owned),
        }
    }

    pub(super) fn stranger(&self, id: &str) -> Option<User> {
        self.strangers.get(id).map(|it| self.user(it))
    }

    /// The in-use ENI that has this IP address.
    fn holder(&self, address: IpAddr) -> Option<&'a Arc<Interface>> {
        let in_use = self
            .facts
            .inventory
            .interfaces
            .iter()
            .filter(|it| !it.is_detached());
        let book = self
            .addresses
            .get_or_init(|| AddressBook::new(in_use.map(|it| (it.addresses.as_slice(), it))));
        book.holders(address).next().copied()
    }

    /// The instance behind a target: the target itself, or the node of the pod that has its IP address.
    pub(super) fn instance_of(&self, target: &Target) -> Option<String> {
        let Ok(address) = target.id.parse() else {
            return Some(target.id.clone());
        };
        let holder = self.holder(address)?;
        let of_branch = || {
            Some(
                creators::signature(&Object::Interface(holder.clone()))?
                    .node()?
                    .to_owned(),
            )
        };
        holder.instance_id().map(str::to_owned).or_else(of_branch)
    }

    /// The other workload that a target belongs to. Dead pods' IPs are reused, so an IP counts only while healthy.
    pub(super) fn served(&self, target: &Target) -> Option<User> {
        let address = target.id.parse().ok();
        if address.is_some() && !target.healthy {
            return None;
        }
        if let Some(instance) = self.instance_of(target) {
            return self.stranger(&instance);
        }
        let fargate_pod = self.holder(address?)?;
        let cluster = fargate_pod
            .groups
            .iter()
            .find_map(|id| self.neighbours_groups.get(id.as_str()))?;
        Some(User {
            id: fargate_pod.id.clone(),
            ..cluster.clone()
        })
    }

    /// The groups that other live clusters use, each with a node or an interface of such a cluster.
    /// A cluster with no nodes still has the groups that are tagged for it.
    pub(super) fn groups_of_neighbours(&self) -> HashMap<&'a str, User> {
        let mut users = self.neighbours_groups.clone();
        for control_plane @ (interface, name) in self.others_control_planes() {
            let groups = self.facts.inventory.groups.iter();
            let tagged = groups
                .filter(|it| marks::owners(&it.tags).any(|owner| owner == name))
                .map(|it| &it.id);
            users.extend(
                tagged
                    .chain(&interface.groups)
                    .map(|id| (id.as_str(), control_plane_user(control_plane))),
            );
        }
        for instance in self.strangers.values() {
            let user = self.user(instance);
            let groups = instance.groups.iter().filter(|_| user.cluster.is_some());
            users.extend(groups.map(|id| (id.as_str(), user.clone())));
        }
        // Two clusters may share a security group, so ignore those that this cluster's own nodes used.
        users.retain(|id, _| !self.facts.history.member_groups.contains(*id));
        users
    }

    /// Any other instance or control plane that runs in the VPC.
    pub(super) fn any_user(&self) -> Option<User> {
        let stranger = self.strangers.values().next().map(|it| self.user(it));
        stranger.or(self.control_planes.first().map(control_plane_user))
    }
}

fn control_plane_user((interface, cluster): &(&Interface, String)) -> User {
    User {
        id: interface.id.clone(),
        cluster: Some(cluster.clone()),
    }
}
