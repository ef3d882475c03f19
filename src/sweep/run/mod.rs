//! Runs jobs: the loop that reads AWS and removes leftovers, and what it remembers between looks.

pub mod endings;
mod execute;
pub mod fleet;
pub mod inspect;
pub mod keep_tags;
mod memory;
pub mod network;
pub mod observe;
pub mod outcome;
pub mod plan;
pub mod preflight;
pub mod reap;
mod removals;
mod retries;
mod schedule;
pub mod sweeper;
mod tag_cache;
pub mod tally;
mod wait;
