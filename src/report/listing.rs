//! Lists of objects inside a notice. They are indented, which also keeps Terraform from wrapping them.

use std::collections::{BTreeMap, HashSet};

use super::Voice;
use super::chain::{self, Chains};
use super::describe::short_label;
use super::prose::{Line, Prose};
use super::remedy::next_step;
use super::text::count;
use crate::sweep::model::{Finding, Kind};
use crate::sweep::run::outcome::Outcome;

/// The JSON report has them all.
const MOST_LINES: usize = 25;

pub fn by_kind<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let mut kinds: BTreeMap<Kind, Vec<&Finding>> = BTreeMap::new();
    for finding in findings {
        kinds
            .entry(finding.object.kind())
            .or_default()
            .push(finding);
    }
    let mut lines = Vec::new();
    for (kind, findings) in kinds {
        lines.push(format!("  {}", count(findings.len(), kind)));
        lines.extend(
            findings
                .iter()
                .take(MOST_LINES)
                .map(|finding| format!("    {}", short_label(finding))),
        );
        lines.extend(more(findings.len()).map(|more| format!("  {more}")));
    }
    lines.join("\n")
}

/// Each cause once, with its chain and its next step.
pub fn explained<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    outcome: &'a Outcome,
    voice: Voice,
) -> Prose {
    let (chains, mut causes) = (Chains::new(&outcome.findings), HashSet::new());
    let chains = findings.into_iter().map(|finding| chains.through(finding));
    let chains: Vec<_> = chains
        .filter(|chain| causes.insert(chain.last().map(|cause| cause.object.key())))
        .collect();
    let step = |chain: &Vec<&Finding>| next_step(chain.last()?, outcome, voice);
    let mut lines = Vec::new();
    let mut shown = chains.iter().take(MOST_LINES).peekable();
    while let Some(chain) = shown.next() {
        lines.push(format!("  {}", chain::line(chain)).into());
        // Neighbours with one remedy get it once, after the last of them.
        let next = shown.peek().and_then(|next| step(next));
        lines.extend(
            step(chain)
                .filter(|step| Some(step) != next.as_ref())
                .map(|step| step.after("    ")),
        );
    }
    lines.extend(more(chains.len()).map(Line::from));
    Prose(lines)
}

/// Empty when the list is.
pub fn titled(title: &str, list: impl Into<Prose>) -> Prose {
    let list = list.into();
    if list.is_empty() {
        list
    } else {
        Prose::paragraphs([title.into(), list])
    }
}

fn more(total: usize) -> Option<String> {
    (total > MOST_LINES).then(|| format!("  and {} more", total - MOST_LINES))
}
