//! `scan`: the verdicts as if the cluster were gone. It never writes.

use anyhow::Result;
use clap::Args;

use super::flags::{self, StateFlags};
use super::narrowing::VpcTags;
use super::{account, directory, narrowing, scope_flags};
use crate::report::command::Command;
use crate::report::console::{self, Printout, scan};
use crate::report::{Voice, ending, usage};
use crate::select::account::OnceDead;
use crate::select::{AwsFlags, Flags, Input, MoreRestrictions};
use crate::shell::context::Context;
use crate::shell::exit::Exit;
use crate::sweep::config::table;
use crate::sweep::run::fleet::Action;
use crate::sweep::run::outcome::{Ending, Outcome};
use crate::terraform::program::Terraform;

#[derive(Args)]
#[command(
    mut_arg("region", flags::several),
    mut_arg(table::VPC_ID.name, narrowing::repeatable),
    mut_arg(table::CLUSTER_NAME.name, narrowing::repeatable),
    mut_arg("vpc_tag", |it| it.requires("all"))
)]
#[command(after_help = "\
Examples:
  # The stack in this directory
  terraform-provider-cleanup scan

  # Every cluster that has left something in a VPC
  terraform-provider-cleanup scan --vpc-id vpc-0123456789abcdef0

  # Every cluster in two regions; exits 3 only for dead ones
  terraform-provider-cleanup scan --all --region eu-west-1 --region us-east-1

Exit codes: 0 done, 1 error, 2 usage, 3 leftovers found")]
pub struct Scan {
    /// List every cluster of the region. `--cluster-name` (with `*`), `--vpc-id` and `--vpc-tag` then repeat, and narrow the list
    #[arg(long, conflicts_with_all = scope_flags::of_one_cluster().chain(["files"]))]
    all: bool,
    /// With `--all`, look in each region that the account has enabled
    #[arg(long, requires = "all", conflicts_with = "region")]
    all_regions: bool,
    #[command(flatten)]
    vpc_tags: VpcTags,
    #[command(flatten)]
    pub state: StateFlags,
    #[command(flatten)]
    pub scope: Flags,
    #[command(flatten)]
    aws: AwsFlags,
}

impl Scan {
    pub async fn run(mut self, context: &Context) -> Result<Exit> {
        if self.all {
            return self.whole_account(context).await;
        }
        self.scope.check(&self.aws)?;
        let is_repeated = |argument| self.scope.words(argument).count() > 1;
        if self.aws.regions.len() > 1
            || is_repeated(&table::VPC_ID)
            || is_repeated(&table::CLUSTER_NAME)
        {
            return Err(usage(
                "only `--all` takes more than one `--region`, `--vpc-id` or `--cluster-name`",
            ));
        }
        let nearby = |terraform: &Terraform| Ok(directory::state_or_warn(terraform, context));
        let (state, more) = self
            .state
            .read_or_find_vpc(&mut self.scope, &self.aws, nearby, context)
            .await?;
        let selection = context
            .select(
                Input::StateOrVpc(&state),
                context.request(&self.scope, &self.aws).bound_by(&more),
            )
            .await?;
        let (mut jobs, mut printout) = (selection.ready_jobs(), Printout::default());
        if let Some(vpc_id) = self
            .scope
            .vpc_id
            .as_ref()
            .filter(|_| selection.is_whole_vpc)
        {
            jobs.retain(|it| it.job.scope.has_owner());
            printout = scan::census(vpc_id, jobs.len());
        }
        let outcomes = context.look(jobs, Action::Survey).await;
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
        context.conclude_with(&outcomes, printout, errors, &self.scope)?;
        Ok(Exit::worst(outcomes.iter().map(exit)))
    }

    async fn whole_account(mut self, context: &Context) -> Result<Exit> {
        let narrowing = self.vpc_tags.narrowing(&mut self.scope)?;
        self.scope.check(&self.aws)?;
        let more =
            MoreRestrictions::of_state(&directory::state_or_warn(&self.state.terraform, context))?;
        let census = account::connect(
            context,
            context.request(&self.scope, &self.aws).bound_by(&more),
            account::regions(&self.aws, self.all_regions),
            narrowing,
        )
        .await?;
        let found = census.take(&OnceDead::default()).await;
        census.check_vpc_ids(&found, None)?;

        let reap = if self.all_regions {
            Command::ours("reap").word("--all-regions")
        } else {
            Command::ours("reap").flags("region", found.regions.iter().map(|it| &it.name))
        };
        let mut printout = console::account::list(&found);
        printout.append(console::account::scanned(
            &found,
            reap.narrowed(&census.narrowing)
                .restricted_as(&census.settings)
                .acting_as(&census.caller.identity),
        ));
        let has_leftovers =
            found.has_stranded_nodes() || found.candidates().any(|it| !it.leftovers().is_empty());
        account::conclude(
            context,
            &found,
            printout,
            Printout::default(),
            &census.settings,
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
