//! `reap`: removes what all the dead clusters of an account have left.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueHint};
use futures::future::join_all;

use super::account::{self, Connected};
use super::flags::{self, AwsFlags};
use super::scope_flags::CommonFlags;
use crate::report::account::Account;
use crate::report::command::Command;
use crate::report::console::{Printout, account as shown, sweep};
use crate::shell::context::Context;
use crate::shell::exit::{Exit, usage};
use crate::state;
use crate::sweep::config::settings::{Mode, Settings};
use crate::sweep::config::table;
use crate::sweep::run::census::Sparing;
use crate::sweep::run::outcome::{Listener, Outcome, Progress};
use crate::sweep::run::plan::Plan;
use crate::sweep::run::reap::{self, Fate};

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
    /// Spare a cluster that has a younger object
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = age)]
    older_than: Duration,
    /// Write a plan, and remove nothing
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, conflicts_with = "yes")]
    out: Option<PathBuf>,
    /// Remove only what this plan lists and is still proven, with no question
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[arg(conflicts_with_all = ["out", "older_than", "region", "all_regions"])]
    plan: Option<PathBuf>,
    /// Look in each region that the account has enabled
    #[arg(long, conflicts_with = "region")]
    all_regions: bool,
    #[command(flatten)]
    common: CommonFlags,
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
        self.common
            .0
            .check_report_spares(self.out.iter().chain(&self.plan))?;
        let settings = account::settings(context, &self.common.0, &self.aws)?;
        let (connected, mut found) = match &self.plan {
            Some(path) => self.as_saved(path, context, &settings).await?,
            None => self.by_age(context, &settings).await?,
        };

        let mut proposal = shown::list(&found);
        proposal.append(shown::proposal(&found));
        let has_work = found.with_fate(Fate::Planned).next().is_some();
        let stop = |proposal, why, has_leftovers| {
            account::conclude(context, &found, proposal, why, &settings, has_leftovers)
        };
        let wanted = found.planned().len();
        if let Some(limit) = settings
            .limits
            .max_deletions
            .filter(|limit| wanted > *limit)
        {
            return stop(proposal, shown::too_many(limit, wanted), true);
        }
        if let Some(path) = &self.out {
            Plan::of(&found, &settings.scope).write(path)?;
            let apply = Command::ours("reap").flag("plan", &path.to_string_lossy());
            if has_work {
                proposal.append(shown::saved(
                    path,
                    apply
                        .restricted_as(&settings)
                        .acting_as(&connected.identity),
                ));
            }
            return stop(proposal, Printout::default(), false);
        }
        if !has_work {
            return stop(proposal, Printout::default(), false);
        }
        if settings.mode == Mode::Report {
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

        sweep_all(context, &connected, &mut found, &settings).await?;
        let mut printout = shown::list(&found);
        printout.append(shown::reaped(&found));
        let has_leftovers = found.with_fate(Fate::Left).next().is_some();
        account::conclude(
            context,
            &found,
            printout,
            Printout::default(),
            &settings,
            has_leftovers,
        )
    }

    async fn by_age(&self, context: &Context, settings: &Settings) -> Result<(Connected, Account)> {
        let regions = account::regions(context, &self.aws, self.all_regions, settings).await?;
        let connected = account::connect(context, &self.aws, regions, settings).await?;
        let sparing = Sparing {
            younger_than: self.older_than,
            ..Sparing::default()
        };
        let mut found = connected.census(context, settings, &sparing).await;
        for candidate in found.regions.iter_mut().flat_map(|it| &mut it.candidates) {
            candidate.plan_unless_young();
        }
        Ok((connected, found))
    }

    async fn as_saved(
        &self,
        path: &Path,
        context: &Context,
        settings: &Settings,
    ) -> Result<(Connected, Account)> {
        let cannot_use = || format!("cannot use the plan {}", path.display());
        let read = || Plan::read(state::decoded(File::open(path)?)?);
        let plan = read().with_context(cannot_use)?;
        // A file turns nothing on.
        let lacking = plan
            .kinds()
            .into_iter()
            .filter(|it| !settings.scope.removes(*it));
        let lacking = Vec::from_iter(lacking.map(|it| it.plural())).join(",");
        if !lacking.is_empty() {
            return Err(usage(format!(
                "the plan was made with `--also-remove {lacking}`; give that here too"
            )));
        }
        let connected = account::connect(context, &self.aws, plan.regions(), settings).await?;
        ensure!(
            plan.account_id == connected.account_id,
            "{}: it is for account {}, and the caller is in account {}; choose other credentials, with `--profile` or `--role-arn`",
            cannot_use(),
            plan.account_id,
            connected.account_id
        );
        let sparing = Sparing {
            keeps: plan.keeps(),
            ..Sparing::default()
        };
        let mut found = connected.census(context, settings, &sparing).await;
        for candidate in found.regions.iter_mut().flat_map(|it| &mut it.candidates) {
            candidate.plan_as_saved(plan.listed(&candidate.entry.survey).as_ref());
        }
        Ok((connected, found))
    }
}

async fn sweep_all(
    context: &Context,
    connected: &Connected,
    found: &mut Account,
    settings: &Settings,
) -> Result<()> {
    let interrupts = (context.listen)()?;
    let clusters = found.with_fate(Fate::Planned).count();
    let [ended, removed] = [(); 2].map(|()| Arc::new(AtomicUsize::new(0)));
    let line = {
        let (ended, removed) = (ended.clone(), removed.clone());
        move || shown::progress(ended.load(Relaxed), clusters, removed.load(Relaxed))
    };
    let listener: Arc<Listener> = {
        let (console, line) = (context.console.clone(), line.clone());
        Arc::new(move |news| {
            removed.fetch_add(usize::from(matches!(news, Progress::Removed(_))), Relaxed);
            console.status(&line());
        })
    };
    // A killed job leaves no report, so its log must show what went.
    let note_end = |outcome: &Outcome| {
        ended.fetch_add(1, Relaxed);
        if !context.console.is_live() {
            context
                .console
                .say_line(&format!("{}: {}", line(), shown::ended(outcome)));
        }
    };
    let sweeps = found.regions.iter_mut().filter_map(|region| {
        let client = connected.clients.get(&region.name)?.as_ref().ok()?;
        Some(reap::sweep(
            client,
            &mut region.candidates,
            settings,
            &listener,
            &note_end,
            &interrupts.stop,
        ))
    });
    join_all(sweeps).await;
    Ok(())
}
