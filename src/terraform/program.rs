//! Running Terraform, or whatever stands in for it.

use std::ffi::OsString;
use std::io::{self, Read};
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueHint};

use crate::state::State;

const ADVICE: &str =
    "; run this in an initialized stack's directory, or give `--state` or `--vpc-id`";
/// Well inside the shortest command line, which is Windows's.
pub const ADDRESSES_PER_CALL: usize = 100;

#[derive(Args, Clone)]
pub struct Terraform {
    /// The program that runs the stack: terraform, tofu or terragrunt [default: terraform, or tofu if only that is installed]
    #[arg(long = "tf-binary", value_name = "PROGRAM", default_value = installed_program(), hide_default_value = true, value_hint = ValueHint::CommandName)]
    pub program: OsString,
}

fn installed_program() -> &'static str {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_installed = |name: &str| {
        let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
        std::env::split_paths(&path).any(|folder| folder.join(&file).is_file())
    };
    if !is_installed("terraform") && is_installed("tofu") {
        "tofu"
    } else {
        "terraform"
    }
}

impl Terraform {
    /// `TF_CLI_ARGS` reaches every subcommand, and most reject what it holds for `destroy`.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.env_remove("TF_CLI_ARGS");
        command
    }

    pub fn cannot_run(&self) -> String {
        format!(
            "cannot run `{}` (`--tf-binary` names another program)",
            self.program.display()
        )
    }

    pub fn pull_state(&self) -> Result<State> {
        self.pull(ADVICE, |output, name| State::read(output, name))
    }

    /// Where nothing was applied, `state pull` prints nothing.
    pub fn pull_state_if_any(&self) -> Result<State> {
        self.pull("", |output, name| {
            let mut bytes = Vec::new();
            output.read_to_end(&mut bytes)?;
            match bytes.trim_ascii() {
                [] => Ok(State::default()),
                text => State::read(text, name),
            }
        })
    }

    pub fn or_terragrunt(&self) -> Self {
        let program = if self.program == installed_program() {
            "terragrunt".into()
        } else {
            self.program.clone()
        };
        Self { program }
    }

    /// With the bytes that it was read from.
    pub fn pull_state_with_copy(&self) -> Result<(State, Vec<u8>)> {
        self.pull(ADVICE, |output, name| {
            let mut bytes = Vec::new();
            output.read_to_end(&mut bytes)?;
            Ok((State::read(bytes.as_slice(), name)?, bytes))
        })
    }

    fn pull<T>(
        &self,
        advice: &str,
        read: impl FnOnce(&mut dyn Read, &str) -> Result<T>,
    ) -> Result<T> {
        let name = format!("`{} state pull`", self.program.display());
        let mut command = self.command();
        command.args(["state", "pull"]).stdout(Stdio::piped());
        let mut child = command.spawn().with_context(|| self.cannot_run())?;
        let mut output = child.stdout.take().with_context(|| self.cannot_run())?;
        let state = read(&mut output, &format!("the output of {name}"));
        // Closing the pipe early would make the child fail, and hide the reader's own error.
        io::copy(&mut output, &mut io::sink())?;
        ensure!(child.wait()?.success(), "{name} failed{advice}");
        state
    }

    pub fn forget(&self, addresses: &[String]) -> Result<()> {
        for batch in addresses.chunks(ADDRESSES_PER_CALL) {
            let mut command = self.command();
            command
                .args(["state", "rm"])
                .args(batch)
                .stdout(io::stderr());
            let status = command.status().with_context(|| self.cannot_run())?;
            ensure!(
                status.success(),
                "`{} state rm` failed",
                self.program.display()
            );
        }
        Ok(())
    }
}
