//! `destroy`: `terraform destroy` with the guard's watch beside it, whatever the configuration.

mod arguments;
mod attempts;
mod child;
pub mod forgetting;
mod guards;
mod proposal;
mod rounds;
mod selection;
mod stages;
mod steps;
mod terragrunt;
#[cfg(test)]
mod tests;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::cli::flags::AwsFlags;
use crate::cli::scope_flags::ScopeFlags;
use crate::handover::Handover;
use crate::report::console::{Printout, destroy};
use crate::report::json;
use crate::shell::context::Context;
use crate::shell::exit::{self, Exit, usage};
use crate::shell::terraform::Terraform;
use crate::state::{Plan, State};
use crate::sweep::model::Kind;
use crate::sweep::run::outcome::Outcome;
use arguments::TerraformArguments;
use child::{Runner, private_folder};
use proposal::Proposal;
use rounds::{Record, Rounds};
use steps::{Program, Steps};
use watch::Watch;

pub use arguments::separated;
pub use terragrunt::Shim;

#[derive(Args)]
#[command(
    mut_arg("vpc_id", |flag| flag.help("Watch only this VPC. With `--cluster-name`, state need not have the cluster")),
    mut_arg("also_remove", |flag| {
        let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
        flag.help(format!("{help}. Also node_groups or fargate_profiles, for those outside state"))
    }),
    after_help = "\
Examples:
  terraform-provider-cleanup destroy
  terraform-provider-cleanup destroy -auto-approve -var-file=ci.tfvars
  terraform-provider-cleanup destroy --also-remove node_groups
  terraform-provider-cleanup destroy --tf-binary terragrunt --all

Once Terraform has started, the exit code is Terraform's."
)]
pub struct Destroy {
    /// Flags of `terraform destroy`, and `-chdir`. The `--` may be left out
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,
    /// The same as `-auto-approve`
    #[arg(long, short)]
    yes: bool,
    /// Save state, and forget the cluster's Kubernetes and Helm entries that cannot be deleted
    #[arg(long)]
    forget_kubernetes: bool,
    /// With Terragrunt, every unit below this directory, as `run --all`
    #[arg(long, conflicts_with_all = ["vpc_id", "cluster_name"])]
    all: bool,
    #[command(flatten)]
    terraform: Terraform,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    aws: AwsFlags,
    /// The kinds of `--also-remove` that only a plan can unlock.
    #[arg(skip)]
    part_kinds: BTreeSet<Kind>,
    /// The command line, up to Terraform's flags.
    #[arg(skip)]
    pub own_words: Vec<String>,
    /// Set when Terragrunt runs this in Terraform's place.
    #[arg(skip)]
    shim: Option<Shim>,
}

impl Destroy {
    pub fn stand_in_for_terraform(&mut self, shim: Shim) {
        // Terragrunt passes the approval on, or adds its own.
        (self.terraform.program, self.all, self.yes) = (shim.program.clone().into(), false, false);
        self.shim = Some(shim);
    }

    pub async fn run(mut self, context: &Context) -> Result<Exit> {
        let mut arguments = self.check(context)?;
        let runs_terragrunt = terragrunt::is_terragrunt(&self.terraform) && self.shim.is_none();
        let folder = private_folder()?;
        if !runs_terragrunt {
            // Before signals are caught, since a pipe may never end.
            arguments.copy_pipes_to(folder.path())?;
        }
        let interrupts = (context.listen)()?;
        let runner = Runner {
            terraform: &self.terraform,
            interrupts: &interrupts,
            context,
            hears_echoes: self.shim.is_some(),
        };
        if runs_terragrunt {
            let (exit, reports) = terragrunt::run(&self, arguments.auto_approve, &runner).await?;
            self.publish(&json::of_units(reports), context);
            return Ok(exit);
        }
        let steps = Program::new(runner, &arguments, folder.path()).await?;
        self.carry_out(&steps, &arguments, folder.path(), &interrupts.stop, context)
            .await
    }

    fn check(&mut self, context: &Context) -> Result<TerraformArguments> {
        self.part_kinds = self.scope.take_kinds_needing_plan();
        self.scope.check(&self.aws)?;
        let mut arguments =
            TerraformArguments::split(&self.arguments, |name| context.environment.get(name))?;
        arguments.auto_approve |= self.yes;
        if self.all && !terragrunt::is_terragrunt(&self.terraform) {
            return Err(usage(
                "`--all` is Terragrunt's; add `--tf-binary terragrunt`",
            ));
        }
        if self.forget_kubernetes && arguments.has_own_state() {
            return Err(usage(
                "`--forget-kubernetes` works on the backend's state, and not with `-state`",
            ));
        }
        if arguments.is_unattended && !arguments.auto_approve {
            return Err(usage(
                "with `-input=false` or `-json` nobody can be asked; add `-auto-approve`",
            ));
        }
        Ok(arguments)
    }

