//! The flags that say where state and AWS are.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Arg, ArgAction, Args, ValueHint};

use crate::shell::terraform::Terraform;
use crate::state::State;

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

    /// A VPC that is given with no file is the whole scope, and needs no Terraform.
    pub fn read_unless(&self, vpc_id: Option<&str>) -> Result<State> {
        match vpc_id {
            Some(_) if self.files.is_empty() => Ok(State::default()),
            _ => self.read(),
        }
    }
}
