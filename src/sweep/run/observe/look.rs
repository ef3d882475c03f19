//! Makes one look: reads the cluster and its VPC. A failed required listing fails the look, and never counts as empty.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use futures::try_join;
use tokio::time::Instant;

use super::{balancers, cluster, network, uses, without_vpc};
use crate::sweep::cloud::client::Client;
use crate::sweep::creators;
use crate::sweep::decide::{life, members};
use crate::sweep::model::{
    By, CloudError, CloudResult, Condition, Depth, Group, History, Instance, InstanceState,
    Interface, Inventory, Job, Keeps, Kind, LifeFacts, NodeState, Object, Record, Rule, Scope,
    Uses,
};
use crate::sweep::run::memory::Memory;
use crate::sweep::run::removals::Removals;

/// Why a run cannot go on looking.
#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    Cloud(CloudError),
    /// An alias, or a cluster named in `owner_tags`, is a live EKS cluster.
    LiveAlias(String),
    /// The guarded groups are now tagged for these clusters, and not for this one.
    OwnedByOthers(BTreeSet<String>),
    /// Nothing has the cluster's name, and the nodes of this other cluster use a guarded group.
    UnknownName(String),
}

impl From<CloudError> for Failure {
    fn from(error: CloudError) -> Self {
        Self::Cloud(error)
    }
}

pub async fn look(
    client: &Client,
    job: &Job,
    keeps: &Keeps,
    memory: &mut Memory,
    last: &Inventory,
    depth: Depth,
) -> Result<Inventory, Failure> {
    let scope = &job.scope;
    let (taken, vpc, known) = (client.now(), [scope.vpc_id.as_str()], &memory.tags);
    let began = Instant::now();
    let (full, was_listed) = (depth >= Depth::Full, &mut memory.history.was_listed);
    let (
        (eks, (parts, unread_parts)),
        instances,
        (interfaces, focus),
        (groups, rules),
        (balancers, target_groups),
        (without_vpc, mut unread),
        live_alias,
        (network, unread_network),
        (),
    ) = try_join!(
        async {
            let eks = cluster::view(client, scope, &last.eks, was_listed).await?;
            let parts = if depth >= Depth::Enabled {
                cluster::parts(client, scope, &eks).await?
            } else {
                (last.parts.clone(), None)
            };
            Ok((eks, parts))
        },
        client.instances(By::Vpc, &vpc),
        memory
            .interfaces
            .list(client, scope, &last.interfaces, depth),
        groups_and_rules(client, job, keeps, full),
        async {
            if full {
                balancers::list(client, scope, known).await
            } else {
                Ok((last.balancers.clone(), last.target_groups.clone()))
            }
        },
        without_vpc::list(client, job, last, depth),
        async {
            if full {
                cluster::live_alias(client, scope).await
            } else {
                Ok(None)
            }
        },
        async {
            if full {
                network::list(client, job).await
            } else {
                let unread =
                    Kind::network().filter_map(|kind| last.unread_call(kind.spec().listing));
                Ok((last.network.clone(), unread.cloned().collect()))
            }
        },
        async {
            match job.options.network {
                Some(_) => memory.residents.read(client, &scope.vpc_id).await,
                None => Ok(()),
            }
        },
    )?;
    if let Some(name) = live_alias {
        return Err(Failure::LiveAlias(name));
    }
    let other_owners = scope.other_owners(groups.iter().map(AsRef::as_ref));
    if !other_owners.is_empty() {
        return Err(Failure::OwnedByOthers(other_owners));
    }

    let network = network::of_groups_here(network, &groups, &scope.vpc_id);
    let residents = memory.residents.of(&scope.vpc_id, &network, &groups);
    let instances = with_nodes(client, scope, &mut memory.history, instances, &interfaces).await?;
    let instance_volumes = without_vpc::of_instances(client, job, &instances, last, depth).await?;
    unread.extend(unread_network.into_iter().chain(unread_parts));
    let mut inventory = Inventory {
        depth: if full && focus.is_none() {
            depth.max(Depth::Whole)
        } else {
            depth
        },
        focus,
        taken,
        eks,
        parts,
        instances,
        interfaces,
        groups,
        rules,
        balancers,
        target_groups,
        without_vpc,
        instance_volumes,
        uses: last.uses.clone(),
        network,
        residents,
        unread,
        lags: false,
        judged_parts: job.options.also_remove.clone(),
    };
    memory.history.note_look(scope, &inventory);
    if full {
        memory.tags.note_look(&inventory);
    }
    forget_removed(memory, &mut inventory, began);
    Ok(with_life(client, job, keeps, &mut memory.history, inventory).await?)
}

