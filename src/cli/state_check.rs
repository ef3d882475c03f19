//! `state check`: whether each cluster has a guard that can do its work. It makes no AWS call.

use anyhow::Result;
use clap::Args;

use super::flags::StateFlags;
use crate::report::console::check;
use crate::shell::context::Context;
use crate::shell::exit::Exit;
use crate::state;

#[derive(Args)]
#[command(after_help = "\
Examples:
  terraform-provider-cleanup state check
  terraform show -json | terraform-provider-cleanup state check --state -

Exit codes: 0 wired correctly, 1 error, 2 usage, 3 no guard or wired wrongly")]
pub struct Check {
    /// Check only this cluster
    #[arg(long, value_name = "NAME")]
    cluster_name: Option<String>,
    #[command(flatten)]
    state: StateFlags,
}

impl Check {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let state = self.state.read()?;
        let wirings = state::check(&state, self.cluster_name.as_deref())?;

        let printout = check::printout(&wirings, !state.vpc_ids().is_empty());
        context.console.result(&printout, || check::json(&wirings));
        context.console.summarize(&printout);
        let has_problems = wirings.iter().any(|wiring| !wiring.problems.is_empty());
        Ok(Exit::leftovers_if(has_problems))
    }
}
