//! Terraform's plugin protocol 6: handshake, TLS, values and gRPC. Knows nothing of AWS.
//!
//! Implement [`Provider`], [`Resource`] and [`DataSource`], then call [`serve`].

mod codec;
mod diagnostic;
mod lifecycle;
mod log;
mod proto;
mod provider;
mod requests;
mod schema;
mod server;
mod service;
mod signals;
mod socket;
mod tls;
mod value;

pub use diagnostic::Diagnostic;
pub use provider::{DataSource, Provider, Resource};
pub use schema::{Attribute, Block, Schema, Type};
pub use server::{is_launched_by_terraform, serve};
pub use value::Value;

#[cfg(test)]
mod tests;
