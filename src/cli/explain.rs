//! `explain`: the answer that `DependencyViolation` does not give. It never writes.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueHint};
use itertools::Itertools;

use super::directory;
use super::flags::StateFlags;
use crate::report::console::explain::{self, NotFound};
use crate::report::console::{Printout, holders, other_errors};
use crate::report::document::Report;
use crate::report::{ending, usage};
use crate::select::{AwsFlags, Flags, Input, locate};
use crate::shell::context::Context;
use crate::shell::exit::Exit;
use crate::state::DestroyLog;
use crate::sweep::run::fleet::Action;

#[derive(Args)]
#[command(
    mut_arg("vpc_id", |flag| flag.hide(true)),
    mut_arg("max_deletions", |flag| flag.hide(true)),
    after_help = "\
Examples:
  # In the directory of a stack whose destroy has failed
  terraform-provider-cleanup explain

  terraform-provider-cleanup explain sg-0123456789abcdef0

  # Whatever a failed destroy was stuck on
  terraform destroy 2>&1 | tee destroy.log
  terraform-provider-cleanup explain --log destroy.log"
)]
pub struct Explain {
    /// A security group, subnet, gateway, VPC, interface or instance, or a load balancer's name or ARN [default: what state still has]
    #[arg(value_name = "ID", value_parser = locate::parse_explain_id)]
    ids: Vec<String>,

    /// Take the ids from a failed destroy's output, or `-` for standard input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub log: Option<PathBuf>,
    #[command(flatten)]
    pub state: StateFlags,
    #[command(flatten)]
    pub scope: Flags,
    #[command(flatten)]
    aws: AwsFlags,
}

impl Explain {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        self.scope.check(&self.aws)?;
        if self.scope.vpc_id.is_some() {
            return Err(usage(
                "`explain` finds each id's VPC itself; to explain a VPC, give its id with no flag",
            ));
        }
        let log = self.log()?;
        let mut ids = self
            .ids
            .iter()
            .chain(&log.blocked_ids)
            .unique()
            .cloned()
            .collect_vec();
        let others = other_errors::kinds_of(&log.other_errors);
        let remarks = other_errors::printout(&others, ids.is_empty());
        if ids.is_empty() && self.log.is_some() {
            let none = NotFound::default();
            context.console.conclude(Printout::default(), remarks, || {
                explain::json(&[], &[], &none, &others)
            });
            context.write_report(self.scope.report_path().as_deref(), || Report::of(&[]))?;
            return Ok(Exit::ERROR);
        }
        // State adds addresses and a guard's keeps, but an id is enough without it.
        let state = if self.state.files.is_empty() {
            directory::state_or_warn(&self.state.terraform, context)
        } else {
            self.state.read()?
        };
        if ids.is_empty() {
            ids = state.outermost_network_ids();
        }
        if ids.is_empty() {
            return Err(usage(
                "state here has no VPC, subnet or security group; give an id, or a failed destroy's output as `--log`",
            ));
        }
        let located = locate::locate(&ids, &state, context.request(&self.scope, &self.aws)).await?;
        let more = self.state.beside_files(&state, context)?;
        let mut sites = Vec::new();
        for (id, region) in &located.vpcs {
            let input = Input::Vpc {
                state: &state,
                id,
                region,
            };
            let jobs = context
                .select(
                    input,
                    context.request(&self.scope, &self.aws).bound_by(&more),
                )
                .await?
                .ready_jobs();
            let surveys = ending::succeeded(context.look(jobs, Action::Survey).await)?;
            if ids.contains(id) {
                context.console.say(&Printout::of_notices(
                    &surveys.iter().find_map(ending::unread),
                ));
            }
            sites.push(surveys);
        }

        let mut roots = Vec::new();
        let mut not_found = NotFound {
            ids: Vec::new(),
            places: located.places,
        };
        for id in &ids {
            let in_vpc = sites.iter().find_map(|surveys| holders::tree(surveys, id));
            match in_vpc.or_else(|| holders::detached(&located.detached, id)) {
                Some(root) => roots.push(root),
                None => not_found.ids.push(id.clone()),
            }
        }
        let surveys = sites.concat();
        let printout = explain::printout(&roots, &surveys, &not_found);
        context.console.conclude(printout, remarks, || {
            explain::json(&roots, &surveys, &not_found, &others)
        });

        context.write_report(self.scope.report_path().as_deref(), || Report::of(&surveys))?;
        // Part of what an old log names may well be gone by now.
        let is_lacking = roots.is_empty() || not_found.ids.iter().any(|id| self.ids.contains(id));
        Ok(if is_lacking { Exit::ERROR } else { Exit::CLEAR })
    }

    fn log(&self) -> Result<DestroyLog> {
        let Some(path) = &self.log else {
            return Ok(DestroyLog::default());
        };
        let name = path.display().to_string();
        let log = match name.as_str() {
            "-" if self.state.files.contains(path) => {
                return Err(usage("`--log` and `--state` cannot both be standard input"));
            }
            "-" => DestroyLog::read(std::io::stdin().lock(), "standard input")?,
            _ => DestroyLog::read(
                File::open(path).with_context(|| format!("cannot open {name}"))?,
                &name,
            )?,
        };
        ensure!(
            !log.blocked_ids.is_empty() || !log.other_errors.is_empty(),
            "the log has no error, and no delete that was still being retried; Terraform prints errors on stderr, so save it with `2>&1`"
        );
        Ok(log)
    }
}
