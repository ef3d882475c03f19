//! `destroy`: `terraform destroy` with the guard's watch beside it, whatever the configuration.

mod arguments;
mod selection;
mod stages;
mod steps;
#[cfg(test)]
mod tests;
mod watch;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use futures::future::join_all;
use tokio_util::sync::CancellationToken;

use super::context::{Context, write_report};
use super::exit::{self, Exit, usage};
use super::flags::AwsFlags;
use super::job::{Job, Resolver};
use super::scope_flags::ScopeFlags;
use super::terraform::Terraform;
use crate::report::console::{Printout, destroy};
use crate::report::json;
use crate::state::Plan;
use crate::sweep::run::outcome::Outcome;
use arguments::TerraformArguments;
use steps::Steps;
use watch::Watch;

#[derive(Args)]
#[command(
    mut_arg("vpc_id", |flag| flag.help("Watch only this VPC. With `--cluster-name`, state need not have the cluster")),
    after_help = "\
Examples:
  terraform-provider-cleanup destroy
  terraform-provider-cleanup destroy -- -auto-approve -var-file=ci.tfvars
  terraform-provider-cleanup destroy --tf-binary tofu --also-remove volumes

Once Terraform has started, the exit code is Terraform's."
)]
pub struct Destroy {
    /// Arguments of `terraform destroy`, and `-chdir`
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,

    /// The same as `-- -auto-approve`
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    terraform: Terraform,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    aws: AwsFlags,
}

/// A scope that will be watched.
struct WatchedScope {
    job: Job,
    /// The guard that lends its arguments.
    guard: Option<String>,
    report_path: Option<PathBuf>,
}

/// What the user is asked to agree to, besides the plan.
struct Proposal {
    watched_scopes: Vec<WatchedScope>,
    guards_off: bool,
    /// The addresses of clusters to destroy before the rest.
    first: Vec<String>,
}

