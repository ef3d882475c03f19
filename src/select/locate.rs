//! Finds the VPCs of the objects that `explain` is asked about.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use futures::try_join;

use super::request::Request;
use crate::report::describe;
use crate::state::{State, find_scopes};
use crate::sweep::cloud::client::Client;
use crate::sweep::config::parse::aws_id;
use crate::sweep::model::{Balancer, By, CloudResult, NetworkKind, NetworkPart};

const PREFIXES: [&str; 6] = ["sg", "eni", "i", "subnet", "igw", "vpc"];

/// Whatever has none of these is a load balancer.
fn prefix_of(id: &str) -> Option<&str> {
    let (prefix, rest) = id.split_once('-')?;
    (PREFIXES.contains(&prefix) && !rest.contains(['-', '.'])).then_some(prefix)
}

pub fn holdable_id(text: &str) -> Result<String, String> {
    let is_other_id = text.split_once('-').is_some_and(|(_, digits)| {
        matches!(digits.len(), 8 | 17) && digits.bytes().all(|it| it.is_ascii_hexdigit())
    });
    let is_name = !text.is_empty()
        && text
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || b"-.".contains(&it));
    match prefix_of(text) {
        Some(prefix) => aws_id(prefix, text),
        None if text.contains(":loadbalancer/") || (is_name && !is_other_id) => Ok(text.to_owned()),
        None => Err("give an id that starts with sg-, subnet-, igw-, vpc-, eni- or i-, or a load balancer's name or ARN".to_owned()),
    }
}

#[derive(Default)]
pub struct Located {
    /// Each with the client of its region.
    pub vpcs: Vec<(String, Client)>,
    /// The gateways that are attached to no VPC.
    pub detached: Vec<NetworkPart>,
    /// The accounts and regions that were searched.
    pub places: Vec<String>,
}

/// Searches the regions of state's clusters, or else that of the flag or of the environment.
pub async fn locate(ids: &[String], state: &State, request: Request<'_>) -> Result<Located> {
    let found = find_scopes(state, request.flags.cluster_name.as_deref()).unwrap_or_default();
    let mut regions = BTreeSet::from_iter(found.into_iter().map(|it| it.region));
    regions.extend(regions.is_empty().then_some(None));
    let mut located = Located::default();
    for region in regions {
        let region = request.aws.region().map(str::to_owned).or(region);
        let client = (request.connect)(request.aws, region).await?;
        let place = format!(
            "account {} in {}",
            client.caller.account_id, client.caller.region
        );
        if located.places.contains(&place) {
            continue;
        }
        located.places.push(place);
        let listed = in_region(&client, ids).await;
        let (vpcs, detached) =
            listed.map_err(|error| anyhow!(describe::cloud_error(&error, &client.caller)))?;
        located
            .vpcs
            .extend(vpcs.into_iter().map(|id| (id, client.clone())));
        located.detached.extend(detached);
    }
    Ok(located)
}

/// The VPCs of `ids`, and the gateways among them that have none.
async fn in_region(
    client: &Client,
    ids: &[String],
) -> CloudResult<(BTreeSet<String>, Vec<NetworkPart>)> {
    let with = |prefix| {
        Vec::from_iter(
            ids.iter()
                .map(String::as_str)
                .filter(|id| prefix_of(id) == Some(prefix)),
        )
    };
    let [groups, interfaces, instances, subnets, gateways, vpcs] = PREFIXES.map(with);
    let (groups, interfaces, instances, subnets, gateways, vpcs, balancers) = try_join!(
        client.groups(By::Id, &groups),
        client.interfaces(By::Id, &interfaces),
        client.instances(By::Id, &instances),
        client.network(NetworkKind::Subnet, By::Id, &subnets),
        client.network(NetworkKind::Gateway, By::Id, &gateways),
        client.network(NetworkKind::Vpc, By::Id, &vpcs),
        balancers(client, ids),
    )?;
    let (attached, detached): (Vec<_>, Vec<_>) = [subnets, gateways, vpcs]
        .concat()
        .into_iter()
        .partition(|it| it.vpc_id.is_some());
    let homes = (groups.into_iter().map(|it| it.vpc_id))
        .chain(interfaces.into_iter().map(|it| it.vpc_id))
        .chain(instances.into_iter().filter_map(|it| it.vpc_id))
        .chain(attached.into_iter().filter_map(|it| it.vpc_id))
        .chain(balancers.into_iter().map(|it| it.vpc_id));
    Ok((homes.collect(), detached))
}

async fn balancers(client: &Client, ids: &[String]) -> CloudResult<Vec<Balancer>> {
    if ids.iter().all(|id| prefix_of(id).is_some()) {
        return Ok(Vec::new());
    }
    let (classic, modern) = try_join!(client.classic_balancers(), client.balancers())?;
    Ok(classic
        .into_iter()
        .chain(modern)
        .filter(|it| ids.iter().any(|id| it.is_called(id)))
        .collect())
}
