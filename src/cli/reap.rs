//! `reap`: removes what all the dead clusters of an account have left.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use clap::{Args, ValueHint};
use itertools::Itertools;

use super::narrowing::VpcTags;
use super::scope_flags::AccountFlags;
use super::{account, directory, flags, narrowing};
use crate::report::account::AccountListing;
use crate::report::command::Command;
use crate::report::console::{Printout, account::list, account_remarks, reap as shown, sweep};
use crate::report::{file, usage};
use crate::select::account::{Census, Regions};
use crate::select::{AwsFlags, MoreRestrictions};
use crate::shell::context::Context;
use crate::shell::exit::Exit;
use crate::shell::{help, progress};
use crate::state;
use crate::sweep::config::table;
use crate::sweep::kinds::spec::Removal;
use crate::sweep::model::{Kind, Mode, Options};
use crate::sweep::run::network::Network;
use crate::sweep::run::plan::ReapPlan;
use crate::sweep::run::reap::{Candidate, ReapResult};
use crate::terraform::program::Terraform;

#[derive(Args)]
#[command(
    mut_arg("region", |it| flags::several(it).help("A region; repeatable [default: the environment's]")),
    mut_arg(table::VPC_ID.name, |it| narrowing::repeatable(it).help("Only this VPC; repeatable")),
    mut_arg(table::CLUSTER_NAME.name, |it| narrowing::repeatable(it).help("Only this cluster, where `*` stands for any text; repeatable")),
    mut_arg(table::ALSO_REMOVE.name, |it| help::extended(it, "Also network, for the whole of each VPC that `--vpc-id` or `--vpc-tag` chooses")),
    mut_arg(table::MAX_DELETIONS.name, |it| it.help("Remove nothing if more than this many objects could go")),
    mut_arg(table::TIMEOUTS.name, |it| it.help("Give up on the sweeps after this long [default: 60m]")),
)]
#[command(after_help = "\
Examples:
  # Show the dead clusters of the region, and ask
  terraform-provider-cleanup reap

  # The CI account's dead clusters, with their whole VPCs
  terraform-provider-cleanup reap --vpc-tag Env=ci --also-remove network

  # Write a plan, and apply it once someone has read it
  terraform-provider-cleanup reap --all-regions --out plan.json
  terraform-provider-cleanup reap --plan plan.json

Exit codes: 0 done, 1 error, 2 usage, 3 leftovers left")]
pub struct Reap {
    /// Do not show the list and ask first
    #[arg(long, short)]
    yes: bool,
    /// Skip a cluster that has created something, or lost a node, within this time
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = age)]
    older_than: Duration,
    /// Show what would be removed, and change nothing
    #[arg(long, conflicts_with = "out")]
    dry_run: bool,
    /// Write a plan, and remove nothing
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, conflicts_with = "yes")]
    pub out: Option<PathBuf>,
    /// Apply this plan without asking. Only what it lists, and is still a leftover, is removed
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[arg(conflicts_with_all = ["out", "older_than", "region", "all_regions"])]
    pub plan: Option<PathBuf>,
    /// Look in each region that the account has enabled
    #[arg(long, conflicts_with = "region")]
    all_regions: bool,
    #[command(flatten)]
    vpc_tags: VpcTags,
    #[command(flatten)]
    terraform: Terraform,
    #[command(flatten)]
    pub scope: AccountFlags,
    #[command(flatten)]
    aws: AwsFlags,
}

fn age(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(text).map_err(|_| "give a number and a unit, such as 0s, 6h or 7d")
}

