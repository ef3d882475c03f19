//! Terraform state, destroy plans and destroy logs in; plain data out.
//!
//! | To learn | Call |
//! |---|---|
//! | what a state holds | [`State::read`], [`State::read_path`], [`State::merge`] |
//! | what must be spared, and its address | [`State::managed_ids`] |
//! | which clusters to look at | [`find_scopes`]; then [`names_passed_over`] and [`State::vpc_ids`] for hints |
//! | what a destroy plan deletes | [`Plan::read`], [`Plan::effect_on`], [`Plan::deleted_ids`] |
//! | what a failed apply could not delete | [`stuck`] |
//! | whether the guards are wired well | [`check`] |
//! | what `state prune` may forget | [`State::kubernetes_addresses`], [`State::addresses_in_clusters`] |
//! | what a failed destroy was stuck on | [`DestroyLog::read`] |
//!
//! The readers stream, and keep a fixed list of attributes. No error quotes its input. Names and
//! addresses are still other people's text, so escape them before showing them.

mod address;
mod check;
mod destroy_log;
mod find;
mod guard_block;
mod in_cluster;
mod plan;
mod read;
mod resource;
mod resources;
mod scope;
mod stack;
mod stuck;
#[cfg(test)]
mod tests;
mod ties;

pub use address::block_of;
pub use check::{ClusterInState, Fault, WiringCheck, check};
pub use destroy_log::{DestroyLog, LoggedError};
pub use find::{find_scopes, names_passed_over};
pub use guard_block::GuardBlock;
pub use plan::{Fate, Plan};
pub use read::{ConfiguredGuard, PlannedGuard, decoded, document_in, objects_in};
pub use resource::StoredGuard;
pub use resources::State;
pub use scope::FoundScope;
pub use stuck::{Stuck, stuck};
