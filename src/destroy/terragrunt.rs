//! Runs `destroy` under Terragrunt. Terragrunt runs its own `destroy`, with its usual hooks, inputs and order of units,
//! and this binary as its Terraform. That shim handles `destroy`, and passes other commands through.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, bail, ensure};
use itertools::Itertools;
use serde_json::Value;

use super::command::Destroy;
use super::shim::Shim;
use crate::report::console::destroy;
use crate::report::document::DestroyReport;
use crate::shell::exit::Exit;
use crate::terraform::child::{Runner, private_folder};
use crate::terraform::program::Terraform;

/// Older Terragrunt releases use the second.
const PROGRAM_VARIABLES: [&str; 2] = ["TG_TF_PATH", "TERRAGRUNT_TFPATH"];

pub fn is_terragrunt(terraform: &Terraform) -> bool {
    Path::new(&terraform.program)
        .file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with("terragrunt"))
}

/// The unit's own folder. Terraform runs in a cache below it, which people delete.
pub fn unit_of(folder: &Path) -> &Path {
    folder
        .ancestors()
        .find(|it| it.ends_with(".terragrunt-cache"))
        .and_then(Path::parent)
        .unwrap_or(folder)
}

/// Returns Terragrunt's exit code, and the units' reports in the order in which the units ended.
pub async fn run(
    command: &Destroy,
    is_approved: bool,
    runner: &Runner<'_>,
) -> Result<(Exit, Vec<DestroyReport>)> {
    let (folder, environment) = (private_folder()?, &runner.context.environment);
    let variable = PROGRAM_VARIABLES
        .into_iter()
        .find(|name| environment.setting(name).is_some());
    let program = match variable.and_then(|name| environment.setting(name)) {
        // The path is relative to this directory, but the shim runs in a unit's cache.
        Some(path) if path.contains(std::path::is_separator) => {
            std::path::absolute(path)?.display().to_string()
        }
        Some(program) => program.to_owned(),
        None => program(command.all, runner).await?,
    };
    let shim = Shim {
        program,
        words: command.own_words.clone(),
        folder: folder.path().to_owned(),
    };
    let path = shim
        .install()
        .context("cannot put this program in Terraform's place")?;

    let mut terragrunt = Command::new(&runner.terraform.program);
    if command.all {
        // Terragrunt asks once, and approves each unit's plan itself.
        runner.context.console.say(&destroy::in_every_unit(
            &command.part_kinds,
            command.forget_kubernetes,
        ));
        terragrunt
            .args(["run", "--all"])
            .args(is_approved.then_some("--non-interactive"))
            .arg("--");
    }
    terragrunt
        .arg("destroy")
        .args(command.yes.then_some("-auto-approve"))
        .args(&command.arguments);
    terragrunt.env(variable.unwrap_or("TG_TF_PATH"), path);
    if runner.context.console.json {
        terragrunt.stdout(std::io::stderr());
    }
    let exit = runner.run(terragrunt).await?;

    Ok((exit, shim.reports()?))
}

/// The program that Terragrunt would have run. The shim overrides `terraform_binary`, so that is read first.
async fn program(all: bool, runner: &Runner<'_>) -> Result<String> {
    const ADVICE: &str = "name Terraform or OpenTofu in `TG_TF_PATH`";
    if all {
        // `render` sees the units of a `terragrunt.stack.hcl` only once they are generated.
        let mut generate = Command::new(&runner.terraform.program);
        generate
            .args(["stack", "generate", "--non-interactive"])
            .stderr(Stdio::null());
        runner.run_quietly(generate).await?;
    }
    let mut render = Command::new(&runner.terraform.program);
    render
        .args(["render", "--json", "--non-interactive"])
        .args(all.then_some("--all"));
    let output = runner
        .capture(render, "render")
        .await
        .with_context(|| format!("cannot tell which program Terragrunt runs; {ADVICE}"))?;
    let units = crate::state::objects_in(output)?;
    // A wrong guess could let OpenTofu rewrite Terraform's state.
    ensure!(
        !units.is_empty(),
        "Terragrunt shows no unit here, so which program it runs is not known; {ADVICE}"
    );
    let setting = |unit: &Value| {
        let program = unit.get("terraform_binary")?.as_str()?;
        (!program.is_empty()).then(|| program.to_owned())
    };
    let Ok(program) = units.iter().map(setting).all_equal_value() else {
        bail!("the units differ in `terraform_binary`; destroy them one by one, or {ADVICE}");
    };
    Ok(program.unwrap_or_else(|| {
        let version = Command::new("tofu").arg("-version").output();
        let has_tofu = version.is_ok_and(|it| it.status.success());
        if has_tofu { "tofu" } else { "terraform" }.to_owned()
    }))
}
