//! One error, warning or note, as the guard and the command line both give it.

use std::fmt;

use super::prose::Prose;

/// Whether advice should name the guard's arguments or the command line's flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Voice {
    Guard,
    CommandLine,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    Note,
}

/// It is also an error value, for a failure that has more to say than one line.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub level: Level,
    pub summary: String,
    pub detail: Prose,
}

impl Notice {
    pub fn new(level: Level, summary: impl Into<String>, detail: impl Into<Prose>) -> Self {
        Self {
            level,
            summary: summary.into(),
            detail: detail.into(),
        }
    }

    pub(super) fn warning(
        summary: String,
        paragraphs: impl IntoIterator<Item: Into<Prose>>,
    ) -> Self {
        Self::new(Level::Warning, summary, Prose::paragraphs(paragraphs))
    }

    pub(super) fn error(summary: String, paragraphs: impl IntoIterator<Item: Into<Prose>>) -> Self {
        Self::new(Level::Error, summary, Prose::paragraphs(paragraphs))
    }

    /// `None` if there is nothing to say under the summary.
    pub(super) fn unless_empty(self) -> Option<Self> {
        (!self.detail.is_empty()).then_some(self)
    }

    pub fn is_error(&self) -> bool {
        self.level == Level::Error
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.summary)
    }
}

impl std::error::Error for Notice {}

/// A mistake in the command line itself, which has an exit code of its own.
#[derive(Debug)]
pub struct UsageError(String);

impl fmt::Display for UsageError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for UsageError {}

pub fn usage(problem: impl Into<String>) -> anyhow::Error {
    UsageError(problem.into()).into()
}
