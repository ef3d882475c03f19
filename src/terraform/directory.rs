//! The state of the current directory, for the commands that take none of Terraform's flags.

use std::io::{self, Read};
use std::process::Stdio;

use anyhow::{Context as _, Result, ensure};

use super::arguments::TerraformArguments;
use super::calls::{Calls, Step};
use super::child::Runner;
use super::program::Terraform;
use crate::shell::context::Context;
use crate::state::{self, State};

const ADVICE: &str =
    "; run this in an initialized stack's directory, or give `--state` or `--vpc-id`";
pub const NEEDS_VARIABLES: &str =
    "If the encryption or a module's source uses a variable, set that as TF_VAR_<name>";

impl Terraform {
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

    /// Also returns the raw text, as a backup that `state push` accepts.
    pub fn pull_state_with_copy(&self) -> Result<(State, Vec<u8>)> {
        self.pull(ADVICE, |output, name| {
            let text = state::document_in(output).with_context(|| format!("cannot read {name}"))?;
            Ok((State::read(text.as_slice(), name)?, text))
        })
    }

    /// A request to stop reaches the child, so that it does not go on changing state alone.
    pub async fn forget(&self, addresses: &[String], context: &Context) -> Result<()> {
        let runner = Runner {
            terraform: self,
            interrupts: &(context.listen)()?,
            context,
            gets_repeated_signals: false,
        };
        for command in Calls::new(self, &variables_of_environment())?.forget(addresses) {
            runner.capture(command, "state rm").await?;
        }
        Ok(())
    }

    /// Streams the output of `state pull` to `read`, since state can be very large.
    fn pull<T>(
        &self,
        advice: &str,
        read: impl FnOnce(&mut dyn Read, &str) -> Result<T>,
    ) -> Result<T> {
        let name = format!("`{} state pull`", self.program.display());
        let mut command = Calls::new(self, &variables_of_environment())?.command(Step::Pull);
        // Nobody would see a question.
        command.stdin(Stdio::null()).stdout(Stdio::piped());
        let mut child = command.spawn().with_context(|| self.cannot_run())?;
        let mut output = child.stdout.take().with_context(|| self.cannot_run())?;
        let state = read(&mut output, &format!("the output of {name}"));
        // Closing the pipe early would make the child fail, and hide the reader's own error.
        io::copy(&mut output, &mut io::sink())?;
        ensure!(
            child.wait()?.success(),
            "{name} failed{advice}. {NEEDS_VARIABLES}"
        );
        state
    }
}

/// The `-var` and `-var-file` that `terraform destroy` would find in `TF_CLI_ARGS`.
fn variables_of_environment() -> TerraformArguments {
    let all = TerraformArguments::split(&[], |name| std::env::var(name).ok());
    TerraformArguments {
        variables: all.unwrap_or_default().variables,
        ..TerraformArguments::default()
    }
}
