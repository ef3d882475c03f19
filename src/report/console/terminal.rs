//! A printout as styled text. The stream that it is written to drops the styles where they do not belong.

use anstyle::{AnsiColor, Style};
use textwrap::{Options, WordSplitter};
use unicode_width::UnicodeWidthStr;

use super::printout::{Block, Level, Printout, Tree};
use crate::report::prose::Line;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const LITERAL: Style = AnsiColor::Cyan.on_default();
/// As wide as `eni-0123456789abcdef0`. A longer id has its details on the next line.
const WIDEST_ALIGNED_ID: usize = 21;
const NARROWEST_COLUMN: usize = 24;

impl Printout {
    /// With no `width`, as in a log, nothing is wrapped.
    pub fn to_terminal(&self, width: Option<usize>) -> String {
        let blocks = self
            .0
            .iter()
            .map(|block| lines(block, width).join("\n") + "\n");
        Vec::from_iter(blocks).join("\n")
    }
}

fn lines(block: &Block, width: Option<usize>) -> Vec<String> {
    match block {
        Block::Heading { title, subtitle } => {
            let mut lines = wrapped(title, "", BOLD, width);
            lines.extend(wrapped(subtitle, "", DIM, width));
            lines
        }
        Block::Text(text) => wrapped(text, "", Style::new(), width),
        Block::Code(lines) => lines
            .iter()
            .map(|line| format!("  {LITERAL}{line}{LITERAL:#}"))
            .collect(),
        Block::Message {
            level,
            summary,
            detail,
        } => message(*level, summary, detail, width),
        Block::Table { title, rows } => table(title, rows, width),
        Block::Tree(tree) => {
            let mut lines = Vec::new();
            branch(tree, ("", ""), width, &mut lines);
            lines
        }
    }
}

/// Ids, flags and addresses are never split.
fn wrap(text: &str, indent: usize, width: Option<usize>) -> Vec<String> {
    let Some(width) = width else {
        return vec![text.to_owned()];
    };
    let options = Options::new(width.saturating_sub(indent).max(NARROWEST_COLUMN))
        .break_words(false)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(text, options)
        .into_iter()
        .map(String::from)
        .collect()
}

fn wrapped(text: &str, margin: &str, style: Style, width: Option<usize>) -> Vec<String> {
    let lines = wrap(text, margin.width(), width).into_iter();
    lines
        .map(|line| format!("{margin}{style}{line}{style:#}"))
        .collect()
}

fn message(level: Level, summary: &str, detail: &[Line], width: Option<usize>) -> Vec<String> {
    let colour = match level {
        Level::Error => AnsiColor::Red,
        Level::Warning => AnsiColor::Yellow,
        Level::Note => AnsiColor::Cyan,
    };
    let (style, name) = (colour.on_default().bold(), level.name());
    let mut summary = wrap(summary, name.len() + 2, width).into_iter();
    let mut lines = vec![format!(
        "{style}{name}:{style:#} {}",
        summary.next().unwrap_or_default()
    )];
    lines.extend(summary.map(|line| format!("  {line}")));
    lines.extend(detail.iter().flat_map(|line| advice(line, "  ", width)));
    lines
}

/// On a terminal, a command gets a line of its own, unwrapped, so that it can be copied.
fn advice(line: &Line, margin: &str, width: Option<usize>) -> Vec<String> {
    let words = line.text.trim_start();
    let margin = format!("{margin}{}", " ".repeat(line.text.len() - words.len()));
    match &line.command {
        None if words.is_empty() => vec![String::new()],
        None => wrapped(words, &margin, Style::new(), width),
        Some(command) if width.is_none() || words.is_empty() => {
            vec![format!("{margin}{words}{command}")]
        }
        Some(command) => {
            let mut lines = wrapped(words.trim_end(), &margin, Style::new(), width);
            lines.push(format!("{margin}  {command}"));
            lines
        }
    }
}

fn table(title: &str, rows: &[[String; 3]], width: Option<usize>) -> Vec<String> {
    let kind_width = rows
        .iter()
        .map(|[kind, ..]| kind.width())
        .max()
        .unwrap_or(0);
    let id_widths = rows.iter().map(|[_, id, _]| id.width());
    let id_width = match width {
        Some(_) => id_widths.map(|id| id.min(WIDEST_ALIGNED_ID)).max(),
        None => id_widths.max(),
    };
    let id_width = id_width.unwrap_or(0);
    let margin = " ".repeat(kind_width + id_width + 6);

    let mut lines = vec![format!("{BOLD}{title}{BOLD:#}")];
    for [kind, id, details] in rows {
        let mut first = format!("  {kind:kind_width$}  {LITERAL}{id}{LITERAL:#}");
        let details = wrap(details, margin.len(), width).into_iter();
        let mut details = details.filter(|line| !line.is_empty());
        if let Some(gap) = id_width.checked_sub(id.width())
            && let Some(line) = details.next()
        {
            first += &format!("{:gap$}  {line}", "");
        }
        lines.push(first);
        lines.extend(details.map(|line| format!("{margin}{line}")));
    }
    lines
}

/// `joint` goes before the node's first line, and `margin` before all that hangs under it.
fn branch(
    tree: &Tree,
    (joint, margin): (&str, &str),
    width: Option<usize>,
    lines: &mut Vec<String>,
) {
    let under = format!(
        "{margin}{}",
        if tree.children.is_empty() {
            "  "
        } else {
            "│ "
        }
    );
    for (index, line) in wrap(&tree.label, under.width(), width).iter().enumerate() {
        let lead = if index == 0 { joint } else { &under };
        lines.push(format!("{lead}{BOLD}{line}{BOLD:#}"));
    }
    for note in &tree.notes {
        lines.extend(advice(note, &under, width));
    }
    for (index, child) in tree.children.iter().enumerate() {
        let is_last = index + 1 == tree.children.len();
        let (joint, rail) = if is_last {
            ("└─ ", "   ")
        } else {
            ("├─ ", "│  ")
        };
        branch(
            child,
            (&format!("{margin}{joint}"), &format!("{margin}{rail}")),
            width,
            lines,
        );
    }
}

pub(super) fn plain_tree(tree: &Tree) -> Vec<String> {
    let mut lines = Vec::new();
    branch(tree, ("", ""), None, &mut lines);
    lines.iter().map(strip_ansi_escapes::strip_str).collect()
}
