//! `sweep`: removes what a cluster has left. It does not wait for a live one.

use anyhow::Result;
use clap::Args;
use futures::future::join_all;
use tokio_util::sync::CancellationToken;

use super::context::{Context, write_report};
use super::exit::{Exit, usage};
use super::flags::{AwsFlags, ScopeFlags, StateFlags};
use super::target::{Resolver, Target};
use super::{census, progress};
use crate::report::console::{Page, sweep};
use crate::report::json;
use crate::sweep::outcome::{Ending, Outcome};
use crate::sweep::phase::Phase;
use crate::sweep::settings::Limits;
use crate::sweep::sweeper::{Patience, Sweeper};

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
        if !self.yes && !context.is_attended {
            return Err(usage(
                "there is no terminal to ask on; see the list with `scan`, then give `--yes`",
            ));
        }
        let state = self.state.read_unless(self.scope.vpc_id.as_deref())?;
        let mut targets = Resolver::new(context, &state, &self.scope, &self.aws)
            .targets()
            .await?;
        if !self.yes && !ask(&mut targets, context).await? {
            context.console.say(&Page::of_text(sweep::DECLINED));
            return Ok(Exit::ERROR);
        }

        let interrupts = (context.listen)()?;
        let sweeps = targets.into_iter().map(|target| {
            let listener = progress::alone(&context.console, &target);
            Sweeper::new(target.client, target.scope, listener).sweep(
                target.limits,
                Patience::None,
                &interrupts.stop,
            )
        });
        let outcomes = join_all(sweeps).await;

        let (mut page, mut remarks) = (Page::default(), Page::default());
        for outcome in &outcomes {
            page.append(sweep::result(outcome));
            remarks.append(sweep::remarks(outcome));
        }
        context
            .console
            .conclude(page, remarks, || json::report(&outcomes));
        write_report(self.scope.report_path().as_deref(), &outcomes)?;
        Ok(Exit::worst(outcomes.iter().map(exit)))
    }
}

/// Shows what would go, and returns whether to go on. A target with nothing to show may remove nothing.
async fn ask(targets: &mut [Target], context: &Context) -> Result<bool> {
    let mut page = Page::default();
    for target in targets
        .iter_mut()
        .filter(|target| !target.scope.can_only_report())
    {
        match preview(target, context).await? {
            Some(preview) => page.append(sweep::proposal(&preview)),
            None => target.limits.max_deletions = Some(0),
        }
    }
    if page.is_empty() {
        return Ok(true);
    }
    context.console.say(&page);
    Ok(context.confirm(sweep::QUESTION).await)
}

/// `None` when a sweep would have nothing to do.
async fn preview(target: &Target, context: &Context) -> Result<Option<Outcome>> {
    let survey = census::survey(target, context).await?;
    if survey
        .vitals
        .as_ref()
        .is_none_or(|vitals| vitals.phase != Phase::Alive)
    {
        return Ok((!survey.findings.pending(&target.scope).is_empty()).then_some(survey));
    }
    // A survey lists what a live cluster still needs. A sweep that may remove nothing lists what would go now.
    let limits = Limits {
        max_deletions: Some(0),
        ..target.limits
    };
    let sweeper = Sweeper::new(
        target.client.clone(),
        target.scope.clone(),
        progress::silent(),
    );
    let rehearsal = sweeper
        .sweep(limits, Patience::None, &CancellationToken::new())
        .await;
    Ok(matches!(rehearsal.ending, Ending::TooMany { .. }).then_some(rehearsal))
}

fn exit(outcome: &Outcome) -> Exit {
    match outcome.ending {
        Ending::Clear | Ending::Idle => Exit::CLEAR,
        Ending::Failed(_) | Ending::Interrupted => Exit::ERROR,
        Ending::Surveyed
        | Ending::Blocked
        | Ending::StayedAlive
        | Ending::TimedOut(_)
        | Ending::TooMany { .. } => Exit::LEFTOVERS,
    }
}
