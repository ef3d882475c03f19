//! Lists the VPC's load balancers and target groups. AWS lists them only by region, and without tags.

use std::collections::HashSet;
use std::sync::Arc;

use futures::try_join;

use crate::sweep::cloud::client::Client;
use crate::sweep::model::{Balancer, CloudResult, Kind, Scope, TargetGroup};
use crate::sweep::run::tag_cache::TagCache;

pub async fn list(
    client: &Client,
    scope: &Scope,
    known: &TagCache,
) -> CloudResult<(Vec<Arc<Balancer>>, Vec<Arc<TargetGroup>>)> {
    let (mut balancers, mut target_groups) = try_join!(
        client.balancers(Some(&scope.vpc_id)),
        client.target_groups(|it| it.vpc_id.as_ref().is_none_or(|id| *id == scope.vpc_id))
    )?;
    let here: HashSet<&String> = balancers.iter().map(|balancer| &balancer.id).collect();
    // A Lambda target group has no VPC, so it counts only if a load balancer here uses it.
    target_groups.retain(|group| {
        group.vpc_id.is_some() || group.balancer_arns.iter().any(|arn| here.contains(arn))
    });

    for balancer in &mut balancers {
        balancer.tags = known.get(Kind::LoadBalancer, &balancer.id, balancer.created);
    }
    for group in &mut target_groups {
        group.tags = known.get(Kind::TargetGroup, &group.arn, None);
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
    let names = Vec::from_iter(unread(true));
    let arns = Vec::from_iter(unread(false).chain(unread_groups));
    let (mut tags, of_modern) =
        try_join!(client.classic_tags(&names), client.balancer_tags(&arns))?;
    tags.extend(of_modern);
    for balancer in balancers {
        balancer.tags = balancer.tags.take().or_else(|| tags.remove(&balancer.id));
    }
    for group in target_groups {
        group.tags = group.tags.take().or_else(|| tags.remove(&group.arn));
    }
    Ok(())
}
