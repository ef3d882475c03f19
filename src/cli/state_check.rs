//! `state check`: whether each cluster has a guard that can do its work. It makes no AWS call.

use anyhow::Result;
use clap::Args;

use super::flags::StateFlags;
use crate::report::console::check::{self, Fault, GuardBlock, Wiring};
use crate::shell::context::Context;
use crate::shell::exit::Exit;
use crate::state::{self, Problem, WiringCheck};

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
        let findings = state::check(&self.state.read()?, self.cluster_name.as_deref())?;
        let wirings = Vec::from_iter(findings.into_iter().map(wiring));
        let printout = check::printout(&wirings);
        context.console.result(&printout, || check::json(&wirings));
        context.console.summarize(&printout);
        let is_sound = wirings.iter().all(|wiring| wiring.faults.is_empty());
        Ok(if is_sound {
            Exit::CLEAR
        } else {
            Exit::LEFTOVERS
        })
    }
}

fn wiring(
    WiringCheck {
        scope,
        problems,
        block,
    }: WiringCheck,
) -> Wiring {
    Wiring {
        vpc_id: scope.vpc_id,
        cluster_name: scope.cluster_name,
        guard: scope.guard.map(|guard| guard.address),
        faults: problems.into_iter().map(fault).collect(),
        block: guard_block(block),
    }
}

fn fault(problem: Problem) -> (Fault, Vec<String>) {
    let (fault, addresses) = match problem {
        Problem::NoGuard => return (Fault::NoGuard, Vec::new()),
        Problem::BehindCluster { addresses } => (Fault::BehindCluster, addresses),
        Problem::ClusterDependsOnGuard { addresses } => (Fault::ClusterDependsOnGuard, addresses),
        Problem::SecurityGroupsNotHeld { addresses } => (Fault::SecurityGroupsNotHeld, addresses),
        Problem::NetworkNotHeld { addresses } => (Fault::NetworkNotHeld, addresses),
        Problem::AttachablesNotHeld { addresses } => (Fault::AttachablesNotHeld, addresses),
    };
    (fault, Vec::from_iter(addresses))
}

fn guard_block(block: state::GuardBlock) -> GuardBlock {
    let expression = |reference: &state::Reference| reference.expression.clone();
    GuardBlock {
        needs_outputs_for: block
            .security_group_ids
            .iter()
            .filter_map(|reference| reference.needs_output_for.clone())
            .collect(),
        vpc_id: block.vpc_id,
        out_of_reach: Vec::from_iter(block.out_of_reach),
        security_group_ids: block.security_group_ids.iter().map(expression).collect(),
        module: block.module,
        cluster_name: block.cluster_name,
        depends_on: Vec::from_iter(block.depends_on),
    }
}
