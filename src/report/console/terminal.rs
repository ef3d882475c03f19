//! Draws a printout as styled text. The output stream strips the styles where they are not wanted.

use anstyle::{AnsiColor, Style};
use comfy_table::presets::NOTHING;
use comfy_table::{CellAlignment, Row, Table};
use itertools::{Itertools, chain};
use unicode_width::UnicodeWidthStr;

use super::printout::{Block, Grid, Printout};
use crate::report::prose::{Line, wrap};
use crate::report::text::{counted, shortened};
use crate::report::{Level, Notice};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const LITERAL: Style = AnsiColor::Cyan.on_default();
/// What a grid's other columns need, so that a long name does not push them off the line.
const BESIDE_NAME: usize = 54;
const NARROWEST_NAME: usize = 16;

impl Printout {
    /// With no `width`, as in a log, nothing is wrapped.
    pub fn to_terminal(&self, width: Option<usize>) -> String {
        let drawn = |block| lines(block, width).join("\n") + "\n";
        self.0.iter().map(drawn).join("\n")
    }
}

fn lines(block: &Block, width: Option<usize>) -> Vec<String> {
    match block {
        Block::Heading { title, subtitle } => {
            [wrapped(title, BOLD, width), wrapped(subtitle, DIM, width)].concat()
        }
        Block::Text(text) => wrapped(text, Style::new(), width),
        Block::Code(lines) => lines
            .iter()
            .map(|line| format!("  {LITERAL}{line}{LITERAL:#}"))
            .collect(),
        Block::Message(notice) => message(notice, width),
        Block::Table { title, rows } => table(title, rows, width),
        Block::Grid(it) => grid(it, width),
        Block::Tree(lines) => lines
            .iter()
            .flat_map(|line| drawn(line, "", width))
            .collect(),
    }
}

fn wrapped(text: &str, style: Style, width: Option<usize>) -> Vec<String> {
    let styled = |line| format!("{style}{line}{style:#}");
    wrap(text, 0, width).into_iter().map(styled).collect()
}

fn message(notice: &Notice, width: Option<usize>) -> Vec<String> {
    let colour = match notice.level {
        Level::Error => AnsiColor::Red,
        Level::Warning => AnsiColor::Yellow,
        Level::Note => AnsiColor::Cyan,
    };
    let (style, name) = (colour.on_default().bold(), notice.level.to_string());
    let mut summary = wrap(&notice.summary, name.len() + 2, width).into_iter();
    let mut lines = vec![format!(
        "{style}{name}:{style:#} {}",
        summary.next().unwrap_or_default()
    )];
    lines.extend(summary.map(|line| format!("  {line}")));
    lines.extend(notice.detail.0.iter().flat_map(|it| drawn(it, "  ", width)));
    lines
}

fn drawn(line: &Line, indent: &str, width: Option<usize>) -> Vec<String> {
    let style = if line.is_label { BOLD } else { Style::new() };
    let rows = line
        .rows(width.map(|width| width.saturating_sub(indent.len())))
        .into_iter();
    rows.map(|(margin, text)| {
        if text.is_empty() {
            text
        } else {
            format!("{indent}{margin}{style}{text}{style:#}")
        }
    })
    .collect()
}

/// The lines of `rows`, with their columns lined up.
fn aligned(rows: impl IntoIterator<Item: Into<Row>>, to_the_right: &[usize]) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(NOTHING).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if to_the_right.contains(&index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table
        .lines()
        .map(|line| line.trim_end().to_owned())
        .collect()
}

/// One line for each row. On a terminal, the kind becomes a heading to save width. In a log, nothing is cut.
fn table(title: &str, rows: &[[String; 3]], width: Option<usize>) -> Vec<String> {
    let mut lines = vec![format!("{BOLD}{title}{BOLD:#}")];
    let Some(width) = width else {
        lines.extend(aligned(rows, &[]).iter().map(|line| format!("  {line}")));
        return lines;
    };
    for (kind, rows) in &rows.iter().chunk_by(|[kind, ..]| kind) {
        let rows = Vec::from_iter(rows.map(|[_, id, details]| [id, details]));
        lines.push(format!("  {}", counted(rows.len(), kind)));
        for ([id, _], line) in rows.iter().zip(aligned(rows.clone(), &[])) {
            let rest = line.strip_prefix(*id).unwrap_or_default();
            let rest = shortened(rest, width.saturating_sub(id.width() + 4));
            lines.push(format!("    {LITERAL}{id}{LITERAL:#}{rest}"));
        }
    }
    lines
}

/// One line for each row. In a log, nothing is cut, and each line starts with words to search for.
fn grid(grid: &Grid, width: Option<usize>) -> Vec<String> {
    let mut rows = [vec![grid.header.map(str::to_owned)], grid.rows.clone()].concat();
    let lead = match width {
        Some(width) => {
            for [name, ..] in &mut rows {
                *name = ending_of(name, width.saturating_sub(BESIDE_NAME).max(NARROWEST_NAME));
            }
            String::new()
        }
        None => format!("{}  ", grid.lead),
    };
    let lines = aligned(rows, &[2, 3]).into_iter();
    let mut lines =
        lines.map(|line| shortened(&line, width.unwrap_or(usize::MAX).saturating_sub(2)));
    let header = lines.next().unwrap_or_default();
    let header = format!("  {:1$}{DIM}{header}{DIM:#}", "", lead.width());
    let title = wrapped(&grid.title, BOLD, width);
    let rows = lines.map(|line| format!("  {lead}{line}"));
    chain!(title, [header], rows).collect()
}

/// Shortens a name from the front, since the clusters that a pipeline makes differ at the end.
fn ending_of(name: &str, columns: usize) -> String {
    shortened(&String::from_iter(name.chars().rev()), columns)
        .chars()
        .rev()
        .collect()
}
