//! Lists of objects inside a notice. They are indented, which also keeps Terraform from wrapping them.

use std::collections::BTreeMap;

use super::describe::{label, reason, short_label};
use super::prose::{Line, Prose};
use super::remedy::next_steps;
use super::text::count;
use super::{Voice, tree};
use crate::sweep::model::{Finding, Kind, Verdict};
use crate::sweep::run::outcome::Outcome;

/// The longest list in a message. The JSON report has every object.
pub const MOST_LINES: usize = 25;

/// With the rest of an error, a list of this height fits on a screen.
pub const ROWS_OF_A_LIST: usize = 18;

/// Cuts a list so that the error it is part of fits on a screen.
pub fn in_brief(list: impl Into<Prose>) -> Prose {
    let mut list = list.into();
    if list.height() > ROWS_OF_A_LIST {
        list.0.truncate(ROWS_OF_A_LIST);
        while list.height() >= ROWS_OF_A_LIST {
            list.0.pop();
        }
        list.0
            .push("  and more, which `scan` lists".to_owned().into());
    }
    list
}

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

/// Lists objects that stay or are waited for, each with its reason and its next step.
pub fn kept<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    outcome: &Outcome,
    voice: Voice,
) -> Prose {
    let findings = Vec::from_iter(findings);
    let told = |finding: &Finding| (reason(finding), next_steps(finding, outcome, voice));
    let mut lines = Vec::new();
    let mut shown = findings.iter().take(MOST_LINES).peekable();
    while let Some(finding) = shown.next() {
        lines.push(format!("  {}", label(finding)).into());
        // Adjacent objects with the same reason and steps show them once, after the last.
        if shown.peek().is_none_or(|next| told(next) != told(finding)) {
            let (reason, steps) = told(finding);
            let lead = if finding.verdict() == Verdict::Keep {
                "Kept"
            } else {
                "Awaited"
            };
            let notes = [Line::from(format!("{lead}: {reason}"))]
                .into_iter()
                .chain(tree::steps(steps));
            lines.extend(notes.map(|note| note.after("    ")));
        }
    }
    lines.extend(more(findings.len()).map(Line::from));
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

pub fn more(total: usize) -> Option<String> {
    (total > MOST_LINES).then(|| format!("  and {} more", total - MOST_LINES))
}
