//! Finds signs that something live uses the cluster's name, although EKS and the nodes show no life: a controller
//! configured with another name, nodes tagged `shared`, a cluster in another account. These signs outweigh every proof
//! that the cluster is dead.

use std::collections::HashMap;
use std::sync::Arc;

use super::others::OtherWorkloads;
use crate::sweep::creators;
use crate::sweep::model::{
    InstanceState, Interface, LifeFacts, Object, Purpose, Record, Sign, Target,
};

/// How the Load Balancer Controller describes the rules that it puts in the nodes' groups.
const CONTROLLERS_RULE: &str = "elbv2.k8s.aws/targetGroupBinding=shared";

pub(super) fn signs(others: &OtherWorkloads) -> Vec<Sign> {
    let finders = [
        control_plane,
        balancers,
        still_serving,
        interfaces,
        volumes,
        rules,
        after_namesake,
    ];
    let all = finders.into_iter().flat_map(|find| find(others));
    all.filter(|sign| !is_waived(sign, others)).collect()
}

/// Whether one of the user's keeps cancels this sign. With no record in EKS, the keep must name the instance itself,
/// since a kept load balancer shows life as much as any other.
fn is_waived(sign: &Sign, others: &OtherWorkloads) -> bool {
    let (keeps, record) = (others.facts.keeps, others.record);
    match sign {
        Sign::Used { object, user } if user.cluster.is_none() => {
            let is_no_node =
                keeps.names_exactly(&user.id) && object.try_as_interface_ref().is_none();
            is_no_node || (record != Record::None && others.is_kept(object))
        }
        // A blue/green migration keeps a load balancer, and hands it to the new cluster.
        Sign::Used { object, .. } => {
            let is_balancing = matches!(object, Object::Balancer(_) | Object::TargetGroup(_));
            record == Record::SawDeletion && is_balancing && others.is_kept(object)
        }
        // The old and the new cluster may have shared a security group.
        Sign::Rule { rule, .. } => keeps.names_exactly(rule),
        _ => false,
    }
}

fn still_serving(others: &OtherWorkloads) -> Vec<Sign> {
    let LifeFacts {
        keeps,
        inventory,
        history,
        ..
    } = others.facts;
    if !others.any_health_counts() {
        return Vec::new();
    }
    let is_running = |id: &&String| {
        others
            .members
            .all
            .iter()
            .any(|it| it.id == **id && it.state == InstanceState::Live)
    };
    let classic = inventory.balancers.iter().filter_map(|balancer| {
        let target = balancer
            .instances
            .iter()
            .filter(is_running)
            .find(|id| !keeps.names_exactly(id))?
            .clone();
        let object = Object::Balancer(balancer.clone());
        others
            .own_signature(&object)
            .map(|_| Sign::Healthy { object, target })
    });
    // Skip a target that is a load balancer, which is healthy while it exists. `balancers` reports strangers.
    let counts = |target: &&Target| {
        let is_no_node = |id: String| history.is_terminated(&id) || keeps.names_exactly(&id);
        target.healthy
            && !target.id.contains(":loadbalancer/")
            && others.served(target).is_none()
            && !others.instance_of(target).is_some_and(is_no_node)
    };
    let modern = others.serving_groups().filter_map(|(group, object)| {
        let target = inventory
            .uses
            .targets
            .get(&group.arn)?
            .iter()
            .find(counts)?
            .id
            .clone();
        Some(Sign::Healthy { object, target })
    });
    classic.chain(modern).collect()
}

/// The control plane's ENIs are a sign, unless EKS lists the cluster here or this run saw it being deleted.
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
        others
            .own_signature(&object)
            .map(|_| Sign::Used { object, user })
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
        scope, inventory, ..
    } = others.facts;
    let sign = |interface: &Arc<Interface>| {
        let object = Object::Interface(interface.clone());
        let signature = creators::signature(&object)?;
        let node = others
            .strangers
            .get(interface.instance_id().or(signature.node())?)?;
        // A CNI seldom tags an ENI with the cluster's name, so check the node's `shared` tag and the guarded groups.
        let is_for_own_pods = match &signature.purpose {
            Purpose::PodInterface {
                cluster_hint: Some(name),
                ..
            } if scope.is_named(name) => true,
            Purpose::PodInterface { .. } => {
                let bears_name = scope.any_mark(&node.tags).is_some();
                scope.other_cluster(&node.tags).is_none()
                    && (bears_name || !interface.groups.is_disjoint(&scope.guarded_groups))
            }
            _ => false,
        };
        let is_own_without_tag = is_for_own_pods && scope.other_cluster(&interface.tags).is_none();
        (is_own_without_tag || others.own_signature(&object).is_some()).then(|| Sign::Used {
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

/// A controller adds rules for its load balancers, even idle ones, to its own cluster's security groups. Such a rule in
/// another live cluster's group shows that that cluster's controller uses this name.
fn rules(others: &OtherWorkloads) -> Vec<Sign> {
    let LifeFacts {
        scope, inventory, ..
    } = others.facts;
    let users = others.groups_of_neighbours();
    if users.is_empty() {
        return Vec::new();
    }
    let groups = inventory.groups.iter().map(|it| Object::Group(it.clone()));
    let own: HashMap<String, (Object, Purpose)> = groups
        .filter_map(|it| {
            Some((
                it.id().to_owned(),
                (it.clone(), others.own_signature(&it)?.purpose),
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
        (is_controllers && !rule.egress).then(|| Sign::Rule {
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

/// Load balancers and nodes that are newer than a cluster of the same name in another VPC. Its controllers can create
/// them here, over peering.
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
        .filter(|it| others.own_signature(it).is_some())
        .map(|object| Sign::AfterNamesake {
            object,
            vpc_id: namesake.vpc_id.clone().unwrap_or_default(),
        })
        .collect()
}
