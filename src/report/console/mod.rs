//! What the command line prints. Each command builds a [`Printout`], which is then drawn for a
//! terminal, a log or a Markdown summary.

pub mod account;
pub mod account_remarks;
mod cells;
pub mod check;
pub mod destroy;
pub mod explain;
pub mod findings;
pub mod holders;
mod markdown;
mod networks;
pub mod other_errors;
mod printout;
pub mod progress;
pub mod prune;
pub mod reap;
pub mod scan;
pub mod sweep;
mod terminal;

pub use printout::Printout;
