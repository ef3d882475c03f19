//! Every word that a user reads about a run, and the JSON report.

pub mod account;
mod blockers;
pub mod command;
pub mod console;
mod cost;
pub mod describe;
pub mod document;
pub mod ending;
pub mod file;
mod keep_tags;
pub mod life;
mod listing;
mod notice;
mod obstacles;
pub mod preview;
pub mod prose;
pub mod remedy;
pub mod setup;
pub mod text;
mod tree;
mod verdicts;

pub use notice::{Level, Notice, UsageError, Voice, usage};

#[cfg(test)]
mod tests;
