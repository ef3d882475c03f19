//! Each command against the in-memory AWS, with all that it prints.

mod arguments;
mod explain;
mod others_text;
mod plumbing;
pub mod rig;
pub mod sample;
mod scan;
mod state;
mod sweep;
