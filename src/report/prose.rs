//! Lines of text, any of which may end in a command.

use std::fmt;

use super::command::Command;

/// One that starts with a space is not wrapped by Terraform.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    pub text: String,
    pub command: Option<Command>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prose(pub Vec<Line>);

impl Line {
    pub fn ending_in(text: &str, command: Command) -> Self {
        Self {
            text: text.to_owned(),
            command: Some(command),
        }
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

    /// A paragraph, and the command set off below it.
    pub fn introducing(text: &str, command: Command) -> Self {
        Self::paragraphs([text.into(), Self(vec![Line::ending_in("  ", command)])])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<String> for Line {
    fn from(text: String) -> Self {
        Self {
            text,
            command: None,
        }
    }
}

impl From<&str> for Prose {
    fn from(text: &str) -> Self {
        Self(text.lines().map(|line| line.to_owned().into()).collect())
    }
}

impl From<String> for Prose {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)?;
        self.command
            .iter()
            .try_for_each(|command| command.fmt(formatter))
    }
}

impl fmt::Display for Prose {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&Vec::from_iter(self.0.iter().map(Line::to_string)).join("\n"))
    }
}
