//! The signs that a name is in use although neither EKS nor a member says so: a controller that
//! was given another name, nodes tagged `shared`, a cluster that sleeps or is another account's.

use std::collections::HashMap;
use std::sync::Arc;

use super::others::OtherWorkloads;
use crate::sweep::creators;
use crate::sweep::model::{
    Group, InstanceState, Interface, LifeFacts, Object, Purpose, ScalingGroup, Sign, marks,
};

/// How the Load Balancer Controller describes the rules that it puts in the nodes' groups.
const CONTROLLERS_RULE: &str = "elbv2.k8s.aws/targetGroupBinding=shared";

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
