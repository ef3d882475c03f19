//! `scan`: the verdicts as if the cluster were gone. It never writes.

use anyhow::Result;
use clap::Args;
use futures::future::join_all;

use super::account;
use super::flags::{self, AwsFlags, StateFlags};
use super::scope_flags::{self, ScopeFlags};
use crate::report::command::Command;
use crate::report::console::{self, Printout, scan};
use crate::report::{Voice, ending, json};
use crate::select::{Resolver, census};
use crate::shell::context::{Context, write_report};
use crate::shell::exit::{Exit, usage};
use crate::sweep::run::census::Sparing;
use crate::sweep::run::outcome::{Ending, Outcome};

#[derive(Args)]
#[command(mut_arg("region", flags::several))]
#[command(after_help = "\
Examples:
  # The stack in this directory
  terraform-provider-cleanup scan

  # Every cluster that has left something in a VPC
  terraform-provider-cleanup scan --vpc-id vpc-0123456789abcdef0

  # Every cluster in two regions; exits 3 only for dead ones
  terraform-provider-cleanup scan --all --region eu-west-1 --region us-east-1

Exit codes: 0 clear, 1 error, 2 usage, 3 leftovers found")]
pub struct Scan {
    /// List every cluster in every VPC of the region, and read no state
    #[arg(long, conflicts_with_all = scope_flags::of_one_cluster().chain(["files"]))]
    all: bool,
    /// With `--all`, look in each region that the account has enabled
    #[arg(long, requires = "all", conflicts_with = "region")]
    all_regions: bool,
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
        self.scope.check_report_spares(&self.state.files)?;
        if self.all {
            return self.whole_account(context).await;
        }
        if self.aws.regions.len() > 1 {
            return Err(usage("only `--all` takes more than one `--region`"));
        }
        let state = self.state.read_unless(self.scope.vpc_id.as_deref())?;
        let resolver = Resolver::new(context, &state, &self.scope, &self.aws);
        let whole_vpc = match &self.scope.vpc_id {
            Some(vpc_id)
                if !self.scope.names_an_owner()
                    && resolver.found()?.is_empty()
                    && resolver.networks()?.is_empty() =>
            {
                Some(vpc_id)
            }
            _ => None,
        };
        let jobs = match whole_vpc {
            Some(vpc_id) => {
                let vpc = resolver.confirm_vpc(resolver.bare(vpc_id, None)?).await?;
                census::clusters(&vpc, &census::survey(&vpc, context).await?)
            }
            None => resolver.jobs_or_dead_names().await?,
        };
        let mut outcomes = join_all(jobs.iter().map(|job| job.survey(context))).await;
        Outcome::share_out_blockers(&mut outcomes);

        let mut printout =
            whole_vpc.map_or_else(Printout::default, |vpc_id| scan::census(vpc_id, &outcomes));
        let mut errors = Printout::default();
        for outcome in &outcomes {
            if self.scope.cluster_name.is_some() {
                errors.append(scan::unknown_name(outcome));
            }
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

    async fn whole_account(&self, context: &Context) -> Result<Exit> {
        let settings = account::settings(context, &self.scope, &self.aws)?;
        let regions = account::regions(context, &self.aws, self.all_regions, &settings).await?;
        let connected = account::connect(context, &self.aws, regions, &settings).await?;
        let found = connected
            .census(context, &settings, &Sparing::default())
            .await;

        let reap = if self.all_regions {
            Command::ours("reap").word("--all-regions")
        } else {
            found
                .regions
                .iter()
                .fold(Command::ours("reap"), |reap, it| {
                    reap.flag("region", &it.name)
                })
        };
        let mut printout = console::account::list(&found);
        printout.append(console::account::scanned(
            &found,
            reap.restricted_as(&settings).acting_as(&connected.identity),
        ));
        let has_leftovers = found
            .candidates()
            .any(|it| !it.entry.leftovers().is_empty());
        account::conclude(
            context,
            &found,
            printout,
            Printout::default(),
            &settings,
            has_leftovers,
        )
    }
}

pub fn exit(outcome: &Outcome) -> Exit {
    let (findings, scope) = (&outcome.findings, &outcome.scope);
    if outcome.ending != Ending::Surveyed {
        Exit::ERROR
    } else if findings.pending(scope).is_empty() && outcome.errors().next().is_none() {
        Exit::CLEAR
    } else {
        Exit::LEFTOVERS
    }
}
