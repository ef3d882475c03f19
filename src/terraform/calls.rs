//! The command for each step. It is the one place that knows which steps take the user's variables.

use std::process::{Command, Stdio};

use anyhow::{Context as _, Result};
use serde_json::{Map, Value};

use super::arguments::TerraformArguments;
use super::program::Terraform;

/// Half of the lowest limit on a command line's length, which is Windows's.
const ADDRESS_BYTES_PER_CALL: usize = 16_000;
/// Far more than a passphrase takes, and far less than an environment can hold.
const LONGEST_VARIABLE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Plan,
    Show,
    Apply,
    Pull,
    Forget,
}

pub struct Calls<'a> {
    terraform: &'a Terraform,
    arguments: &'a TerraformArguments,
    /// The output of `version`. It is asked for only where there are variables.
    version: String,
}

impl<'a> Calls<'a> {
    pub fn new(terraform: &'a Terraform, arguments: &'a TerraformArguments) -> Result<Self> {
        let mut calls = Self {
            terraform,
            arguments,
            version: String::new(),
        };
        if !arguments.variables.is_empty() {
            let output = calls.bare().arg("version").stdin(Stdio::null()).output();
            let output = output.with_context(|| terraform.cannot_run())?;
            calls.version = String::from_utf8_lossy(&output.stdout).into_owned();
        }
        Ok(calls)
    }

    /// Adds the user's variables if the step takes them, except to a plan, whose own flags include them.
    pub fn command(&self, step: Step) -> Command {
        let words: &[&str] = match step {
            Step::Plan => &["plan"],
            Step::Show => &["show"],
            Step::Apply => &["apply"],
            Step::Pull => &["state", "pull"],
            Step::Forget => &["state", "rm"],
        };
        let mut command = self.bare();
        command.args(words);
        if let [word] = words {
            // `terraform destroy` would not read that variable, and it may hold a `-target`.
            command.env_remove(format!("TF_CLI_ARGS_{word}"));
        }
        if step != Step::Plan && takes_variables(&self.version, step) {
            command.args(&self.arguments.variables);
        }
        command
    }

    /// OpenTofu 1.8 to 1.10 need the variables to decrypt a saved plan, yet their `apply` refuses
    /// `-var`. So they get the plan's own values, through the environment.
    pub fn apply(&self, planned: &Map<String, Value>) -> Command {
        let mut command = self.command(Step::Apply);
        if takes_variables(&self.version, Step::Show)
            && !takes_variables(&self.version, Step::Apply)
        {
            let given = planned.iter().filter(|(_, value)| !value.is_null());
            let texts = given.map(|(name, value)| {
                let text = value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned);
                (format!("TF_VAR_{name}"), text)
            });
            command.envs(texts.filter(|(_, text)| text.len() <= LONGEST_VARIABLE));
        }
        command
    }

    pub fn forget(&self, addresses: &[String]) -> Vec<Command> {
        let locking = self
            .arguments
            .apply
            .iter()
            .filter(|it| it.starts_with("-lock"));
        let for_batch = |batch| {
            let mut command = self.command(Step::Forget);
            command.args(locking.clone()).args(batch);
            command
        };
        batches(addresses).into_iter().map(for_batch).collect()
    }

    /// `TF_CLI_ARGS` reaches every subcommand, and most reject what it holds for `destroy`.
    fn bare(&self) -> Command {
        let mut command = Command::new(&self.terraform.program);
        let chdir = self.arguments.chdir.iter();
        command
            .env_remove("TF_CLI_ARGS")
            .args(chdir.map(|it| format!("-chdir={}", it.display())));
        command
    }
}

/// Splits `addresses` so that each batch fits one command line, with `-target=` before each address and with
/// its quotes escaped.
pub fn batches(addresses: &[String]) -> Vec<Vec<String>> {
    let (mut batches, mut bytes) = (Vec::<Vec<String>>::new(), 0);
    for address in addresses {
        let length = format!(" -target={address:?}").len();
        bytes += length;
        match batches.last_mut() {
            Some(batch) if bytes <= ADDRESS_BYTES_PER_CALL => batch.push(address.clone()),
            _ => {
                batches.push(vec![address.clone()]);
                bytes = length;
            }
        }
    }
    batches
}

/// A saved plan lacks the ephemeral variables, and even reading state takes those that a module's
/// source or the encryption uses. Programs from before those features refuse the flags.
pub fn takes_variables(version: &str, step: Step) -> bool {
    let (terraform, tofu) = match step {
        Step::Plan => return true,
        Step::Apply => ((1, 10), (1, 11)),
        Step::Show | Step::Pull | Step::Forget => ((1, 15), (1, 8)),
    };
    let is_at_least = |prefix, least: (u32, u32)| {
        let number = version.lines().find_map(|line| line.strip_prefix(prefix));
        let mut parts = number
            .unwrap_or_default()
            .split('.')
            .map_while(|it| it.parse().ok());
        parts
            .next()
            .zip(parts.next())
            .is_some_and(|found| found >= least)
    };
    is_at_least("Terraform v", terraform) || is_at_least("OpenTofu v", tofu)
}
