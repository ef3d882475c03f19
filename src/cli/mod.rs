//! The command line: the same binary, started without Terraform's plugin cookie.

mod account;
mod completions;
mod directory;
mod explain;
mod flags;
mod iam_policy;
mod install;
mod narrowing;
mod reap;
mod reporting;
mod scan;
mod scope_flags;
mod state_check;
mod state_prune;
mod sweep;
#[cfg(test)]
pub mod tests;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::builder::styling::{AnsiColor, Styles};
use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};

use crate::destroy::{self, Shim};
use crate::report::setup;
use crate::report::text::clean;
use crate::select::Flags;
use crate::shell::context::Context;
use crate::shell::exit::{self, Exit};
use crate::terraform::arguments;
use reporting::Reporting;

const STYLES: Styles = Styles::styled()
    .header(AnsiColor::Green.on_default().bold())
    .usage(AnsiColor::Green.on_default().bold())
    .literal(AnsiColor::Cyan.on_default().bold())
    .placeholder(AnsiColor::Cyan.on_default());

#[derive(Parser)]
#[command(
    version,
    about,
    bin_name = crate::report::command::PROGRAM,
    styles = STYLES,
    max_term_width = 100,
    after_help = "\
Examples:
  # A destroy has failed with DependencyViolation
  terraform-provider-cleanup explain --log destroy.log
  terraform-provider-cleanup sweep

  # In CI, in place of `terraform destroy`
  terraform-provider-cleanup destroy -auto-approve

Exit codes: 0 done, 1 error, 2 usage, 3 leftovers found or left"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,

    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "Output")]
    pub json: bool,

    /// Print a line for each call to AWS
    #[arg(long, global = true, help_heading = "Output")]
    verbose: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// List what a cluster has left, or would leave; changes nothing
    Scan(scan::Scan),
    /// Remove what a cluster has left
    Sweep(sweep::Sweep),
    /// Remove what all the dead clusters of an account have left
    Reap(reap::Reap),
    /// Show what blocks the deletion of a security group, subnet, gateway or VPC
    Explain(explain::Explain),
    /// Run `terraform destroy`, and remove leftovers while it runs
    Destroy(destroy::Destroy),
    /// Check or repair Terraform state
    #[command(subcommand)]
    State(StateCommand),
    /// Print the least IAM policy that the guard and these commands need
    IamPolicy(iam_policy::IamPolicy),
    /// Put this binary where Terraform and OpenTofu find the provider
    Install(install::Install),
    /// Print a completion script for a shell
    Completions(completions::Completions),
}

#[derive(Subcommand)]
pub enum StateCommand {
    /// Check that each cluster has a guard that is wired correctly
    Check(state_check::Check),
    /// Forget Kubernetes and Helm entries whose cluster is gone
    Prune(state_prune::Prune),
}

pub async fn run() -> Result<ExitCode> {
    let mut words = Vec::from_iter(std::env::args_os());
    let shim = words
        .first()
        .and_then(|path| Shim::of_process(Path::new(path)))
        .transpose()?;
    if let Some(shim) = &shim {
        let given = words.split_off(1);
        let Some((_, flags)) = given
            .split_first()
            .filter(|(command, _)| *command == "destroy")
        else {
            return shim.pass_through(&given);
        };
        words = shim
            .words
            .iter()
            .map(Into::into)
            .chain(["--".into()])
            .chain(flags.to_vec())
            .collect();
    }
    // clap exits with 2 after a mistake, as `Exit::USAGE` does, and with 0 after help.
    let mut cli = Cli::read(words).unwrap_or_else(|error| error.exit());
    if let (Command::Destroy(destroy), Some(shim)) = (&mut cli.command, shim) {
        destroy.stand_in_for_terraform(shim);
    }
    let context = Context::of_process(cli.json);
    if cli.verbose {
        let console = context.console.clone();
        crate::logging::start(tracing::Level::DEBUG, move |_, line| {
            console.say_line(&clean(line))
        });
    }
    Ok(cli.command.run(&context).await.into())
}

