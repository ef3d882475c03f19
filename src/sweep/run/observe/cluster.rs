//! What EKS says.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use futures::try_join;

use crate::sweep::cloud::client::{Client, found};
use crate::sweep::model::{
    CloudError, CloudResult, Cluster, ClusterPart, EksView, ErrorKind, Scope,
};

pub async fn view(client: &Client, scope: &Scope, last: &EksView) -> CloudResult<EksView> {
    let mut view = EksView::default();
    let Some(name) = &scope.cluster_name else {
        return Ok(view);
    };
    view.cluster = client.cluster(name).await?;
    if view.cluster.is_none() && last.not_found_in_a_row == 0 {
        view.cluster = client.cluster(name).await?;
        view.not_found_in_a_row = 1;
    }
    view.not_found_in_a_row = match view.cluster {
        None => view.not_found_in_a_row + last.not_found_in_a_row.saturating_add(1),
        Some(_) => 0,
    };
    if let Some(cluster) = view.cluster_in(&scope.vpc_id) {
        (view.node_groups, view.fargate_profiles) = try_join!(
            compute(client, name, cluster, ClusterPart::NodeGroup),
            compute(client, name, cluster, ClusterPart::FargateProfile),
        )?;
    }
    Ok(view)
}

/// A deleting cluster can vanish between two calls. For any other, "not found" is not "no compute".
async fn compute(
    client: &Client,
    name: &str,
    cluster: &Cluster,
    part: ClusterPart,
) -> CloudResult<Vec<String>> {
    match client.cluster_parts(name, part).await {
        Err(error) if error.kind == ErrorKind::NotFound && cluster.is_deleting() => Ok(Vec::new()),
        Err(error) if error.kind == ErrorKind::NotFound => Err(CloudError {
            kind: ErrorKind::Transient,
            ..error
        }),
        listed => listed,
    }
}

pub async fn any_part_deleting(
    client: &Client,
    scope: &Scope,
    view: &EksView,
) -> CloudResult<bool> {
    let stands = view
        .cluster_in(&scope.vpc_id)
        .is_some_and(|cluster| !cluster.is_deleting());
    let Some(cluster) = scope.cluster_name.as_ref().filter(|_| stands) else {
        return Ok(false);
    };
    let addons =
        found(client.cluster_parts(cluster, ClusterPart::Addon).await)?.unwrap_or_default();
    let mut statuses = Vec::new();
    for (part, names) in [
        (ClusterPart::NodeGroup, &view.node_groups),
        (ClusterPart::FargateProfile, &view.fargate_profiles),
        (ClusterPart::Addon, &addons),
    ] {
        statuses.extend(
            names
                .iter()
                .map(|name| client.cluster_part_status(cluster, part, name)),
        );
    }
    Ok(try_join_all(statuses)
        .await?
        .iter()
        .any(|status| status.as_deref() == Some("DELETING")))
}

/// Marks under another name are only ours while no cluster answers to that name.
pub async fn live_alias(client: &Client, scope: &Scope) -> CloudResult<Option<String>> {
    let mut aliases: BTreeSet<&str> = scope.names().chain(scope.owner_tag_clusters()).collect();
    aliases.retain(|alias| Some(*alias) != scope.cluster_name.as_deref());
    let clusters = try_join_all(aliases.iter().map(|alias| client.cluster(alias))).await?;
    Ok(aliases
        .into_iter()
        .zip(clusters)
        .find_map(|(alias, cluster)| cluster.map(|_| alias.to_owned())))
}
