//! Which program runs the stack.

use std::ffi::OsString;

use clap::{Args, ValueHint};

#[derive(Args, Clone)]
pub struct Terraform {
    /// The program that runs the stack: terraform, tofu or terragrunt [default: terraform, or tofu if only that is installed]
    #[arg(long = "tf-binary", value_name = "PROGRAM", default_value = installed_program(), hide_default_value = true, value_hint = ValueHint::CommandName)]
    pub program: OsString,
}

fn installed_program() -> &'static str {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_installed = |name: &str| {
        let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
        std::env::split_paths(&path).any(|folder| folder.join(&file).is_file())
    };
    if !is_installed("terraform") && is_installed("tofu") {
        "tofu"
    } else {
        "terraform"
    }
}

impl Terraform {
    pub fn cannot_run(&self) -> String {
        format!(
            "cannot run `{}` (`--tf-binary` names another program)",
            self.program.display()
        )
    }

    pub fn or_terragrunt(&self) -> Self {
        let program = if self.program == installed_program() {
            "terragrunt".into()
        } else {
            self.program.clone()
        };
        Self { program }
    }
}
