//! Network interfaces.

pub mod claim;
pub mod judge;
