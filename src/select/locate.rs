//! Finds the VPCs of the objects that `explain` is asked about, and that of a cluster given only by name.

use std::collections::BTreeSet;

use anyhow::{Context as _, Result, anyhow, ensure};
use futures::future::try_join_all;
use futures::try_join;
use itertools::Itertools;

use super::request::Request;
use crate::report::describe;
use crate::report::text::{clean, series};
use crate::state::{State, find_scopes};
use crate::sweep::cloud::client::Client;
use crate::sweep::config::parse::aws_id;
use crate::sweep::model::{By, Caller, CloudResult, Kind, Object, marks};
use crate::sweep::run::observe::balancers;

/// `None` for what may be a load balancer's name or ARN.
fn kind_of(id: &str) -> Option<Kind> {
    let (prefix, rest) = id.split_once('-')?;
    Kind::all().find(|kind| kind.spec().id_prefix == Some(prefix) && !rest.contains(['-', '.']))
}

pub fn parse_explain_id(text: &str) -> Result<String, String> {
    let is_other_id = text.split_once('-').is_some_and(|(_, digits)| {
        matches!(digits.len(), 8 | 17) && digits.bytes().all(|it| it.is_ascii_hexdigit())
    });
    let is_name = !text.is_empty()
        && text
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || b"-.".contains(&it));
    match kind_of(text).and_then(|kind| kind.spec().id_prefix) {
        Some(prefix) => aws_id(prefix, text),
        None if text.contains(":loadbalancer/") || (is_name && !is_other_id) => Ok(text.to_owned()),
        None => {
            let prefixes =
                Kind::all().filter_map(|kind| Some(format!("{}-", kind.spec().id_prefix?)));
            let prefixes = series(prefixes, "or");
            Err(format!(
                "give an id that starts with {prefixes}, or a load balancer's name or ARN"
            ))
        }
    }
}

#[derive(Default)]
pub struct Located {
    /// Each with its region.
    pub vpcs: BTreeSet<(String, String)>,
    /// The gateways that are attached to no VPC.
    pub detached: Vec<Object>,
    /// The accounts and regions that were searched.
    pub places: Vec<String>,
}

/// Searches the regions of state's clusters or VPCs, or else that of the flag or of the environment.
pub async fn locate(ids: &[String], state: &State, request: Request<'_>) -> Result<Located> {
    let mut found = find_scopes(state, request.flags.cluster_name.as_deref()).unwrap_or_default();
    if found.is_empty() {
        found = state.networks().unwrap_or_default();
    }
    let mut regions = BTreeSet::from_iter(found.into_iter().map(|it| it.region));
    regions.extend(regions.is_empty().then_some(None));
    let mut located = Located::default();
    for region in regions {
        let region = request.aws.region().map(str::to_owned).or(region);
        let client = (request.connect)(request.aws, region).await?;
        let place = place_of(&client.caller);
        if located.places.contains(&place) {
            continue;
        }
        located.places.push(place);
        let listed = find(&client, ids).await;
        let listed = listed.map_err(|error| anyhow!(describe::cloud_error(&error, &client.caller)));
        for object in listed? {
            match object.vpc_id() {
                Some(id) => located
                    .vpcs
                    .extend([(id.to_owned(), client.caller.region.clone())]),
                None if object.kind().spec().is_network() => located.detached.push(object),
                None => {}
            }
        }
    }
    Ok(located)
}

fn place_of(caller: &Caller) -> String {
    format!("account {} in {}", caller.account_id, caller.region)
}

/// The objects of these ids or names, whatever their kinds.
async fn find(client: &Client, ids: &[String]) -> CloudResult<Vec<Object>> {
    let by_kind = ids.iter().into_group_map_by(|id| kind_of(id));
    let listings = by_kind.into_iter().map(async |(kind, ids)| match kind {
        Some(kind) => client.list(kind, By::Id, &ids).await,
        None => {
            let balancers = client.balancers(None).await?.into_iter();
            let named = balancers.filter(|it| ids.iter().any(|id| it.is_called(id)));
            Ok(named.map(|it| Object::Balancer(it.into())).collect())
        }
    });
    Ok(try_join_all(listings).await?.concat())
}

/// The VPC of a cluster given only by name: the one that EKS reports, or else the one whose objects are tagged for it.
pub async fn vpc_of(name: &str, request: Request<'_>) -> Result<String> {
    let client = (request.connect)(request.aws, request.aws.region().map(str::to_owned)).await?;
    let caller = &client.caller;
    let found = vpcs_naming(&client, name).await;
    let mut vpcs = found.map_err(|error| anyhow!(describe::cloud_error(&error, caller)))?;
    let (name, place) = (clean(name), place_of(caller));
    ensure!(
        vpcs.len() <= 1,
        "cluster {name} is named in several VPCs; choose one with `--vpc-id`: {}",
        vpcs.iter().join(", ")
    );
    vpcs.pop_first().with_context(|| {
        format!("no VPC of {place} has a cluster or a tag with the name {name}; check the name and `--region`. If its VPC is gone, `scan --all` and `reap` find what is left")
    })
}

async fn vpcs_naming(client: &Client, name: &str) -> CloudResult<BTreeSet<String>> {
    if let Some(vpc_id) = client.cluster(name).await?.and_then(|it| it.vpc_id) {
        return Ok([vpc_id].into());
    }
    let keys = Vec::from_iter(marks::keys_of(name));
    let kinds = [Kind::SecurityGroup, Kind::NetworkInterface, Kind::Instance];
    let in_ec2 = try_join_all(kinds.map(|kind| client.list(kind, By::TagKey, &keys)));
    let (in_ec2, mut balancers, mut groups) = try_join!(
        in_ec2,
        client.balancers(None),
        client.target_groups(|_| true)
    )?;
    balancers::read_missing_tags(client, &mut balancers, &mut groups).await?;
    let objects = itertools::chain!(
        in_ec2.concat(),
        balancers.into_iter().map(|it| Object::Balancer(it.into())),
        groups.into_iter().map(|it| Object::TargetGroup(it.into())),
    );
    let has_name = |it: &Object| {
        it.tags()
            .into_iter()
            .flat_map(marks::all)
            .any(|it| it.owns() && it.cluster == name)
    };
    Ok(objects
        .filter(has_name)
        .filter_map(|it| Some(it.vpc_id()?.to_owned()))
        .collect())
}
