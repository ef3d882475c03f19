//! One look at AWS. It is whole or it fails: a failed listing is never an empty one.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use futures::try_join;

use super::{balancers, cluster, uses, without_vpc};
use crate::sweep::cloud::client::Client;
use crate::sweep::creators;
use crate::sweep::decide::life;
use crate::sweep::model::{
    By, CloudError, CloudResult, Depth, Grounds, Group, History, Instance, InstanceState,
    Interface, Inventory, Keeps, NodeState, Object, Rule, Scope, Uses,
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
}

impl From<CloudError> for Failure {
    fn from(error: CloudError) -> Self {
        Self::Cloud(error)
    }
}

pub async fn look(
    client: &Client,
    scope: &Scope,
    keeps: &Keeps,
    memory: &mut Memory,
    last: &Inventory,
    depth: Depth,
) -> Result<Inventory, Failure> {
    let (taken, vpc, known) = (client.now(), [scope.vpc_id.as_str()], &memory.tags);
    let (full, was_listed) = (depth >= Depth::Full, &mut memory.history.was_listed);
    let (
        (eks, part_statuses),
        instances,
        interfaces,
        (groups, rules),
        (balancers, target_groups),
        without_vpc,
        live_alias,
    ) = try_join!(
        async {
            let eks = cluster::view(client, scope, &last.eks, was_listed).await?;
            let part_statuses = if full {
                cluster::part_statuses(client, scope, &eks).await?
            } else {
                last.part_statuses.clone()
            };
            Ok((eks, part_statuses))
        },
        client.instances(By::Vpc, &vpc),
        client.interfaces(By::Vpc, &vpc),
        groups_and_rules(client, scope),
        async {
            if full {
                balancers::list(client, scope, known).await
            } else {
                Ok((last.balancers.clone(), last.target_groups.clone()))
            }
        },
        without_vpc::list(client, scope, &last.without_vpc, depth),
        async {
            if full {
                cluster::live_alias(client, scope).await
            } else {
                Ok(None)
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
    let interfaces: Vec<_> = interfaces
        .into_iter()
        .filter(|interface| interface.vpc_id == scope.vpc_id)
        .map(Arc::new)
        .collect();
    let instances = with_nodes(client, scope, &mut memory.history, instances, &interfaces).await?;
    let mut inventory = Inventory {
        depth,
        taken,
        eks,
        part_statuses,
        instances,
        interfaces,
        groups,
        rules,
        balancers,
        target_groups,
        without_vpc,
        uses: last.uses.clone(),
    };
    memory.history.note_look(scope, &inventory);
    if full {
        memory.tags.note_look(&inventory);
    }
    forget_removed(&memory.removals, &mut inventory);
    Ok(with_life(client, scope, keeps, &mut memory.history, inventory).await?)
}

/// Reads on until it is sure that the cluster lives, or has read all that could show it.
async fn with_life(
    client: &Client,
    scope: &Scope,
    keeps: &Keeps,
    history: &mut History,
    mut inventory: Inventory,
) -> CloudResult<Inventory> {
    let caller = &client.caller;
    let grounds = Grounds {
        scope,
        keeps,
        caller,
        inventory: &inventory,
        history,
    };
    if !life::is_plainly_alive(grounds) && life::doubts_absence(grounds) {
        inventory.eks = cluster::outwait_absence(
            client,
            scope,
            inventory.eks.clone(),
            &mut history.was_listed,
        )
        .await?;
        history.note_look(scope, &inventory);
    }
    let grounds = Grounds {
        scope,
        keeps,
        caller,
        inventory: &inventory,
        history,
    };
    inventory.uses = if life::is_plainly_alive(grounds) {
        Uses {
            scaling_denied: inventory.uses.scaling_denied,
            ..Uses::default()
        }
    } else {
        uses::read(client, grounds).await?
    };
    Ok(inventory)
}

async fn groups_and_rules(
    client: &Client,
    scope: &Scope,
) -> CloudResult<(Vec<Arc<Group>>, Vec<Arc<Rule>>)> {
    let listed = client.groups(By::Vpc, &[&scope.vpc_id]).await?;
    let groups: Vec<_> = listed
        .into_iter()
        .filter(|group| group.vpc_id == scope.vpc_id)
        .map(Arc::new)
        .collect();
    let could_be_own = |group: &&Arc<Group>| {
        creators::signature(&Object::Group(Arc::clone(group))).is_some()
            || scope.matching_owner_tags(&group.tags).is_some()
    };
    let candidates: HashSet<&str> = groups
        .iter()
        .filter(could_be_own)
        .map(|group| group.id.as_str())
        .collect();
    let names_candidate = |group: &Group| {
        group
            .references
            .iter()
            .any(|id| *id != group.id && candidates.contains(id.as_str()))
    };
    let hosts: BTreeSet<&str> = groups
        .iter()
        .filter(|group| names_candidate(group))
        .map(|group| group.id.as_str())
        .collect();
    let listed = client.rules(&Vec::from_iter(hosts.iter().copied())).await?;
    let wanted = |rule: &Rule| {
        hosts.contains(rule.group_id.as_str())
            && candidates.contains(rule.referenced_group_id.as_str())
    };
    let rules = listed.into_iter().filter(wanted).map(Arc::new).collect();
    Ok((groups, rules))
}

/// The VPC's instances, after asking by id about those that it no longer shows: an instance loses
/// its VPC as it ends. This comes after the interfaces, so no node is older news than its interface.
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

/// Listings lag behind deletions that AWS has confirmed.
fn forget_removed(removals: &Removals, inventory: &mut Inventory) {
    inventory
        .interfaces
        .retain(|interface| !removals.confirms(&Object::Interface(interface.clone())));
    inventory
        .groups
        .retain(|group| !removals.confirms(&Object::Group(group.clone())));
    inventory
        .rules
        .retain(|rule| !removals.confirms(&Object::Rule(rule.clone())));
    inventory
        .balancers
        .retain(|balancer| !removals.confirms(&Object::Balancer(balancer.clone())));
    inventory
        .target_groups
        .retain(|group| !removals.confirms(&Object::TargetGroup(group.clone())));
    inventory
        .without_vpc
        .objects
        .retain(|object| !removals.confirms(object));
    for instance in &mut inventory.instances {
        if instance.state == InstanceState::Live
            && removals.confirms(&Object::Instance(instance.clone()))
        {
            Arc::make_mut(instance).state = InstanceState::ShuttingDown;
        }
    }
}
