//! Draws what blocks what as a tree, for `explain` and for every message about blockers.

use super::describe;
use super::prose::Line;
use super::text::clean;
use crate::sweep::decide::holders::Findings;
use crate::sweep::model::{Finding, services};

pub const THEN: &str = "Then: ";

#[derive(Default)]
pub struct Tree {
    pub label: String,
    pub notes: Vec<Line>,
    pub children: Vec<Tree>,
}

impl Tree {
    pub fn labelled(label: String) -> Self {
        Self {
            label,
            ..Self::default()
        }
    }

    pub fn lines(self, indent: &str) -> Vec<Line> {
        let mut lines = Vec::new();
        self.draw(indent.to_owned(), indent, &mut lines);
        lines
    }

    /// `joint` goes before the node's first row, and `margin` before all that hangs under it.
    fn draw(self, joint: String, margin: &str, lines: &mut Vec<Line>) {
        let under = format!(
            "{margin}{}",
            if self.children.is_empty() {
                "  "
            } else {
                "│ "
            }
        );
        lines.push(Line {
            rails: [joint, under.clone()],
            is_label: true,
            ..self.label.into()
        });
        let rails = [under.clone(), under];
        lines.extend(self.notes.into_iter().map(|note| Line {
            rails: rails.clone(),
            ..note
        }));
        let count = self.children.len();
        for (index, child) in self.children.into_iter().enumerate() {
            let (joint, rail) = if index + 1 == count {
                ("└─ ", "   ")
            } else {
                ("├─ ", "│  ")
            };
            child.draw(
                format!("{margin}{joint}"),
                &format!("{margin}{rail}"),
                lines,
            );
        }
    }
}

/// Who made the object. For an ENI of unknown origin, its description and requester.
pub fn origin(finding: &Finding, findings: &Findings) -> Vec<Line> {
    let maker = describe::maker(finding, findings);
    let is_known = maker.is_some()
        || finding
            .object
            .try_as_interface_ref()
            .and_then(|it| services::owner(it))
            .is_some();
    let unknown = finding.object.try_as_interface_ref().filter(|_| !is_known);
    let said = unknown.into_iter().flat_map(|it| {
        [
            ("Description", &it.description),
            ("Requester", &it.requester_id),
        ]
    });
    let said = said
        .filter(|(_, text)| !text.is_empty())
        .map(|(field, text)| format!("{field}: {}", clean(text)));
    maker
        .map(|maker| format!("Made by: {maker}"))
        .into_iter()
        .chain(said)
        .map(Line::from)
        .collect()
}

/// Prefixes the first step with "Next: " and the others with "Or: ", unless they start with "Then: ".
pub fn steps(steps: Vec<Line>) -> impl Iterator<Item = Line> {
    steps
        .into_iter()
        .enumerate()
        .map(|(index, step)| match index {
            0 => step.after("Next: "),
            _ if step.text.starts_with(THEN) => step,
            _ => step.after("Or: "),
        })
}
