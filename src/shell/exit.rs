//! Exit codes, and the errors that lead to them.

use std::fmt;
use std::process::ExitCode;

use super::console::Console;
use crate::report::Notice;
use crate::report::console::{Level, Printout};
use crate::report::prose::Prose;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit(pub u8);

impl Exit {
    pub const CLEAR: Self = Self(0);
    pub const ERROR: Self = Self(1);
    pub const USAGE: Self = Self(2);
    pub const LEFTOVERS: Self = Self(3);

    /// An error in any scope outranks leftovers in another.
    pub fn worst(exits: impl IntoIterator<Item = Self>) -> Self {
        let rank = |exit: &Self| (*exit == Self::ERROR, *exit != Self::CLEAR);
        exits.into_iter().max_by_key(rank).unwrap_or(Self::CLEAR)
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit.0)
    }
}

/// An error with an exit code or a detail of its own.
#[derive(Debug)]
pub struct Refusal {
    exit: Exit,
    summary: String,
    detail: Prose,
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.summary)
    }
}

impl std::error::Error for Refusal {}

pub fn usage(summary: impl Into<String>) -> anyhow::Error {
    Refusal {
        exit: Exit::USAGE,
        summary: summary.into(),
        detail: Prose::default(),
    }
    .into()
}

pub fn refusal(notice: Notice) -> anyhow::Error {
    Refusal {
        exit: Exit::ERROR,
        summary: notice.summary,
        detail: notice.detail,
    }
    .into()
}

pub fn report(error: &anyhow::Error, console: &Console) -> Exit {
    let (exit, detail) = match error.downcast_ref::<Refusal>() {
        Some(refusal) => (refusal.exit, refusal.detail.clone()),
        None => (Exit::ERROR, Prose::default()),
    };
    let printout = Printout::of_message(Level::Error, &format!("{error:#}"), detail);
    console.say(&printout);
    console.summarize(&printout);
    exit
}
