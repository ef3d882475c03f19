//! What `destroy` asks of Terraform.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, ensure};
use serde_json::{Map, Value};

use super::attempts::{self, Attempts};
use crate::report::Level;
use crate::report::console::{Printout, destroy};
use crate::shell::context::Context;
use crate::shell::exit::Exit;
use crate::state::{self, Plan, State};
use crate::terraform::arguments::TerraformArguments;
use crate::terraform::calls::{Calls, Step};
use crate::terraform::child::Runner;
use crate::terraform::directory::NEEDS_VARIABLES;

/// Terraform, or what stands in for it in a test. `variables` are a plan's, and answer the questions
/// that Terraform would otherwise ask again.
pub trait Steps {
    /// Saves a destroy plan, and prints it.
    async fn plan(&self, refresh: bool) -> Result<Exit>;
    /// Saves another destroy plan, and prints only its errors. Any `targets` replace the user's.
    async fn plan_again(
        &self,
        variables: &Variables,
        targets: &[String],
        refresh: bool,
    ) -> Result<Exit>;
    async fn show(&self) -> Result<Plan>;
    /// Makes an ordinary plan of `targets`, or of everything, and leaves the saved one as it is.
    async fn evaluate(&self, variables: &Variables, targets: &[String]) -> Result<Plan>;
    /// Applies the saved plan. With `attempts`, reads the output to note which deletes began.
    async fn apply(
        &self,
        variables: &Variables,
        handover: Option<&Path>,
        attempts: Option<&Attempts>,
    ) -> Result<Exit>;
    /// Raw state, without any lines that a wrapper printed around it.
    async fn pull_state(&self) -> Result<Vec<u8>>;
    async fn forget(&self, addresses: &[String]) -> Result<()>;
    /// The run's id, if the saved plan is a remote run, as in HCP Terraform.
    fn remote_run(&self) -> Option<String>;
}

pub type Variables = Map<String, Value>;

/// `None` if state cannot be pulled or read.
pub async fn pull_quietly(steps: &impl Steps) -> Option<State> {
    State::read(steps.pull_state().await.ok()?.as_slice(), "state").ok()
}

/// Pulls state. On failure, returns no bytes and warns, with `lost` as the consequence.
pub async fn pull_or_warn(steps: &impl Steps, lost: &str, context: &Context) -> Vec<u8> {
    steps.pull_state().await.unwrap_or_else(|error| {
        let summary = format!("{error:#}, so {lost}. {NEEDS_VARIABLES}");
        context
            .console
            .say(&Printout::of_message(Level::Warning, &summary, ""));
        Vec::new()
    })
}

pub struct Program<'a> {
    runner: Runner<'a>,
    arguments: &'a TerraformArguments,
    calls: Calls<'a>,
    plan_file: PathBuf,
    /// The file that the user gave as `-json-into`.
    json_log: Option<File>,
}

impl<'a> Program<'a> {
    pub fn new(
        runner: Runner<'a>,
        arguments: &'a TerraformArguments,
        folder: &Path,
    ) -> Result<Self> {
        let json_log = arguments.json_log.as_ref().map(|path| {
            File::create(arguments.folder().join(path))
                .with_context(|| format!("cannot write {}", path.display()))
        });
        Ok(Self {
            calls: Calls::new(runner.terraform, arguments)?,
            runner,
            arguments,
            plan_file: folder.join("destroy.tfplan"),
            json_log: json_log.transpose()?,
        })
    }

    fn destroy_plan(&self, first: &[OsString], targets: &[String], refresh: bool) -> Command {
        let mut command = self.calls.command(Step::Plan);
        command
            .args(["-destroy".into(), path_flag("-out=", &self.plan_file)])
            .args(first)
            .args(self.arguments.plan_for(targets, refresh));
        // Without the variable, Terraform tells the user to apply a file that will not be there.
        command.env("TF_IN_AUTOMATION", "1");
        command
    }

    /// Writes `variables` to a file. The flag must come before the user's own, so that those win.
    fn variables_flag(&self, variables: &Variables) -> Result<OsString> {
        let path = self.plan_file.with_file_name("answers.tfvars.json");
        std::fs::write(&path, serde_json::to_vec(variables)?)?;
        Ok(path_flag("-var-file=", &path))
    }

    /// Runs a step whose output the user sees, and appends its JSON log to the user's `-json-into` file.
    async fn run_visibly(
        &self,
        mut command: Command,
        last: Option<&Path>,
        attempts: Option<&Attempts>,
    ) -> Result<Exit> {
        let own_log = self.plan_file.with_file_name("step.jsonl");
        if self.json_log.is_some() {
            command.arg(path_flag("-json-into=", &own_log));
        }
        command.args(last);
        if attempts.is_some() {
            command.stdout(Stdio::piped());
        } else if self.runner.context.console.json {
            command.stdout(io::stderr());
        }
        let read = async |output: Option<_>| {
            if let Some((output, attempts)) = output.zip(attempts) {
                attempts::read(output, self.users_output(), attempts).await;
            }
        };
        let exit = self.runner.run_beside(command, read).await?;
        if let (Some(mut log), Ok(mut step)) = (self.json_log.as_ref(), File::open(&own_log)) {
            io::copy(&mut step, &mut log).context("cannot write the file of `-json-into`")?;
            std::fs::remove_file(own_log)?;
        }
        Ok(exit)
    }

