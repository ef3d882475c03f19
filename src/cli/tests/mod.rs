//! Each command against the in-memory AWS, with all that it prints.

mod account;
mod adopted;
mod aliases;
mod arguments;
mod cluster_holders;
mod cures;
mod explain;
mod in_the_way;
mod keeps;
mod lasting_keeps;
mod names;
mod namesakes;
mod network_holders;
mod others_text;
mod plumbing;
mod proof_of_death;
mod prune;
mod reap;
mod reap_advice;
mod reap_bill;
mod reap_guards;
mod reap_network;
mod reap_network_stays;
mod reap_plan;
mod reap_spares;
mod restriction_table;
mod restrictions;
pub mod rig;

pub mod sample;
mod scan;
mod services;
pub mod sources;
mod state;
mod sweep;
