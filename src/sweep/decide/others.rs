//! What lives in the VPC and is not the cluster's, and which of the cluster's objects it could be using.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use super::members::{JOINED_TAG, Members};
use crate::sweep::creators;
use crate::sweep::model::{
    AddressBook, Doubt, Group, Instance, InstanceState, Interface, LifeFacts, Object, Purpose,
    ScalingGroup, Sign, Signature, Target, TargetGroup, User, marks,
};

pub struct OtherWorkloads<'a> {
    pub(super) facts: LifeFacts<'a>,
    pub(super) members: Members<'a>,
    pub(super) strangers: BTreeMap<&'a str, &'a Instance>,
    /// The control planes' interfaces that are in use, each with its cluster's name.
    pub(super) control_planes: Vec<(&'a Interface, String)>,
    /// The `eks-cluster-sg-*` of other live clusters, each with an interface of its control plane.
    pub(super) neighbours_groups: HashMap<&'a str, User>,
    /// The interfaces that are in use. Most looks need none.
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

    /// Another live cluster that has no nodes. Nothing shows which name its controllers go by.
    pub(super) fn sleeper(&self) -> Option<&str> {
        let scope = self.facts.scope;
        let has_node = |name: &str| {
            let mut instances = self.strangers.values();
            instances.any(|it| scope.other_membership(&it.tags) == Some(name))
        };
        let mut names = self.others_control_planes().map(|(_, it)| it.as_str());
        names.find(|name| !has_node(name))
    }

    /// Why a name that is not known as a whole cluster's may be a live one's.
    pub(super) fn doubt(&self) -> Option<Doubt> {
        let sleeper = self.sleeper().map(|name| Doubt::Sleeper(name.to_owned()));
        let of_eks = self.control_planes.first().map(control_plane_user);
        let stranger = self.strangers.values().next().map(|it| self.user(it));
        sleeper.or(stranger.or(of_eks).map(Doubt::Runs))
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

    /// The ids of what a balancer could serve to show the name in use.
    pub fn could_be_served(&self) -> BTreeSet<String> {
        let ids = self.strangers.keys().chain(self.neighbours_groups.keys());
        ids.map(|id| (*id).to_owned()).collect()
    }

    /// The target groups whose targets matter, each with the object that bears the name.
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
            if objects
                .iter()
                .any(|it| self.facts.keeps.reason(it).is_some())
            {
                return None;
            }
            Some((
                group.as_ref(),
                objects.into_iter().find(|it| self.witness(it).is_some())?,
            ))
        })
    }

    /// The cluster's volumes, each with an instance that it is attached to.
    pub fn attached_volumes(&self) -> impl Iterator<Item = (&'a Object, &'a str)> {
        let objects = self.facts.inventory.without_vpc.objects.iter();
        objects
            .filter(|it| self.witness(it).is_some())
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

    /// Its signature, if it has the cluster's mark and no other, and the user does not keep it.
    pub(super) fn witness(&self, object: &Object) -> Option<Signature> {
        let LifeFacts { scope, keeps, .. } = self.facts;
        scope.own_mark(object.tags()?)?;
        creators::signature(object)
            .filter(|_| scope.contest(object).is_none() && keeps.reason(object).is_none())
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

    /// Dead pods' addresses are given out again, so an address counts only while it answers.
    pub(super) fn served(&self, target: &Target) -> Option<User> {
        let Ok(address) = target.id.parse() else {
            return self.stranger(&target.id);
        };
        let in_use = self
            .facts
            .inventory
            .interfaces
            .iter()
            .filter(|it| !it.is_detached());
        let book = self
            .addresses
            .get_or_init(|| AddressBook::new(in_use.map(|it| (it.addresses.as_slice(), it))));
        let holder = *book.holders(address).next().filter(|_| target.healthy)?;
        let node = || {
            Some(
                creators::signature(&Object::Interface(holder.clone()))?
                    .node()?
                    .to_owned(),
            )
        };
        let of_fargate = || {
            let cluster = holder
                .groups
                .iter()
                .find_map(|id| self.neighbours_groups.get(id.as_str()))?;
            Some(User {
                id: holder.id.clone(),
                ..cluster.clone()
            })
        };
        match holder.instance_id().map(str::to_owned).or_else(node) {
            Some(instance) => self.stranger(&instance),
            None => of_fargate(),
        }
    }
}

fn control_plane_user((interface, cluster): &(&Interface, String)) -> User {
    User {
        id: interface.id.clone(),
        cluster: Some(cluster.clone()),
    }
}
