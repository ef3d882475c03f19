//! Each command against the in-memory AWS, with all that it prints.

mod account;
mod arguments;
mod explain;
mod in_the_way;
mod keeps;
mod names;
mod others_text;
mod plumbing;
mod prune;
mod reap;
mod reap_plan;
mod reap_spares;
mod restrictions;
pub mod rig;
mod route_tables;
pub mod sample;
mod scan;
mod state;
mod sweep;
