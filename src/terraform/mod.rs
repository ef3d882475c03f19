//! Calling the user's program: Terraform, OpenTofu, Terragrunt, or a wrapper around one.

pub mod arguments;
pub mod child;
pub mod program;
