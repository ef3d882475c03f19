//! Finds, plans and sweeps every cluster that tags name in whole regions, for `scan --all` and `reap`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use futures::future::{join_all, try_join_all};
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::sync::CancellationToken;

use super::networks::{self, NetworkPlanner};
use super::request::Request;
use super::sources::Sources;
use crate::report::account::{AccountListing, Region};
use crate::report::{Notice, setup};
use crate::state::State;
use crate::sweep::cloud::client::Client;
use crate::sweep::cloud::pool::Sharing;
use crate::sweep::config::narrowing::Narrowing;
use crate::sweep::config::settings::Settings;
use crate::sweep::model::{Caller, Index, Job, Keeps};
use crate::sweep::run::fleet::{self, Action};
use crate::sweep::run::outcome::Listener;
use crate::sweep::run::plan::ReapPlan;
use crate::sweep::run::reap::{Candidate, ReapResult};
use crate::sweep::run::sweeper::ReadyJob;

pub enum Regions {
    /// With none, the environment's.
    These(BTreeSet<String>),
    AllEnabled,
}

/// Settings that apply only once a cluster has been judged dead.
#[derive(Default)]
pub struct OnceDead<'a> {
    pub spare_younger_than: Duration,
    /// Its keeps can cancel a sign of life, so they must not apply any earlier.
    pub saved: Option<&'a ReapPlan>,
}

impl OnceDead<'_> {
    /// Whether a dead cluster will be left alone.
    pub(super) fn spares(&self, dead: &Candidate, has_vpc: bool) -> bool {
        let survey = &dead.survey;
        let is_out_of = |saved: &ReapPlan| {
            saved.has_lost_tag(has_vpc, &survey.scope.vpc_tags)
                || match saved.listed(survey) {
                    Some(listed) => dead.is_active_since(&listed),
                    // A plan also omits a cluster with no leftovers, which is no reason to spare anything.
                    None => !dead.leftovers().is_empty(),
                }
        };
        dead.is_younger_than(self.spare_younger_than)
            || Keeps::of(&survey.restrictions).cover_cluster(&survey.scope)
            || self.saved.is_some_and(is_out_of)
    }
}

pub struct Census<'a> {
    pub(super) sources: Sources<'a>,
    /// What the variables and the flags say of every cluster.
    pub settings: Settings,
    pub caller: Caller,
    pub narrowing: Narrowing,
    /// One deadline for both connecting and listing.
    pub(super) deadline: Instant,
    /// By region.
    clients: BTreeMap<String, Result<Client, Notice>>,
}

