//! From state and flags to scopes that have been checked against AWS.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail};
use serde_json::json;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::census;
use super::context::Context;
use super::exit::{refusal, usage};
use super::flags::AwsFlags;
use super::scope_flags::ScopeFlags;
use crate::report::command::PROGRAM;
use crate::report::console::{Printout, progress, scan};
use crate::report::{Notice, Voice, describe, setup};
use crate::state::Plan;
use crate::state::block_of;
use crate::state::{FoundScope, State, StoredGuard, find_scopes, names_passed_over};
use crate::sweep::cloud::client::Client;
use crate::sweep::config::argument::Argument;
use crate::sweep::config::settings::{Invalid, Limits, Mode, Settings};
use crate::sweep::config::stored::Arguments;
use crate::sweep::config::table::ARGUMENTS;
use crate::sweep::config::variables::Environment;
use crate::sweep::config::{table, variables};
use crate::sweep::model::{Phase, Scope};
use crate::sweep::run::outcome::{Listener, Outcome};
use crate::sweep::run::preflight::{self, Missing, Rejection};
use crate::sweep::run::sweeper::Sweeper;

const NO_SCOPE: &str = "state names no cluster; give `--vpc-id` and `--cluster-name`, or run `scan --vpc-id` alone to find the names";

/// A scope as state and flags describe it.
pub struct Draft {
    /// `assume_teardown` is set only by a flag or a variable, which speak for this run.
    pub settings: Settings,
    /// The guard's own `assume_teardown`. It speaks for the guard's destruction and nothing else.
    pub guard_assumes_teardown: bool,
    /// `report` in the guard or the environment. `off` is for guards alone, and lifts nothing.
    only_reports: bool,
    account_id: Option<String>,
}

impl Draft {
    fn mode(&self) -> Mode {
        if self.only_reports {
            Mode::Report
        } else {
            Mode::Delete
        }
    }

    fn into_job(self, client: Client) -> Job {
        Job {
            client,
            mode: self.mode(),
            scope: self.settings.scope,
            limits: self.settings.limits,
            start_up: Duration::ZERO,
        }
    }
}

/// A scope that AWS has confirmed, with the client for it.
#[derive(Clone)]
pub struct Job {
    pub client: Client,
    pub scope: Scope,
    pub mode: Mode,
    pub limits: Limits,
    start_up: Duration,
}

impl Job {
    pub fn sweeper(&self, listener: Arc<Listener>) -> Sweeper {
        let settings = Settings {
            scope: self.scope.clone(),
            mode: self.mode,
            limits: self.limits,
            ..Settings::default()
        };
        Sweeper::new(self.client.clone(), &settings, listener).after(self.start_up)
    }

    pub async fn survey(&self, context: &Context) -> Outcome {
        self.looker(context).survey(&CancellationToken::new()).await
    }

    pub async fn dry_run(&self, context: &Context) -> Outcome {
        self.looker(context)
            .dry_run(&CancellationToken::new())
            .await
    }

    fn looker(&self, context: &Context) -> Sweeper {
        context.console.status(&progress::looking(&self.scope));
        self.sweeper(super::progress::silent())
    }
}

/// Turns what the user gave into jobs.
pub struct Resolver<'a> {
    context: &'a Context,
    state: &'a State,
    flags: &'a ScopeFlags,
    aws: &'a AwsFlags,
    /// Only a plan shows the configuration.
    plan: Option<&'a Plan>,
    /// The variables are the same for every scope, so each notice of them is given once.
    said: RefCell<Vec<Notice>>,
}

impl<'a> Resolver<'a> {
    pub fn new(
        context: &'a Context,
        state: &'a State,
        flags: &'a ScopeFlags,
        aws: &'a AwsFlags,
    ) -> Self {
        Self {
            context,
            state,
            flags,
            aws,
            plan: None,
            said: RefCell::default(),
        }
    }

    pub fn of_plan(
        context: &'a Context,
        plan: &'a Plan,
        flags: &'a ScopeFlags,
        aws: &'a AwsFlags,
    ) -> Self {
        Self {
            plan: Some(plan),
            ..Self::new(context, &plan.prior_state, flags, aws)
        }
    }

    /// The scopes in state that the flags select.
    pub fn found(&self) -> Result<Vec<FoundScope>> {
        let (state, name) = (self.state, self.flags.cluster_name.as_deref());
        let Some(vpc_id) = &self.flags.vpc_id else {
            return find_scopes(state, name);
        };
        let mut found = match find_scopes(state, name) {
            // State is sound and only lacks this cluster, which the flags describe in full.
            Err(_) if name.is_some() && find_scopes(state, None).is_ok() => Vec::new(),
            found => found?,
        };
        found.retain(|scope| scope.vpc_id == *vpc_id);
        Ok(found)
    }

