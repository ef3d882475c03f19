//! The engine: observe AWS, decide what is provably the cluster's, remove it, and observe again.
//!
//! It knows no SDK and no protobuf. AWS is the [`cloud::Cloud`] trait, and time is tokio's clock.

pub mod api_call;
pub mod client;
pub mod cloud;
mod creators;
pub mod decide;
mod endings;
mod execute;
pub mod finding;
pub mod findings;
mod inspect;
mod inventory;
pub mod marks;
mod memory;
pub mod model;
pub mod object;
mod observe;
pub mod outcome;
pub mod overrides;
mod pacer;
pub mod phase;
pub mod preflight;
mod schedule;
pub mod scope;
pub mod services;
pub mod settings;
pub mod sweeper;
#[cfg(test)]
mod tests;
