//! The flags that say where state and AWS are.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Arg, ArgAction, Args, ValueHint};

use crate::select::Flags;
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

    /// With a VPC and no file, the flags give the clusters and not state.
    pub fn is_passed_over(&self, flags: &Flags) -> bool {
        flags.vpc_id.is_some() && self.files.is_empty()
    }
}
