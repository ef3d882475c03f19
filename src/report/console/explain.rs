//! The trees of `explain`.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::Serialize;

use super::Printout;
use super::findings::{is_alive, may_offer_sweep};
use super::other_errors::OtherError;
use crate::report::document::{self, FORMAT_VERSION, UnreadReport, in_one_line};
use crate::report::prose::Line;
use crate::report::remedy::{self, sweep_command};
use crate::report::tree::Tree;
use crate::report::{Level, Voice, describe, tree};
use crate::sweep::kinds::UNLISTED_HOLDERS;
use crate::sweep::model::{Finding, Kind, Object, Verdict};
use crate::sweep::run::outcome::Outcome;

/// An object, and what must go before it can.
pub struct Node<'a> {
    pub subject: Subject<'a>,
    /// Its address in Terraform state.
    pub address: Option<&'a str>,
    pub held_by: Vec<Node<'a>>,
    /// The security groups and subnets that it blocks. Only for an instance, ENI or load balancer that was asked for.
    pub holds: Vec<&'a str>,
}

pub enum Subject<'a> {
    /// A gateway that is attached to no VPC.
    Detached(&'a Object),
    Object {
        judged: Judged<'a>,
        /// The ENIs through which this instance or load balancer blocks its parent.
        through: Vec<&'a str>,
    },
    /// A rule in `host` references the parent group. Revoking the rule is enough.
    RuleIn {
        host: Judged<'a>,
        named: &'a Finding,
    },
}

impl Subject<'_> {
    fn object(&self) -> &Object {
        match self {
            Self::Detached(object) => object,
            Self::Object { judged, .. } | Self::RuleIn { host: judged, .. } => {
                &judged.finding.object
            }
        }
    }
}

/// A finding, with the survey that it is from.
#[derive(Clone, Copy)]
pub struct Judged<'a> {
    pub finding: &'a Finding,
    pub survey: &'a Outcome,
}

/// Ids that were found in none of the places that were searched.
#[derive(Default)]
pub struct NotFound {
    pub ids: Vec<String>,
    pub places: Vec<String>,
}

pub fn printout(roots: &[Node], surveys: &[Outcome], not_found: &NotFound) -> Printout {
    let (mut printout, mut printed) = (Printout::default(), Printed::default());
    for root in roots {
        let mut tree = printed.tree(root);
        if !root.holds.is_empty() {
            tree.notes
                .insert(0, format!("Holds: {}", root.holds.join(", ")).into());
        } else if root.held_by.is_empty() {
            tree.notes.push(unheld(&root.subject).into());
        }
        printout.tree(tree);
        if root.subject.object().kind() == Kind::Vpc {
            printout.text(&format!(
                "Not checked, though they may block a VPC's deletion too: {}.",
                UNLISTED_HOLDERS.join(", ")
            ));
        }
    }
    for survey in printed.to_sweep {
        let owner = describe::owner(&survey.scope);
        let lead = if is_alive(survey) {
            format!("Once {owner} is gone")
        } else {
            format!("For {owner}")
        };
        let removed = remedy::what_sweep_removes(survey);
        let text = format!("{lead}, this removes {removed}:");
        printout.command(&text, sweep_command(survey));
    }
    if is_all_terraforms(roots, surveys) {
        printout
            .text("All that was found is Terraform's to delete, so run `terraform destroy` again.");
    }
    if !not_found.ids.is_empty() {
        let detail = format!(
            "Searched {}. What is not there has been deleted, or needs another `--region` or `--profile`.",
            not_found.places.join(", ")
        );
        printout.message(
            Level::Warning,
            &format!("Not found: {}", not_found.ids.join(", ")),
            detail,
        );
    }
    printout
}

/// Whether state has each object that was asked for, and nothing outside state may block any of its deletes.
fn is_all_terraforms(roots: &[Node], surveys: &[Outcome]) -> bool {
    let is_clear = |it: &Outcome| {
        it.blockers.is_empty() && it.unread.is_empty() && it.findings.pending(&it.scope).is_empty()
    };
    !roots.is_empty() && roots.iter().all(|it| it.address.is_some()) && surveys.iter().all(is_clear)
}

fn unheld(subject: &Subject) -> &'static str {
    match subject.object().kind() {
        Kind::Vpc => "Nothing blocks its deletion.",
        Kind::InternetGateway => {
            "No interface has a public address, so nothing blocks its deletion."
        }
        _ => "Nothing in its VPC blocks its deletion.",
    }
}

/// What has been printed so far, so that an object which blocks several others is described once.
#[derive(Default)]
struct Printed<'a> {
    ids: BTreeSet<&'a str>,
    to_sweep: Vec<&'a Outcome>,
}

