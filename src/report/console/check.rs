//! The results of `state check`.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::Serialize;

use super::Printout;
use crate::report::Level;
use crate::report::command::Command;
use crate::report::document::FORMAT_VERSION;
use crate::report::prose::Prose;
use crate::state::{ClusterInState, Fault, GuardBlock, WiringCheck};

fn summary(fault: Fault) -> &'static str {
    match fault {
        Fault::NoGuard => "It has no guard, so leftovers can stop `terraform destroy`",
        Fault::BehindCluster => {
            "The guard depends on the cluster, so each would wait for the other"
        }
        Fault::ClusterDependsOnGuard => {
            "The cluster depends on the guard, so the guard would start too late"
        }
        Fault::SecurityGroupsNotHeld => "These security groups would not wait for the guard",
        Fault::NetworkNotHeld => "These subnets, gateways and routes would not wait for the guard",
        Fault::AttachablesNotHeld => {
            "A controller's load balancer can use these, and they would not wait for the guard"
        }
    }
}

/// The guard's block, aligned as `terraform fmt` would.
fn lines(block: &GuardBlock) -> Vec<String> {
    let list = |items: String| (!items.is_empty()).then(|| format!("[{items}]"));
    let groups = block
        .security_group_ids
        .iter()
        .map(|it| &it.expression)
        .join(", ");
    let arguments = [
        ("vpc_id", Some(block.vpc_id.clone())),
        ("cluster_name", block.cluster_name.clone()),
        ("security_group_ids", list(groups)),
        ("depends_on", list(block.depends_on.iter().join(", "))),
    ];
    let given = arguments
        .iter()
        .filter_map(|(name, value)| Some((name, value.as_ref()?)));
    let width = given.clone().map(|(name, _)| name.len()).max().unwrap_or(0);
    let mut lines = vec![r#"resource "cleanup_guard" "eks" {"#.to_owned()];
    lines.extend(given.map(|(name, value)| format!("  {name:width$} = {value}")));
    lines.push("}".to_owned());
    lines
}

/// The resources that the block can only name by a literal id.
fn needs_outputs_for(block: &GuardBlock) -> Vec<&String> {
    block
        .security_group_ids
        .iter()
        .flat_map(|it| &it.needs_output_for)
        .collect()
}

/// Only the entry, to add to an existing `required_providers` block, since a second block fails `init`.
const REQUIREMENT: &str = r#"cleanup = { source = "terraform.local/local/cleanup" }"#;

pub fn printout(wirings: &[WiringCheck], has_vpc: bool) -> Printout {
    let mut printout = Printout::default();
    if wirings.is_empty() {
        printout.text("State has no cluster, so it needs no guard.");
        if has_vpc {
            printout.command(
                "If a destroy has failed with only the network left, this finishes it:",
                Command::ours("destroy"),
            );
        }
    }
    for wiring in wirings {
        let title = match &wiring.scope.cluster_name {
            Some(name) => format!("Cluster {name}"),
            None => "Objects with the owner tags".to_owned(),
        };
        printout.heading(&title, &wiring.scope.vpc_id);
        if wiring.cluster == ClusterInState::Destroyed && !wiring.problems.is_empty() {
            printout.command(
                "A destroy has deleted the cluster and stopped, so it is too late to add or rewire a guard. This finishes the destroy:",
                Command::ours("destroy"),
            );
            continue;
        }
        for (fault, addresses) in &wiring.problems {
            printout.message(
                Level::Warning,
                summary(*fault),
                Prose::from_iter(addresses.clone()),
            );
        }
        advise(&mut printout, wiring);
        printout.list(
            Level::Note,
            "A guard cannot run before these are deleted, since they or their module depend on the cluster. If a leftover blocks one, use `destroy`",
            Prose::from_iter(wiring.block.out_of_reach.clone()),
        );
    }
    printout
}

fn advise(printout: &mut Printout, wiring: &WiringCheck) {
    if wiring.cluster == ClusterInState::Absent && !wiring.problems.is_empty() {
        printout.command(
            "State has no EKS cluster of this name. If a destroy has deleted it and stopped, skip the advice below, which would build it again. This finishes the destroy:",
            Command::ours("destroy"),
        );
    }
    let block = &wiring.block;
    let module = block.module.as_deref().unwrap_or("the root module");
    match wiring.scope.guard.as_ref().map(|it| &it.address) {
        Some(guard) if wiring.problems.is_empty() => {
            return printout.text(&format!("{guard} is wired correctly."));
        }
        Some(guard) => printout.text(&format!(
            "Wire {guard} like this in {module}, keep its other arguments, and apply:"
        )),
        None => {
            printout.text(&format!(
                "Run `terraform-provider-cleanup install`, and add this line to `required_providers` in {module}:"
            ));
            printout.code([REQUIREMENT]);
            printout.text("Then add the guard to that module, and init and apply:");
        }
    }
    printout.code(lines(block));
    if block.has_literal_vpc_id() {
        printout.text("The quoted vpc_id works for this VPC only. For a stack that is built again, use the variable or module output from which the cluster gets its VPC.");
    }
    if !needs_outputs_for(block).is_empty() {
        let resources = needs_outputs_for(block).iter().join(", ");
        printout.text(&format!("A quoted id gives Terraform no dependency. Replace each with a module output that holds the id of {resources}."));
    }
}

pub fn json(wirings: &[WiringCheck]) -> impl Serialize {
    #[derive(Serialize)]
    struct Document<'a> {
        format_version: u32,
        scopes: Vec<ScopeReport<'a>>,
    }
    #[derive(Serialize)]
    struct ScopeReport<'a> {
        vpc_id: &'a str,
        cluster_name: Option<&'a str>,
        guard: Option<&'a str>,
        problems: Vec<ProblemReport<'a>>,
        module: Option<&'a str>,
        block: String,
        needs_outputs_for: Vec<&'a String>,
        needs_vpc_id: bool,
        out_of_reach: &'a BTreeSet<String>,
    }
    #[derive(Serialize)]
    struct ProblemReport<'a> {
        problem: Fault,
        message: &'a str,
        addresses: &'a BTreeSet<String>,
    }
    let scopes = wirings.iter().map(|wiring| {
        let WiringCheck { scope, block, .. } = wiring;
        let problems = wiring
            .problems
            .iter()
            .map(|(fault, addresses)| ProblemReport {
                problem: *fault,
                message: summary(*fault),
                addresses,
            });
        ScopeReport {
            vpc_id: &scope.vpc_id,
            cluster_name: scope.cluster_name.as_deref(),
            guard: scope.guard.as_ref().map(|it| it.address.as_str()),
            problems: problems.collect(),
            module: block.module.as_deref(),
            block: lines(block).join("\n") + "\n",
            needs_outputs_for: needs_outputs_for(block),
            needs_vpc_id: block.has_literal_vpc_id(),
            out_of_reach: &block.out_of_reach,
        }
    });
    Document {
        format_version: FORMAT_VERSION,
        scopes: scopes.collect(),
    }
}
