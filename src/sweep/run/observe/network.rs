//! Lists the VPC and the parts of its network.

use std::sync::Arc;

use futures::future::try_join_all;
use futures::try_join;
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

/// Lists the network, and returns the optional listings that failed too. A guard lists none of it, since only state
/// shows which parts are Terraform's.
pub async fn list(client: &Client, job: &Job) -> CloudResult<(Vec<Object>, Vec<CloudError>)> {
    let vpc_id = job.scope.vpc_id.as_str();
    let is_wanted = |kind: &Kind| match kind {
        Kind::ElasticIp => false,
        _ if job.options.lists_network
            || job.options.network.is_some()
            || job.managed.deletes(vpc_id) =>
        {
            true
        }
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
    if job.options.network.is_some() {
        objects.extend(untied(client, job, &objects).await?);
    } else {
        // A main route table or default ACL never blocks a delete. Only a job that deletes the VPC needs their keeps.
        objects.retain(|it| !it.goes_with_vpc());
    }
    Ok((objects, unread))
}

/// Lists by id what no VPC filter finds: the NAT gateways' Elastic IPs, and the approved Elastic IPs and internet
/// gateway that the removal has already detached.
async fn untied(client: &Client, job: &Job, network: &[Object]) -> CloudResult<Vec<Object>> {
    let approved = |kind| {
        let keys = job.restrictions.only.iter().flatten().map(|(key, _)| key);
        keys.filter(move |it| it.kind == kind).map(|it| &it.id)
    };
    let gateways = network.iter().filter(|it| it.kind() == Kind::NatGateway);
    let in_use = gateways
        .filter_map(Object::try_as_network_ref)
        .flat_map(|it| &it.linked);
    let addresses = Vec::from_iter(in_use.chain(approved(Kind::ElasticIp)).unique());
    let detached = Vec::from_iter(
        approved(Kind::InternetGateway).filter(|id| network.iter().all(|it| it.id() != *id)),
    );
    let (addresses, gateways) = try_join!(
        client.list(Kind::ElasticIp, By::Id, &addresses),
        client.list(Kind::InternetGateway, By::Id, &detached)
    )?;
    let is_not_anothers = |it: &Object| it.vpc_id().is_none_or(|id| id == job.scope.vpc_id);
    Ok(addresses
        .into_iter()
        .chain(gateways.into_iter().filter(is_not_anothers))
        .collect())
}

/// Drops the security group VPC associations that concern neither this VPC nor one of its groups. An association does
/// not say which VPC its group is in.
pub fn of_groups_here(
    mut network: Vec<Object>,
    groups: &[Arc<Group>],
    vpc_id: &str,
) -> Vec<Object> {
    network.retain(|it| {
        it.vpc_id() == Some(vpc_id)
            || group_association::group_of(it)
                .is_none_or(|id| groups.iter().any(|group| group.id == id))
    });
    network
}
