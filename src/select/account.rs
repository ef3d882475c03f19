//! Every cluster that tags name in whole regions, for `scan --all` and `reap`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use futures::future::join_all;
use futures::try_join;
use itertools::Itertools;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::names;
use super::request::Request;
use super::sources::Sources;
use crate::report::account::{AccountListing, Region};
use crate::report::{Notice, setup};
use crate::state::{FoundScope, State};
use crate::sweep::cloud::client::Client;
use crate::sweep::cloud::pool::Sharing;
use crate::sweep::config::settings::Settings;
use crate::sweep::model::{
    By, Caller, CloudResult, Index, InstanceState, Job, Keeps, Mode, Restrictions, marks,
};
use crate::sweep::run::fleet::{self, Action};
use crate::sweep::run::outcome::{Ending, Listener};
use crate::sweep::run::plan::ReapPlan;
use crate::sweep::run::reap::{Candidate, ReapResult};
use crate::sweep::run::sweeper::ReadyJob;

/// Each cluster is judged on a copy of its whole VPC. This many objects are copied at a time.
const OBJECTS_AT_ONCE: usize = 20_000;

pub enum Regions {
    /// With none, the environment's.
    These(BTreeSet<String>),
    AllEnabled,
}

/// What holds only for clusters that have been judged dead.
#[derive(Default)]
pub struct ForTheDead {
    pub spare_younger_than: Duration,
    /// Those of a saved plan. What is kept is no sign of life, so these could make a name read as dead.
    pub restrictions: Restrictions,
}

pub struct Census<'a> {
    sources: Sources<'a>,
    /// What the variables and the flags say of every cluster.
    pub settings: Settings,
    pub caller: Caller,
    /// By region.
    clients: BTreeMap<String, Result<Client, Notice>>,
}

