//! The loop, and all that it remembers.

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
