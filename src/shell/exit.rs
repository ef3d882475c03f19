//! Exit codes, and the errors that lead to them.

use std::process::ExitCode;

use super::console::Console;
use crate::report::console::Printout;
use crate::report::{Level, Notice, UsageError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit(pub u8);

impl Exit {
    pub const CLEAR: Self = Self(0);
    pub const ERROR: Self = Self(1);
    pub const USAGE: Self = Self(2);
    pub const LEFTOVERS: Self = Self(3);

    pub fn leftovers_if(is_any_left: bool) -> Self {
        if is_any_left {
            Self::LEFTOVERS
        } else {
            Self::CLEAR
        }
    }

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

pub fn report(error: &anyhow::Error, console: &Console) -> Exit {
    let detail = error.downcast_ref::<Notice>().map(|it| it.detail.clone());
    let printout = Printout::of_message(
        Level::Error,
        &format!("{error:#}"),
        detail.unwrap_or_default(),
    );
    console.say(&printout);
    console.summarize(&printout);
    if error.is::<UsageError>() {
        Exit::USAGE
    } else {
        Exit::ERROR
    }
}