    async fn carry_out(
        &self,
        steps: &impl Steps,
        arguments: &TerraformArguments,
        folder: &Path,
        interrupted: &CancellationToken,
        context: &Context,
    ) -> Result<Exit> {
        let approved = self.approval(steps, arguments, interrupted, context).await;
        if !matches!(approved, Ok(Ok(_))) {
            // An earlier report must not pass for this run's.
            self.publish(&json::of_destroy(&[], 0, &[], &[]), context);
        }
        let (plan, proposal) = match approved? {
            Ok(approved) => approved,
            Err(exit) => return Ok(exit),
        };
        let (handover, stack) = (
            Handover::in_folder(folder),
            std::path::absolute(Path::new(".").join(arguments.folder()))?,
        );
        let mut rounds = Rounds {
            command: self,
            approved: &plan,
            proposal: &proposal,
            steps,
            handover: &handover,
            stack: terragrunt::unit_of(&stack),
            interrupted,
            context,
            watches: proposal
                .watched
                .iter()
                .map(|it| Watch::new(it, &context.console, &handover))
                .collect(),
            record: Record::default(),
        };
        let applied = rounds.run().await;
        let mut outcomes = Vec::from_iter(rounds.watches.into_iter().map(|it| it.outcome));
        Outcome::share_out_blockers(&mut outcomes);
        self.conclude(&proposal, &outcomes, &rounds.record, &stack, context);
        applied
    }

    /// The inner error is the exit code of a plan that failed or was declined.
    async fn approval(
        &self,
        steps: &impl Steps,
        arguments: &TerraformArguments,
        interrupted: &CancellationToken,
        context: &Context,
    ) -> Result<Result<(Plan, Proposal), Exit>> {
        let planned = self.first_plan(steps, interrupted, context).await?;
        if planned != Exit::CLEAR {
            return Ok(Err(planned));
        }
        let shown = match steps.show().await {
            Err(error) if interrupted.is_cancelled() || may_have_guard(steps).await => {
                return Err(error.context(destroy::CANNOT_SHOW));
            }
            shown => shown,
        };
        let agreement = async {
            let (plan, proposal) = match shown {
                Ok(plan) => {
                    ensure!(
                        !plan.errored,
                        "the plan is incomplete, so nothing was destroyed"
                    );
                    let proposal =
                        Proposal::of(self, &plan, steps, arguments.slots(), context).await?;
                    (plan, proposal)
                }
                // Terraform can still apply it.
                Err(error) => {
                    context.console.say(&destroy::cannot_watch(&error));
                    Default::default()
                }
            };
            let agreed =
                arguments.auto_approve || plan.is_empty || context.confirm(destroy::QUESTION).await;
            anyhow::Ok(agreed.then_some((plan, proposal)))
        };
        let agreement = interrupted.run_until_cancelled(agreement).await;
        let Some(approved) = agreement.context("interrupted; nothing was destroyed")?? else {
            context.console.say(&Printout::of_text(destroy::DECLINED));
            return Ok(Err(Exit::ERROR));
        };
        Ok(Ok(approved))
    }

    /// Where Kubernetes cannot be reached, the plan fails as it refreshes.
    async fn first_plan(
        &self,
        steps: &impl Steps,
        interrupted: &CancellationToken,
        context: &Context,
    ) -> Result<Exit> {
        let planned = steps.plan(&[], true).await?;
        if planned == Exit::CLEAR || interrupted.is_cancelled() {
            return Ok(planned);
        }
        let pulled = steps.pull_state().await.unwrap_or_default();
        if State::read(pulled.as_slice(), "state")
            .unwrap_or_default()
            .kubernetes_addresses()
            .is_empty()
        {
            Ok(planned)
        } else if self.forget_kubernetes {
            context.console.say(&destroy::planning_without_refresh());
            steps.plan(&[], false).await
        } else {
            context.console.say(&destroy::could_forget());
            Ok(planned)
        }
    }

    /// Standard output is Terraform's, and so is the exit code.
    fn conclude(
        &self,
        proposal: &Proposal,
        outcomes: &[Outcome],
        record: &Record,
        stack: &Path,
        context: &Context,
    ) {
        let report = |outcomes: &[Outcome]| {
            json::of_destroy(outcomes, record.rounds, &record.forgotten, &record.backups)
        };
        let mut printout = destroy::forgotten(&record.forgotten);
        let mut of_guards: BTreeMap<PathBuf, Vec<Outcome>> = BTreeMap::new();
        for (watched, outcome) in proposal.watched.iter().zip(outcomes) {
            printout.append(destroy::result(outcome));
            if let Some(path) = watched
                .report_path
                .as_ref()
                .filter(|_| self.scope.report_path().is_none())
            {
                of_guards
                    .entry(stack.join(path))
                    .or_default()
                    .push(outcome.clone());
            }
        }
        if !printout.is_empty() {
            context.console.say_line("");
            context.console.say(&printout);
            context.console.summarize(&printout);
        }
        for (path, outcomes) in of_guards {
            write(&path, &report(&outcomes), context);
        }
        self.publish(&report(outcomes), context);
    }

    fn publish(&self, report: &Value, context: &Context) {
        if let Some(shim) = &self.shim {
            if let Err(error) = shim.hand_in(report) {
                exit::report(&error, &context.console);
            }
            return;
        }
        if context.console.json {
            context.console.print_json(report);
        }
        if let Some(path) = self.scope.report_path() {
            write(&path, report, context);
        }
    }
}

/// Only the plan shows a guard's block, whose keeps must hold.
async fn may_have_guard(steps: &impl Steps) -> bool {
    let pulled = steps.pull_state().await.unwrap_or_default();
    !State::read(pulled.as_slice(), "state").is_ok_and(|it| it.all_guards().is_empty())
}

/// A report that cannot be written does not change Terraform's result.
fn write(path: &Path, report: &Value, context: &Context) {
    if let Err(error) = json::write_document(path, report)
        .with_context(|| format!("cannot write the report {}", path.display()))
    {
        exit::report(&error, &context.console);
    }
}
