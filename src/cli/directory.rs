//! Pulls the current directory's state, for commands that take their clusters from elsewhere.

use anyhow::{Context as _, Result};
use itertools::Itertools;

use crate::report::Level;
use crate::report::console::Printout;
use crate::shell::context::Context;
use crate::state::State;
use crate::terraform::program::Terraform;

/// Empty if the directory does not look like a Terraform stack.
pub fn state(terraform: &Terraform, context: &Context) -> Result<State> {
    let has = |name: &str| context.directory.join(name).exists();
    let data = context
        .environment
        .setting("TF_DATA_DIR")
        .unwrap_or(".terraform");
    let pulled = if has(data) || has("terraform.tfstate") {
        terraform.pull_state_if_any()
    } else if has("terragrunt.hcl") {
        // Terraform itself would find no state here, and say nothing.
        terraform.or_terragrunt().pull_state_if_any()
    } else {
        Ok(State::default())
    };
    pulled.context("cannot read this directory's state, whose guards may keep something; fix that, or run this in another directory")
}

/// For a command that removes nothing, or that was given a state file.
pub fn state_or_warn(terraform: &Terraform, context: &Context) -> State {
    state(terraform, context).unwrap_or_else(|error| {
        // The outermost cause is advice for a command that must stop.
        let cause = error.chain().skip(1).join(": ");
        let summary = format!("Going on without this directory's state: {cause}");
        context
            .console
            .say(&Printout::of_message(Level::Warning, &summary, ""));
        State::default()
    })
}
