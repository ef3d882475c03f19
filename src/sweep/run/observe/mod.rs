//! Reads AWS into the inventory of one look.

pub mod balancers;
pub mod cluster;
mod groups;
pub mod interfaces;
pub mod look;
mod network;
mod nodes;
mod removed;
pub mod residents;
pub mod uses;
mod without_vpc;
