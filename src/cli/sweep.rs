//! `sweep`: removes what a cluster has left. It does not wait for a live one.

use anyhow::Result;
use clap::Args;
use futures::future::join_all;

use super::flags::{AwsFlags, StateFlags};
use super::scan;
use super::scope_flags::ScopeFlags;
use crate::report::console::{Printout, sweep};
use crate::report::json;
use crate::select::job::Job;
use crate::select::{Resolver, census};
use crate::shell::context::{Context, write_report};
use crate::shell::exit::{Exit, usage};
use crate::shell::progress;
use crate::sweep::config::settings::Mode;
use crate::sweep::model::Phase;
use crate::sweep::run::endings::Patience;
use crate::sweep::run::outcome::{Ending, Outcome};

#[derive(Args)]
#[command(after_help = "\
Examples:
  # In the stack's directory, after a failed destroy
  terraform-provider-cleanup sweep

  # With no state and no question
  terraform-provider-cleanup sweep --yes \\
    --vpc-id vpc-0123456789abcdef0 --cluster-name demo

Exit codes: 0 clear, 1 error, 2 usage, 3 leftovers left")]
pub struct Sweep {
    /// Do not show the list and ask first
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    state: StateFlags,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    aws: AwsFlags,
}

impl Sweep {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        self.scope.check(&self.aws)?;
        self.scope.check_report_spares(&self.state.files)?;
        if !self.yes && !context.is_attended {
            return Err(usage(
                "there is no terminal to ask on; see the list with `scan`, then give `--yes`",
            ));
        }
        let state = self.state.read_unless(self.scope.vpc_id.as_deref())?;
        let mut jobs = Resolver::new(context, &state, &self.scope, &self.aws)
            .jobs_or_dead_names()
            .await?;
        if !self.yes && !ask(&mut jobs, context).await? {
            context.console.say(&Printout::of_text(sweep::DECLINED));
            return Ok(Exit::ERROR);
        }

        let interrupts = (context.listen)()?;
        let sweeps = jobs.into_iter().map(async |job| {
            let listener = progress::alone(&context.console, &job);
            let mut sweeper = job.sweeper(listener);
            sweeper.sweep(Patience::None, &interrupts.stop).await
        });
        let mut outcomes = join_all(sweeps).await;
        Outcome::share_out_blockers(&mut outcomes);

        let (mut printout, mut remarks) = (Printout::default(), Printout::default());
        for outcome in &outcomes {
            printout.append(sweep::result(outcome));
            if self.scope.cluster_name.is_some() {
                remarks.append(crate::report::console::scan::unknown_name(outcome));
            }
            remarks.append(sweep::remarks(outcome));
        }
        context
            .console
            .conclude(printout, remarks, || json::report(&outcomes));
        write_report(self.scope.report_path().as_deref(), &outcomes)?;
        Ok(Exit::worst(outcomes.iter().map(exit)))
    }
}

/// Shows what would go, and returns whether to go on. A job with nothing to show may remove nothing.
async fn ask(jobs: &mut [Job], context: &Context) -> Result<bool> {
    let mut printout = Printout::default();
    for job in jobs
        .iter_mut()
        .filter(|job| job.mode != Mode::Report && !job.scope.can_only_report())
    {
        match preview(job, context).await? {
            Some(preview) => printout.append(sweep::proposal(&preview)),
            None => job.limits.max_deletions = Some(0),
        }
    }
    if printout.is_empty() {
        return Ok(true);
    }
    context.console.say(&printout);
    Ok(context.confirm(sweep::QUESTION).await)
}

/// `None` when a sweep would have nothing to do.
async fn preview(job: &Job, context: &Context) -> Result<Option<Outcome>> {
    let survey = census::survey(job, context).await?;
    if survey
        .status
        .as_ref()
        .is_none_or(|status| status.phase != Phase::Alive)
    {
        return Ok((!survey.findings.pending(&job.scope).is_empty()).then_some(survey));
    }
    // A survey lists what a live cluster still needs.
    let dry_run = census::succeeded(job.dry_run(context).await)?;
    let has_work = dry_run.findings.removable().next().is_some();
    Ok(has_work.then_some(dry_run))
}

fn exit(outcome: &Outcome) -> Exit {
    match outcome.ending {
        Ending::Clear | Ending::Idle => Exit::CLEAR,
        Ending::Surveyed if outcome.mode == Mode::Report || !outcome.scope.has_owner() => {
            scan::exit(outcome)
        }
        Ending::Failed(_) | Ending::Interrupted => Exit::ERROR,
        Ending::Surveyed
        | Ending::Blocked
        | Ending::StayedAlive
        | Ending::NameInUse
        | Ending::Protected
        | Ending::TimedOut(_)
        | Ending::TooMany { .. } => Exit::LEFTOVERS,
    }
}
