//! Connects to a job's account and region, and checks the job against what is there.

use anyhow::{Result, anyhow, bail};
use tokio::time::{Instant, timeout};

use super::choose::Choice;
use super::sources::Sources;
use crate::report::{Voice, describe, setup};
use crate::state::FoundScope;
use crate::sweep::cloud::client::Client;
use crate::sweep::model::{Job, Scope};
use crate::sweep::run::preflight::{self, Missing, Rejection};
use crate::sweep::run::sweeper::ReadyJob;

pub async fn check(
    sources: &Sources<'_>,
    found: &FoundScope,
    mut job: Job,
    choice: Choice,
) -> Result<ReadyJob> {
    let (began, limit) = (Instant::now(), job.options.timeout);
    if let (Some(stored), Some(given)) = (&found.region, sources.request.aws.region())
        && stored != given
    {
        let subject = describe::subject(&job.scope);
        bail!("state has {subject} in {stored}, but `--region` is {given}; leave the flag out");
    }
    let connected = timeout(limit, client(sources, found, &job.scope)).await;
    let client = connected.map_err(|_| anyhow!(setup::no_start(limit, None)))??;
    let missing = match (&found.region, &found.account_id) {
        (Some(_), Some(_)) => Missing::IsDeleted,
        _ => Missing::IsWrong,
    };
    let identify = preflight::identify(&client, &mut job.scope, missing);
    let identified = timeout(limit.saturating_sub(began.elapsed()), identify).await;
    match identified.map_err(|_| anyhow!(setup::no_start(limit, Some(&client))))? {
        Ok(()) => {}
        Err(Rejection::NoName) if choice != Choice::Cluster => {}
        Err(rejection) => bail!(setup::rejection(
            &rejection,
            &job.scope,
            &client.caller,
            Voice::CommandLine
        )),
    }
    Ok(ReadyJob::new(job, client, began.elapsed()))
}

/// Connects with the first identity that reaches the account in state. If none does, returns the first error.
async fn client(sources: &Sources<'_>, found: &FoundScope, scope: &Scope) -> Result<Client> {
    let (request, account_id) = (sources.request, found.account_id.as_deref());
    let region = request.aws.region().or(found.region.as_deref());
    let configured = sources.plan.map_or(&[][..], |plan| &plan.identities);
    let mut first_error = None;
    for flags in request.aws.candidates(configured, account_id) {
        let connected = (request.connect)(&flags, region.map(str::to_owned)).await;
        let error = match (connected, account_id) {
            (Ok(Client { caller, .. }), Some(stored)) if stored != caller.account_id => anyhow!(
                "state has {} in account {stored}, but the caller is {} in account {}; \
                 choose other credentials, with `--profile` or `--role-arn`",
                describe::subject(scope),
                caller.principal,
                caller.account_id
            ),
            (Ok(client), _) => return Ok(client),
            (Err(error), _) => error,
        };
        first_error.get_or_insert(error);
    }
    Err(first_error.unwrap_or_else(|| anyhow!("there are no credentials to try")))
}