/// Reads the remaining signs of life, unless EKS or the nodes already show that the cluster is alive.
async fn with_life(
    client: &Client,
    Job { scope, managed, .. }: &Job,
    keeps: &Keeps,
    history: &mut History,
    mut inventory: Inventory,
) -> CloudResult<Inventory> {
    let caller = &client.caller;
    let facts = LifeFacts {
        scope,
        managed,
        keeps,
        caller,
        inventory: &inventory,
        history,
    };
    // A census caches EKS's answers, so asking again is useless. The sweep that follows it asks again.
    if !client.is_for_census() && !life::is_plainly_alive(facts) && life::doubts_absence(facts) {
        inventory.eks = cluster::outwait_absence(
            client,
            scope,
            inventory.eks.clone(),
            &mut history.was_listed,
        )
        .await?;
        history.note_look(scope, &inventory);
    }
    let facts = LifeFacts {
        scope,
        managed,
        keeps,
        caller,
        inventory: &inventory,
        history,
    };
    let was_eks = members::record(facts) != Record::None;
    inventory.uses = if life::is_plainly_alive(facts) {
        Uses::default()
    } else {
        uses::read(client, facts).await?
    };
    history.was_eks = was_eks;
    Ok(inventory)
}

async fn groups_and_rules(
    client: &Client,
    Job {
        scope,
        managed,
        options,
        ..
    }: &Job,
    keeps: &Keeps,
    full: bool,
) -> CloudResult<(Vec<Arc<Group>>, Vec<Arc<Rule>>)> {
    let listed = client.groups(By::Vpc, &[&scope.vpc_id]).await?;
    let groups: Vec<_> = listed
        .into_iter()
        .filter(|group| group.vpc_id == scope.vpc_id)
        .map(Arc::new)
        .collect();
    let could_be_own = |group: &&Arc<Group>| {
        options.network.is_some()
            || creators::signature(&Object::Group(Arc::clone(group))).is_some()
            || scope.matching_owner_tags(&group.tags).is_some()
    };
    let candidates: HashSet<&str> = groups
        .iter()
        .filter(could_be_own)
        .map(|group| group.id.as_str())
        .collect();
    // Rules that reference one of Terraform's groups from outside are read only to name them as blockers.
    let is_terraforms = |id: &str| scope.guarded_groups.contains(id) || managed.deletes(id);
    let matters = |host: &str, named: &str| {
        candidates.contains(named) || (full && is_terraforms(named) && !is_terraforms(host))
    };
    let names_candidate = |group: &Group| {
        group
            .references
            .iter()
            .any(|id| *id != group.id && matters(&group.id, id))
    };
    let hosts: BTreeSet<&str> = groups
        .iter()
        .filter(|group| names_candidate(group) || candidates.contains(group.id.as_str()))
        .map(|group| group.id.as_str())
        .collect();
    let listed = client
        .list(Kind::SecurityGroupRule, By::Group, &Vec::from_iter(&hosts))
        .await?;
    // A group takes its rules with it, so any rule that is kept keeps its group.
    let is_kept = |rule: &Arc<Rule>| {
        candidates.contains(rule.group_id.as_str())
            && keeps.reason(&Object::Rule(rule.clone())).is_some()
    };
    let wanted = |rule: &Arc<Rule>| {
        hosts.contains(rule.group_id.as_str())
            && (matters(&rule.group_id, &rule.referenced_group_id) || is_kept(rule))
    };
    let rules = listed
        .into_iter()
        .filter_map(Object::try_as_rule)
        .filter(wanted)
        .collect();
    Ok((groups, rules))
}