    /// Every selected scope, or the one that the flags alone describe. Never none.
    pub async fn jobs(&self) -> Result<Vec<Job>> {
        let found = self.found()?;
        let drafts = match &self.flags.vpc_id {
            Some(vpc_id) if found.is_empty() => {
                vec![self.bare(vpc_id, self.flags.cluster_name.as_deref())?]
            }
            None if found.is_empty() => bail!(NO_SCOPE),
            _ => self.drafts(&found)?,
        };
        let mut jobs = Vec::new();
        for draft in drafts {
            jobs.push(self.confirm(draft).await?);
        }
        Ok(jobs)
    }

    /// As [`Self::jobs`]. Where state has a VPC and no cluster, as after most failed destroys, the
    /// scopes are that VPC's dead names.
    pub async fn jobs_or_dead_names(&self) -> Result<Vec<Job>> {
        let networks = self.networks()?;
        match (networks.as_slice(), &self.flags.cluster_name) {
            ([network], Some(name)) => Ok(vec![
                self.confirm(self.draft(&self.state.for_cluster(network, name))?)
                    .await?,
            ]),
            ([_, ..], None) if !self.flags.names_an_owner() => {
                let mut jobs = Vec::new();
                for network in &networks {
                    jobs.extend(self.dead_names_in(network).await?);
                }
                Ok(jobs)
            }
            _ => self.jobs().await,
        }
    }

    /// The selected VPCs of a state that names no cluster.
    pub fn networks(&self) -> Result<Vec<FoundScope>> {
        let is_nameless = find_scopes(self.state, None).is_ok_and(|found| found.is_empty());
        let mut networks = self.state.networks()?;
        networks.retain(|it| {
            is_nameless && self.flags.vpc_id.as_ref().is_none_or(|id| *id == it.vpc_id)
        });
        Ok(networks)
    }

    /// With no dead name, the VPC itself, for what else may be in the way.
    pub async fn dead_names_in(&self, network: &FoundScope) -> Result<Vec<Job>> {
        let vpc = self.confirm_vpc(self.draft(network)?).await?;
        let (mut dead, mut others) = (Vec::new(), Vec::new());
        for mut job in census::clusters(&vpc, &census::survey(&vpc, self.context).await?) {
            let in_state = self.state.for_cluster(
                network,
                job.scope.cluster_name.as_deref().unwrap_or_default(),
            );
            job.scope.guarded_groups.extend(in_state.security_group_ids);
            let survey = census::survey(&job, self.context).await?;
            match &survey.status {
                Some(status) if status.phase == Phase::Gone => dead.push(job),
                _ => others.push(survey),
            }
        }
        self.context.console.say(&scan::names_not_dead(&others));
        Ok(if dead.is_empty() { vec![vpc] } else { dead })
    }

    pub fn drafts(&self, found: &[FoundScope]) -> Result<Vec<Draft>> {
        if let Some(flag) = self.flags.claim().filter(|_| found.len() > 1) {
            return Err(usage(format!(
                "state has {} clusters, and `{flag}` speaks for one; choose it with `--cluster-name`",
                found.len()
            )));
        }
        let passed_over = names_passed_over(self.state, found);
        if !passed_over.is_empty() && self.flags.cluster_name.is_none() {
            self.context
                .console
                .say(&scan::names_passed_over(&passed_over));
        }
        found.iter().map(|scope| self.draft(scope)).collect()
    }

    pub fn draft(&self, found: &FoundScope) -> Result<Draft> {
        let draft = self.complete(stored_settings(found)?, found.guard.as_ref())?;
        Ok(Draft {
            account_id: found.account_id.clone(),
            ..draft
        })
    }

    /// A scope that state knows nothing of. What state manages is spared all the same.
    pub fn bare(&self, vpc_id: &str, cluster_name: Option<&str>) -> Result<Draft> {
        let mut settings = Settings::default();
        settings.scope.vpc_id = vpc_id.to_owned();
        settings.scope.cluster_name = cluster_name.map(str::to_owned);
        self.complete(settings, None)
    }

    /// What a guard would go by if it ran by itself, and what its block and the flags make of that.
    pub fn guard_alone_and_restricted(&self, guard: &StoredGuard) -> Result<(Settings, Settings)> {
        let mut alone = arguments_of(guard)?.parse().map_err(invalid)?;
        let mut meant = alone.clone();
        self.add_configured(&mut meant, Some(guard))?;
        for settings in [&mut alone, &mut meant] {
            variables::apply(settings, &self.context.environment).map_err(invalid)?;
        }
        let mut flagged = Settings::default();
        self.flags.add_to(&mut flagged)?;
        meant.restrict_as(flagged);
        Ok((alone, meant))
    }

