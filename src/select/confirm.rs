//! Connects to a draft's account and region, and checks the draft against what is there.

use anyhow::{Result, anyhow, bail};
use tokio::time::{Instant, timeout};

use super::{Draft, Resolver};
use crate::report::{Voice, describe, setup};
use crate::select::job::Job;
use crate::shell::exit::{refusal, usage};
use crate::sweep::cloud::client::Client;
use crate::sweep::config::settings::Settings;
use crate::sweep::model::Scope;
use crate::sweep::run::preflight::{self, Missing, Rejection};

impl Resolver<'_> {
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
