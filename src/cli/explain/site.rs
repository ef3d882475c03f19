//! The VPCs that the ids are in, each with a survey for every cluster there.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use futures::future::try_join_all;
use futures::try_join;

use crate::cli::scope_flags::ScopeFlags;
use crate::report::console::{Level, Printout};
use crate::report::describe;
use crate::select::{Resolver, census};
use crate::shell::context::Context;
use crate::state::{FoundScope, State, find_scopes};
use crate::sweep::cloud::client::Client;
use crate::sweep::model::{
    Balancer, By, CloudError, CloudResult, Network, NetworkKind, NetworkPart,
};
use crate::sweep::run::observe::network;
use crate::sweep::run::outcome::Outcome;

pub struct Site {
    /// Absent for gateways that are attached to none.
    pub vpc_id: Option<String>,
    pub network: Vec<NetworkPart>,
    /// Each judges every object in the VPC, for a different cluster.
    pub surveys: Vec<Outcome>,
}

impl Site {
    /// Also returns the accounts and regions that were searched.
    pub async fn find_all(
        ids: &[String],
        state: &State,
        flags: &ScopeFlags,
        resolver: &Resolver<'_>,
        context: &Context,
    ) -> Result<(Vec<Self>, Vec<String>)> {
        let found = find_scopes(state, flags.cluster_name.as_deref()).unwrap_or_else(|error| {
            if !state.managed_ids().is_empty() {
                let summary = format!("Going on without state's clusters: {error:#}");
                context
                    .console
                    .say(&Printout::of_message(Level::Warning, &summary, ""));
            }
            Vec::new()
        });
        let mut regions: BTreeSet<_> = found.iter().map(|scope| scope.region.as_deref()).collect();
        if regions.is_empty() {
            regions.insert(None);
        }
        let (mut sites, mut places) = (Vec::new(), Vec::new());
        for region in regions {
            let client = resolver.client(region).await?;
            let place = format!(
                "account {} in {}",
                client.caller.account_id, client.caller.region
            );
            if places.contains(&place) {
                continue;
            }
            places.push(place);
            let failed = |error: CloudError| anyhow!(describe::cloud_error(&error, &client.caller));
            let (vpcs, detached) = locate(&client, ids).await.map_err(failed)?;
            for vpc_id in vpcs {
                let surveys = surveys(&vpc_id, &client, &found, flags, resolver, context).await?;
                let Network { parts, denied } =
                    network::list(&client, &vpc_id).await.map_err(failed)?;
                if ids.contains(&vpc_id) {
                    context.console.say(&crate::report::console::scan::unlisted(
                        denied.as_slice(),
                        &client.caller,
                    ));
                }
                sites.push(Self {
                    vpc_id: Some(vpc_id),
                    network: parts,
                    surveys,
                });
            }
            sites.push(Self {
                vpc_id: None,
                network: detached,
                surveys: Vec::new(),
            });
        }
        Ok((sites, places))
    }
}

/// The VPCs of `ids`, and the gateways among them that have none.
async fn locate(
    client: &Client,
    ids: &[String],
) -> CloudResult<(BTreeSet<String>, Vec<NetworkPart>)> {
    let with = |prefix| {
        Vec::from_iter(
            ids.iter()
                .map(String::as_str)
                .filter(|id| super::prefix_of(id) == Some(prefix)),
        )
    };
    let [groups, interfaces, instances, subnets, gateways, vpcs] = super::PREFIXES.map(with);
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
    if ids.iter().all(|id| super::prefix_of(id).is_some()) {
        return Ok(Vec::new());
    }
    let (classic, modern) = try_join!(client.classic_balancers(), client.balancers())?;
    Ok(classic
        .into_iter()
        .chain(modern)
        .filter(|it| ids.iter().any(|id| it.is_called(id)))
        .collect())
}

/// The clusters that state or flags name, or else those that the VPC's tags do.
async fn surveys(
    vpc_id: &str,
    client: &Client,
    found: &[FoundScope],
    flags: &ScopeFlags,
    resolver: &Resolver<'_>,
    context: &Context,
) -> Result<Vec<Outcome>> {
    let here = Vec::from_iter(found.iter().filter(|scope| scope.vpc_id == vpc_id).cloned());
    let mut drafts = resolver.drafts(&here)?;
    if drafts.is_empty() && flags.names_an_owner() {
        drafts.push(resolver.bare(vpc_id, flags.cluster_name.as_deref())?);
    }
    let mut jobs = Vec::new();
    for draft in drafts {
        jobs.push(resolver.confirm(draft).await?);
    }
    if jobs.is_empty() {
        let vpc = resolver.whole_vpc(vpc_id, client.clone())?;
        let overview = census::survey(&vpc, context).await?;
        jobs = census::clusters(&vpc, &overview);
        if jobs.is_empty() {
            return Ok(vec![overview]);
        }
    }
    try_join_all(jobs.iter().map(|job| census::survey(job, context))).await
}
