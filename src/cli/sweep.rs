//! `sweep`: removes what a cluster has left. It does not wait for a live one.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use clap::Args;

use super::flags::StateFlags;
use super::{directory, scan};
use crate::report::console::{Printout, sweep};
use crate::report::{Voice, ending, usage};
use crate::select::{AwsFlags, Flags, Input};
use crate::shell::context::Context;
use crate::shell::exit::Exit;
use crate::shell::progress;
use crate::sweep::model::{Mode, Phase};
use crate::sweep::run::fleet::{self, Action};
use crate::sweep::run::outcome::{Ending, Outcome};
use crate::sweep::run::sweeper::ReadyJob;
use crate::terraform::program::Terraform;

#[derive(Args)]
#[command(after_help = "\
Examples:
  # In the stack's directory, after a failed destroy
  terraform-provider-cleanup sweep

  # What it would remove
  terraform-provider-cleanup sweep --dry-run

  # Without state, and without being asked
  terraform-provider-cleanup sweep --yes \\
    --vpc-id vpc-0123456789abcdef0 --cluster-name demo

Exit codes: 0 done, 1 error, 2 usage, 3 leftovers left")]
pub struct Sweep {
    /// Do not show the list and ask first
    #[arg(long, short)]
    yes: bool,
    /// Show what would be removed now, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pub state: StateFlags,
    #[command(flatten)]
    pub scope: Flags,
    #[command(flatten)]
    aws: AwsFlags,
}

impl Sweep {
    pub async fn run(mut self, context: &Context) -> Result<Exit> {
        self.scope.check(&self.aws)?;
        if !self.yes && !self.dry_run && !context.is_attended {
            return Err(usage(
                "there is no terminal to ask on; see the list with `--dry-run`, then give `--yes`",
            ));
        }
        let nearby = |terraform: &Terraform| directory::state(terraform, context);
        let (state, more) = self
            .state
            .read_or_find_vpc(&mut self.scope, &self.aws, nearby, context)
            .await?;
        let selection = context
            .select(
                Input::State(&state),
                context.request(&self.scope, &self.aws).bound_by(&more),
            )
            .await?;
        let mut jobs = selection.ready_jobs();
        if self.dry_run {
            return self.show(jobs, context).await;
        }
        if !self.yes && !ask(&mut jobs, context).await? {
            bail!(sweep::DECLINED);
        }

        let interrupts = (context.listen)()?;
        let listener = |job: &ReadyJob| progress::alone(&context.console, job);
        let outcomes = fleet::run(jobs, Action::Sweep, listener, &interrupts.stop).await;

        let (mut printout, mut remarks) = (Printout::default(), Printout::default());
        for outcome in &outcomes {
            printout.append(sweep::result(outcome));
            if self.scope.cluster_name.is_some() {
                remarks.append(crate::report::console::scan::unknown_name(outcome));
            }
            remarks.append(sweep::remarks(outcome));
        }
        context.conclude_with(&outcomes, printout, remarks, &self.scope)?;
        Ok(Exit::worst(outcomes.iter().map(exit)))
    }

    async fn show(&self, jobs: Vec<ReadyJob>, context: &Context) -> Result<Exit> {
        let outcomes = context.look(jobs, Action::DryRun).await;
        let (mut printout, mut errors) = (Printout::default(), Printout::default());
        for outcome in &outcomes {
            match ending::error(outcome, Voice::CommandLine) {
                Some(error) => errors.append(Printout::of_notices([&error])),
                None => printout.append(sweep::proposal(outcome)),
            }
        }
        printout.append(Printout::of_text(sweep::DRY_RUN));
        context.conclude_with(&outcomes, printout, errors, &self.scope)?;
        Ok(Exit::worst(outcomes.iter().map(scan::exit)))
    }
}

/// Shows what would go, and returns whether to go on. A job with nothing to show is forbidden to remove anything,
/// since the user has approved nothing for it.
async fn ask(jobs: &mut [ReadyJob], context: &Context) -> Result<bool> {
    let mut printout = Printout::default();
    let may_remove = |it: &&mut ReadyJob| {
        it.job.restrictions.mode == Mode::Delete && !it.job.scope.can_only_report()
    };
    for ready in jobs.iter_mut().filter(may_remove) {
        match preview(ready, context).await? {
            Some(preview) => printout.append(sweep::proposal(&preview)),
            None => ready.job.restrictions.only = Some(BTreeSet::new()),
        }
    }
    if printout.is_empty() {
        return Ok(true);
    }
    context.console.say(&printout);
    Ok(context.confirm(sweep::QUESTION).await)
}

/// `None` when a sweep would have nothing to do.
async fn preview(ready: &ReadyJob, context: &Context) -> Result<Option<Outcome>> {
    let look = async |action| ending::succeeded(context.look(vec![ready.clone()], action).await);
    let survey = look(Action::Survey).await?.pop();
    let is_alive = |it: &Outcome| {
        it.status
            .as_ref()
            .is_some_and(|it| it.phase == Phase::Alive)
    };
    if !survey.as_ref().is_some_and(is_alive) {
        let has_work = |it: &Outcome| {
            !it.findings.pending(&it.scope).is_empty() || it.findings.to_tag().next().is_some()
        };
        return Ok(survey.filter(has_work));
    }
    // A survey judges a live cluster as if it were gone. A dry run shows what can be removed now.
    let dry_run = look(Action::DryRun).await?.pop();
    Ok(dry_run.filter(|it| it.findings.removable().next().is_some()))
}

fn exit(outcome: &Outcome) -> Exit {
    match outcome.ending {
        Ending::Clear | Ending::Idle if outcome.unapproved().next().is_none() => Exit::CLEAR,
        Ending::Surveyed
            if outcome.restrictions.mode == Mode::Report || !outcome.scope.has_owner() =>
        {
            scan::exit(outcome)
        }
        Ending::Failed(_) | Ending::Interrupted => Exit::ERROR,
        Ending::Clear
        | Ending::Idle
        | Ending::Surveyed
        | Ending::Blocked
        | Ending::StayedAlive
        | Ending::NameInUse
        | Ending::Protected
        | Ending::TimedOut(_)
        | Ending::TooMany { .. } => Exit::LEFTOVERS,
    }
}
