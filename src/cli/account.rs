//! What `scan --all` and `reap` share: the regions, their census, and the ending.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context as _, Result, anyhow};
use futures::future::join_all;
use tokio::time::{Instant, timeout};

use super::flags::AwsFlags;
use super::scope_flags::ScopeFlags;
use crate::report::account::{Account, Region};
use crate::report::console::{self, Printout};
use crate::report::text::series;
use crate::report::{Notice, json, setup};
use crate::select::Resolver;
use crate::shell::context::Context;
use crate::shell::exit::{Exit, refusal};
use crate::state::State;
use crate::sweep::cloud::client::Client;
use crate::sweep::config::settings::Settings;
use crate::sweep::model::{Identity, Index};
use crate::sweep::run::census::{self, Sparing};
use crate::sweep::run::reap::{Candidate, Fate};

pub struct Connected {
    pub account_id: String,
    pub identity: Identity,
    /// By region.
    pub clients: BTreeMap<String, Result<Client, Notice>>,
}

pub fn settings(context: &Context, flags: &ScopeFlags, aws: &AwsFlags) -> Result<Settings> {
    Resolver::new(context, &State::default(), flags, aws).everywhere()
}

/// None stands for the environment's.
pub async fn regions(
    context: &Context,
    aws: &AwsFlags,
    all: bool,
    settings: &Settings,
) -> Result<BTreeSet<String>> {
    if !all {
        return Ok(aws.regions.iter().cloned().collect());
    }
    let limit = settings.limits.timeout;
    let began = Instant::now();
    let connected = timeout(limit, (context.connect)(aws, None)).await;
    let client = connected.map_err(|_| anyhow!(setup::no_start(limit, None)))??;
    let left = limit.saturating_sub(began.elapsed());
    let listed = timeout(left, client.patient().index(Index::Regions)).await;
    let listed = listed.map_err(|_| anyhow!(setup::no_start(limit, Some(&client))))?;
    let listed = listed.map_err(|error| refusal(setup::unread_region(&error, &client.caller)))?;
    Ok(listed.into_iter().chain([client.caller.region]).collect())
}

/// It fails only if no region can be reached.
pub async fn connect(
    context: &Context,
    aws: &AwsFlags,
    regions: BTreeSet<String>,
    settings: &Settings,
) -> Result<Connected> {
    let (mut clients, mut caller, mut first_error) = (BTreeMap::new(), None, None);
    let default = regions.is_empty().then_some(None);
    for region in regions.into_iter().map(Some).chain(default) {
        let limit = settings.limits.timeout;
        let connected = timeout(limit, (context.connect)(aws, region.clone())).await;
        match connected.unwrap_or_else(|_| Err(anyhow!(setup::no_start(limit, None)))) {
            Ok(client) => {
                caller = Some(client.caller.clone());
                clients.insert(client.caller.region.clone(), Ok(client));
            }
            Err(error) => {
                let cause = format!("{error:#}");
                clients.extend(
                    region.map(|it| (it.clone(), Err(setup::unreached_region(&it, &cause)))),
                );
                first_error.get_or_insert(error);
            }
        }
    }
    let caller = caller
        .ok_or_else(|| first_error.unwrap_or_else(|| anyhow!("there is no region to look at")))?;
    Ok(Connected {
        account_id: caller.account_id,
        identity: caller.identity,
        clients,
    })
}

impl Connected {
    pub async fn census(
        &self,
        context: &Context,
        settings: &Settings,
        sparing: &Sparing,
    ) -> Account {
        let names = Vec::from_iter(self.clients.keys().cloned());
        context
            .console
            .status(&format!("Looking at {}", series(&names, "and")));
        let regions = self.clients.iter().map(async |(name, client)| {
            let (entries, error) = match entries(client, settings, sparing).await {
                Ok(entries) => (entries, None),
                Err(error) => (Vec::new(), Some(error)),
            };
            Region {
                name: name.clone(),
                error,
                candidates: entries.into_iter().map(Candidate::new).collect(),
            }
        });
        Account {
            id: self.account_id.clone(),
            regions: join_all(regions).await,
        }
    }
}

async fn entries(
    client: &Result<Client, Notice>,
    settings: &Settings,
    sparing: &Sparing,
) -> Result<Vec<census::Entry>, Notice> {
    let (client, limit) = (
        client.as_ref().map_err(Notice::clone)?,
        settings.limits.timeout,
    );
    timeout(limit, census::take(client, settings, sparing))
        .await
        .map_err(|_| {
            setup::unreached_region(&client.caller.region, &setup::no_start(limit, Some(client)))
        })?
        .map_err(|error| setup::unread_region(&error, &client.caller))
}

/// A region or a cluster that failed outranks leftovers.
pub fn conclude(
    context: &Context,
    account: &Account,
    printout: Printout,
    last_word: Printout,
    settings: &Settings,
    has_leftovers: bool,
) -> Result<Exit> {
    let mut remarks = console::account::remarks(account);
    remarks.append(last_word);
    context
        .console
        .conclude(printout, remarks, || account.to_json());
    if let Some(path) = &settings.report_path {
        json::write_document(path, &account.to_json())
            .with_context(|| format!("cannot write the report {}", path.display()))?;
    }
    let has_leftovers = has_leftovers || account.with_fate(Fate::Unclear).next().is_some();
    Ok(match (account.has_failures(), has_leftovers) {
        (true, _) => Exit::ERROR,
        (false, true) => Exit::LEFTOVERS,
        (false, false) => Exit::CLEAR,
    })
}
