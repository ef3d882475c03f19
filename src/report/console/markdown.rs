//! A printout as GitHub's Markdown. Text is escaped or fenced, so no tag becomes a link, an image or HTML.

use itertools::{Itertools, chain};

use super::printout::{Block, Printout};
use crate::report::Notice;

/// GitHub drops a step's whole summary once it passes 1 MiB.
const MOST_LINES_IN_A_BLOCK: usize = 500;

impl Printout {
    pub fn to_markdown(&self) -> String {
        self.0
            .iter()
            .map(|block| lines(block).join("\n") + "\n\n")
            .collect()
    }
}

fn lines(block: &Block) -> Vec<String> {
    match block {
        Block::Heading { title, subtitle } => {
            vec![
                format!("### {}", escaped(title)),
                String::new(),
                escaped(subtitle),
            ]
        }
        Block::Text(text) => vec![escaped(text)],
        Block::Code(lines) => fenced(lines),
        Block::Message(Notice {
            level,
            summary,
            detail,
        }) => {
            let mut lines = vec![format!("**{level}:** {}", escaped(summary))];
            if !detail.is_empty() {
                lines.push(String::new());
                lines.extend(fenced(&detail.0));
            }
            lines
        }
        Block::Table { title, rows } => table(title, ["Kind", "Id", "Details"], rows),
        Block::Grid(grid) => table(&grid.title, grid.header, &grid.rows),
        Block::Tree(lines) => fenced(lines),
    }
}

fn table<const N: usize>(title: &str, header: [&str; N], rows: &[[String; N]]) -> Vec<String> {
    let head = format!(
        "#### {}\n\n| {} |\n|{}",
        escaped(title),
        header.join(" | "),
        "---|".repeat(N)
    );
    let shown = rows.iter().take(MOST_LINES_IN_A_BLOCK);
    let shown = shown.map(|row| format!("| {} |", row.iter().map(|it| escaped(it)).join(" | ")));
    chain!([head], shown, remainder(rows.len())).collect()
}

fn remainder(total: usize) -> Option<String> {
    (total > MOST_LINES_IN_A_BLOCK)
        .then(|| format!("\nThe log has {} more.", total - MOST_LINES_IN_A_BLOCK))
}

/// The fence is longer than any run of backticks inside it.
fn fenced(lines: &[impl ToString]) -> Vec<String> {
    let lines = Vec::from_iter(lines.iter().map(ToString::to_string));
    let runs = lines.iter().flat_map(|line| line.split(|c| c != '`'));
    let fence = "`".repeat(runs.map(str::len).max().unwrap_or(0).max(2) + 1);
    let mut fenced = vec![format!("{fence}text")];
    fenced.extend(lines.iter().take(MOST_LINES_IN_A_BLOCK).cloned());
    fenced.push(fence);
    fenced.extend(remainder(lines.len()));
    fenced
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '#' | '$' => {
                escaped.extend(['\\', character]);
            }
            // GitHub links mentions, addresses and URLs even when they are escaped, but not across an HTML tag.
            '@' => escaped.push_str("<span>@</span>"),
            _ => escaped.push(character),
        }
    }
    escaped
        .replace("://", "<span>:</span>//")
        .replace("www.", "www<span>.</span>")
}
