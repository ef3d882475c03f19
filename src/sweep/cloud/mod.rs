//! The way to AWS: the trait that stands for it, and the paced client over that.

pub mod api;
pub mod attempts;
pub mod client;
mod listing;
mod pacer;
pub mod policy;
pub mod pool;
mod reads;
