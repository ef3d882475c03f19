//! Every word that a user reads about a run, and the JSON report.

mod chain;
pub mod console;
pub mod describe;
pub mod ending;
pub mod json;
mod listing;
pub mod preview;
pub mod remedy;
pub mod setup;
pub mod text;

/// Whether advice should name the guard's arguments or the command line's flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Voice {
    Guard,
    CommandLine,
}

/// One warning or error. Lines of `detail` that start with a space must not be wrapped.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub is_error: bool,
    pub summary: String,
    pub detail: String,
}

impl Notice {
    fn warning(summary: String, paragraphs: impl IntoIterator<Item = String>) -> Self {
        let paragraphs: Vec<_> = paragraphs
            .into_iter()
            .filter(|paragraph| !paragraph.is_empty())
            .collect();
        Self {
            is_error: false,
            summary,
            detail: paragraphs.join("\n\n"),
        }
    }

    fn error(summary: String, paragraphs: impl IntoIterator<Item = String>) -> Self {
        Self {
            is_error: true,
            ..Self::warning(summary, paragraphs)
        }
    }
}

#[cfg(test)]
mod tests;
