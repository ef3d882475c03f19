//! What is in the way, each with its name, its maker and its cure.

use std::collections::BTreeMap;

use super::listing::{MOST_LINES, titled};
use super::prose::{Line, Prose};
use super::text::clean;
use super::tree::Tree;
use super::{Voice, describe, listing, remedy, tree};
use crate::sweep::model::{Blocker, Cause, Class, Finding, Kind};
use crate::sweep::run::outcome::Outcome;

/// What is said of one blocker.
pub struct Told {
    /// As in the JSON report.
    pub kind: &'static str,
    pub id: String,
    pub label: String,
    pub maker: Option<&'static str>,
    pub reason: String,
    pub rule_ids: Vec<String>,
    pub steps: Vec<Line>,
    /// Who made it, and why it stays.
    notes: Vec<Line>,
}

impl Told {
    pub fn of(blocker: &Blocker, outcome: &Outcome, voice: Voice) -> Option<Self> {
        let plain = |(kind, noun), id: &str, reason: String, steps| Self {
            kind,
            id: id.to_owned(),
            label: clean(&format!("{noun} {id}")),
            maker: None,
            notes: vec![format!("Status: {reason}").into()],
            reason,
            rule_ids: Vec::new(),
            steps,
        };
        Some(match &blocker.cause {
            Cause::Object(key) => {
                Self::of_object(outcome.findings.get(key)?, blocker, outcome, voice)
            }
            Cause::Part { part, name, status } => {
                let step = Line::ending_in(
                    "If the cluster is to go, and no state has this: ",
                    remedy::delete_part(*part, name, outcome),
                );
                let names = describe::part_names(*part);
                let mut told = plain(names, name, clean(status), vec![step]);
                // It has a finding only if its kind is turned on.
                match outcome.findings.part(*part, name) {
                    Some(kept) => told
                        .notes
                        .push(format!("Kept: {}", describe::reason(kept)).into()),
                    None => told.steps.push(
                        format!(
                            "`destroy --also-remove {}s` removes it with the cluster.",
                            names.0
                        )
                        .into(),
                    ),
                }
                told
            }
            Cause::Protection => {
                let step = Line::ending_in("If it may go: ", remedy::unprotect(outcome));
                plain(
                    ("cluster", "cluster"),
                    outcome.scope.cluster_name.as_ref()?,
                    "deletion protection is on".to_owned(),
                    vec![step],
                )
            }
        })
    }

    fn of_object(finding: &Finding, blocker: &Blocker, outcome: &Outcome, voice: Voice) -> Self {
        let findings = &outcome.findings;
        let named = blocker
            .holds
            .last()
            .and_then(|key| findings.get(key))
            .filter(|_| finding.object.kind() == Kind::SecurityGroup);
        let rules = named
            .map(|named| findings.rules_between(finding, named))
            .unwrap_or_default();
        let mut steps = remedy::next_steps(finding, outcome, voice);
        if steps.is_empty() {
            steps.push(
                match named {
                    Some(_) => "Revoke the rule.",
                    None if blocker.class == Class::Kept => {
                        "Delete it once it is no longer needed."
                    }
                    None => "Find who made it, and delete it or move it.",
                }
                .to_owned()
                .into(),
            );
        }
        let why = describe::why_in_the_way(finding).map(Line::from);
        Self {
            kind: finding.object.kind().name(),
            id: finding.object.id().to_owned(),
            label: named.map_or_else(
                || describe::label(finding),
                |named| describe::rule_label(finding, named, findings),
            ),
            maker: describe::maker(finding, findings),
            reason: describe::reason(finding),
            rule_ids: rules.iter().map(|rule| rule.id.clone()).collect(),
            steps,
            notes: tree::origin(finding, findings)
                .into_iter()
                .chain(why)
                .collect(),
        }
    }
}

/// The errors, under their title.
pub fn errors(outcome: &Outcome, voice: Voice) -> Prose {
    titled(
        "These cannot be deleted. Under each is what holds it:",
        trees(outcome.errors(), outcome, voice),
    )
}