impl<'a> Census<'a> {
    /// It fails only if no region can be reached.
    pub async fn connect(request: Request<'a>, regions: Regions) -> Result<Self> {
        let sources = Sources::new(request, State::empty(), None)?;
        let settings = sources.complete(Settings::default(), None)?;
        let limit = settings.options.timeout;
        let connect = async |region| {
            let connected = timeout(limit, (request.connect)(request.aws, region)).await;
            connected.map_err(|_| anyhow!(setup::no_start(limit, None)))?
        };
        let regions = match regions {
            Regions::These(regions) => regions,
            Regions::AllEnabled => {
                let began = Instant::now();
                enabled_regions(connect(None).await?, limit, began).await?
            }
        };
        let (mut clients, mut caller, mut first_error) = (BTreeMap::new(), None, None);
        let default = regions.is_empty().then_some(None);
        for region in regions.into_iter().map(Some).chain(default) {
            match connect(region.clone()).await {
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
        let caller = caller.ok_or_else(|| {
            first_error.unwrap_or_else(|| anyhow!("there is no region to look at"))
        })?;
        Ok(Self {
            sources,
            settings,
            caller,
            clients,
        })
    }

    pub fn notices(&self) -> Vec<Notice> {
        self.sources.notices()
    }

    pub async fn take(&self, for_the_dead: &ForTheDead) -> AccountListing {
        let regions = self.clients.iter().map(async |(name, client)| {
            let (candidates, error) = match self.of_region(client, for_the_dead).await {
                Ok(candidates) => (candidates, None),
                Err(error) => (Vec::new(), Some(error)),
            };
            Region {
                name: name.clone(),
                error,
                candidates,
            }
        });
        AccountListing {
            id: self.caller.account_id.clone(),
            regions: join_all(regions).await,
        }
    }

    pub async fn plan(
        &self,
        saved: Option<&ReapPlan>,
        older_than: Duration,
    ) -> Result<AccountListing> {
        let mut for_the_dead = ForTheDead::default();
        match saved {
            None => for_the_dead.spare_younger_than = older_than,
            Some(saved) if saved.account_id == self.caller.account_id => {
                for_the_dead.restrictions = saved.restrictions()
            }
            Some(saved) => bail!(
                "cannot use the plan: it is for account {}, and the caller is in account {}; choose other credentials, with `--profile` or `--role-arn`",
                saved.account_id,
                self.caller.account_id
            ),
        }
        let mut account = self.take(&for_the_dead).await;
        for candidate in account.candidates_mut() {
            match saved {
                // If the whole run only reports, its list still says what it would do.
                _ if candidate.only_reports()
                    && self.settings.restrictions.mode != Mode::Report =>
                {
                    candidate.leave_out()
                }
                Some(saved) => candidate.plan_as_saved(saved.listed(&candidate.survey)),
                None => candidate.plan_unless_younger_than(older_than),
            }
        }
        Ok(account)
    }

    /// Hands the planned clusters to the fleet, and notes how each ended.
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
                let client = self
                    .clients
                    .get(&candidate.survey.caller.region)?
                    .as_ref()
                    .ok()?;
                let job = ready(candidate.job(), client);
                Some((candidate, job))
            })
            .unzip();
        let outcomes = fleet::run(jobs, Action::Sweep, |_| listener.clone(), cancel).await;
        for (candidate, outcome) in candidates.into_iter().zip(outcomes) {
            candidate.note_sweep(outcome);
        }
    }

    async fn of_region(
        &self,
        client: &Result<Client, Notice>,
        for_the_dead: &ForTheDead,
    ) -> Result<Vec<Candidate>, Notice> {
        let client = client.as_ref().map_err(Notice::clone)?;
        let limit = self.settings.options.timeout;
        // It keeps its answers, so a second look at a name costs no call.
        let client = &client.patient().shared(Sharing::Census);
        let listing = async {
            let mut candidates = self.every_name(client).await?;
            for dead in candidates.iter_mut().filter(|it| it.survey.is_dead()) {
                let mut job = dead.survey.job();
                job.restrictions = job.restrictions.and(for_the_dead.restrictions.clone());
                look_again(client, dead, job).await;
            }
            note_node_ends(client, &mut candidates)
                .await
                .map_err(|error| setup::unread_region(&error, &client.caller))?;
            spare_namesakes(client, &mut candidates, for_the_dead).await;
            candidates.sort_by_cached_key(|it| {
                (
                    it.survey.scope.cluster_name.clone(),
                    it.survey.scope.vpc_id.clone(),
                )
            });
            Ok(candidates)
        };
        let too_late = |_| {
            Err(setup::unreached_region(
                &client.caller.region,
                &setup::no_start(limit, Some(client)),
            ))
        };
        timeout(limit, listing).await.unwrap_or_else(too_late)
    }

    async fn every_name(&self, client: &Client) -> Result<Vec<Candidate>, Notice> {
        // A policy that lacks the second then fails once, and not for each cluster.
        let listed = try_join!(client.vpcs(), client.index(Index::Clusters));
        let (listed, _) = listed.map_err(|error| setup::unread_region(&error, &client.caller))?;
        let unusable = |error: anyhow::Error| {
            setup::unreached_region(&client.caller.region, &format!("{error:#}"))
        };
        let networks = Vec::from_iter(listed.iter().map(|vpc| FoundScope {
            vpc_id: vpc.id().to_owned(),
            ..FoundScope::default()
        }));
        let vpcs = networks.iter().zip(&listed).map(|(network, vpc)| {
            let mut job = self.sources.job(network)?;
            job.scope.vpc_tags = vpc.tags().cloned().unwrap_or_default();
            Ok(ready(job, client))
        });
        let mut vpcs: Vec<_> = vpcs.collect::<Result<_>>().map_err(unusable)?;
        let overviews = fleet::look(vpcs.clone(), Action::DryRun).await;

        let (mut surveys, mut batch, mut copied) = (Vec::new(), Vec::new(), 0);
        for (network, vpc, overview) in itertools::izip!(&networks, &mut vpcs, overviews) {
            vpc.job.options.needs_dead_cluster = true;
            for job in names::jobs(&self.sources, network, vpc, &overview).map_err(unusable)? {
                batch.push(job);
                copied += overview.findings.len();
                if copied >= OBJECTS_AT_ONCE {
                    surveys.extend(fleet::look(std::mem::take(&mut batch), Action::DryRun).await);
                    copied = 0;
                }
            }
            if overview.ending != Ending::Surveyed {
                surveys.push(overview.without_bystanders());
            }
        }
        surveys.extend(fleet::look(batch, Action::DryRun).await);
        Ok(surveys.into_iter().map(Candidate::new).collect())
    }
}

