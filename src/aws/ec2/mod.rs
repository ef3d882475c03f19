//! EC2's reads, with a file for each family of calls.

pub mod compute;
pub mod links;
mod model;
pub mod network;
mod request;
pub mod security;
