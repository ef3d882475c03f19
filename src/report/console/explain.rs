//! The trees of `explain`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::findings::{is_alive, may_offer_sweep};
use super::printout::Tree;
use super::{Level, Printout, listed};
use crate::report::prose::Line;
use crate::report::remedy::{self, sweep_command};
use crate::report::{Voice, describe};
use crate::sweep::model::{Finding, NetworkKind, Reason, Verdict};
use crate::sweep::run::outcome::Outcome;

/// An object, and what must go before it can.
pub struct Node<'a> {
    pub subject: Subject<'a>,
    /// Its address in Terraform state.
    pub address: Option<&'a str>,
    pub held_by: Vec<Node<'a>>,
}

pub enum Subject<'a> {
    Network(NetworkKind, &'a str),
    Object {
        judged: Judged<'a>,
        /// The interfaces of this instance or balancer that do the holding.
        through: Vec<&'a str>,
    },
    /// This group holds its parent by a rule alone, and need not go itself.
    RuleIn {
        host: Judged<'a>,
        /// The group that the rule names is the cluster's, and would go if nothing held it.
        names_leftover: bool,
    },
}

/// A finding, with the survey that it is from.
#[derive(Clone, Copy)]
pub struct Judged<'a> {
    pub finding: &'a Finding,
    pub survey: &'a Outcome,
}

/// Ids that were found in none of the places that were searched.
pub struct NotFound {
    pub ids: Vec<String>,
    pub places: Vec<String>,
}

pub fn printout(roots: &[Node], not_found: &NotFound) -> Printout {
    let (mut printout, mut told) = (Printout::default(), Told::default());
    for root in roots {
        let mut tree = told.tree(root);
        if root.held_by.is_empty() {
            tree.notes.push(unheld(&root.subject).to_owned().into());
        }
        printout.tree(tree);
    }
    for survey in told.to_sweep.into_iter().filter(|it| may_offer_sweep(it)) {
        let when = if is_alive(survey) {
            ", once it is gone"
        } else {
            ""
        };
        printout.text(&format!(
            "To remove the leftovers of {}{when}:",
            describe::owner(&survey.scope)
        ));
        printout.code([sweep_command(survey)]);
    }
    if !not_found.ids.is_empty() {
        let detail = format!(
            "Searched {}. What is not there has been deleted, or needs another `--region` or `--profile`.",
            listed(&not_found.places)
        );
        printout.message(
            Level::Warning,
            &format!("Not found: {}", listed(&not_found.ids)),
            detail,
        );
    }
    printout
}

fn unheld(subject: &Subject) -> &'static str {
    match subject {
        Subject::Network(NetworkKind::Vpc, _) => {
            "It has no subnet, gateway or security group. Route tables, network ACLs and peering connections were not looked at."
        }
        Subject::Network(NetworkKind::Gateway, _) => {
            "No interface has a public address, so nothing holds it."
        }
        _ => "Nothing in its VPC holds it.",
    }
}

/// An object that holds several things is described once.
#[derive(Default)]
struct Told<'a> {
    ids: BTreeSet<&'a str>,
    to_sweep: Vec<&'a Outcome>,
}

impl<'a> Told<'a> {
    fn tree(&mut self, node: &Node<'a>) -> Tree {
        let mut notes = Vec::from_iter(
            node.address
                .map(|address| Line::from(format!("Terraform: {address}"))),
        );
        let label = match &node.subject {
            Subject::Network(kind, id) => format!("{} {id}", network_names(*kind).1),
            Subject::RuleIn {
                host,
                names_leftover,
            } => {
                notes.push(
                    format!(
                        "Next: {}",
                        rule_remedy(*host, *names_leftover, node.address)
                    )
                    .into(),
                );
                format!("a rule in {}", describe::label(host.finding))
            }
            Subject::Object { judged, through } => {
                let label = describe::label(judged.finding);
                if !self.ids.insert(judged.finding.object.id()) && node.held_by.is_empty() {
                    return Tree {
                        label: format!("{label}, as above"),
                        notes: Vec::new(),
                        children: Vec::new(),
                    };
                }
                if !through.is_empty() {
                    notes.push(format!("Through: {}", through.join(", ")).into());
                }
                self.describe(*judged, node.address, &mut notes);
                label
            }
        };
        let children = node.held_by.iter().map(|child| self.tree(child)).collect();
        Tree {
            label,
            notes,
            children,
        }
    }

