//! `scan`: the verdicts as if the cluster were gone. It never writes.

use anyhow::Result;
use clap::Args;
use futures::future::join_all;

use super::census;
use super::context::{Context, write_report};
use super::exit::{Exit, refusal, usage};
use super::flags::{AwsFlags, StateFlags};
use super::job::{Job, Resolver};
use super::scope_flags::ScopeFlags;
use crate::report::console::{Printout, scan};
use crate::report::{Voice, ending, json, setup};
use crate::sweep::run::outcome::{Ending, Outcome};
use crate::sweep::run::preflight::{self, Missing, Rejection};

#[derive(Args)]
#[command(after_help = "\
Examples:
  # The stack in this directory
  terraform-provider-cleanup scan

  # Every cluster that has left something in a VPC
  terraform-provider-cleanup scan --vpc-id vpc-0123456789abcdef0

Exit codes: 0 clear, 1 error, 2 usage, 3 leftovers found")]
pub struct Scan {
    #[command(flatten)]
    state: StateFlags,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    aws: AwsFlags,
}

impl Scan {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        self.scope.check(&self.aws)?;
        let state = self.state.read_unless(self.scope.vpc_id.as_deref())?;
        let resolver = Resolver::new(context, &state, &self.scope, &self.aws);
        let whole_vpc = match &self.scope.vpc_id {
            Some(vpc_id) if !self.scope.names_an_owner() && resolver.found()?.is_empty() => {
                Some(vpc_id)
            }
            _ => None,
        };
        let jobs = match whole_vpc {
            Some(vpc_id) => self.clusters_in(vpc_id, &resolver, context).await?,
            None => resolver.jobs().await?,
        };
        let outcomes = join_all(jobs.iter().map(|job| job.survey(context))).await;

        let mut printout =
            whole_vpc.map_or_else(Printout::default, |vpc_id| scan::census(vpc_id, &outcomes));
        let mut errors = Printout::default();
        for outcome in &outcomes {
            match ending::error(outcome, Voice::CommandLine) {
                Some(error) => errors.append(Printout::of_notices([&error])),
                None => printout.append(scan::scope(outcome)),
            }
        }
        context
            .console
            .conclude(printout, errors, || json::report(&outcomes));
        write_report(self.scope.report_path().as_deref(), &outcomes)?;
        Ok(Exit::worst(outcomes.iter().map(exit)))
    }

    async fn clusters_in(
        &self,
        vpc_id: &str,
        resolver: &Resolver<'_>,
        context: &Context,
    ) -> Result<Vec<Job>> {
        if let Some(flag) = self.scope.claim() {
            return Err(usage(format!(
                "`{flag}` speaks for one cluster; name it with `--cluster-name`"
            )));
        }
        let vpc = resolver.whole_vpc(vpc_id, resolver.client(None).await?)?;
        match preflight::identify(&vpc.client, &vpc.scope, Missing::IsWrong).await {
            Ok(_) | Err(Rejection::NoName) => Ok(census::clusters(
                &vpc,
                &census::survey(&vpc, context).await?,
            )),
            Err(rejection) => Err(refusal(setup::rejection(
                &rejection,
                &vpc.scope,
                &vpc.client.caller,
                Voice::CommandLine,
            ))),
        }
    }
}

pub fn exit(outcome: &Outcome) -> Exit {
    let (findings, scope) = (&outcome.findings, &outcome.scope);
    if outcome.ending != Ending::Surveyed {
        Exit::ERROR
    } else if findings.pending(scope).is_empty() && findings.obstacles(scope).is_empty() {
        Exit::CLEAR
    } else {
        Exit::LEFTOVERS
    }
}
