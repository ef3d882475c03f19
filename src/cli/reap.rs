//! `reap`: removes what all the dead clusters of an account have left.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result};
use clap::{Args, ValueHint};
use itertools::Itertools;

use super::flags::{self};
use super::scope_flags::CommonFlags;
use super::{account, directory};
use crate::report::command::Command;
use crate::report::console::{Printout, account as shown, sweep};
use crate::report::{file, usage};
use crate::select::account::Regions;
use crate::select::{AwsFlags, MoreRestrictions};
use crate::shell::context::Context;
use crate::shell::exit::Exit;
use crate::shell::progress;
use crate::state;
use crate::sweep::config::table;
use crate::sweep::model::{Kind, Mode, Options};
use crate::sweep::run::plan::ReapPlan;
use crate::sweep::run::reap::ReapResult;
use crate::terraform::program::Terraform;

#[derive(Args)]
#[command(
    mut_arg("region", |it| flags::several(it).help("A region; repeatable [default: the environment's]")),
    mut_arg(table::MAX_DELETIONS.name, |it| it.help("Remove nothing if more than this many objects could go")),
    mut_arg(table::TIMEOUTS.name, |it| it.help("Give up on the sweeps after this long [default: 60m]")),
)]
#[command(after_help = "\
Examples:
  # Show the dead clusters of the region, and ask
  terraform-provider-cleanup reap

  # Write a plan, and apply it once someone has read it
  terraform-provider-cleanup reap --all-regions --out plan.json
  terraform-provider-cleanup reap --plan plan.json

Exit codes: 0 clear, 1 error, 2 usage, 3 leftovers left")]
pub struct Reap {
    /// Do not show the list and ask first
    #[arg(long, short)]
    yes: bool,
    /// Spare a cluster that has made something, or lost a node, more recently
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = age)]
    older_than: Duration,
    /// Write a plan, and remove nothing
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, conflicts_with = "yes")]
    pub out: Option<PathBuf>,
    /// Remove only what this plan lists and is still proven, with no question
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[arg(conflicts_with_all = ["out", "older_than", "region", "all_regions"])]
    pub plan: Option<PathBuf>,
    /// Look in each region that the account has enabled
    #[arg(long, conflicts_with = "region")]
    all_regions: bool,
    #[command(flatten)]
    terraform: Terraform,
    #[command(flatten)]
    pub common: CommonFlags,
    #[command(flatten)]
    aws: AwsFlags,
}

fn age(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(text).map_err(|_| "give a number and a unit, such as 0s, 6h or 7d")
}

impl Reap {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        self.common.0.check(&self.aws)?;
        let asks = !self.yes && self.plan.is_none() && self.out.is_none();
        if asks && !context.is_attended {
            return Err(usage(
                "there is no terminal to ask on; write a plan with `--out`, or give `--yes`",
            ));
        }
        let plan = self
            .plan
            .as_deref()
            .map(|path| self.read_plan(path))
            .transpose()?;
        let regions = match &plan {
            Some(plan) => Regions::These(plan.regions()),
            None => account::regions(&self.aws, self.all_regions),
        };
        let more = MoreRestrictions::of_state(&directory::state(&self.terraform, context)?)?;
        let request = context.request(&self.common.0, &self.aws).bound_by(&more);
        let census = account::connect(context, request, regions).await?;
        let settings = &census.settings;
        let mut found = census.plan(plan.as_ref(), self.older_than).await?;

        let mut proposal = shown::list(&found);
        proposal.append(shown::proposal(&found));
        let has_work = found.with_result(ReapResult::Planned).next().is_some();
        let stop = |proposal, why, has_leftovers| {
            account::conclude(context, &found, proposal, why, settings, has_leftovers)
        };
        let wanted = found.planned().len();
        if let Some(limit) = settings
            .restrictions
            .max_deletions
            .filter(|limit| wanted > *limit)
        {
            return stop(proposal, shown::too_many(limit, wanted), true);
        }
        if let Some(path) = &self.out {
            let plan = ReapPlan::of(
                &found.id,
                found.regions_read(),
                found.with_result(ReapResult::Planned),
                &settings.restrictions,
            );
            file::write_json(path, &plan.sealed()?)
                .with_context(|| format!("cannot write the plan {}", path.display()))?;
            let apply = Command::ours("reap").flag("plan", &path.to_string_lossy());
            if has_work {
                proposal.append(shown::saved(
                    path,
                    apply
                        .restricted_as(settings)
                        .acting_as(&census.caller.identity),
                ));
            }
            return stop(proposal, Printout::default(), false);
        }
        if !has_work {
            return stop(proposal, Printout::default(), false);
        }
        if settings.restrictions.mode == Mode::Report {
            return stop(proposal, shown::only_reports(), true);
        }
        if asks {
            proposal.append(shown::remarks(&found));
            context.console.say(&proposal);
            if !context.confirm(sweep::QUESTION).await {
                context.console.say(&Printout::of_text(sweep::DECLINED));
                return Ok(Exit::ERROR);
            }
        }

        let interrupts = (context.listen)()?;
        let listener = progress::of_many(
            &context.console,
            found.with_result(ReapResult::Planned).count(),
        );
        census.sweep(&mut found, listener, &interrupts.stop).await;
        let mut printout = shown::list(&found);
        printout.append(shown::reaped(&found));
        let has_leftovers = found.with_result(ReapResult::Left).next().is_some();
        account::conclude(
            context,
            &found,
            printout,
            Printout::default(),
            settings,
            has_leftovers,
        )
    }

    fn read_plan(&self, path: &Path) -> Result<ReapPlan> {
        let read = || ReapPlan::read(state::decoded(File::open(path)?)?);
        let plan = read().with_context(|| format!("cannot use the plan {}", path.display()))?;

        // A file turns nothing on.
        let lacking = &plan.kinds() - &self.common.0.kinds();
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
}
