//! The VPC and the parts of its network.

use std::sync::Arc;

use futures::future::try_join_all;
use itertools::Itertools;

use crate::sweep::cloud::client::Client;
use crate::sweep::kinds::network::group_association;
use crate::sweep::model::{By, CloudError, CloudResult, Group, Job, Kind, Object};

/// EC2 has no one filter that finds these by the VPC.
const LISTED_BY_REGION: [Kind; 3] = [
    Kind::EgressOnlyInternetGateway,
    Kind::PeeringConnection,
    Kind::SecurityGroupVpcAssociation,
];

/// Only state tells Terraform's from the others, so a guard lists none. Also returns the optional
/// listings that failed.
pub async fn list(client: &Client, job: &Job) -> CloudResult<(Vec<Object>, Vec<CloudError>)> {
    let vpc_id = job.scope.vpc_id.as_str();
    let is_wanted = |kind: &Kind| match kind {
        _ if job.options.lists_network || job.managed.deletes(vpc_id) => true,
        Kind::SecurityGroupVpcAssociation => job
            .scope
            .guarded_groups
            .iter()
            .any(|id| job.managed.deletes(id)),
        _ => false,
    };
    let listings = Kind::network().filter(is_wanted).map(async |kind| {
        let listed = match LISTED_BY_REGION.contains(&kind) {
            true => client.list_all(kind, kind.spec().listing).await,
            false => client.list(kind, By::Vpc, &[vpc_id]).await,
        };
        match listed {
            Err(error) if error.can_go_on() => Ok(Err(error)),
            listed => listed.map(Ok),
        }
    });
    let listings = try_join_all(Vec::from_iter(listings)).await?;
    let (listed, mut unread): (Vec<_>, Vec<_>) = listings.into_iter().partition_result();
    let mut objects = listed.concat();
    objects.retain(|it| it.vpc_id() == Some(vpc_id) || group_association::group_of(it).is_some());
    // Nothing holds a VPC that is gone, so then a failed listing hides nothing.
    if is_wanted(&Kind::Vpc) && objects.iter().all(|it| it.kind() != Kind::Vpc) {
        unread.clear();
    }
    Ok((objects, unread))
}

/// Without the associations of other VPCs' groups. An association does not say where its group is.
pub fn of_groups_here(mut network: Vec<Object>, groups: &[Arc<Group>]) -> Vec<Object> {
    network.retain(|it| {
        group_association::group_of(it).is_none_or(|id| groups.iter().any(|group| group.id == id))
    });
    network
}
