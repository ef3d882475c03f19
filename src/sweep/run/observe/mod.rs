//! Reads AWS into the inventory of one look.

pub mod balancers;
pub mod cluster;
pub mod interfaces;
pub mod look;
mod network;
pub mod residents;
pub mod uses;
mod without_vpc;