impl<'a> Printed<'a> {
    fn tree(&mut self, node: &Node<'a>) -> Tree {
        // State has the security group, and may not have its rule.
        let lead = match node.subject {
            Subject::RuleIn { .. } => "In Terraform's group",
            _ => "Terraform",
        };
        let mut notes = Vec::from_iter(node.address.map(|it| Line::from(format!("{lead}: {it}"))));
        let label = match &node.subject {
            Subject::Detached(gateway) => {
                format!("{} {}", gateway.kind().spec().noun, gateway.id())
            }
            Subject::RuleIn { host, named } => {
                notes.extend(tree::origin(host.finding, &host.survey.findings));
                describe::rule_label(host.finding, named, &host.survey.findings)
            }
            Subject::Object { judged, through } => {
                let label = describe::label(judged.finding);
                if !self.ids.insert(judged.finding.object.id()) && node.held_by.is_empty() {
                    return Tree::labelled(format!("{label}, as above"));
                }
                if !through.is_empty() {
                    notes.push(format!("Through: {}", through.join(", ")).into());
                }
                self.describe(*judged, node.address, &mut notes);
                label
            }
        };
        notes.extend(tree::steps(next_steps(node)));
        let children = node.held_by.iter().map(|child| self.tree(child)).collect();
        Tree {
            label,
            notes,
            children,
        }
    }

    fn describe(&mut self, judged: Judged<'a>, address: Option<&str>, notes: &mut Vec<Line>) {
        let Judged { finding, survey } = judged;
        notes.extend(tree::origin(finding, &survey.findings));
        let is_swept = finding.verdict() == Verdict::Remove
            || (finding.needs_opt_in()
                && remedy::kinds_needed(survey).contains(&finding.object.kind()));
        let is_new = self.to_sweep.iter().all(|it| it.scope != survey.scope);
        if is_swept && is_new && may_offer_sweep(survey) {
            self.to_sweep.push(survey);
        }
        match finding.verdict() {
            Verdict::Remove => {}
            Verdict::Wait => notes.push(format!("Wait: {}", describe::reason(finding)).into()),
            Verdict::Keep if address.is_some() => {}
            Verdict::Keep => notes.extend(describe::why_kept(finding).map(Line::from)),
        }
    }
}

fn next_steps(node: &Node) -> Vec<Line> {
    let say = |text: &str| vec![text.into()];
    match &node.subject {
        Subject::RuleIn { host, named } => {
            say(rule_remedy(*host, named.reason.is_held_up(), node.address))
        }
        Subject::Object { judged, .. } if judged.finding.verdict() == Verdict::Remove => {
            say(if is_alive(judged.survey) {
                "`sweep` removes it once the cluster is gone."
            } else {
                "`sweep` removes it."
            })
        }
        _ if node.address.is_some() => Vec::new(),
        Subject::Object { judged, .. } => {
            remedy::next_steps(judged.finding, judged.survey, Voice::CommandLine)
        }
        Subject::Detached(_) => Vec::new(),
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

#[derive(Serialize)]
pub struct Document<'a> {
    format_version: u32,
    objects: Vec<NodeReport<'a>>,
    not_found: &'a [String],
    not_looked_at: &'a [&'a str],
    unread: Vec<UnreadReport>,
    other_errors: Vec<&'a str>,
}

#[derive(Default, Serialize)]
struct NodeReport<'a> {
    kind: &'a str,
    id: &'a str,
    address: Option<&'a str>,
    name: Option<&'a str>,
    creator: Option<&'a str>,
    maker: Option<&'a str>,
    workload: Option<&'a str>,
    verdict: Option<Verdict>,
    reason: Option<String>,
    next_step: Option<String>,
    by_rule: bool,
    rule_ids: Vec<&'a str>,
    through: &'a [&'a str],
    holds: &'a [&'a str],
    held_by: Vec<NodeReport<'a>>,
}

pub fn json<'a>(
    roots: &'a [Node],
    surveys: &[Outcome],
    not_found: &'a NotFound,
    others: &[(&OtherError, BTreeSet<&str>)],
) -> Document<'a> {
    Document {
        format_version: FORMAT_VERSION,
        objects: roots.iter().map(node_json).collect(),
        not_found: &not_found.ids,
        not_looked_at: UNLISTED_HOLDERS,
        unread: surveys
            .iter()
            .flat_map(|it| document::unread(&it.unread, &it.caller))
            .unique()
            .collect(),
        other_errors: others.iter().map(|(kind, _)| kind.code).collect(),
    }
}

fn node_json<'a>(node: &'a Node) -> NodeReport<'a> {
    let object = node.subject.object();
    let report = NodeReport {
        kind: object.kind().name(),
        id: object.id(),
        address: node.address,
        name: object.name(),
        next_step: in_one_line(&next_steps(node)),
        holds: &node.holds,
        held_by: node.held_by.iter().map(node_json).collect(),
        ..NodeReport::default()
    };
    let (Judged { finding, survey }, through, named) = match &node.subject {
        Subject::Detached(_) => return report,
        Subject::Object { judged, through } => (*judged, through.as_slice(), None),
        Subject::RuleIn { host, named } => (*host, &[][..], Some(named)),
    };
    let rules = named
        .iter()
        .flat_map(|named| survey.findings.rules_between(finding, named));
    NodeReport {
        creator: finding.creator,
        maker: describe::maker(finding, &survey.findings),
        workload: finding.workload.as_deref(),
        verdict: Some(finding.verdict()),
        reason: Some(describe::reason(finding)),
        by_rule: named.is_some(),
        rule_ids: rules.map(|rule| rule.id.as_str()).collect(),
        through,
        ..report
    }
}
