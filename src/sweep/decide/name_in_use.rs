//! The signs that a name is in use although neither EKS nor a member says so: a controller that
//! was given another name, nodes tagged `shared`, a cluster that sleeps or is another account's.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use super::members::{JOINED_TAG, Members};
use crate::sweep::creators;
use crate::sweep::model::{
    AddressBook, Doubt, Group, Instance, InstanceState, Interface, LifeFacts, Object, Purpose,
    ScalingGroup, Sign, Signature, Target, TargetGroup, User, marks,
};

/// How the Load Balancer Controller describes the rules that it puts in the nodes' groups.
const CONTROLLERS_RULE: &str = "elbv2.k8s.aws/targetGroupBinding=shared";

/// What lives in the VPC and is not the cluster's.
pub struct OtherWorkloads<'a> {
    facts: LifeFacts<'a>,
    pub(super) members: Members<'a>,
    strangers: BTreeMap<&'a str, &'a Instance>,
    /// The control planes' interfaces that are in use, each with its cluster's name.
    control_planes: Vec<(&'a Interface, String)>,
    /// The `eks-cluster-sg-*` of other live clusters, each with an interface of its control plane.
    neighbours_groups: HashMap<&'a str, User>,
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
    fn witness(&self, object: &Object) -> Option<Signature> {
        let LifeFacts { scope, keeps, .. } = self.facts;
        scope.own_mark(object.tags()?)?;
        creators::signature(object)
            .filter(|_| scope.contest(object).is_none() && keeps.reason(object).is_none())
    }

    fn user(&self, instance: &Instance) -> User {
        let cluster = self.facts.scope.other_membership(&instance.tags);
        User {
            id: instance.id.clone(),
            cluster: cluster.map(str::to_owned),
        }
    }

    fn stranger(&self, id: &str) -> Option<User> {
        self.strangers.get(id).map(|it| self.user(it))
    }

    /// Dead pods' addresses are given out again, so an address counts only while it answers.
    fn served(&self, target: &Target) -> Option<User> {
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

pub(super) fn signs(others: &OtherWorkloads) -> Vec<Sign> {
    let finders = [
        scaling_groups,
        control_plane,
        balancers,
        interfaces,
        volumes,
        rules,
        after_namesake,
    ];
    finders.into_iter().flat_map(|find| find(others)).collect()
}

fn scaling_groups(others: &OtherWorkloads) -> Vec<Sign> {
    let LifeFacts {
        scope,
        keeps,
        inventory,
        ..
    } = others.facts;
    let groups = inventory
        .uses
        .scaling_groups
        .iter()
        .filter(|it| !keeps.names_exactly(&it.name));
    let sign = |group: &ScalingGroup| {
        Some(Sign::ScalingGroup {
            name: group.name.clone(),
            tag: scope.membership(&group.tags)?.tag(),
        })
    };
    groups.filter_map(sign).collect()
}

/// After a deletion that this run saw, they only linger.
fn control_plane(others: &OtherWorkloads) -> Vec<Sign> {
    let LifeFacts {
        scope,
        caller,
        inventory,
        history,
        ..
    } = others.facts;
    let is_explained = |name: &String| {
        scope.cluster_name.as_ref() == Some(name)
            && (inventory.eks.cluster_in(&scope.vpc_id).is_some() || history.saw_deletion())
    };
    let own = others
        .control_planes
        .iter()
        .filter(|(_, name)| scope.is_named(name) && !is_explained(name));
    let sign = |(interface, _): &(&Interface, String)| Sign::ControlPlane {
        interface: interface.id.clone(),
        other_account: Some(interface.owner_id.clone()).filter(|owner| *owner != caller.account_id),
    };
    own.map(sign).collect()
}

fn balancers(others: &OtherWorkloads) -> Vec<Sign> {
    let inventory = others.facts.inventory;
    if inventory.uses.strangers.is_empty() && others.strangers.is_empty() {
        return Vec::new();
    }
    let classic = inventory.balancers.iter().filter_map(|balancer| {
        let user = balancer
            .instances
            .iter()
            .find_map(|id| others.stranger(id))?;
        let object = Object::Balancer(balancer.clone());
        others.witness(&object).map(|_| Sign::Used { object, user })
    });
    let modern = others.serving_groups().filter_map(|(group, object)| {
        let mut targets = inventory.uses.targets.get(&group.arn)?.iter();
        Some(Sign::Used {
            object,
            user: targets.find_map(|it| others.served(it))?,
        })
    });
    classic.chain(modern).collect()
}

fn interfaces(others: &OtherWorkloads) -> Vec<Sign> {
    let LifeFacts {
        scope,
        keeps,
        inventory,
        ..
    } = others.facts;
    let sign = |interface: &Arc<Interface>| {
        let object = Object::Interface(interface.clone());
        let signature = creators::signature(&object)?;
        let node = others
            .strangers
            .get(interface.instance_id().or(signature.node())?)?;
        // A CNI seldom knows its cluster's name. Its node's `shared` tag, or a guarded group, then tells.
        let is_for_own_pods = match &signature.purpose {
            Purpose::PodInterface {
                cluster_hint: Some(name),
                ..
            } if scope.is_named(name) => true,
            Purpose::PodInterface { .. } => {
                let bears_name = marks::all(&node.tags).any(|mark| scope.is_named(mark.cluster));
                scope.other_cluster(&node.tags).is_none()
                    && (bears_name || !interface.groups.is_disjoint(&scope.guarded_groups))
            }
            _ => false,
        };
        let is_unmarked_witness = is_for_own_pods
            && scope.other_cluster(&interface.tags).is_none()
            && keeps.reason(&object).is_none();
        (is_unmarked_witness || others.witness(&object).is_some()).then(|| Sign::Used {
            object,
            user: others.user(node),
        })
    };
    let listed = inventory
        .interfaces
        .iter()
        .filter(|_| !others.strangers.is_empty());
    listed.filter_map(sign).collect()
}

fn volumes(others: &OtherWorkloads) -> Vec<Sign> {
    let LifeFacts {
        scope, inventory, ..
    } = others.facts;
    let elsewhere = |id: &str| {
        let mut users = inventory.uses.volume_users.iter();
        users
            .find(|it| it.id == id && others.members.is_stranger(scope, it))
            .map(|it| others.user(it))
    };
    let sign = |(object, id): (&Object, &str)| {
        Some(Sign::Used {
            object: object.clone(),
            user: others.stranger(id).or_else(|| elsewhere(id))?,
        })
    };
    others.attached_volumes().filter_map(sign).collect()
}

/// A controller opens its own cluster's groups to its balancers, even to idle ones.
fn rules(others: &OtherWorkloads) -> Vec<Sign> {
    let LifeFacts {
        scope,
        keeps,
        inventory,
        history,
        ..
    } = others.facts;
    let mut users = others.neighbours_groups.clone();
    for instance in others.strangers.values() {
        let user = others.user(instance);
        let groups = instance.groups.iter().filter(|_| user.cluster.is_some());
        users.extend(groups.map(|id| (id.as_str(), user.clone())));
    }
    // Two clusters may share a group, and then the rule was for this one's nodes.
    users.retain(|id, _| !history.member_groups.contains(*id));
    if users.is_empty() {
        return Vec::new();
    }
    let groups = inventory.groups.iter().map(|it| Object::Group(it.clone()));
    let own: HashMap<String, (Object, Purpose)> = groups
        .filter_map(|it| {
            Some((
                it.id().to_owned(),
                (it.clone(), others.witness(&it)?.purpose),
            ))
        })
        .filter(|(_, (_, purpose))| *purpose != Purpose::ClusterGroup)
        .collect();
    let by_rule = inventory.rules.iter().filter_map(|rule| {
        let (user, (_, purpose)) = (
            users.get(rule.group_id.as_str())?,
            own.get(&rule.referenced_group_id)?,
        );
        let is_of_cloud_provider = matches!(purpose, Purpose::ClassicBalancerGroup { .. })
            && rule.protocol == "-1"
            && rule.description.is_none();
        let is_controllers = is_of_cloud_provider
            || rule.description.as_deref() == Some(CONTROLLERS_RULE)
            || scope.own_mark(&rule.tags).is_some();
        (is_controllers && !rule.egress && keeps.reason(&Object::Rule(rule.clone())).is_none())
            .then(|| Sign::Rule {
                rule: rule.id.clone(),
                group: rule.group_id.clone(),
                user: user.clone(),
            })
    });
    // The ALB Ingress Controller attached a group of its own to the nodes instead.
    let by_group = inventory.groups.iter().filter_map(|group| {
        Some(Sign::Used {
            object: own.get(&group.id)?.0.clone(),
            user: users.get(group.id.as_str())?.clone(),
        })
    });
    by_rule.chain(by_group).collect()
}

/// A group is tagged for the name that its nodes' controllers go by, which need not be EKS's.
pub(super) fn tagged_for_others(others: &OtherWorkloads) -> Vec<Sign> {
    let LifeFacts {
        scope,
        inventory,
        history,
        ..
    } = others.facts;
    let guarded = inventory.groups.iter().filter(|it| {
        scope.guarded_groups.contains(&it.id)
            && scope.own_mark(&it.tags).is_some()
            && !history.member_groups.contains(&it.id)
    });
    let sign = |group: &Arc<Group>| {
        Some(Sign::Used {
            object: Object::Group(group.clone()),
            user: others.other_cluster_in(group)?,
        })
    };
    let is_at_stake = || inventory.objects().any(|it| others.witness(&it).is_some());
    guarded.filter_map(sign).filter(|_| is_at_stake()).collect()
}

/// A controller can make balancers and nodes in a peered VPC.
fn after_namesake(others: &OtherWorkloads) -> Vec<Sign> {
    let LifeFacts {
        scope, inventory, ..
    } = others.facts;
    let Some(namesake) = inventory
        .eks
        .cluster
        .as_ref()
        .filter(|it| !it.is_in(&scope.vpc_id))
    else {
        return Vec::new();
    };
    let balancers = inventory
        .balancers
        .iter()
        .map(|it| (it.created, Object::Balancer(it.clone())));
    let instances = inventory
        .instances
        .iter()
        .filter(|it| it.state == InstanceState::Live);
    let dated = balancers.chain(instances.map(|it| (it.launched, Object::Instance(it.clone()))));
    let younger = dated.filter(|(made, _)| made.is_none() || *made > namesake.created);
    younger
        .map(|(_, object)| object)
        .filter(|it| others.witness(it).is_some())
        .map(|object| Sign::AfterNamesake {
            object,
            vpc_id: namesake.vpc_id.clone().unwrap_or_default(),
        })
        .collect()
}