fn ready(job: Job, client: &Client) -> ReadyJob {
    ReadyJob::new(job, client.clone(), Duration::ZERO)
}

async fn enabled_regions(
    client: Client,
    limit: Duration,
    began: Instant,
) -> Result<BTreeSet<String>> {
    let listed =
        tokio::time::timeout_at(began + limit, client.patient().index(Index::Regions)).await;
    let listed = listed.map_err(|_| anyhow!(setup::no_start(limit, Some(&client))))?;
    let listed = listed.map_err(|error| setup::unread_region(&error, &client.caller))?;
    Ok(listed.into_iter().chain([client.caller.region]).collect())
}

/// Judges the dead cluster again, if `job` asks anything else of it.
async fn look_again(client: &Client, dead: &mut Candidate, job: Job) {
    if (&job.restrictions, &job.options) != (&dead.survey.restrictions, &dead.survey.options) {
        for survey in fleet::look(vec![ready(job, client)], Action::DryRun).await {
            let last_node_end = dead.last_node_end;
            *dead = Candidate::new(survey);
            dead.last_node_end = last_node_end;
        }
    }
}

/// EC2 lists a terminated instance for about an hour, with its tags and without its VPC.
async fn note_node_ends(client: &Client, candidates: &mut [Candidate]) -> CloudResult<()> {
    let dead = Vec::from_iter(candidates.iter_mut().filter(|it| it.survey.is_dead()));
    let keys = marks::member_keys(dead.iter().flat_map(|it| it.survey.scope.names()));
    let mut ended = client
        .instances(By::TagKey, &Vec::from_iter(keys.iter().map(String::as_str)))
        .await?;
    ended.retain(|it| it.state != InstanceState::Live);
    for Candidate {
        survey,
        last_node_end,
        ..
    } in dead
    {
        let nodes = ended
            .iter()
            .filter(|it| survey.scope.membership(&it.tags).is_some());
        *last_node_end = nodes.map(|it| it.ended.unwrap_or(survey.looked_at)).max();
    }
    Ok(())
}

/// Volumes and other objects with no VPC are matched by cluster name alone. Leave them if a cluster
/// of that name is spared in another VPC, or if some VPC could not be read.
async fn spare_namesakes(client: &Client, candidates: &mut [Candidate], for_the_dead: &ForTheDead) {
    let is_spared = |it: &&Candidate| {
        !it.survey.is_dead()
            || it.is_younger_than(for_the_dead.spare_younger_than)
            || Keeps::of(&it.survey.restrictions).cover_cluster(&it.survey.scope)
    };
    let scopes = candidates
        .iter()
        .filter(is_spared)
        .map(|it| &it.survey.scope);
    let spared = scopes
        .map(|it| (it.cluster_name.clone(), it.vpc_id.clone()))
        .into_group_map();
    for dead in candidates.iter_mut().filter(|it| it.survey.is_dead()) {
        let mut job = dead.survey.job();
        let mut namesakes = spared.get(&job.scope.cluster_name).into_iter().flatten();
        if spared.contains_key(&None) || namesakes.any(|vpc_id| *vpc_id != job.scope.vpc_id) {
            job.options.also_remove.retain(|kind| kind.spec().has_vpc());
            look_again(client, dead, job).await;
        }
    }
}