/// The other blockers of the classes that are `wanted`, each class under its title.
pub fn warnings(outcome: &Outcome, voice: Voice, wanted: impl Fn(Class) -> bool) -> Prose {
    let mut by_class: BTreeMap<Class, Vec<&Blocker>> = BTreeMap::new();
    for blocker in outcome
        .blockers
        .iter()
        .filter(|it| !it.is_error() && wanted(it.class))
    {
        by_class.entry(blocker.class).or_default().push(blocker);
    }
    Prose::paragraphs(by_class.into_iter().map(|(class, blockers)| {
        let title = match (class, voice) {
            (Class::HoldsCluster, _) => "EKS does not delete a cluster that still has these:",
            (Class::Own | Class::Kept, _) => {
                "What you keep holds these, so they cannot be deleted:"
            }
            (Class::Doubtful, _) => {
                "What holds these may be the cluster's, and is kept for want of proof:"
            }
            (Class::OutlivesEks, _) => {
                "EKS will leave these behind if they are still held when it deletes the cluster:"
            }
            (Class::OtherMaker, _) => {
                "Another controller or service has left something that holds these:"
            }
            (Class::Unknown, Voice::Guard) => {
                "Something else still uses these. That is harmless if this destroy deletes it too:"
            }
            (Class::Unknown, Voice::CommandLine) => {
                "Something else still uses these, so they cannot be deleted yet:"
            }
        };
        let afterwards = (class == Class::OutlivesEks).then(|| {
            Prose::introducing(
                "Once the cluster is gone, this removes what is left:",
                remedy::sweep_command(outcome),
            )
        });
        Prose::paragraphs(
            [titled(title, trees(blockers, outcome, voice))]
                .into_iter()
                .chain(afterwards),
        )
    }))
}

/// One tree for each thing that is held in the end.
pub fn trees<'a>(
    blockers: impl IntoIterator<Item = &'a Blocker>,
    outcome: &Outcome,
    voice: Voice,
) -> Prose {
    let (blockers, mut forest) = (Vec::from_iter(blockers), Tree::default());
    for blocker in blockers.iter().take(MOST_LINES) {
        let Some(told) = Told::of(blocker, outcome, voice) else {
            continue;
        };
        let network = blocker
            .network
            .iter()
            .map(|key| clean(&format!("{} {}", key.kind.spec().noun, key.id)));
        let held = blocker
            .holds
            .iter()
            .filter_map(|key| outcome.findings.get(key))
            .map(describe::label);
        // The guard cannot read state, so its word on what may be Terraform's is brief.
        let is_brief = blocker.class == Class::Unknown
            && !blocker.is_error()
            && voice == Voice::Guard
            && !blocker.holds.is_empty();
        graft(
            &mut forest,
            &Vec::from_iter(network.chain(held)),
            leaf(told, is_brief),
        );
    }
    let lines = forest
        .children
        .into_iter()
        .flat_map(|tree| tree.lines("  "));
    Prose(
        lines
            .chain(listing::more(blockers.len()).map(Line::from))
            .collect(),
    )
}

fn leaf(told: Told, is_brief: bool) -> Tree {
    let notes = told
        .notes
        .into_iter()
        .chain(tree::steps(told.steps).filter(|_| !is_brief));
    Tree {
        notes: notes.collect(),
        ..Tree::labelled(told.label)
    }
}

fn graft(tree: &mut Tree, path: &[String], leaf: Tree) {
    let Some((next, rest)) = path.split_first() else {
        // Neighbours with one story get it once, after the last of them.
        if let Some(last) = tree
            .children
            .last_mut()
            .filter(|last| last.notes == leaf.notes)
        {
            last.notes.clear();
        }
        return tree.children.push(leaf);
    };
    if tree.children.iter().all(|child| child.label != *next) {
        tree.children.push(Tree::labelled(next.clone()));
    }
    if let Some(child) = tree.children.iter_mut().find(|child| child.label == *next) {
        graft(child, rest, leaf);
    }
}