    pub fn environment(&self) -> &Environment {
        &self.context.environment
    }

    /// A whole VPC, with no cluster in mind.
    pub fn whole_vpc(&self, vpc_id: &str, client: Client) -> Result<Job> {
        Ok(self.bare(vpc_id, None)?.into_job(client))
    }

    /// What the variables and the flags say of every cluster.
    pub fn everywhere(&self) -> Result<Settings> {
        let draft = self.bare("", None)?;
        Ok(Settings {
            mode: draft.mode(),
            ..draft.settings
        })
    }

    /// Adds what state, the variables and the flags say.
    fn complete(&self, mut settings: Settings, guard: Option<&StoredGuard>) -> Result<Draft> {
        let unknown = self.add_configured(&mut settings, guard)?;
        let (environment, mut stored_mode) = (&self.context.environment, settings.mode);
        let guard_assumes_teardown = std::mem::take(&mut settings.scope.assume_teardown);
        settings.scope.managed = self.state.managed_ids();
        let notice = if guard.is_some() {
            setup::overrides(&variables::apply(&mut settings, environment).map_err(invalid)?)
        } else {
            // What a guard keeps in this VPC stays, under whichever name it is found.
            for guard in self.state.guards_in(&settings.scope.vpc_id) {
                let stored = arguments_of(&guard)?.parse().map_err(invalid)?;
                if settings
                    .scope
                    .cluster_name
                    .as_ref()
                    .is_some_and(|name| stored.scope.is_named(name))
                {
                    settings.restrict_as(stored);
                    stored_mode = settings.mode;
                } else {
                    settings.keep_as(stored.scope);
                }
            }
            setup::restrictions(&variables::restrict(&mut settings, environment).map_err(invalid)?)
        };
        if !unknown.is_empty() {
            settings.mode = Mode::Report;
        }
        for notice in notice.into_iter().chain(unknown) {
            if !self.said.borrow().contains(&notice) {
                self.context.console.say(&Printout::of_notices([&notice]));
                self.said.borrow_mut().push(notice);
            }
        }
        let is_bound = environment.setting(table::MAX_DELETIONS_VARIABLE).is_some();
        let bound = settings.limits.max_deletions.filter(|_| is_bound);
        self.flags.add_to(&mut settings)?;
        settings.limits.max_deletions =
            settings.limits.max_deletions.into_iter().chain(bound).min();
        let only_reports = matches!(
            (stored_mode, settings.mode),
            (_, Mode::Report) | (Mode::Report, Mode::Off)
        );
        Ok(Draft {
            settings,
            guard_assumes_teardown,
            only_reports,
            account_id: None,
        })
    }