    /// With `--json`, standard output is the report's.
    fn users_output(&self) -> Box<dyn Write> {
        match self.runner.context.console.json {
            true => Box::new(io::stderr()),
            false => Box::new(io::stdout()),
        }
    }

    async fn read_plan(&self, file: &Path) -> Result<Plan> {
        let mut command = self.calls.command(Step::Show);
        command.arg("-json").arg(file);
        Plan::read(self.runner.capture(command, "show").await?, "the plan")
    }

    fn has_remote_backend(&self) -> bool {
        let data = self
            .runner
            .context
            .environment
            .get("TF_DATA_DIR")
            .unwrap_or(".terraform".to_owned());
        let settings = std::fs::read(self.arguments.folder().join(data).join("terraform.tfstate"))
            .unwrap_or_default();
        let settings: Value = serde_json::from_slice(&settings).unwrap_or_default();
        matches!(
            settings.pointer("/backend/type").and_then(Value::as_str),
            Some("remote" | "cloud")
        )
    }
}

fn path_flag(flag: &str, path: &Path) -> OsString {
    OsString::from_iter([flag.as_ref(), path.as_os_str()])
}

impl Steps for Program<'_> {
    async fn plan(&self, refresh: bool) -> Result<Exit> {
        let exit = self
            .run_visibly(self.destroy_plan(&[], &[], refresh), None, None)
            .await?;
        if exit != Exit::CLEAR && self.has_remote_backend() {
            self.runner
                .context
                .console
                .say(&destroy::cannot_save_plan());
        }
        Ok(exit)
    }

    async fn plan_again(
        &self,
        variables: &Variables,
        targets: &[String],
        refresh: bool,
    ) -> Result<Exit> {
        let mut command = self.destroy_plan(&[self.variables_flag(variables)?], targets, refresh);
        command.arg("-input=false");
        let (exit, mut output) = self.runner.run_quietly(command).await?;
        // Terraform prints errors on standard error, except with `-json`.
        if exit != Exit::CLEAR && self.arguments.is_json {
            io::copy(&mut output, &mut self.users_output())?;
        }
        Ok(exit)
    }

    async fn show(&self) -> Result<Plan> {
        self.read_plan(&self.plan_file).await
    }

    async fn evaluate(&self, variables: &Variables, targets: &[String]) -> Result<Plan> {
        let plan_file = self.plan_file.with_file_name("guards.tfplan");
        let mut command = self.calls.command(Step::Plan);
        command
            .args(["-refresh=false", "-lock=false", "-input=false"])
            .args([
                path_flag("-out=", &plan_file),
                self.variables_flag(variables)?,
            ])
            .args(&self.arguments.variables)
            .args(self.arguments.own_state())
            .args(targets.iter().map(|address| format!("-target={address}")));
        if !targets.is_empty() {
            // If it fails, a plan of everything is tried, which shows any error that matters.
            command.stderr(Stdio::null());
        }
        self.runner.capture(command, "plan").await?;
        self.read_plan(&plan_file).await
    }

    async fn apply(
        &self,
        variables: &Variables,
        handover: Option<&Path>,
        attempts: Option<&Attempts>,
    ) -> Result<Exit> {
        let mut command = self.calls.apply(variables);
        // OpenTofu's `-concise` hides the "Destroying..." lines that `attempts` needs.
        let is_hidden = |flag: &&String| attempts.is_some() && flag.starts_with("-concise");
        command
            .args(self.arguments.apply.iter().filter(|it| !is_hidden(it)))
            .envs(handover.map(|path| (crate::handover::VARIABLE, path)));
        self.run_visibly(command, Some(&self.plan_file), attempts)
            .await
    }

    async fn pull_state(&self) -> Result<Vec<u8>> {
        ensure!(
            self.arguments.own_state().is_none(),
            "`state pull` does not read the file in `-state`"
        );
        let output = self
            .runner
            .capture(self.calls.command(Step::Pull), "state pull")
            .await?;
        state::document_in(output).context("cannot read the output of `state pull`")
    }

    async fn forget(&self, addresses: &[String]) -> Result<()> {
        for command in self.calls.forget(addresses) {
            self.runner.capture(command, "state rm").await?;
        }
        Ok(())
    }

    fn remote_run(&self) -> Option<String> {
        let file = io::BufReader::new(File::open(&self.plan_file).ok()?);
        let bookmark: Value = serde_json::from_reader(file).ok()?;
        bookmark.get("remote_plan_format")?;
        let id = bookmark.get("run_id").and_then(Value::as_str);
        Some(id.unwrap_or_default().to_owned())
    }
}
