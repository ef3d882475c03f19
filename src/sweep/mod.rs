//! The engine: observe AWS, decide what is provably the cluster's, remove it, and observe again.
//!
//! It knows no SDK and no protobuf. AWS is the [`cloud::api::Cloud`] trait, and time is tokio's clock.

pub mod cloud;
pub mod config;
pub mod creators;
pub mod decide;
pub mod kinds;
pub mod model;
pub mod run;
#[cfg(test)]
mod tests;
