//! Reads the cluster and its parts from EKS.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use futures::try_join;
use tokio::time::sleep;

use crate::sweep::cloud::client::{Client, found};
use crate::sweep::model::{
    CloudError, CloudResult, ClusterPart, EksView, ErrorKind, Index, Part, Scope,
};

/// Together, these retries last longer than a stale read.
const ASKS_WHILE_ABSENT: u32 = 3;
const BETWEEN_ASKS: Duration = Duration::from_secs(2);

/// `was_listed` is set as soon as EKS knows the name, whatever fails afterwards.
pub async fn view(
    client: &Client,
    scope: &Scope,
    last: &EksView,
    was_listed: &mut bool,
) -> CloudResult<EksView> {
    let mut view = EksView::default();
    let Some(name) = &scope.cluster_name else {
        return Ok(view);
    };
    view.cluster = match last.not_found_in_a_row {
        0 => client.cluster(name).await?,
        _ => client.cluster_again(name).await?,
    };
    if view.cluster.is_none() && last.not_found_in_a_row == 0 {
        view.cluster = client.cluster(name).await?;
        view.not_found_in_a_row = 1;
    }
    *was_listed |= view.cluster.is_some();
    view.not_found_in_a_row = match view.cluster {
        None => view.not_found_in_a_row + last.not_found_in_a_row.saturating_add(1),
        Some(_) => 0,
    };
    view.absence_has_lasted = view.cluster.is_none() && last.absence_has_lasted;
    if are_parts_listed(client, scope, &view) {
        (view.node_groups, view.fargate_profiles) = try_join!(
            compute(client, name, ClusterPart::NodeGroup),
            compute(client, name, ClusterPart::FargateProfile)
        )?;
    }
    Ok(view)
}

/// A `DELETING` cluster has no node groups or Fargate profiles, and EKS may refuse to list them.
fn are_parts_listed(client: &Client, scope: &Scope, view: &EksView) -> bool {
    let cluster = view.cluster_in(&scope.vpc_id);
    cluster.is_some_and(|it| !it.is_deleting()) && !client.is_for_census()
}

/// Asks EKS again for some seconds, to tell a stale "not found" from a cluster that is gone.
pub async fn outwait_absence(
    client: &Client,
    scope: &Scope,
    mut last: EksView,
    was_listed: &mut bool,
) -> CloudResult<EksView> {
    for _ in 0..ASKS_WHILE_ABSENT {
        sleep(BETWEEN_ASKS).await;
        last = view(client, scope, &last, was_listed).await?;
        if last.cluster.is_some() {
            return Ok(last);
        }
    }
    Ok(EksView {
        absence_has_lasted: true,
        ..last
    })
}

/// Lists node groups or Fargate profiles. "Not found" does not prove that there are none, so it is retried.
async fn compute(client: &Client, name: &str, part: ClusterPart) -> CloudResult<Vec<String>> {
    match client.index(Index::Parts(name, part)).await {
        Err(error) if error.kind == ErrorKind::NotFound => Err(CloudError {
            kind: ErrorKind::Transient,
            ..error
        }),
        listed => listed,
    }
}

/// Describes the cluster's parts. Also returns the error, if the capabilities could not be read.
pub async fn parts(
    client: &Client,
    scope: &Scope,
    view: &EksView,
) -> CloudResult<(Vec<Arc<Part>>, Option<CloudError>)> {
    let name = scope.cluster_name.as_ref();
    let Some(cluster) = name.filter(|_| are_parts_listed(client, scope, view)) else {
        return Ok(Default::default());
    };
    let describe = async |part, names: &[String]| {
        let each = names
            .iter()
            .map(|name| client.cluster_part(cluster, part, name));
        let described = try_join_all(Vec::from_iter(each)).await?;
        CloudResult::Ok(Vec::from_iter(
            described.into_iter().flatten().map(Arc::new),
        ))
    };
    let list = async |part| {
        let names = found(client.index(Index::Parts(cluster, part)).await)?;
        describe(part, &names.unwrap_or_default()).await
    };
    let (node_groups, profiles, addons, (capabilities, unread)) = try_join!(
        describe(ClusterPart::NodeGroup, &view.node_groups),
        describe(ClusterPart::FargateProfile, &view.fargate_profiles),
        list(ClusterPart::Addon),
        async {
            match list(ClusterPart::Capability).await {
                Err(error) if error.can_go_on() => Ok((Vec::new(), Some(error))),
                listed => Ok((listed?, None)),
            }
        }
    )?;
    Ok((
        [node_groups, profiles, capabilities, addons].concat(),
        unread,
    ))
}

/// An alias, or a cluster in `owner_tags`, that EKS has. Objects tagged with that name are then not this cluster's.
pub async fn live_alias(client: &Client, scope: &Scope) -> CloudResult<Option<String>> {
    let mut aliases: BTreeSet<&str> = scope.names().chain(scope.owner_tag_clusters()).collect();
    aliases.retain(|alias| Some(*alias) != scope.cluster_name.as_deref());
    let clusters = try_join_all(aliases.iter().map(|alias| client.cluster(alias))).await?;
    Ok(aliases
        .into_iter()
        .zip(clusters)
        .find_map(|(alias, cluster)| cluster.map(|_| alias.to_owned())))
}
