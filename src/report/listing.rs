//! Lists of objects inside a notice. They are indented, which also keeps Terraform from wrapping them.

use itertools::{Itertools, chain};

use super::describe::{label, reason, short_label};
use super::prose::{Line, Prose};
use super::remedy::next_steps;
use super::text::count;
use super::{Voice, tree};
use crate::sweep::model::{Finding, Verdict};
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
        list.0.push("  and more, which `scan` lists".into());
    }
    list
}

pub fn by_kind<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let kind_of = |finding: &&Finding| finding.object.kind();
    let sorted = findings.into_iter().sorted_by_key(kind_of);
    let mut lines = Vec::new();
    for (kind, findings) in &sorted.chunk_by(kind_of) {
        let findings = findings.collect_vec();
        let shown = findings.iter().take(MOST_LINES);
        lines.push(format!("  {}", count(findings.len(), kind)));
        lines.extend(shown.map(|finding| format!("    {}", short_label(finding))));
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
    let notes = |finding: &&&Finding| {
        let lead = match finding.verdict() {
            Verdict::Keep => "Kept",
            Verdict::Remove | Verdict::Wait => "Awaited",
        };
        let why = Line::from(format!("{lead}: {}", reason(finding)));
        chain([why], tree::steps(next_steps(finding, outcome, voice))).collect_vec()
    };
    let mut lines = Vec::new();
    // Adjacent objects with the same reason and steps show them once, after the last.
    for (notes, alike) in &findings.iter().take(MOST_LINES).chunk_by(notes) {
        lines.extend(alike.map(|finding| format!("  {}", label(finding)).into()));
        lines.extend(notes.into_iter().map(|note| note.after("    ")));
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
