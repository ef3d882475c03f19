//! Lines of text, any of which may end in a command.

use std::fmt;

use itertools::Itertools;
use textwrap::{Options, WordSplitter};
use unicode_width::UnicodeWidthStr;

use super::command::Command;
use super::text::clean;

const NARROWEST_COLUMN: usize = 24;
/// Terraform's box leaves this much of 80 columns.
const TERRAFORMS_WIDTH: usize = 77;

/// Terraform does not wrap a line that starts with a space.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    pub text: String,
    pub command: Option<Command>,
    /// In a tree, what is drawn before its first row, and before the others.
    pub rails: [String; 2],
    /// It names a node of a tree.
    pub is_label: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prose(pub Vec<Line>);

impl Line {
    pub fn ending_in(text: &str, command: Command) -> Self {
        Self {
            text: text.to_owned(),
            command: Some(command),
            ..Self::default()
        }
    }

    /// The line's rows, each as a margin and a text. With no `width` there is one. Otherwise a command gets a row of
    /// its own, unwrapped, so that it can be copied.
    pub fn rows(&self, width: Option<usize>) -> Vec<(String, String)> {
        let words = self.text.trim_start();
        let [first, later] = self
            .rails
            .each_ref()
            .map(|rail| format!("{rail}{}", " ".repeat(self.text.len() - words.len())));
        let command = self.command.as_ref().map(Command::to_string);
        if width.is_none() || words.is_empty() {
            return vec![(first, format!("{words}{}", command.unwrap_or_default()))];
        }
        // What is indented is an item of a list, and its later rows hang under it.
        let hangs = !first.is_empty() && !self.is_label;
        let hanging = format!("{later}{}", if hangs { "  " } else { "" });
        let texts = wrap(words.trim_end(), hanging.width(), width).into_iter();
        let margins = std::iter::once(first).chain(std::iter::repeat(hanging));
        margins
            .zip(texts)
            .chain(command.map(|it| (format!("{later}  "), it)))
            .collect()
    }

    pub fn after(self, prefix: &str) -> Self {
        Self {
            text: format!("{prefix}{}", self.text),
            ..self
        }
    }
}

impl Prose {
    /// Those that are empty are left out.
    pub fn paragraphs(paragraphs: impl IntoIterator<Item: Into<Self>>) -> Self {
        let lines = paragraphs.into_iter().map(|paragraph| paragraph.into().0);
        Self(Vec::from_iter(lines.filter(|lines| !lines.is_empty())).join(&Line::default()))
    }

    /// An indented line for each item, which may come from AWS or from the user.
    pub fn list(items: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let lines = items
            .into_iter()
            .map(|it| format!("  {}", clean(it.as_ref())));
        lines.collect()
    }

    /// A paragraph, and the command set off below it.
    pub fn introducing(text: &str, command: Command) -> Self {
        Self::paragraphs([text.into(), Self(vec![Line::ending_in("  ", command)])])
    }

    /// Wraps the indented lines, since Terraform wraps only the others.
    pub fn for_terraform(&self) -> String {
        let rows = self.0.iter().flat_map(|line| {
            let is_indented = line.to_string().starts_with(' ');
            line.rows(is_indented.then_some(TERRAFORMS_WIDTH))
        });
        rows.map(|(margin, text)| margin + &text).join("\n")
    }

    /// The rows that it takes in Terraform's box, on a terminal of 80 columns.
    pub fn height(&self) -> usize {
        self.0
            .iter()
            .map(|line| line.rows(Some(TERRAFORMS_WIDTH)).len())
            .sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }
}

impl From<&str> for Line {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl<T: Into<Line>> FromIterator<T> for Prose {
    fn from_iter<I: IntoIterator<Item = T>>(lines: I) -> Self {
        Self(lines.into_iter().map(Into::into).collect())
    }
}

impl From<&str> for Prose {
    fn from(text: &str) -> Self {
        text.lines().collect()
    }
}

impl From<String> for Prose {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rows(None)
            .iter()
            .try_for_each(|(margin, text)| write!(formatter, "{margin}{text}"))
    }
}

impl fmt::Display for Prose {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.iter().join("\n"))
    }
}

/// Ids, flags and addresses are never split.
pub fn wrap(text: &str, indent: usize, width: Option<usize>) -> Vec<String> {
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
