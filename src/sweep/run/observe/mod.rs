//! Reading AWS.

pub mod balancers;
pub mod cluster;
pub mod look;
mod without_vpc;
