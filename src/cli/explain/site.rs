//! The VPCs that the ids are in, each with a survey for every cluster there.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use futures::future::try_join_all;
use futures::try_join;

use crate::cli::census;
use crate::cli::context::Context;
use crate::cli::job::Resolver;
use crate::cli::scope_flags::ScopeFlags;
use crate::report::console::{Level, Printout};
use crate::report::describe;
use crate::state::{FoundScope, State, find_scopes};
use crate::sweep::cloud::client::Client;
use crate::sweep::model::{By, CloudError, CloudResult, NetworkKind};
use crate::sweep::run::outcome::Outcome;

pub struct Site {
    /// Absent for gateways that are attached to none.
    pub vpc_id: Option<String>,
    pub subnets: BTreeSet<String>,
    pub gateways: BTreeSet<String>,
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
                let (subnets, gateways) = try_join!(
                    parts(&client, NetworkKind::Subnet, &vpc_id),
                    parts(&client, NetworkKind::Gateway, &vpc_id)
                )
                .map_err(failed)?;
                sites.push(Self {
                    vpc_id: Some(vpc_id),
                    subnets,
                    gateways,
                    surveys,
                });
            }
            sites.push(Self {
                vpc_id: None,
                subnets: BTreeSet::new(),
                gateways: detached,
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
) -> CloudResult<(BTreeSet<String>, BTreeSet<String>)> {
    let with = |prefix| {
        Vec::from_iter(
            ids.iter()
                .map(String::as_str)
                .filter(|id| id.starts_with(prefix)),
        )
    };
    let [groups, subnets, gateways, vpcs] = ["sg-", "subnet-", "igw-", "vpc-"].map(with);
    let (groups, subnets, gateways, vpcs) = try_join!(
        client.groups(By::Id, &groups),
        client.network(NetworkKind::Subnet, By::Id, &subnets),
        client.network(NetworkKind::Gateway, By::Id, &gateways),
        client.network(NetworkKind::Vpc, By::Id, &vpcs),
    )?;
    let homes = (groups
        .into_iter()
        .map(|group| (group.id, Some(group.vpc_id))))
    .chain(
        subnets
            .into_iter()
            .chain(gateways)
            .map(|part| (part.id, part.vpc_id)),
    )
    .chain(vpcs.into_iter().map(|vpc| (vpc.id.clone(), Some(vpc.id))));
    let (mut vpcs, mut detached) = (BTreeSet::new(), BTreeSet::new());
    for (id, home) in homes.filter(|(id, _)| ids.contains(id)) {
        match home {
            Some(vpc_id) => vpcs.insert(vpc_id),
            None => detached.insert(id),
        };
    }
    Ok((vpcs, detached))
}

async fn parts(client: &Client, kind: NetworkKind, vpc_id: &str) -> CloudResult<BTreeSet<String>> {
    let listed = client.network(kind, By::Vpc, &[vpc_id]).await?.into_iter();
    Ok(listed
        .filter(|part| part.vpc_id.as_deref() == Some(vpc_id))
        .map(|part| part.id)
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
