//! The results of `state check`.

use serde_json::{Value, json};

use super::{Printout, listed};
use crate::report::Level;
use crate::report::text::clean;

/// One scope's wiring.
pub struct Wiring {
    pub vpc_id: String,
    pub cluster_name: Option<String>,
    pub guard: Option<String>,
    pub faults: Vec<(Fault, Vec<String>)>,
    pub block: GuardBlock,
}

#[derive(Clone, Copy)]
pub enum Fault {
    NoGuard,
    BehindCluster,
    ClusterDependsOnGuard,
    SecurityGroupsNotHeld,
    NetworkNotHeld,
    AttachablesNotHeld,
}

/// The values are HCL expressions.
pub struct GuardBlock {
    pub module: Option<String>,
    pub vpc_id: Option<String>,
    pub cluster_name: Option<String>,
    pub security_group_ids: Vec<String>,
    pub depends_on: Vec<String>,
    /// Resources that the block can only name by a literal id.
    pub needs_outputs_for: Vec<String>,
    pub out_of_reach: Vec<String>,
}

impl Fault {
    fn name(self) -> &'static str {
        match self {
            Self::NoGuard => "no_guard",
            Self::BehindCluster => "behind_cluster",
            Self::ClusterDependsOnGuard => "cluster_depends_on_guard",
            Self::SecurityGroupsNotHeld => "security_groups_not_held",
            Self::NetworkNotHeld => "network_not_held",
            Self::AttachablesNotHeld => "attachables_not_held",
        }
    }

    fn summary(self) -> &'static str {
        match self {
            Self::NoGuard => "It has no guard, so leftovers can stop `terraform destroy`",
            Self::BehindCluster => {
                "The guard depends on the cluster, so each would wait for the other"
            }
            Self::ClusterDependsOnGuard => {
                "The cluster depends on the guard, so the guard would start too late"
            }
            Self::SecurityGroupsNotHeld => "These security groups would not wait for the guard",
            Self::NetworkNotHeld => "These subnets and gateways would not wait for the guard",
            Self::AttachablesNotHeld => {
                "A controller's load balancer can hold these, and they would not wait for the guard"
            }
        }
    }
}

impl GuardBlock {
    /// As `terraform fmt` would align it.
    fn lines(&self) -> Vec<String> {
        let list = |items: &[String]| (!items.is_empty()).then(|| format!("[{}]", listed(items)));
        let arguments = [
            (
                "vpc_id",
                self.vpc_id
                    .clone()
                    .or(Some(format!("{PLACEHOLDER} # replace this"))),
            ),
            ("cluster_name", self.cluster_name.clone()),
            ("security_group_ids", list(&self.security_group_ids)),
            ("depends_on", list(&self.depends_on)),
        ];
        let given = Vec::from_iter(
            arguments
                .into_iter()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        let width = given.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        let mut lines = vec![r#"resource "cleanup_guard" "eks" {"#.to_owned()];
        lines.extend(
            given
                .iter()
                .map(|(name, value)| format!("  {name:width$} = {value}")),
        );
        lines.push("}".to_owned());
        lines
    }
}

/// Terraform refuses it. A literal id would work once, order nothing, and be wrong for the next VPC.
const PLACEHOLDER: &str = "YOUR_VPC_ID";

/// The line alone, since a second `required_providers` block fails `init`.
const REQUIREMENT: &str = r#"cleanup = { source = "terraform.local/local/cleanup" }"#;

pub fn printout(wirings: &[Wiring]) -> Printout {
    let mut printout = Printout::default();
    if wirings.is_empty() {
        printout.text("State has no cluster, so it needs no guard.");
    }
    for wiring in wirings {
        let title = match &wiring.cluster_name {
            Some(name) => format!("Cluster {name}"),
            None => "Objects with the owner tags".to_owned(),
        };
        printout.heading(&title, &wiring.vpc_id);
        for (fault, addresses) in &wiring.faults {
            let detail: String = addresses
                .iter()
                .map(|address| clean(address) + "\n")
                .collect();
            printout.message(Level::Warning, fault.summary(), detail);
        }
        advise(&mut printout, wiring);
        if !wiring.block.out_of_reach.is_empty() {
            let addresses =
                String::from_iter(wiring.block.out_of_reach.iter().map(|it| clean(it) + "\n"));
            let summary = "No guard can come before these, since they or their module depend on the cluster. If a leftover holds one, use `destroy`";
            printout.message(Level::Note, summary, addresses);
        }
    }
    printout
}

fn advise(printout: &mut Printout, wiring: &Wiring) {
    let block = &wiring.block;
    let module = block.module.as_deref().unwrap_or("the root module");
    match &wiring.guard {
        Some(guard) if wiring.faults.is_empty() => {
            return printout.text(&format!("{guard} is wired correctly."));
        }
        Some(guard) => printout.text(&format!(
            "Wire {guard} like this in {module}, keep its other arguments, and apply:"
        )),
        None => {
            printout.text(&format!(
                "Add this line to `required_providers` in {module}:"
            ));
            printout.code([REQUIREMENT.to_owned()]);
            printout.text("Then add the guard to that module, and init and apply:");
        }
    }
    printout.code(block.lines());
    if block.vpc_id.is_none() {
        printout.text(&format!("For {PLACEHOLDER}, give the variable, data source or module output from which the cluster gets its VPC."));
    }
    if !block.needs_outputs_for.is_empty() {
        let resources = listed(&block.needs_outputs_for);
        printout.text(&format!("A quoted id orders nothing. Replace each with a module output that holds the id of {resources}."));
    }
}

pub fn json(wirings: &[Wiring]) -> Value {
    let scopes = wirings.iter().map(|wiring| {
        let problems = wiring.faults.iter().map(|(fault, addresses)| {
            json!({"problem": fault.name(), "message": fault.summary(), "addresses": addresses})
        });
        json!({
            "vpc_id": wiring.vpc_id,
            "cluster_name": wiring.cluster_name,
            "guard": wiring.guard,
            "problems": Vec::from_iter(problems),
            "module": wiring.block.module,
            "block": wiring.block.lines().join("\n") + "\n",
            "needs_outputs_for": wiring.block.needs_outputs_for,
            "needs_vpc_id": wiring.block.vpc_id.is_none(),
            "out_of_reach": wiring.block.out_of_reach,
        })
    });
    json!({"format_version": 1, "scopes": Vec::from_iter(scopes)})
}
