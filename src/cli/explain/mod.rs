//! `explain`: the answer that `DependencyViolation` does not give. It never writes.

mod holders;
mod site;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueHint};

use super::context::Context;
use super::exit::{Exit, usage};
use super::flags::{AwsFlags, StateFlags};
use super::job::Resolver;
use super::scope_flags::ScopeFlags;
use crate::report::console::explain::{self, NotFound};
use crate::report::console::{Level, Printout};
use crate::state::{State, blocked_ids};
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
    /// A security group, subnet, internet gateway or VPC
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

fn holdable_id(text: &str) -> Result<String, String> {
    match text.split_once('-') {
        Some((prefix @ ("sg" | "subnet" | "igw" | "vpc"), _)) => aws_id(prefix, text),
        _ => Err("give an id that starts with sg-, subnet-, igw- or vpc-".to_owned()),
    }
}

impl Explain {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        self.scope.check(&self.aws)?;
        if self.scope.vpc_id.is_some() {
            return Err(usage(
                "`explain` finds each id's VPC itself; to explain a VPC, give its id with no flag",
            ));
        }
        let ids = self.ids()?;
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
        context
            .console
            .result(&printout, || explain::json(&roots, &not_found));
        context.console.summarize(&printout);
        let surveys = Vec::from_iter(sites.iter().flat_map(|site| &site.surveys).cloned());
        super::context::write_report(self.scope.report_path().as_deref(), &surveys)?;
        // Part of what an old log names may well be gone by now.
        let is_lacking = roots.is_empty() || not_found.ids.iter().any(|id| self.ids.contains(id));
        Ok(if is_lacking { Exit::ERROR } else { Exit::CLEAR })
    }

    fn ids(&self) -> Result<Vec<String>> {
        let mut ids = self.ids.clone();
        if let Some(path) = &self.log {
            let name = path.display().to_string();
            let logged = match name.as_str() {
                "-" if self.state.files.contains(path) => {
                    return Err(usage("`--log` and `--state` cannot both be standard input"));
                }
                "-" => blocked_ids(std::io::stdin().lock(), "standard input")?,
                _ => blocked_ids(
                    File::open(path).with_context(|| format!("cannot open {name}"))?,
                    &name,
                )?,
            };
            ensure!(
                !logged.is_empty(),
                "the log has no error about a security group, subnet, gateway or VPC that could not \
                 be deleted; Terraform prints those on stderr, so save it with `2>&1`"
            );
            ids.extend(logged);
        }
        let mut seen = BTreeSet::new();
        ids.retain(|id| seen.insert(id.clone()));
        Ok(ids)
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
