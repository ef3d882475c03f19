//! Describes blockers: what each is, who made it, and how to clear it.

use std::collections::BTreeMap;

use itertools::{Itertools, chain};

use super::command::PROGRAM;
use super::listing::{MOST_LINES, ROWS_OF_A_LIST, titled};
use super::prose::{Line, Prose};
use super::text::clean;
use super::tree::Tree;
use super::{Voice, describe, listing, remedy, tree};
use crate::sweep::model::{Blocker, Cause, Class, Finding, Kind, Part};
use crate::sweep::run::outcome::Outcome;

/// The words for one blocker, which messages and the JSON report share.
pub struct BlockerText {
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

impl BlockerText {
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
            Cause::Part(part) => {
                let issues = part.health_issues.iter().map(|it| clean(it));
                let reason = [clean(&part.status)].into_iter().chain(issues).join("; ");
                let steps = steps_for_part(part, outcome, voice);
                let mut text = plain(describe::part_names(part.kind), &part.name, reason, steps);
                // A part has a finding only if its kind is in `also_remove`.
                let kept = outcome.findings.part(part.kind, &part.name);
                text.notes
                    .extend(kept.map(|it| format!("Kept: {}", describe::reason(it)).into()));
                text
            }
            Cause::Protection => {
                let step = Line::ending_in("If it can be deleted: ", remedy::unprotect(outcome));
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
            steps.push(Line::from(match named {
                Some(_) => "Revoke the rule.",
                None if blocker.class == Class::Kept => "Delete it once it is no longer needed.",
                None => "Find who made it, and delete it or move it.",
            }));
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
            notes: chain(tree::origin(finding, findings), why).collect(),
        }
    }
}

fn steps_for_part(part: &Part, outcome: &Outcome, voice: Voice) -> Vec<Line> {
    let delete = |text| Line::ending_in(text, remedy::delete_part(part, outcome));
    if part.status == "DELETE_FAILED" {
        // A guard cannot see state, but a failed delete is nearly always Terraform's.
        let is_terraforms = voice == Voice::Guard || outcome.managed.deletes(&part.arn);
        return vec![match is_terraforms {
            true => "Fix what made its deletion fail, then destroy again.".into(),
            false => delete("Fix what made its deletion fail, then run: "),
        }];
    }
    let (name, _) = describe::part_names(part.kind);
    let kind = Kind::needing_plan().find(|it| it.name() == name && !outcome.options.removes(*it));
    let by_flag = kind.map(|it| {
        format!(
            "`destroy --also-remove {}` removes it with the cluster.",
            it.plural()
        )
    });
    let by_hand = delete("If the cluster is to be deleted, and no Terraform state has this: ");
    chain([by_hand], by_flag.map(Line::from)).collect()
}

/// The blocking errors: in full for as many as fit on a screen, and only ids for the rest.
pub fn errors_in_brief(outcome: &Outcome, voice: Voice) -> Prose {
    let all = Vec::from_iter(outcome.errors());
    let first = |count| trees(all.iter().copied().take(count), outcome, voice);
    let counts = 2..=all.len().min(MOST_LINES);
    let shown = counts
        .take_while(|count| first(*count).height() <= ROWS_OF_A_LIST)
        .last()
        .unwrap_or(1);
    let short_id =
        |blocker: &&Blocker| match blocker.object().and_then(|key| outcome.findings.get(key)) {
            Some(finding) => Some(clean(describe::short_id(&finding.object))),
            None => Some(BlockerText::of(blocker, outcome, voice)?.label),
        };
    let mut ids = Vec::from_iter(all.iter().skip(shown).take(MOST_LINES).filter_map(short_id));
    ids.extend(listing::more(all.len().saturating_sub(shown)).map(|it| it.trim().to_owned()));
    let others = (!ids.is_empty()).then(|| {
        format!(
            "Also blocking: {}. `{PROGRAM} scan` says how to clear each.",
            ids.join(", ")
        )
    });
    Prose::paragraphs([first(shown), others.unwrap_or_default().into()])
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
                "These cannot be deleted, because something that you keep uses them:"
            }
            (Class::Doubtful, _) => {
                "These are used by something that may be the cluster's. Nothing proves that, so it is kept:"
            }
            (Class::OutlivesEks, _) => {
                "EKS will leave these behind if they are still held when it deletes the cluster:"
            }
            (Class::OtherMaker, _) => {
                "These are used by something that another controller or service has left:"
            }
            (Class::Unknown, Voice::Guard) => {
                "When the guard finished, these were still in use. If Terraform cannot delete one, this is why:"
            }
            (Class::Unknown, Voice::CommandLine) => {
                "Something else still uses these, which may stop their deletion:"
            }
        };
        let afterwards = (class == Class::OutlivesEks).then(|| {
            Prose::introducing(
                "Once the cluster is gone, this removes what is left:",
                remedy::sweep_command(outcome),
            )
        });
        let list = titled(title, trees(blockers, outcome, voice));
        Prose::paragraphs(chain([list], afterwards))
    }))
}

/// One tree for each outermost object that is blocked.
pub fn trees<'a>(
    blockers: impl IntoIterator<Item = &'a Blocker>,
    outcome: &Outcome,
    voice: Voice,
) -> Prose {
    let (blockers, mut forest) = (Vec::from_iter(blockers), Tree::default());
    for blocker in blockers.iter().take(MOST_LINES) {
        let Some(text) = BlockerText::of(blocker, outcome, voice) else {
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
        // A guard cannot read state, so it gives no next steps for what may be Terraform's.
        let is_brief = blocker.class == Class::Unknown
            && !blocker.is_error()
            && voice == Voice::Guard
            && !blocker.holds.is_empty();
        let mut leaf = Tree::labelled(text.label);
        leaf.notes = text.notes;
        if !is_brief {
            leaf.notes.extend(tree::steps(text.steps));
        }
        graft(&mut forest, &Vec::from_iter(network.chain(held)), leaf);
    }
    let lines = forest.children.into_iter().flat_map(|it| it.lines("  "));
    let more = listing::more(blockers.len()).map(Line::from);
    lines.chain(more).collect()
}

/// Hangs `leaf` under the nodes that `path` names, and adds those that are missing.
fn graft(tree: &mut Tree, path: &[String], leaf: Tree) {
    let Some((next, rest)) = path.split_first() else {
        // Adjacent siblings with the same notes show them once, after the last.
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
