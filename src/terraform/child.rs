//! Running Terraform or Terragrunt, and passing requests to stop on to it.
//!
//! A second interrupt makes Terraform quit without saving state, so each must reach it once. On a
//! terminal it stays in our process group, where it can ask questions and gets Ctrl-C by itself.
//! Otherwise it has a group of its own, and gets only what is passed on.

use std::fs::File;
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context as _, Result, ensure};
use tokio::process::ChildStdout;

use crate::shell::context::Context;
use crate::shell::exit::Exit;
use crate::shell::interrupts::{Interrupt, Interrupts};
use crate::terraform::program::Terraform;

pub struct Runner<'a> {
    pub terraform: &'a Terraform,
    pub interrupts: &'a Interrupts,
    pub context: &'a Context,
    /// Terragrunt repeats each signal some seconds later.
    pub gets_repeated_signals: bool,
}

impl Runner<'_> {
    pub async fn run(&self, command: Command) -> Result<Exit> {
        self.run_beside(command, async |_| ()).await
    }

    /// `reader` gets its standard output, if that is a pipe.
    pub async fn run_beside(
        &self,
        command: Command,
        reader: impl AsyncFnOnce(Option<ChildStdout>),
    ) -> Result<Exit> {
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
        let read = reader(child.stdout.take());
        let ended = async {
            let mut ignores_signals = false;
            loop {
                tokio::select! {
                    status = child.wait() => return status,
                    Ok(interrupt) = requests.recv(), if !ignores_signals => {
                        pass_on(interrupt, child.id(), has_own_group);
                        ignores_signals = self.gets_repeated_signals;
                    }
                }
            }
        };
        let (status, ()) = futures::join!(ended, read);
        Ok(exit(status?))
    }

    /// Also returns its standard output, in a file with no name because it may hold secrets.
    pub async fn run_quietly(&self, mut command: Command) -> Result<(Exit, File)> {
        let mut output = tempfile::tempfile()?;
        // Nobody would see a question.
        command.stdin(Stdio::null()).stdout(output.try_clone()?);
        let exit = self.run(command).await?;
        std::io::Seek::rewind(&mut output)?;
        Ok((exit, output))
    }

    /// The same, for a step that must succeed.
    pub async fn capture(&self, command: Command, step: &str) -> Result<File> {
        let (exit, output) = self.run_quietly(command).await?;
        ensure!(
            exit == Exit::CLEAR,
            "`{} {step}` failed",
            self.terraform.program.display()
        );
        Ok(output)
    }
}

/// A temporary folder that only its owner can read, for plans and state. It is removed on drop.
pub fn private_folder() -> Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder
        .prefix("cleanup-")
        .tempdir()
        .context("cannot make a temporary folder")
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

/// A child that a signal killed gives 128 plus the signal's number, as in a shell.
pub fn exit(status: ExitStatus) -> Exit {
    let code = status.code();
    #[cfg(unix)]
    let code =
        code.or(std::os::unix::process::ExitStatusExt::signal(&status).map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok())
        .map_or(Exit::ERROR, Exit)
}
