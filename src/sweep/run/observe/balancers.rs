//! Balancers and target groups. AWS lists them by region and without tags.

use std::collections::HashSet;
use std::sync::Arc;

use futures::try_join;

use crate::sweep::cloud::client::Client;
use crate::sweep::model::{
    Balancer, CloudResult, Inventory, Key, Kind, Object, Scope, TargetGroup,
};
use crate::sweep::run::memory::{Memory, incarnation};

pub async fn list(
    client: &Client,
    scope: &Scope,
    memory: &Memory,
) -> CloudResult<(Vec<Arc<Balancer>>, Vec<Arc<TargetGroup>>)> {
    let (mut balancers, modern, mut target_groups) = try_join!(
        client.classic_balancers(),
        client.balancers(),
        client.target_groups()
    )?;
    balancers.extend(modern);
    balancers.retain(|balancer| balancer.vpc_id == scope.vpc_id);
    let here: HashSet<&String> = balancers.iter().map(|balancer| &balancer.id).collect();
    target_groups.retain(|group| match &group.vpc_id {
        Some(vpc_id) => *vpc_id == scope.vpc_id,
        None => group.balancer_arns.iter().any(|arn| here.contains(arn)),
    });

    for balancer in &mut balancers {
        balancer.tags = memory
            .tags
            .get(&(Key::new(Kind::LoadBalancer, &balancer.id), balancer.created))
            .cloned();
    }
    for group in &mut target_groups {
        group.tags = memory
            .tags
            .get(&(Key::new(Kind::TargetGroup, &group.arn), None))
            .cloned();
    }
    read_missing_tags(client, &mut balancers, &mut target_groups).await?;
    Ok((
        balancers.into_iter().map(Arc::new).collect(),
        target_groups.into_iter().map(Arc::new).collect(),
    ))
}

/// Whatever vanishes meanwhile is left without tags, and is therefore kept.
pub async fn read_missing_tags(
    client: &Client,
    balancers: &mut [Balancer],
    target_groups: &mut [TargetGroup],
) -> CloudResult<()> {
    let unread = |classic: bool| {
        let unread = balancers
            .iter()
            .filter(move |balancer| balancer.tags.is_none() && balancer.is_classic() == classic);
        unread.map(|balancer| balancer.id.as_str())
    };
    let unread_groups = target_groups
        .iter()
        .filter(|group| group.tags.is_none())
        .map(|group| group.arn.as_str());
    let (names, arns, group_arns): (Vec<_>, Vec<_>, Vec<_>) = (
        unread(true).collect(),
        unread(false).collect(),
        unread_groups.collect(),
    );
    // AWS does not say whether one call may mix balancers and target groups.
    let (mut tags, of_modern, of_groups) = try_join!(
        client.classic_tags(&names),
        client.balancer_tags(&arns),
        client.balancer_tags(&group_arns),
    )?;
    tags.extend(of_modern.into_iter().chain(of_groups));
    for balancer in balancers {
        balancer.tags = balancer.tags.take().or_else(|| tags.remove(&balancer.id));
    }
    for group in target_groups {
        group.tags = group.tags.take().or_else(|| tags.remove(&group.arn));
    }
    Ok(())
}

/// No tags may mean "not tagged yet", so that answer is not kept.
pub fn remember_tags(memory: &mut Memory, inventory: &Inventory) {
    let balancers = inventory.balancers.iter().cloned().map(Object::Balancer);
    for object in balancers.chain(
        inventory
            .target_groups
            .iter()
            .cloned()
            .map(Object::TargetGroup),
    ) {
        if let Some(tags) = object.tags().filter(|tags| !tags.is_empty()) {
            memory
                .tags
                .entry(incarnation(&object))
                .or_insert_with(|| tags.clone());
        }
    }
}
