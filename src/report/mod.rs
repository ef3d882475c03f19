//! Every word that a user reads about a run, and the JSON report.

pub mod account;
mod blockers;
pub mod command;
pub mod console;
mod cost;
pub mod describe;
pub mod ending;
pub mod file;
pub mod json;
pub mod life;
mod listing;

pub mod preview;
pub mod prose;
pub mod remedy;
pub mod setup;
pub mod text;
mod tree;

use prose::Prose;

/// Whether advice should name the guard's arguments or the command line's flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Voice {
    Guard,
    CommandLine,
}

/// One warning or error.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub is_error: bool,
    pub summary: String,
    pub detail: Prose,
}

impl Notice {
    fn warning(summary: String, paragraphs: impl IntoIterator<Item: Into<Prose>>) -> Self {
        Self {
            is_error: false,
            summary,
            detail: Prose::paragraphs(paragraphs),
        }
    }

    fn error(summary: String, paragraphs: impl IntoIterator<Item: Into<Prose>>) -> Self {
        Self {
            is_error: true,
            ..Self::warning(summary, paragraphs)
        }
    }
}

#[cfg(test)]
mod tests;
