//! A printout as styled text. The stream that it is written to drops the styles where they do not belong.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::printout::{Block, Grid, Printout};
use crate::report::Level;
use crate::report::prose::{Line, wrap};
use crate::report::text::{counted, shortened};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const LITERAL: Style = AnsiColor::Cyan.on_default();
/// A grid's last column gets this much before long names get more.
const NARROWEST_DETAILS: usize = 16;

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
        Block::Grid(it) => grid(it, width),
        Block::Tree(lines) => lines
            .iter()
            .flat_map(|line| drawn(line, "", width))
            .collect(),
    }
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
    let (style, name) = (colour.on_default().bold(), level.to_string());
    let mut summary = wrap(summary, name.len() + 2, width).into_iter();
    let mut lines = vec![format!(
        "{style}{name}:{style:#} {}",
        summary.next().unwrap_or_default()
    )];
    lines.extend(summary.map(|line| format!("  {line}")));
    lines.extend(detail.iter().flat_map(|line| drawn(line, "  ", width)));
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

/// A row is one line. On a terminal its kind is a heading, to leave room. In a log it is whole.
fn table(title: &str, rows: &[[String; 3]], width: Option<usize>) -> Vec<String> {
    let mut lines = vec![format!("{BOLD}{title}{BOLD:#}")];
    let kind_width = rows
        .iter()
        .map(|[kind, ..]| kind.width())
        .max()
        .unwrap_or(0);
    for rows in rows.chunk_by(|[a, ..], [b, ..]| width.is_none() || a == b) {
        let id_width = rows.iter().map(|[_, id, _]| id.width()).max().unwrap_or(0);
        let heading = rows.first().filter(|_| width.is_some());
        lines.extend(heading.map(|[kind, ..]| format!("  {}", counted(rows.len(), kind))));
        for [kind, id, details] in rows {
            let (lead, details) = match width {
                Some(width) => (
                    "    ".to_owned(),
                    shortened(details, width.saturating_sub(id_width + 6)),
                ),
                None => (format!("  {kind:kind_width$}  "), details.clone()),
            };
            let gap = id_width - id.width();
            lines.push(
                format!("{lead}{LITERAL}{id}{LITERAL:#}{:gap$}  {details}", "")
                    .trim_end()
                    .to_owned(),
            );
        }
    }
    lines
}

/// A row is one line. In a log it is whole.
fn grid(
    Grid {
        title,
        lead,
        header,
        rows,
    }: &Grid,
    width: Option<usize>,
) -> Vec<String> {
    let header = header.map(str::to_owned);
    let all = || std::iter::once(&header).chain(rows);
    let [names, vpcs, ages, costs] = [0, 1, 2, 3].map(|at| {
        all()
            .filter_map(|row| row.get(at))
            .map(|it| it.width())
            .max()
            .unwrap_or(0)
    });
    let room = width.map_or(usize::MAX, |width| {
        width.saturating_sub(vpcs + ages + costs + 10)
    });
    let names = names.min(
        room.saturating_sub(NARROWEST_DETAILS)
            .max(NARROWEST_DETAILS),
    );
    let line = |[name, vpc, age, cost, details]: &[String; 5]| {
        let (name, details) = (
            ending_of(name, names),
            shortened(details, room.saturating_sub(names)),
        );
        let gap = names.saturating_sub(name.width());
        format!(
            "{name}{:gap$}  {vpc:vpcs$}  {age:>ages$}  {cost:>costs$}  {details}",
            ""
        )
        .trim_end()
        .to_owned()
    };
    let lead = if width.is_none() {
        format!("{lead}  ")
    } else {
        String::new()
    };
    let mut lines = wrapped(title, "", BOLD, width);
    lines.push(format!(
        "  {:1$}{DIM}{2}{DIM:#}",
        "",
        lead.width(),
        line(&header)
    ));
    lines.extend(rows.iter().map(|row| format!("  {lead}{}", line(row))));
    lines
}

/// The names of a pipeline's clusters differ at their ends.
fn ending_of(name: &str, columns: usize) -> String {
    shortened(&String::from_iter(name.chars().rev()), columns)
        .chars()
        .rev()
        .collect()
}
