//! Makes one look: reads the cluster and its VPC. A failed required listing fails the look, and never counts as empty.

use std::collections::BTreeSet;

use futures::try_join;
use tokio::time::Instant;

use super::{balancers, cluster, groups, network, nodes, removed, uses, without_vpc};
use crate::sweep::cloud::client::Client;
use crate::sweep::decide::{life, members};
use crate::sweep::model::{
    By, CloudError, CloudResult, Depth, History, Inventory, Job, Keeps, Kind, LifeFacts, Record,
    Uses,
};
use crate::sweep::run::memory::Memory;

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
        groups::list(client, job, keeps, full),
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
    let instances =
        nodes::with_unlisted(client, scope, &mut memory.history, instances, &interfaces).await?;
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
    removed::hide(memory, &mut inventory, began);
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
