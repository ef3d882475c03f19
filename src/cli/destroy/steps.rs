//! Terraform's three steps: plan, show and apply.
//!
//! A second interrupt makes Terraform quit without saving state, so each must reach it once. On a
//! terminal it stays in our process group, where it can ask questions and gets Ctrl-C by itself.
//! Otherwise it has a group of its own, and gets only what is passed on.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use anyhow::{Context as _, Result, ensure};
use tempfile::TempDir;

use super::arguments::{TerraformArguments, takes_variables_again};
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::interrupts::{Interrupt, Interrupts};
use crate::cli::terraform::Terraform;
use crate::state::Plan;
use crate::sweep::config::table;

pub struct Steps<'a> {
    terraform: &'a Terraform,
    arguments: &'a TerraformArguments,
    interrupts: &'a Interrupts,
    context: &'a Context,
    /// A plan holds every secret in state. This folder is private, and is removed on drop.
    folder: TempDir,
    /// The output of `version`, where variables make it matter.
    version: String,
}

impl<'a> Steps<'a> {
    pub async fn new(
        terraform: &'a Terraform,
        arguments: &'a TerraformArguments,
        interrupts: &'a Interrupts,
        context: &'a Context,
    ) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder
            .prefix("cleanup-")
            .tempdir()
            .context("cannot make a temporary folder for the plan")?;
        let mut steps = Self {
            terraform,
            arguments,
            interrupts,
            context,
            folder,
            version: String::new(),
        };
        if !arguments.variables.is_empty() {
            let output = steps.capture(steps.command("version"), "version").await?;
            steps.version = io::read_to_string(output)?;
        }
        Ok(steps)
    }

    /// `targets`, if there are any, replace those of the user.
    pub async fn plan(&self, targets: &[String]) -> Result<Exit> {
        let mut out = OsString::from("-out=");
        out.push(self.plan_file());
        let mut command = self.command("plan");
        // Without the variable, Terraform tells the user to apply a file that will not be there.
        command
            .args(["-destroy".into(), out])
            .args(self.arguments.plan_for(targets))
            .env("TF_IN_AUTOMATION", "1");
        self.run(command).await
    }

    pub async fn show(&self) -> Result<Plan> {
        let mut command = self.command("show");
        // OpenTofu may need them to decrypt the plan.
        if self.version.contains("OpenTofu") {
            command.args(self.variables());
        }
        command.arg("-json").arg(self.plan_file());
        Plan::read(self.capture(command, "show").await?, "the destroy plan")
    }

    pub async fn apply(&self, guards_off: bool) -> Result<Exit> {
        let mut command = self.command("apply");
        command
            .args(&self.arguments.apply)
            .args(self.variables())
            .arg(self.plan_file());
        if guards_off {
            command.env(table::MODE_VARIABLE, "off");
        }
        self.run(command).await
    }

    fn plan_file(&self) -> PathBuf {
        self.folder.path().join("destroy.tfplan")
    }

    fn variables(&self) -> &[String] {
        if takes_variables_again(&self.version) {
            &self.arguments.variables
        } else {
            &[]
        }
    }

    fn command(&self, step: &str) -> Command {
        let mut command = self.terraform.command();
        command.args(
            self.arguments
                .chdir
                .iter()
                .map(|folder| format!("-chdir={}", folder.display())),
        );
        // `terraform destroy` would not read that variable, and it may hold a `-target`.
        command.arg(step).env_remove(format!("TF_CLI_ARGS_{step}"));
        if self.context.console.json {
            command.stdout(io::stderr());
        }
        command
    }

    async fn capture(&self, mut command: Command, step: &str) -> Result<File> {
        let mut output = tempfile::tempfile_in(&self.folder)?;
        command.stdout(output.try_clone()?);
        ensure!(
            self.run(command).await? == Exit::CLEAR,
            "Terraform's `{step}` failed"
        );
        output.rewind()?;
        Ok(output)
    }

    async fn run(&self, command: Command) -> Result<Exit> {
        let mut requests = self.interrupts.subscribe();
        ensure!(!self.interrupts.stop.is_cancelled(), "interrupted");
        self.context.console.wipe_status();
        let has_own_group = !self.context.is_attended;
        let mut command = tokio::process::Command::from(command);
        #[cfg(unix)]
        if has_own_group {
            command.process_group(0);
        }
        let mut child = command
            .spawn()
            .with_context(|| self.terraform.cannot_run())?;
        loop {
            tokio::select! {
                status = child.wait() => return Ok(exit(status?)),
                Ok(interrupt) = requests.recv() => pass_on(interrupt, child.id(), has_own_group),
            }
        }
    }
}

#[cfg(unix)]
fn pass_on(interrupt: Interrupt, child: Option<u32>, has_own_group: bool) {
    use rustix::process::{Pid, Signal, kill_process, kill_process_group};

    let Some(pid) = child.and_then(|id| Pid::from_raw(id.try_into().ok()?)) else {
        return;
    };
    // It fails only if the child has just ended.
    let _ = match interrupt {
        Interrupt::CtrlC if has_own_group => kill_process_group(pid, Signal::INT),
        Interrupt::CtrlC => Ok(()),
        // Not to the group: providers ignore Ctrl-C, but this would kill them in mid-call.
        Interrupt::Terminate => kill_process(pid, Signal::TERM),
    };
}

/// Windows sends Ctrl-C to every process on the console.
#[cfg(windows)]
fn pass_on(_: Interrupt, _: Option<u32>, _: bool) {}

/// A death by signal reads as it does in a shell.
fn exit(status: ExitStatus) -> Exit {
    let code = status.code();
    #[cfg(unix)]
    let code =
        code.or(std::os::unix::process::ExitStatusExt::signal(&status).map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok())
        .map_or(Exit::ERROR, Exit)
}
