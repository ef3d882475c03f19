//! The flags that say where state and AWS are.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Arg, ArgAction, Args, ValueHint};

use super::directory;
use crate::select::{AwsFlags, Flags, MoreRestrictions, locate};
use crate::shell::context::Context;
use crate::state::State;
use crate::terraform::program::Terraform;

/// Lets `--region` repeat.
pub fn several(region: Arg) -> Arg {
    region.action(ArgAction::Append).value_delimiter(',')
}

#[derive(Args)]
#[command(next_help_heading = "State")]
pub struct StateFlags {
    /// Read this state, or `-` for standard input; repeatable [default: `state pull`]
    #[arg(long = "state", value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub files: Vec<PathBuf>,

    #[command(flatten)]
    pub terraform: Terraform,
}

impl StateFlags {
    pub fn read(&self) -> Result<State> {
        if self.files.is_empty() {
            return self.terraform.pull_state();
        }
        let mut state = State::default();
        for path in &self.files {
            state.merge(match path.to_str() {
                Some("-") => State::read(std::io::stdin().lock(), "standard input")?,
                _ => State::read_path(path)?,
            });
        }
        Ok(state)
    }

    /// What this directory's state keeps and manages, beside `given`, the state in the files. Files are often given
    /// because that state cannot be pulled, so a failure only warns.
    pub fn beside_files(&self, given: &State, context: &Context) -> Result<MoreRestrictions> {
        if self.files.is_empty() {
            return Ok(MoreRestrictions::default());
        }
        let local = context
            .directory
            .join("terraform.tfstate")
            .canonicalize()
            .ok();
        let is_local = |file: &PathBuf| local.is_some() && file.canonicalize().ok() == local;
        let state = if self.files.iter().any(is_local) {
            // This is usually the whole of this directory's state, on a machine that may have no Terraform.
            directory::state(&self.terraform, context).unwrap_or_default()
        } else {
            directory::state_or_warn(&self.terraform, context)
        };
        let mut more = MoreRestrictions::of_state(&state)?;
        // Terraform is about to delete what the files have, even if this directory's state has it too.
        let deleted = given.managed_ids();
        more.managed.retain(|id, _| !deleted.contains_key(id));
        Ok(more)
    }

    /// The state that gives the clusters, and what else restricts the run. `of_directory` reads
    /// this directory's, if there is one. Where there is none, a cluster's name alone gets its VPC from AWS.
    pub async fn read_or_find_vpc(
        &self,
        flags: &mut Flags,
        aws: &AwsFlags,
        of_directory: impl FnOnce(&Terraform) -> Result<State>,
        context: &Context,
    ) -> Result<(State, MoreRestrictions)> {
        if !self.files.is_empty() || (flags.vpc_id.is_none() && flags.cluster_name.is_none()) {
            let state = self.read()?;
            let more = self.beside_files(&state, context)?;
            return Ok((state, more));
        }
        let state = of_directory(&self.terraform)?;
        match (&flags.vpc_id, flags.cluster_name.clone()) {
            (None, Some(_)) if !state.is_empty() => {
                return Ok((state, MoreRestrictions::default()));
            }
            (None, Some(name)) => {
                flags.vpc_id = Some(locate::vpc_of(&name, context.request(flags, aws)).await?)
            }
            _ => {}
        }
        Ok((State::default(), MoreRestrictions::of_state(&state)?))
    }
}