impl Reap {
    pub async fn run(mut self, context: &Context) -> Result<Exit> {
        let narrowing = self.vpc_tags.narrowing(&mut self.scope.0)?;
        let turned_on = self.scope.0.kinds();
        let removes_networks = !self.scope.0.take_kinds(Removal::WithNetwork).is_empty();
        self.scope.0.check(&self.aws)?;
        if removes_networks && !narrowing.chooses_vpcs() && self.plan.is_none() {
            return Err(usage(
                "nothing proves that a VPC was one cluster's alone, so `--also-remove network` needs `--vpc-id` or `--vpc-tag`",
            ));
        }
        let asks = !self.yes && !self.dry_run && self.plan.is_none() && self.out.is_none();
        if asks && !context.is_attended {
            return Err(usage(
                "there is no terminal to ask on; write a plan with `--out`, or give `--yes`",
            ));
        }
        let plan = self
            .plan
            .as_deref()
            .map(|path| read_plan(path, &turned_on))
            .transpose()?;
        let regions = match &plan {
            // Whether a `--vpc-id` is mistyped shows only in all the regions.
            Some(plan) if !narrowing.vpc_ids.is_empty() => Regions::These(plan.scanned_regions()),
            Some(plan) => Regions::These(plan.regions()),
            None => account::regions(&self.aws, self.all_regions),
        };
        let more = MoreRestrictions::of_state(&directory::state(&self.terraform, context)?)?;
        let request = context.request(&self.scope.0, &self.aws).bound_by(&more);
        let census = account::connect(context, request, regions, narrowing).await?;
        let settings = &census.settings;
        let mut found = census
            .plan(plan.as_ref(), self.older_than, removes_networks)
            .await?;

        let mut proposal = list(&found);
        proposal.append(shown::proposal(&found, plan.is_some()));
        let sweeps =
            found.with_result(ReapResult::Planned).count() + found.planned_networks().count();
        let has_work = sweeps > 0;
        let stop = |proposal, why, has_leftovers| {
            account::conclude(context, &found, proposal, why, settings, has_leftovers)
        };
        let wanted = found.planned().len();
        let of_run = settings
            .restrictions
            .max_deletions
            .filter(|limit| wanted > *limit);
        if let Some(limit) = of_run.or_else(|| found.exceeded_limit(self.out.is_some())) {
            return stop(proposal, shown::too_many(limit, wanted), true);
        }
        if let Some(path) = &self.out {
            tokio::time::sleep(announced_wait(context, &found)).await;
            let apply = write_plan(path, &census, &found, removes_networks)?;
            proposal.append(match has_work {
                true => shown::saved(path, apply),
                false => Printout::of_text(&format!("Wrote an empty plan to {}.", path.display())),
            });
            return stop(proposal, Printout::default(), false);
        }
        if self.dry_run {
            proposal.append(Printout::of_text(sweep::DRY_RUN));
            return stop(proposal, Printout::default(), has_work || is_left(&found));
        }
        if !has_work {
            return stop(proposal, Printout::default(), is_left(&found));
        }
        if settings.restrictions.mode == Mode::Report {
            return stop(proposal, shown::only_reports(), true);
        }
        if asks {
            proposal.append(account_remarks::all(&found));
            context.console.say(&proposal);
            if !context.confirm(sweep::QUESTION).await {
                bail!(sweep::DECLINED);
            }
        }

        announced_wait(context, &found);
        let interrupts = (context.listen)()?;
        let listener = progress::of_many(&context.console, sweeps);
        census.sweep(&mut found, listener, &interrupts.stop).await;
        let mut printout = list(&found);
        printout.append(shown::reaped(&found));
        let has_leftovers = is_left(&found);
        account::conclude(
            context,
            &found,
            printout,
            Printout::default(),
            settings,
            has_leftovers,
        )
    }
}

fn announced_wait(context: &Context, account: &AccountListing) -> Duration {
    let wait = account.wait_for_replacements();
    if wait.as_secs() > 0 {
        context.console.say_line(&format!(
            "Waiting {}s before going on with the networks, in case Terraform is replacing a cluster.",
            wait.as_secs_f64().round()
        ));
    }
    wait
}

/// Something that should go, or that costs money in a dead cluster's name, is still there.
fn is_left(account: &AccountListing) -> bool {
    let is_due = |it: &&Candidate| matches!(it.result, None | Some(ReapResult::Reaped));
    account.with_result(ReapResult::Left).next().is_some()
        || account.candidates().any(|it| it.is_skipped)
        || account.networks().any(Network::is_left)
        || account
            .candidates()
            .filter(is_due)
            .any(|it| it.stranded_nodes().next().is_some())
}

/// Returns the command that applies it.
fn write_plan(
    path: &Path,
    census: &Census,
    found: &AccountListing,
    removes_networks: bool,
) -> Result<Command> {
    let plan = ReapPlan::of(
        &found.caller.account_id,
        found.regions_read(),
        found.with_result(ReapResult::Planned),
        found.planned_networks(),
        &census.settings.restrictions,
        &census.narrowing.vpc_tags,
    );
    file::write_json(path, &plan.sealed()?)
        .with_context(|| format!("cannot write the plan {}", path.display()))?;
    Ok(Command::ours("reap")
        .flag("plan", &path.to_string_lossy())
        .narrowed(&census.narrowing)
        .flags("also-remove", removes_networks.then(|| Kind::Vpc.plural()))
        .restricted_as(&census.settings)
        .acting_as(&census.caller.identity))
}

fn read_plan(path: &Path, turned_on: &BTreeSet<Kind>) -> Result<ReapPlan> {
    let read = || {
        let (saved, mut text) = (fs::read(path)?, Vec::new());
        ensure!(
            !saved.starts_with(b"PK"),
            "it is a zip archive, as a CI artifact is; unpack it, and give the file that `reap --out` wrote"
        );
        state::decoded(saved.as_slice())?.read_to_end(&mut text)?;
        ReapPlan::read(&text)
    };
    let plan = read().with_context(|| format!("cannot use the plan {}", path.display()))?;

    // A plan file cannot turn a kind on, so the flags must name each kind that it removes.
    let lacking = &plan.kinds() - turned_on;
    let lacking = lacking
        .into_iter()
        .filter(|it| !Options::default().removes(*it));
    match lacking.map(Kind::plural).join(",") {
        lacking if lacking.is_empty() => Ok(plan),
        lacking => Err(usage(format!(
            "the plan was made with `--also-remove {lacking}`; give that here too"
        ))),
    }
}
