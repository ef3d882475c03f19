//! One run of `destroy`, from the first plan to the report.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use tokio_util::sync::CancellationToken;

use super::command::Destroy;
use super::proposal::Proposal;
use super::rounds::{Record, Rounds};
use super::shim::Shim;
use super::steps::{Program, Steps, pull_quietly};
use super::terragrunt;
use super::watch::Watch;
use crate::handover::Handover;
use crate::report::console::{Printout, destroy};
use crate::report::document::DestroyReport;
use crate::report::usage;
use crate::shell::context::Context;
use crate::shell::exit::{self, Exit};
use crate::state::Plan;
use crate::sweep::kinds::spec::Removal;
use crate::sweep::run::fleet;
use crate::sweep::run::outcome::Outcome;
use crate::terraform::arguments::TerraformArguments;
use crate::terraform::child::{Runner, private_folder};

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
            // Read pipes before signals are caught, so that Ctrl-C still works if one never ends.
            arguments.copy_pipes_to(folder.path())?;
        }
        let interrupts = (context.listen)()?;
        let runner = Runner {
            terraform: &self.terraform,
            interrupts: &interrupts,
            context,
            gets_repeated_signals: self.shim.is_some(),
        };
        if runs_terragrunt {
            let (exit, reports) = terragrunt::run(&self, arguments.auto_approve, &runner).await?;
            self.publish(&DestroyReport::of_units(reports), context);
            return Ok(exit);
        }
        let steps = Program::new(runner, &arguments, folder.path())?;
        self.carry_out(&steps, &arguments, folder.path(), &interrupts.stop, context)
            .await
    }

    pub fn check(&mut self, context: &Context) -> Result<TerraformArguments> {
        self.part_kinds = self.scope.take_kinds(Removal::WithCluster);
        self.scope.check(&self.aws)?;
        let mut arguments =
            TerraformArguments::split(&self.arguments, |name| context.environment.get(name))?;
        arguments.auto_approve |= self.yes;
        if self.all && !terragrunt::is_terragrunt(&self.terraform) {
            return Err(usage(
                "`--all` is Terragrunt's; add `--tf-binary terragrunt`",
            ));
        }
        if self.forget_kubernetes && arguments.own_state().is_some() {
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

    pub async fn carry_out(
        &self,
        steps: &impl Steps,
        arguments: &TerraformArguments,
        folder: &Path,
        interrupted: &CancellationToken,
        context: &Context,
    ) -> Result<Exit> {
        let approved = self.approval(steps, arguments, interrupted, context).await;
        if !matches!(approved, Ok(Ok(_)))
            && let Some(run) = steps.remote_run()
        {
            context.console.say(&destroy::remote_run_is_open(&run));
        }
        let (plan, proposal) = match approved? {
            Ok(approved) => approved,
            Err(exit) => {
                self.publish(&DestroyReport::of(&[], 0, &[], &[]), context);
                return Ok(exit);
            }
        };
        let handover = Handover::create(folder, proposal.guards.clone())
            .context("cannot write the file for the guards")?;
        let stack = std::path::absolute(Path::new(".").join(arguments.folder()))?;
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
        fleet::share_out_blockers(&mut outcomes);
        self.conclude(&outcomes, &rounds.record, &stack, context);
        if matches!(applied, Ok(Exit::CLEAR)) {
            context.console.say_line("");
            context.console.say(&destroy::complete(&outcomes));
        }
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
        let shown = steps.show().await;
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
                // `show` failed, but Terraform can still apply the plan.
                Err(error) => {
                    let proposal = Proposal::of_unshown(self, steps, context).await?;
                    let error = if steps.remote_run().is_some() {
                        error.context(destroy::SHOW_TAKES_ADMIN)
                    } else {
                        error
                    };
                    context
                        .console
                        .say(&Printout::of_notices([&destroy::cannot_watch(&error)]));
                    (Plan::default(), proposal)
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

    /// The refresh fails if Kubernetes is unreachable. With `--forget-kubernetes`, this then plans without one.
    async fn first_plan(
        &self,
        steps: &impl Steps,
        interrupted: &CancellationToken,
        context: &Context,
    ) -> Result<Exit> {
        let planned = steps.plan(true).await?;
        if planned == Exit::CLEAR || interrupted.is_cancelled() {
            return Ok(planned);
        }
        let state = pull_quietly(steps).await.unwrap_or_default();
        if state.kubernetes_addresses().is_empty() {
            Ok(planned)
        } else if self.forget_kubernetes {
            context.console.say(&destroy::planning_without_refresh());
            steps.plan(false).await
        } else {
            context.console.say(&destroy::could_forget());
            Ok(planned)
        }
    }

    /// Prints the results and writes the reports. Standard output and the exit code stay Terraform's.
    fn conclude(&self, outcomes: &[Outcome], record: &Record, stack: &Path, context: &Context) {
        let report = |outcomes: &[Outcome]| {
            DestroyReport::of(outcomes, record.rounds, &record.forgotten, &record.backups)
        };
        let mut printout = destroy::forgotten(&record.forgotten);
        let mut of_guards: BTreeMap<PathBuf, Vec<Outcome>> = BTreeMap::new();
        for outcome in outcomes {
            printout.append(destroy::result(outcome));
            if let Some(path) = &outcome.options.report_path
                && self.scope.report_path().is_none()
            {
                let of_path = of_guards.entry(stack.join(path)).or_default();
                of_path.push(outcome.clone());
            }
        }
        if !printout.is_empty() {
            context.console.say_line("");
            context.console.say(&printout);
            context.console.summarize(&printout);
        }
        for (path, outcomes) in of_guards {
            write(Some(&path), &report(&outcomes), context);
        }
        self.publish(&report(outcomes), context);
    }

    fn publish(&self, report: &DestroyReport, context: &Context) {
        if let Some(shim) = &self.shim {
            if let Err(error) = shim.add_report(report) {
                exit::report(&error, &context.console);
            }
            return;
        }
        if context.console.json {
            context.console.print_json(report);
        }
        write(self.scope.report_path().as_deref(), report, context);
    }
}

/// A report that cannot be written does not change Terraform's result.
fn write(path: Option<&Path>, report: &DestroyReport, context: &Context) {
    if let Err(error) = context.write_report(path, || report) {
        exit::report(&error, &context.console);
    }
}
