//! Security groups.

pub mod claim;
pub mod judge;
