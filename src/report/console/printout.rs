//! `Printout`: output as blocks, before it is drawn. It escapes every string that it is given, so callers need not.

use crate::report::command::Command;
use crate::report::prose::{Line, Prose};
use crate::report::text::clean;
use crate::report::tree::Tree;
use crate::report::{Level, Notice};

pub(super) enum Block {
    Heading {
        title: String,
        subtitle: String,
    },
    Text(String),
    /// Lines to copy, which are never wrapped.
    Code(Vec<String>),
    Message(Notice),
    /// Each row is a kind, an id and details.
    Table {
        title: String,
        rows: Vec<[String; 3]>,
    },
    Grid(Grid),
    Tree(Vec<Line>),
}

/// A line for each cluster: its name, VPC, age, cost, and what there is to say of it.
pub(super) struct Grid {
    pub title: String,
    /// The words that start each row in a log, so that a search finds the row without its title.
    pub lead: String,
    pub header: [&'static str; 5],
    pub rows: Vec<[String; 5]>,
}

#[derive(Default)]
pub struct Printout(pub(super) Vec<Block>);

impl Printout {
    pub fn of_message(level: Level, summary: &str, detail: impl Into<Prose>) -> Self {
        let mut printout = Self::default();
        printout.message(level, summary, detail);
        printout
    }

    pub(super) fn of_list(level: Level, summary: &str, items: impl Into<Prose>) -> Self {
        let mut printout = Self::default();
        printout.list(level, summary, items);
        printout
    }

    pub fn of_text(text: &str) -> Self {
        let mut printout = Self::default();
        printout.text(text);
        printout
    }

    pub fn of_notices<'a>(notices: impl IntoIterator<Item = &'a Notice>) -> Self {
        let mut printout = Self::default();
        printout.notices(notices.into_iter().cloned());
        printout
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(super) fn heading(&mut self, title: &str, subtitle: &str) {
        self.0.push(Block::Heading {
            title: clean(title),
            subtitle: clean(subtitle),
        });
    }

    pub(super) fn text(&mut self, text: &str) {
        self.0.push(Block::Text(clean(text)));
    }

    pub(super) fn code(&mut self, lines: impl IntoIterator<Item: ToString>) {
        let lines = lines.into_iter().map(|line| clean(&line.to_string()));
        self.0.push(Block::Code(lines.collect()));
    }

    /// A sentence, and the command that it introduces.
    pub(super) fn command(&mut self, text: &str, command: Command) {
        self.text(text);
        self.code([command]);
    }

    /// Line breaks in `detail` are kept, so any text from AWS or state in it must already be cleaned.
    pub(super) fn message(&mut self, level: Level, summary: &str, detail: impl Into<Prose>) {
        let detail = Prose::from_iter(detail.into().0.into_iter().map(cleaned));
        let notice = Notice::new(level, clean(summary), detail);
        self.0.push(Block::Message(notice));
    }

    /// A message whose detail is a list. With no items, there is no message.
    pub(super) fn list(&mut self, level: Level, summary: &str, items: impl Into<Prose>) {
        self.notices(Notice::new(level, summary, items).unless_empty());
    }

    pub(super) fn notices(&mut self, notices: impl IntoIterator<Item = Notice>) {
        for notice in notices {
            self.message(notice.level, &notice.summary, notice.detail);
        }
    }

    /// With no rows, there is no table.
    pub(super) fn table(&mut self, title: &str, rows: impl IntoIterator<Item = [String; 3]>) {
        let rows = Vec::from_iter(rows.into_iter().map(|row| row.map(|cell| clean(&cell))));
        if !rows.is_empty() {
            let title = format!("{title} ({})", rows.len());
            self.0.push(Block::Table { title, rows });
        }
    }

    pub(super) fn grid(&mut self, grid: Grid) {
        self.0.push(Block::Grid(Grid {
            title: clean(&format!("{} ({})", grid.title, grid.rows.len())),
            lead: clean(&grid.lead),
            rows: grid
                .rows
                .into_iter()
                .map(|row| row.map(|cell| clean(&cell)))
                .collect(),
            ..grid
        }));
    }

    pub(super) fn tree(&mut self, tree: Tree) {
        self.0.push(Block::Tree(
            tree.lines("").into_iter().map(cleaned).collect(),
        ));
    }
}

fn cleaned(line: Line) -> Line {
    Line {
        text: clean(&line.text),
        ..line
    }
}