/// The VPC's instances, plus the nodes that its listing no longer shows, read by id: a terminating instance loses its
/// VPC id. Call this after listing the ENIs, so that a node's state is never older than its ENI's.
async fn with_nodes(
    client: &Client,
    scope: &Scope,
    history: &mut History,
    mut instances: Vec<Instance>,
    interfaces: &[Arc<Interface>],
) -> CloudResult<Vec<Arc<Instance>>> {
    instances.retain(|instance| instance.vpc_id.as_ref() == Some(&scope.vpc_id));
    for instance in &instances {
        history.note_node(scope, instance);
    }
    let listed: HashSet<&str> = instances
        .iter()
        .map(|instance| instance.id.as_str())
        .collect();
    let signatures = interfaces
        .iter()
        .filter_map(|interface| creators::signature(&Object::Interface(interface.clone())));
    let nodes = signatures.filter_map(|signature| signature.node().map(str::to_owned));
    let members = history
        .nodes
        .iter()
        .filter(|(_, node)| node.member && matches!(node.state, NodeState::Seen(_)));
    let unlisted = nodes.chain(members.map(|(id, _)| id.clone()));
    let mut unlisted: BTreeSet<String> = unlisted
        .filter(|id| !listed.contains(id.as_str()) && !history.is_terminated(id))
        .collect();

    for instance in client
        .instances(By::Id, &Vec::from_iter(unlisted.iter().map(String::as_str)))
        .await?
    {
        if unlisted.remove(&instance.id) {
            history.note_node(scope, &instance);
            if instance
                .vpc_id
                .as_ref()
                .is_none_or(|vpc_id| *vpc_id == scope.vpc_id)
            {
                instances.push(instance);
            }
        }
    }
    for id in &unlisted {
        history.note_missing_node(id, client.now());
    }
    Ok(instances
        .into_iter()
        .filter(|instance| !history.is_terminated(&instance.id))
        .map(Arc::new)
        .collect())
}

/// Hides objects that AWS has confirmed deleted and still lists. One that stays listed too long is a failed removal.
fn forget_removed(memory: &mut Memory, inventory: &mut Inventory, began: Instant) {
    let is_there = |object: &Object| {
        object
            .try_as_instance_ref()
            .is_none_or(|it| it.state == InstanceState::Live)
            && object.as_part().is_none_or(|it| !it.is_deleting())
            && object
                .try_as_network_ref()
                .is_none_or(|it| it.condition != Condition::Deleting)
    };
    for object in Vec::from_iter(
        inventory
            .objects()
            .filter(|it| memory.removals.confirms(it) && is_there(it)),
    ) {
        match memory.removals.take_back_if_overdue(&object, began) {
            Some(error) => drop(memory.retries.final_errors.insert(object.key(), error)),
            None => inventory.lags = true,
        }
    }
    let removals = &memory.removals;
    fn drop_removed<T>(listed: &mut Vec<Arc<T>>, wrap: fn(Arc<T>) -> Object, removals: &Removals) {
        listed.retain(|it| !removals.confirms(&wrap(it.clone())));
    }
    drop_removed(&mut inventory.interfaces, Object::Interface, removals);
    drop_removed(&mut inventory.groups, Object::Group, removals);
    drop_removed(&mut inventory.rules, Object::Rule, removals);
    drop_removed(&mut inventory.balancers, Object::Balancer, removals);
    drop_removed(&mut inventory.target_groups, Object::TargetGroup, removals);
    inventory
        .without_vpc
        .objects
        .retain(|it| !removals.confirms(it));
    inventory.network.retain_mut(|object| {
        let is_removed = removals.confirms(object);
        match object {
            Object::Network(gateway) if is_removed && gateway.kind == Kind::NatGateway => {
                Arc::make_mut(gateway).condition = Condition::Deleting;
                true
            }
            _ => !is_removed,
        }
    });
    for part in &mut inventory.parts {
        if Object::of_part(part).is_some_and(|it| removals.confirms(&it))
            && part.status != "DELETE_FAILED"
        {
            "DELETING".clone_into(&mut Arc::make_mut(part).status);
        }
    }
    for instance in &mut inventory.instances {
        if instance.state == InstanceState::Live
            && removals.confirms(&Object::Instance(instance.clone()))
        {
            Arc::make_mut(instance).state = InstanceState::ShuttingDown;
        }
    }
}
