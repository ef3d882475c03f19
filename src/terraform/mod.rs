//! Calling the user's program: Terraform, OpenTofu, Terragrunt, or a wrapper around one.

pub mod arguments;
pub mod calls;
pub mod child;
pub mod directory;
pub mod program;
