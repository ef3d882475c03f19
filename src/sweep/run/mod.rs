//! The loop, and all that it remembers.

pub mod endings;
mod execute;
pub mod inspect;
pub mod memory;
pub mod observe;
pub mod outcome;
pub mod preflight;
mod schedule;
pub mod sweeper;
