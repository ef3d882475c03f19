//! Turns any input into jobs for the engine: state, a plan, flags, a VPC or an account. It never prints, and returns
//! its messages as notices.

pub mod account;
mod aws_flags;
mod choose;
mod connect;
mod flags;
pub mod guard;
mod guards;
mod jobs;
pub mod locate;
mod names;
mod namesakes;
mod networks;
mod plan;
mod region;
mod region_names;
mod request;
mod restrictions;
mod sources;
mod without_vpc;

pub use aws_flags::AwsFlags;
pub use flags::Flags;
pub use jobs::{Selected, Selection, jobs};
pub use request::{Connect, Input, Request};
pub use restrictions::{GuardRestrictions, MoreRestrictions};

#[cfg(test)]
pub use sources::settings_in_state;
