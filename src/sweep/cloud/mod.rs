//! The engine's access to AWS: the `Cloud` trait, and the client that paces and retries its calls.

pub mod api;
pub mod attempts;
pub mod client;
mod listing;
mod pacer;
pub mod policy;
pub mod pool;
mod reads;