impl Destroy {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        self.scope.check(&self.aws)?;
        let mut arguments =
            TerraformArguments::split(&self.arguments, |name| context.environment.get(name))?;
        arguments.auto_approve |= self.yes;
        if arguments.is_unattended && !arguments.auto_approve {
            return Err(usage(
                "with `-input=false` or `-json` nobody can be asked; add `-auto-approve`",
            ));
        }
        let interrupts = (context.listen)()?;
        let steps = Steps::new(&self.terraform, &arguments, &interrupts, context).await?;
        let planned = steps.plan(&[]).await?;
        if planned != Exit::CLEAR {
            return Ok(planned);
        }
        let plan = steps.show().await?;
        let apply = async |proposal: &Proposal| {
            stages::apply(&steps, &plan, &proposal.first, proposal.guards_off).await
        };
        self.carry_out(&plan, &arguments, apply, &interrupts.stop, context)
            .await
    }

    async fn carry_out(
        &self,
        plan: &Plan,
        arguments: &TerraformArguments,
        apply: impl AsyncFnOnce(&Proposal) -> Result<Exit>,
        interrupted: &CancellationToken,
        context: &Context,
    ) -> Result<Exit> {
        ensure!(
            !plan.errored,
            "the plan is incomplete, so nothing was destroyed"
        );
        let agreement = async {
            let proposal = self.proposal(plan, arguments, context).await?;
            let agreed =
                arguments.auto_approve || plan.is_empty || context.confirm(destroy::QUESTION).await;
            anyhow::Ok(agreed.then_some(proposal))
        };
        let agreement = interrupted.run_until_cancelled(agreement).await;
        let Some(proposal) = agreement.context("interrupted; nothing was destroyed")?? else {
            context.console.say(&Printout::of_text(destroy::DECLINED));
            return Ok(Exit::ERROR);
        };

        let (applied, outcomes) = watch_while(
            apply(&proposal),
            &proposal.watched_scopes,
            interrupted,
            context,
        )
        .await;
        let guards_are_spent = proposal.guards_off && !matches!(applied, Ok(Exit::CLEAR));
        self.conclude(
            &proposal.watched_scopes,
            &outcomes,
            guards_are_spent,
            context,
        );
        applied
    }

    /// Settles the proposal, and says what it is.
    async fn proposal(
        &self,
        plan: &Plan,
        arguments: &TerraformArguments,
        context: &Context,
    ) -> Result<Proposal> {
        let resolver = Resolver::new(context, &plan.prior_state, &self.scope, &self.aws);
        let selection = selection::select(plan, &resolver, &self.scope)?;
        if selection.watched.is_empty() && selection.unwatched.is_empty() {
            context.console.say(&destroy::no_scope());
        }
        for (scope, why) in &selection.unwatched {
            context.console.say(&destroy::not_watching(scope, *why));
        }
        let mut watched_scopes = Vec::new();
        for (draft, guard) in selection.watched {
            let stack = arguments.chdir.clone().unwrap_or_default();
            let report_path = draft
                .settings
                .report_path
                .as_ref()
                .map(|path| stack.join(path));
            let mut job = resolver.confirm(draft).await?;
            let doomed = plan.deleted_ids();
            job.scope.outlasting = job
                .scope
                .managed
                .keys()
                .filter(|id| !doomed.contains_key(*id))
                .cloned()
                .collect();
            context.console.say(&destroy::watching(
                &job.scope,
                &job.client.caller.region,
                guard.as_deref(),
            ));
            watched_scopes.push(WatchedScope {
                job,
                guard,
                report_path,
            });
        }
        let jobs = Vec::from_iter(watched_scopes.iter().map(|watched| &watched.job));
        let first = stages::clusters_first(&jobs, plan, arguments.slots(), context).await;
        if !first.is_empty() {
            context.console.say(&destroy::in_two_stages(&first));
        }
        Ok(Proposal {
            watched_scopes,
            guards_off: selection.guards_off,
            first,
        })
    }

    /// Standard output is Terraform's, and so is the exit code.
    fn conclude(
        &self,
        watched_scopes: &[WatchedScope],
        outcomes: &[Outcome],
        guards_are_spent: bool,
        context: &Context,
    ) {
        let mut printout = Printout::default();
        let mut reports: BTreeMap<PathBuf, Vec<Outcome>> = self
            .scope
            .report_path()
            .map(|path| (path, Vec::new()))
            .into_iter()
            .collect();
        for (watched, outcome) in watched_scopes.iter().zip(outcomes) {
            printout.append(destroy::result(outcome));
            if let Some(guard) = watched.guard.as_ref().filter(|_| guards_are_spent) {
                printout.append(destroy::guard_is_spent(guard, outcome));
            }
            if let Some(path) = self.scope.report_path().or(watched.report_path.clone()) {
                reports.entry(path).or_default().push(outcome.clone());
            }
        }
        if !printout.is_empty() {
            context.console.say_line("");
            context.console.say(&printout);
            context.console.summarize(&printout);
        }
        if context.console.json {
            context.console.print_json(&json::report(outcomes));
        }
        for (path, outcomes) in reports {
            if let Err(error) = write_report(Some(&path), &outcomes) {
                exit::report(&error, &context.console);
            }
        }
    }
}

async fn watch_while(
    apply: impl Future<Output = Result<Exit>>,
    watched_scopes: &[WatchedScope],
    interrupted: &CancellationToken,
    context: &Context,
) -> (Result<Exit>, Vec<Outcome>) {
    let mut watches = Vec::from_iter(
        watched_scopes
            .iter()
            .map(|watched| Watch::new(watched.job.clone(), &context.console)),
    );
    let stop = interrupted.child_token();
    let apply = async {
        let applied = apply.await;
        stop.cancel();
        applied
    };
    let (applied, _) = futures::join!(
        apply,
        join_all(watches.iter_mut().map(|watch| watch.run(&stop)))
    );
    if matches!(applied, Ok(Exit::CLEAR)) {
        join_all(watches.iter_mut().map(|watch| watch.finish(interrupted))).await;
    }
    (
        applied,
        watches.into_iter().map(Watch::into_outcome).collect(),
    )
}
