//! The `destroy` command: runs `terraform destroy` and removes leftovers beside it, with or without a guard.

mod attempts;
mod command;
pub mod forgetting;
mod guards;
mod proposal;
mod rounds;
mod run;
mod shim;
mod stages;
mod steps;
mod terragrunt;
#[cfg(test)]
pub mod tests;
mod watch;

pub use command::Destroy;
pub use shim::Shim;
