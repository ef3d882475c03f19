//! Plain data. Nothing here imports anything else of ours.

mod addresses;
mod api_call;
mod aws;
mod blocker;
mod error;
mod facts;
mod finding;
mod history;
mod inventory;
mod keeps;
mod maker;
pub mod marks;
mod object;
pub mod readings;
mod scope;
pub mod services;
mod signature;
mod status;
mod values;

pub use addresses::*;
pub use api_call::*;
pub use aws::*;
pub use blocker::*;
pub use error::*;
pub use facts::*;
pub use finding::*;
pub use history::*;
pub use inventory::*;
pub use keeps::*;
pub use maker::*;
pub use object::*;
pub use scope::*;
pub use signature::*;
pub use status::*;
pub use values::*;
