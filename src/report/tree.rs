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
        let rail = if self.children.is_empty() { ' ' } else { '│' };
        let under = format!("{margin}{rail} ");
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
    if let Some(maker) = describe::maker(finding, findings) {
        return vec![format!("Made by: {maker}").into()];
    }
    let interface = finding.object.try_as_interface_ref();
    let Some(unknown) = interface.filter(|it| services::owner(it).is_none()) else {
        return Vec::new();
    };
    let fields = [
        ("Description", &unknown.description),
        ("Requester", &unknown.requester_id),
    ];
    let given = fields.into_iter().filter(|(_, text)| !text.is_empty());
    given
        .map(|(field, text)| format!("{field}: {}", clean(text)).into())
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