impl<'a> Census<'a> {
    /// It fails only if no region can be reached.
    pub async fn connect(
        request: Request<'a>,
        regions: Regions,
        narrowing: Narrowing,
    ) -> Result<Self> {
        let sources = Sources::new(request, State::empty(), None)?;
        let settings = sources.complete(Settings::default(), None)?;
        let limit = settings.options.timeout;
        let deadline = Instant::now() + limit;
        let connect = async |region| {
            let connected = timeout_at(deadline, (request.connect)(request.aws, region)).await;
            connected
                .map_err(|_| anyhow!(setup::no_start(limit, None)))?
                .map(Client::for_whole_account)
        };
        let regions = match regions {
            Regions::These(regions) => regions,
            Regions::AllEnabled => enabled_regions(connect(None).await?, limit, deadline).await?,
        };
        let (mut clients, mut caller, mut first_error) = (BTreeMap::new(), None, None);
        let default = regions.is_empty().then_some(None);
        let regions = Vec::from_iter(regions.into_iter().map(Some).chain(default));
        // Connect to the first region alone, since that may have to ask for the credentials.
        let mut connected = join_all(regions.iter().take(1).cloned().map(&connect)).await;
        connected.extend(join_all(regions.iter().skip(1).cloned().map(&connect)).await);
        for (region, connected) in regions.into_iter().zip(connected) {
            match connected {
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
            .ok_or_else(|| first_error.unwrap_or_else(|| anyhow!("there is no region to scan")))?;
        Ok(Self {
            sources,
            settings,
            caller,
            narrowing,
            deadline,
            clients,
        })
    }

    /// A mistyped id or a wrong region must not read as nothing to remove.
    pub fn check_vpc_ids(&self, account: &AccountListing, saved: Option<&ReapPlan>) -> Result<()> {
        let is_found = |id: &&String| {
            account.regions.iter().any(|it| it.vpc_ids.contains(*id))
                || account
                    .candidates()
                    .any(|it| it.survey.scope.vpc_id == **id)
                // An earlier run of a saved plan may have deleted the VPC.
                || saved.is_some_and(|it| it.has_vpc(id))
        };
        match self.narrowing.vpc_ids.iter().find(|id| !is_found(id)) {
            Some(id) if !account.has_failures() => bail!(
                "VPC {id} was not found in {} of account {}; check the id, `--region` and the credentials",
                account.regions_read().join(", "),
                self.caller.account_id
            ),
            _ => Ok(()),
        }
    }

    pub fn notices(&self) -> Vec<Notice> {
        self.sources.notices()
    }

    pub async fn take(&self, once_dead: &OnceDead<'_>) -> AccountListing {
        let regions = self.clients.iter().map(async |(name, client)| {
            let listed = self.of_region(client, once_dead).await;
            let region = listed.unwrap_or_else(|error| Region {
                error: Some(error),
                ..Region::default()
            });
            Region {
                name: name.clone(),
                ..region
            }
        });
        AccountListing {
            also_remove: self.settings.options.also_remove.clone(),
            caller: self.caller.clone(),
            has_vpc_tags: !self.narrowing.vpc_tags.is_empty(),
            regions: join_all(regions).await,
        }
    }

    pub async fn plan(
        &self,
        saved: Option<&ReapPlan>,
        older_than: Duration,
        removes_networks: bool,
    ) -> Result<AccountListing> {
        let mut once_dead = OnceDead::default();
        match saved {
            None => once_dead.spare_younger_than = older_than,
            Some(saved) if saved.account_id == self.caller.account_id => {
                once_dead.saved = Some(saved)
            }
            Some(saved) => bail!(
                "cannot use the plan: it is for account {}, and the caller is in account {}; choose other credentials, with `--profile` or `--role-arn`",
                saved.account_id,
                self.caller.account_id
            ),
        }
        let mut account = self.take(&once_dead).await;
        self.check_vpc_ids(&account, saved)?;
        for region in &mut account.regions {
            for candidate in &mut region.candidates {
                let scope = &candidate.survey.scope;
                let is_reported = self
                    .sources
                    .guards
                    .only_report(scope, &candidate.survey.restrictions);
                let has_vpc = region.vpc_ids.contains(&scope.vpc_id);
                let has_lost_tag =
                    saved.is_some_and(|it| it.has_lost_tag(has_vpc, &scope.vpc_tags));
                match saved {
                    _ if is_reported || has_lost_tag => candidate.leave_out(),
                    Some(saved) => candidate.plan_as_saved(saved.listed(&candidate.survey)),
                    None => candidate.plan_unless_younger_than(older_than),
                }
            }
        }
        if removes_networks {
            let planner = NetworkPlanner {
                sources: &self.sources,
                narrowing: &self.narrowing,
                saved,
                older_than,
            };
            let regions = account.regions.iter_mut().filter(|it| it.error.is_none());
            let plans = regions.filter_map(|region| Some((self.client(&region.name)?, region)));
            try_join_all(
                plans.map(async |(client, region)| planner.plan(region, &for_census(client)).await),
            )
            .await?;
        }
        Ok(account)
    }

    /// Sweeps the planned clusters and then their networks, and notes how each ended.
    pub async fn sweep(
        &self,
        account: &mut AccountListing,
        listener: Arc<Listener>,
        cancel: &CancellationToken,
    ) {
        let planned = account
            .candidates_mut()
            .filter(|it| it.result == Some(ReapResult::Planned));
        let (candidates, jobs): (Vec<_>, Vec<_>) = planned
            .filter_map(|candidate| {
                let job = ready(
                    candidate.job(),
                    self.client(&candidate.survey.caller.region)?,
                );
                Some((candidate, job))
            })
            .unzip();
        let began = Instant::now();
        let outcomes = fleet::run(jobs, Action::Sweep, |_| listener.clone(), cancel).await;
        for (candidate, outcome) in candidates.into_iter().zip(outcomes) {
            candidate.note_sweep(outcome);
        }
        cancel
            .run_until_cancelled(sleep(account.wait_for_replacements()))
            .await;
        let (networks, jobs): (Vec<_>, Vec<_>) = account
            .regions
            .iter_mut()
            .flat_map(networks::to_sweep)
            .filter_map(|network| {
                let client = self.client(&network.survey.as_ref()?.caller.region)?;
                // The clusters and their networks share one timeout.
                let job = ReadyJob::new(network.job()?, client.clone(), began.elapsed());
                Some((network, job))
            })
            .unzip();
        let outcomes = fleet::run(jobs, Action::Sweep, |_| listener.clone(), cancel).await;
        for (network, outcome) in networks.into_iter().zip(outcomes) {
            network.note_sweep(outcome);
        }
    }

    fn client(&self, region: &str) -> Option<&Client> {
        self.clients.get(region)?.as_ref().ok()
    }
}

/// A client that caches its answers, so that looking at a cluster again repeats no listing.
pub(super) fn for_census(client: &Client) -> Client {
    client.patient().shared(Sharing::Census)
}

pub(super) fn ready(job: Job, client: &Client) -> ReadyJob {
    ReadyJob::new(job, client.clone(), Duration::ZERO)
}

/// Judges the dead cluster again if `job` has other restrictions or options than its survey had.
pub(super) async fn look_again(client: &Client, dead: &mut Candidate, job: Job) {
    if (&job.restrictions, &job.options) != (&dead.survey.restrictions, &dead.survey.options) {
        for survey in fleet::look(vec![ready(job, client)], Action::DryRun).await {
            let before = std::mem::replace(dead, Candidate::new(survey));
            (dead.node_ends, dead.alias_of) = (before.node_ends, before.alias_of);
        }
    }
}

async fn enabled_regions(
    client: Client,
    limit: Duration,
    deadline: Instant,
) -> Result<BTreeSet<String>> {
    let listed = timeout_at(deadline, client.patient().index(Index::Regions)).await;
    let listed = listed.map_err(|_| anyhow!(setup::no_start(limit, Some(&client))))?;
    let listed = listed.map_err(|error| setup::unread_region(&error, &client.caller))?;
    Ok(listed.into_iter().chain([client.caller.region]).collect())
}