    /// Restrictions outlive a failed run: the block stays in the configuration when the guard has left
    /// state. Returns a notice for each that cannot be worked out, and that no flag or variable gives.
    fn add_configured(
        &self,
        settings: &mut Settings,
        stored: Option<&StoredGuard>,
    ) -> Result<Vec<Notice>> {
        let mut unknown = Vec::new();
        for guard in self.plan.iter().flat_map(|plan| &plan.guards) {
            let binds = match stored {
                Some(stored) => block_of(&stored.address) == guard.address,
                None => {
                    !self.state.has_block(&guard.address)
                        && guard
                            .vpc_id
                            .as_ref()
                            .is_none_or(|id| *id == settings.scope.vpc_id)
                }
            };
            if !binds {
                continue;
            }
            let mut arguments = Arguments(guard.known.clone());
            arguments
                .0
                .insert(table::VPC_ID.name.to_owned(), json!(settings.scope.vpc_id));
            settings.restrict_as(arguments.parse().map_err(invalid)?);
            let is_given = |it: &&'static Argument| {
                self.flags.has(it)
                    || it.variable.as_ref().is_some_and(|it| {
                        self.context
                            .environment
                            .setting(it.name)
                            .is_some_and(|value| variables::restricts(it, value))
                    })
            };
            let lacking = ARGUMENTS
                .iter()
                .copied()
                .filter(|it| stored.is_none() && guard.unknown.contains(&it.name) && !is_given(it));
            unknown.extend(
                lacking.map(|argument| setup::unknown_restriction(&guard.address, argument)),
            );
        }
        Ok(unknown)
    }

    /// The first identity that gets into `account_id`, or else why the first did not.
    async fn client_in(
        &self,
        scope: &Scope,
        region: Option<&str>,
        account_id: Option<&str>,
    ) -> Result<Client> {
        let region = self.aws.region().or(region).map(str::to_owned);
        let mut first_error = None;
        for flags in self
            .aws
            .candidates(self.plan.map_or(&[], |plan| &plan.identities), account_id)
        {
            let error = match (
                (self.context.connect)(&flags, region.clone()).await,
                account_id,
            ) {
                (Ok(Client { caller, .. }), Some(stored)) if stored != caller.account_id => {
                    anyhow!(
                        "state has {} in account {stored}, but the caller is {} in account {}; \
                 choose other credentials, with `--profile` or `--role-arn`",
                        describe::subject(scope),
                        caller.principal,
                        caller.account_id
                    )
                }
                (Ok(client), _) => return Ok(client),
                (Err(error), _) => error,
            };
            first_error.get_or_insert(error);
        }
        Err(first_error.unwrap_or_else(|| anyhow!("there are no credentials to try")))
    }

    /// With no `region`, that of the flag or of the environment.
    pub async fn client(&self, region: Option<&str>) -> Result<Client> {
        let region = self.aws.region().or(region).map(str::to_owned);
        (self.context.connect)(self.aws, region).await
    }

    /// For a whole VPC, with no cluster in mind.
    pub async fn confirm_vpc(&self, draft: Draft) -> Result<Job> {
        if let Some(flag) = self.flags.claim() {
            return Err(usage(format!(
                "`{flag}` speaks for one cluster; name it with `--cluster-name`"
            )));
        }
        self.check(draft, |rejection| *rejection == Rejection::NoName)
            .await
    }

    pub async fn confirm(&self, draft: Draft) -> Result<Job> {
        self.check(draft, |_| false).await
    }

    async fn check(&self, mut draft: Draft, is_expected: fn(&Rejection) -> bool) -> Result<Job> {
        let Settings {
            scope,
            region,
            limits,
            ..
        } = &mut draft.settings;
        let began = Instant::now();
        if let (Some(stored), Some(given)) = (region.as_deref(), self.aws.region())
            && stored != given
        {
            bail!(
                "state has {} in {stored}, but `--region` is {given}; leave the flag out",
                describe::subject(scope)
            );
        }
        let connected = timeout(
            limits.timeout,
            self.client_in(scope, region.as_deref(), draft.account_id.as_deref()),
        )
        .await;
        let client = connected.map_err(|_| anyhow!(setup::no_start(limits.timeout, None)))??;
        let caller = &client.caller;
        let is_placed = region.is_some() && draft.account_id.is_some();
        let missing = if is_placed {
            Missing::IsDeleted
        } else {
            Missing::IsWrong
        };
        let identified = timeout(
            limits.timeout.saturating_sub(began.elapsed()),
            preflight::identify(&client, scope, missing),
        )
        .await
        .map_err(|_| anyhow!(setup::no_start(limits.timeout, Some(&client))))?
        .or_else(|it| if is_expected(&it) { Ok(None) } else { Err(it) });
        scope.cluster_name = identified.map_err(|rejection| {
            refusal(setup::rejection(
                &rejection,
                scope,
                caller,
                Voice::CommandLine,
            ))
        })?;
        Ok(Job {
            start_up: began.elapsed(),
            ..draft.into_job(client)
        })
    }
}

/// The guard's arguments, or what state shows where there is no guard.
pub fn stored_settings(found: &FoundScope) -> Result<Settings> {
    let mut arguments = found
        .guard
        .as_ref()
        .map_or(Ok(Arguments::default()), arguments_of)?;
    for (argument, value) in [
        (&table::VPC_ID, json!(found.vpc_id)),
        (&table::CLUSTER_NAME, json!(found.cluster_name)),
        (&table::SECURITY_GROUP_IDS, json!(found.security_group_ids)),
        (&table::REGION, json!(found.region)),
    ] {
        arguments.0.insert(argument.name.to_owned(), value);
    }
    let parsed = arguments.parse().map_err(invalid);
    let mut settings =
        parsed.with_context(|| format!("cannot use what state says of {}", found.vpc_id))?;
    settings.scope.cluster_created = found.cluster_created;
    Ok(settings)
}

/// What this release cannot read of a guard may be a restriction.
fn arguments_of(guard: &StoredGuard) -> Result<Arguments> {
    if let Some(unknown) = &guard.unknown {
        bail!(
            "`{}` has {unknown} in state, which this release does not know; upgrade {PROGRAM} to the provider's version",
            guard.address
        );
    }
    Ok(Arguments(
        guard.attributes.as_object().cloned().unwrap_or_default(),
    ))
}

fn invalid(problems: Vec<Invalid>) -> anyhow::Error {
    let problems = problems
        .iter()
        .map(|invalid| format!("invalid `{}`: {}", invalid.name, invalid.problem));
    anyhow!(Vec::from_iter(problems).join(" "))
}