impl Cli {
    fn read(given: Vec<OsString>) -> Result<Self, clap::Error> {
        let words = arguments::separated(given.clone(), &Self::command());
        let mut cli =
            Self::try_parse_from(&words).map_err(|error| without_secret(error, &given))?;
        if let Command::Destroy(destroy) = &mut cli.command {
            destroy.own_words = words
                .iter()
                .take_while(|it| *it != "--")
                .map(|it| it.to_string_lossy().into_owned())
                .collect();
        }
        Ok(cli)
    }
}

/// A secret that has a space and no quotes spills into the next word, which clap would quote.
fn without_secret(error: clap::Error, words: &[OsString]) -> clap::Error {
    let rejected = error.get(ContextKind::InvalidArg).map(ToString::to_string);
    let is_rejected = |word: &OsString| {
        let word = word.to_string_lossy();
        rejected.as_ref().is_some_and(|it| word.starts_with(it))
    };
    let takes_secret = |word: &OsString| {
        let word = word.to_string_lossy();
        matches!(
            word.trim_start_matches('-').split('=').next(),
            Some("var" | "external-id")
        )
    };
    let follows_secret = words
        .iter()
        .position(is_rejected)
        .is_some_and(|at| words.iter().take(at).rev().take(2).any(takes_secret));
    if error.kind() != ErrorKind::UnknownArgument || !follows_secret {
        return error;
    }
    let problem =
        "an unexpected word follows `-var` or `--external-id`; quote a value that has spaces\n";
    clap::Error::raw(ErrorKind::UnknownArgument, problem)
}

impl Command {
    async fn run(self, context: &Context) -> Exit {
        let mut reporting = None;
        let result = async {
            if let Some((flags, files)) = self.report_flags() {
                flags.check_report_path(files)?;
                reporting.insert(Reporting::of(flags)).begin()?;
            }
            let exit = self.dispatch(context).await?;
            context.console.finish().map(|()| exit)
        };
        result.await.unwrap_or_else(|error| {
            reporting.inspect(|it| it.fail(&error, context));
            exit::report(&error, &context.console)
        })
    }

    /// For a command that writes a report: its flags, and the other files that it reads or writes.
    fn report_flags(&self) -> Option<(&Flags, Vec<&PathBuf>)> {
        Some(match self {
            Self::Scan(it) => (&it.scope, it.state.files.iter().collect()),
            Self::Sweep(it) => (&it.scope, it.state.files.iter().collect()),
            Self::Explain(it) => (&it.scope, it.state.files.iter().chain(&it.log).collect()),
            Self::Reap(it) => (&it.scope.0, it.out.iter().chain(&it.plan).collect()),
            // Under Terragrunt, the command that ran it writes one report for all the units.
            Self::Destroy(it) if it.shim.is_none() => (&it.scope, Vec::new()),
            _ => return None,
        })
    }

    async fn dispatch(self, context: &Context) -> Result<Exit> {
        let reads_variables =
            self.report_flags().is_some() || matches!(self, Self::State(StateCommand::Prune(_)));
        if let Some(unknown) = context.environment.unknown().filter(|_| reads_variables) {
            bail!(setup::unknown_variable(&unknown));
        }
        match self {
            Self::Scan(command) => command.run(context).await,
            Self::Sweep(command) => command.run(context).await,
            Self::Reap(command) => command.run(context).await,
            Self::Explain(command) => command.run(context).await,
            Self::Destroy(command) => command.run(context).await,
            Self::State(StateCommand::Check(command)) => command.run(context),
            Self::State(StateCommand::Prune(command)) => command.run(context).await,
            Self::IamPolicy(command) => Ok(command.run(context)),
            Self::Install(command) => command.run(context),
            Self::Completions(command) => Ok(command.run(Cli::command(), context)),
        }
    }
}
