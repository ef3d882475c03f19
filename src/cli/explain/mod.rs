//! `explain`: the answer that `DependencyViolation` does not give. It never writes.

mod holders;
mod site;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueHint};

use super::flags::{AwsFlags, StateFlags};
use super::scope_flags::ScopeFlags;
use crate::report::console::explain::{self, NotFound};
use crate::report::console::{Level, Printout, other_errors};
use crate::select::Resolver;
use crate::shell::context::Context;
use crate::shell::exit::{Exit, usage};
use crate::state::{DestroyLog, State};
use crate::sweep::config::parse::aws_id;
use site::Site;

/// Any of these shows that `state pull` is worth trying.
const SIGNS_OF_A_STACK: [&str; 3] = [".terraform", "terraform.tfstate", "terragrunt.hcl"];

#[derive(Args)]
#[command(
    mut_arg("vpc_id", |flag| flag.hide(true)),
    mut_arg("max_deletions", |flag| flag.hide(true)),
    after_help = "\
Examples:
  terraform-provider-cleanup explain sg-0123456789abcdef0

  # Whatever a failed destroy was stuck on
  terraform destroy 2>&1 | tee destroy.log
  terraform-provider-cleanup explain --log destroy.log"
)]
pub struct Explain {
    /// A security group, subnet, gateway, VPC, interface or instance, or a load balancer's name or ARN
    #[arg(value_name = "ID", value_parser = holdable_id, required_unless_present = "log")]
    ids: Vec<String>,

    /// Take the ids from a failed destroy's output, or `-` for standard input
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    log: Option<PathBuf>,
    #[command(flatten)]
    state: StateFlags,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    aws: AwsFlags,
}

const PREFIXES: [&str; 6] = ["sg", "eni", "i", "subnet", "igw", "vpc"];

/// Whatever has none of these is a load balancer.
fn prefix_of(id: &str) -> Option<&str> {
    let (prefix, rest) = id.split_once('-')?;
    (PREFIXES.contains(&prefix) && !rest.contains(['-', '.'])).then_some(prefix)
}

fn holdable_id(text: &str) -> Result<String, String> {
    let is_other_id = text.split_once('-').is_some_and(|(_, digits)| {
        matches!(digits.len(), 8 | 17) && digits.bytes().all(|it| it.is_ascii_hexdigit())
    });
    let is_name = !text.is_empty()
        && text
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || b"-.".contains(&it));
    match prefix_of(text) {
        Some(prefix) => aws_id(prefix, text),
        None if text.contains(":loadbalancer/") || (is_name && !is_other_id) => Ok(text.to_owned()),
        None => Err("give an id that starts with sg-, subnet-, igw-, vpc-, eni- or i-, or a load balancer's name or ARN".to_owned()),
    }
}

impl Explain {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        self.scope.check(&self.aws)?;
        self.scope
            .check_report_spares(self.state.files.iter().chain(&self.log))?;
        if self.scope.vpc_id.is_some() {
            return Err(usage(
                "`explain` finds each id's VPC itself; to explain a VPC, give its id with no flag",
            ));
        }
        let log = self.log()?;
        let (mut ids, mut seen) = (
            [self.ids.as_slice(), &log.blocked_ids].concat(),
            BTreeSet::new(),
        );
        ids.retain(|id| seen.insert(id.clone()));
        let others = other_errors::kinds_of(&log.other_errors);
        let remarks = other_errors::printout(&others, ids.is_empty());
        if ids.is_empty() {
            context.console.conclude(Printout::default(), remarks, || {
                explain::json(&[], &NotFound::default(), &others)
            });
            return Ok(Exit::ERROR);
        }
        let state = self.state(context)?;
        let resolver = Resolver::new(context, &state, &self.scope, &self.aws);
        let (sites, places) = Site::find_all(&ids, &state, &self.scope, &resolver, context).await?;

        let (mut roots, mut not_found) = (
            Vec::new(),
            NotFound {
                ids: Vec::new(),
                places,
            },
        );
        for id in &ids {
            match sites.iter().find_map(|site| holders::tree(site, id)) {
                Some(root) => roots.push(root),
                None => not_found.ids.push(id.clone()),
            }
        }
        let printout = explain::printout(&roots, &not_found);
        context.console.conclude(printout, remarks, || {
            explain::json(&roots, &not_found, &others)
        });
        let surveys = Vec::from_iter(sites.iter().flat_map(|site| &site.surveys).cloned());
        crate::shell::context::write_report(self.scope.report_path().as_deref(), &surveys)?;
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

    /// State adds addresses and a guard's keeps, but an id is enough without it.
    fn state(&self, context: &Context) -> Result<State> {
        if !self.state.files.is_empty() {
            return self.state.read();
        }
        if !SIGNS_OF_A_STACK.iter().any(|sign| Path::new(sign).exists()) {
            return Ok(State::default());
        }
        Ok(self.state.read().unwrap_or_else(|error| {
            let summary = format!("Going on without state: {error:#}");
            context
                .console
                .say(&Printout::of_message(Level::Warning, &summary, ""));
            State::default()
        }))
    }
}
