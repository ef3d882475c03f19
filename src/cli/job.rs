//! From state and flags to scopes that have been checked against AWS.

use anyhow::{Context as _, Result, anyhow, bail};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::context::Context;
use super::exit::{refusal, usage};
use super::flags::AwsFlags;
use super::scope_flags::ScopeFlags;
use crate::report::console::{Printout, progress, scan};
use crate::report::{Voice, describe, setup};
use crate::state::{FoundScope, State, find_scopes, names_passed_over};
use crate::sweep::cloud::client::Client;
use crate::sweep::config::settings::{Invalid, Limits, Settings};
use crate::sweep::config::stored::Arguments;
use crate::sweep::config::{table, variables};
use crate::sweep::model::Scope;
use crate::sweep::run::outcome::Outcome;
use crate::sweep::run::preflight::{self, Missing};
use crate::sweep::run::sweeper::Sweeper;

/// A scope as state and flags describe it.
pub struct Draft {
    /// `assume_teardown` is set only by a flag or a variable, which speak for this run.
    pub settings: Settings,
    /// The guard's own `assume_teardown`. It speaks for the guard's destruction and nothing else.
    pub guard_assumes_teardown: bool,
    account_id: Option<String>,
}

/// A scope that AWS has confirmed, with the client for it.
#[derive(Clone)]
pub struct Job {
    pub client: Client,
    pub scope: Scope,
    pub limits: Limits,
}

impl Job {
    pub async fn survey(&self, context: &Context) -> Outcome {
        let never = CancellationToken::new();
        self.looker(context)
            .survey(self.limits.timeout, &never)
            .await
    }

    pub async fn dry_run(&self, context: &Context) -> Outcome {
        let never = CancellationToken::new();
        self.looker(context)
            .dry_run(self.limits.timeout, &never)
            .await
    }

    fn looker(&self, context: &Context) -> Sweeper {
        context.console.status(&progress::looking(&self.scope));
        Sweeper::new(
            self.client.clone(),
            self.scope.clone(),
            super::progress::silent(),
        )
    }
}

/// Turns what the user gave into jobs.
pub struct Resolver<'a> {
    context: &'a Context,
    state: &'a State,
    flags: &'a ScopeFlags,
    aws: &'a AwsFlags,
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
            None if found.is_empty() => return Err(no_scope(self.state)),
            _ => self.drafts(&found)?,
        };
        let mut jobs = Vec::new();
        for draft in drafts {
            jobs.push(self.confirm(draft).await?);
        }
        Ok(jobs)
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
        let mut settings = stored_settings(found)?;
        let guard_assumes_teardown = std::mem::take(&mut settings.scope.assume_teardown);
        if found.guard.is_some() {
            let applied =
                variables::apply(&mut settings, self.context.variable).map_err(invalid)?;
            self.context
                .console
                .say(&Printout::of_notices(&setup::overrides(&applied)));
        }
        self.complete(&mut settings)?;
        Ok(Draft {
            settings,
            guard_assumes_teardown,
            account_id: found.account_id.clone(),
        })
    }

    /// A scope that state knows nothing of. What state manages is spared all the same.
    pub fn bare(&self, vpc_id: &str, cluster_name: Option<&str>) -> Result<Draft> {
        let mut settings = Settings::default();
        settings.scope.vpc_id = vpc_id.to_owned();
        settings.scope.cluster_name = cluster_name.map(str::to_owned);
        self.complete(&mut settings)?;
        Ok(Draft {
            settings,
            guard_assumes_teardown: false,
            account_id: None,
        })
    }

    fn complete(&self, settings: &mut Settings) -> Result<()> {
        settings.scope.managed = self.state.managed_ids();
        self.flags.add_to(settings)
    }

    /// With no `region`, that of the flag or of the environment.
    pub async fn client(&self, region: Option<&str>) -> Result<Client> {
        let region = self.aws.region.as_deref().or(region).map(str::to_owned);
        (self.context.connect)(self.aws, region).await
    }

    pub async fn confirm(&self, draft: Draft) -> Result<Job> {
        let Settings {
            mut scope,
            region,
            limits,
            ..
        } = draft.settings;
        if let (Some(stored), Some(given)) = (&region, &self.aws.region)
            && stored != given
        {
            bail!(
                "state has {} in {stored}, but `--region` is {given}; leave the flag out",
                describe::owner(&scope)
            );
        }
        let client = self.client(region.as_deref()).await?;
        let caller = &client.caller;
        if let Some(stored) = draft
            .account_id
            .as_ref()
            .filter(|stored| **stored != caller.account_id)
        {
            bail!(
                "state has {} in account {stored}, but the caller is {} in account {}; \
                 choose other credentials, as with `--profile`",
                describe::owner(&scope),
                caller.principal,
                caller.account_id
            );
        }
        let is_placed = region.is_some() && draft.account_id.is_some();
        let missing = if is_placed {
            Missing::IsDeleted
        } else {
            Missing::IsWrong
        };
        let identified = preflight::identify(&client, &scope, missing).await;
        scope.cluster_name = identified.map_err(|rejection| {
            refusal(setup::rejection(
                &rejection,
                &scope,
                caller,
                Voice::CommandLine,
            ))
        })?;
        Ok(Job {
            client,
            scope,
            limits,
        })
    }
}

/// The guard's arguments, or what state shows where there is no guard.
pub fn stored_settings(found: &FoundScope) -> Result<Settings> {
    let stored = found
        .guard
        .as_ref()
        .and_then(|guard| guard.attributes.as_object());
    let mut arguments = Arguments(stored.cloned().unwrap_or_default());
    for (argument, value) in [
        (&table::VPC_ID, json!(found.vpc_id)),
        (&table::CLUSTER_NAME, json!(found.cluster_name)),
        (&table::SECURITY_GROUP_IDS, json!(found.security_group_ids)),
        (&table::REGION, json!(found.region)),
    ] {
        arguments.0.insert(argument.name.to_owned(), value);
    }
    let parsed = arguments.parse().map_err(invalid);
    parsed.with_context(|| format!("cannot use what state says of {}", found.vpc_id))
}

fn invalid(problems: Vec<Invalid>) -> anyhow::Error {
    let problems = problems
        .iter()
        .map(|invalid| format!("invalid `{}`: {}", invalid.name, invalid.problem));
    anyhow!(Vec::from_iter(problems).join(" "))
}

fn no_scope(state: &State) -> anyhow::Error {
    let vpcs = Vec::from_iter(state.vpc_ids());
    let known = (!vpcs.is_empty()).then(|| format!(" (state has {})", vpcs.join(", ")));
    anyhow!(
        "state has no guard, cluster or `owned` security group; give `--vpc-id`{} and `--cluster-name`, \
         or run `scan --vpc-id` alone to find the names",
        known.unwrap_or_default()
    )
}
