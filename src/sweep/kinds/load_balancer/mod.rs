//! Load balancers.

pub mod judge;