    fn describe(&mut self, judged: Judged<'a>, address: Option<&str>, notes: &mut Vec<Line>) {
        let Judged { finding, survey } = judged;
        notes.extend(
            finding
                .creator
                .map(|creator| format!("Made by: {creator}").into()),
        );
        match finding.verdict() {
            Verdict::Remove => {
                if !self
                    .to_sweep
                    .iter()
                    .any(|known| known.scope == survey.scope)
                {
                    self.to_sweep.push(survey);
                }
            }
            Verdict::Wait => notes.push(format!("Wait: {}", describe::reason(finding)).into()),
            Verdict::Keep if address.is_some() || finding.reason == Reason::Guarded => {}
            Verdict::Keep => notes.push(format!("Kept: {}", describe::reason(finding)).into()),
        }
        notes.extend(next_step(judged, address).map(|step| step.after("Next: ")));
    }
}

fn next_step(judged: Judged, address: Option<&str>) -> Option<Line> {
    match judged.finding.reason {
        Reason::Leftover if is_alive(judged.survey) => Some(
            "`sweep` removes it once the cluster is gone."
                .to_owned()
                .into(),
        ),
        Reason::Leftover => Some("`sweep` removes it.".to_owned().into()),
        _ if address.is_some() => None,
        _ => remedy::next_step(judged.finding, judged.survey, Voice::CommandLine),
    }
}

fn rule_remedy(host: Judged, names_leftover: bool, address: Option<&str>) -> &'static str {
    match (host.finding.verdict(), address) {
        (Verdict::Remove, _) => "`sweep` removes that group, and the rule with it.",
        (Verdict::Wait, _) => "The rule goes when AWS deletes that group.",
        (Verdict::Keep, _) if names_leftover => {
            "`sweep` revokes it once the group that it names can go."
        }
        (Verdict::Keep, Some(_)) => "Terraform deletes the rule if it made it. If not, revoke it.",
        (Verdict::Keep, None) => "Revoke the rule, or delete that group.",
    }
}

/// The name in JSON, and the noun.
fn network_names(kind: NetworkKind) -> (&'static str, &'static str) {
    match kind {
        NetworkKind::Vpc => ("vpc", "VPC"),
        NetworkKind::Subnet => ("subnet", "subnet"),
        NetworkKind::Gateway => ("internet_gateway", "internet gateway"),
    }
}

pub fn json(roots: &[Node], not_found: &NotFound) -> Value {
    json!({
        "format_version": 1,
        "objects": Vec::from_iter(roots.iter().map(node_json)),
        "not_found": not_found.ids,
    })
}

fn node_json(node: &Node) -> Value {
    let held_by = Vec::from_iter(node.held_by.iter().map(node_json));
    let (judged, through, next_step) = match &node.subject {
        Subject::Network(kind, id) => {
            return json!({"kind": network_names(*kind).0, "id": id, "address": node.address, "held_by": held_by});
        }
        Subject::Object { judged, through } => (
            judged,
            through.as_slice(),
            next_step(*judged, node.address).map(|step| step.to_string()),
        ),
        Subject::RuleIn {
            host,
            names_leftover,
        } => (
            host,
            &[][..],
            Some(rule_remedy(*host, *names_leftover, node.address).to_owned()),
        ),
    };
    let finding = judged.finding;
    json!({
        "kind": finding.object.kind().name(),
        "id": finding.object.id(),
        "address": node.address,
        "name": finding.object.name(),
        "creator": finding.creator,
        "workload": finding.workload,
        "verdict": describe::verdict_name(finding.verdict()),
        "reason": describe::reason(finding),
        "next_step": next_step,
        "by_rule": matches!(node.subject, Subject::RuleIn { .. }),
        "through": through,
        "held_by": held_by,
    })
}
