//! What `destroy` asks of Terraform.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde_json::{Map, Value};

use super::attempts::{self, Attempts};
use crate::report::console::destroy;
use crate::shell::exit::Exit;
use crate::state::Plan;
use crate::terraform::arguments::{TerraformArguments, takes_variables_again};
use crate::terraform::child::Runner;
use crate::terraform::program::ADDRESSES_PER_CALL;

/// Terraform, or what stands in for it in a test.
pub trait Steps {
    /// Saves a destroy plan. `targets`, if there are any, replace those of the user.
    async fn plan(&self, targets: &[String], refresh: bool) -> Result<Exit>;
    async fn show(&self) -> Result<Plan>;
    /// Makes an ordinary plan of `targets`, or of everything, and leaves the saved one as it is.
    /// `variables` answer the questions that Terraform would ask again.
    async fn evaluate(&self, variables: &Map<String, Value>, targets: &[String]) -> Result<Plan>;
    /// Applies the saved plan. With `attempts`, its output is piped, to fill those in.
    async fn apply(&self, handover: Option<&Path>, attempts: Option<&Attempts>) -> Result<Exit>;
    async fn pull_state(&self) -> Result<Vec<u8>>;
    async fn forget(&self, addresses: &[String]) -> Result<()>;
    /// The saved plan only points to a run on another machine.
    fn is_remote(&self) -> bool;
}

pub struct Program<'a> {
    runner: Runner<'a>,
    arguments: &'a TerraformArguments,
    plan_file: PathBuf,
    /// The output of `version`, where variables make it matter.
    version: String,
}

impl<'a> Program<'a> {
    pub async fn new(
        runner: Runner<'a>,
        arguments: &'a TerraformArguments,
        folder: &Path,
    ) -> Result<Self> {
        let mut program = Self {
            runner,
            arguments,
            plan_file: folder.join("destroy.tfplan"),
            version: String::new(),
        };
        if !arguments.variables.is_empty() {
            program.version = io::read_to_string(
                program
                    .runner
                    .capture(program.command("version"), "version")
                    .await?,
            )?;
        }
        Ok(program)
    }

    fn variables(&self) -> &[String] {
        if takes_variables_again(&self.version) {
            &self.arguments.variables
        } else {
            &[]
        }
    }

    fn command(&self, step: &str) -> Command {
        let mut command = self.runner.terraform.command();
        command.args(
            self.arguments
                .chdir
                .iter()
                .map(|folder| format!("-chdir={}", folder.display())),
        );
        // `terraform destroy` would not read that variable, and it may hold a `-target`.
        command.arg(step).env_remove(format!("TF_CLI_ARGS_{step}"));
        if self.runner.context.console.json {
            command.stdout(io::stderr());
        }
        command
    }

    async fn read_plan(&self, file: &Path) -> Result<Plan> {
        let mut command = self.command("show");
        // OpenTofu may need them to decrypt the plan.
        if self.version.contains("OpenTofu") {
            command.args(self.variables());
        }
        command.arg("-json").arg(file);
        Plan::read(self.runner.capture(command, "show").await?, "the plan")
    }

    fn has_remote_backend(&self) -> bool {
        let data = self
            .runner
            .context
            .environment
            .get("TF_DATA_DIR")
            .unwrap_or(".terraform".to_owned());
        let settings = std::fs::read(self.arguments.folder().join(data).join("terraform.tfstate"))
            .unwrap_or_default();
        let settings: Value = serde_json::from_slice(&settings).unwrap_or_default();
        matches!(
            settings.pointer("/backend/type").and_then(Value::as_str),
            Some("remote" | "cloud")
        )
    }
}

fn path_flag(flag: &str, path: &Path) -> OsString {
    OsString::from_iter([flag.as_ref(), path.as_os_str()])
}

impl Steps for Program<'_> {
    async fn plan(&self, targets: &[String], refresh: bool) -> Result<Exit> {
        let mut command = self.command("plan");
        command
            .args(["-destroy".into(), path_flag("-out=", &self.plan_file)])
            .args(self.arguments.plan_for(targets))
            .args((!refresh).then_some("-refresh=false"));
        // Without the variable, Terraform tells the user to apply a file that will not be there.
        command.env("TF_IN_AUTOMATION", "1");
        let exit = self.runner.run(command).await?;
        if exit != Exit::CLEAR && self.has_remote_backend() {
            self.runner
                .context
                .console
                .say(&destroy::cannot_save_plan());
        }
        Ok(exit)
    }

    async fn show(&self) -> Result<Plan> {
        self.read_plan(&self.plan_file).await
    }

    async fn evaluate(&self, variables: &Map<String, Value>, targets: &[String]) -> Result<Plan> {
        let [plan_file, variables_file] =
            ["guards.tfplan", "guards.tfvars.json"].map(|name| self.plan_file.with_file_name(name));
        std::fs::write(&variables_file, serde_json::to_vec(variables)?)?;
        let mut command = self.command("plan");
        command
            .args(["-refresh=false", "-lock=false", "-input=false"])
            .args([
                path_flag("-out=", &plan_file),
                path_flag("-var-file=", &variables_file),
            ])
            .args(&self.arguments.variables)
            .args(self.arguments.own_state())
            .args(targets.iter().map(|address| format!("-target={address}")));
        if !targets.is_empty() {
            // If it fails, a plan of everything is tried, which shows any error that matters.
            command.stderr(Stdio::null());
        }
        self.runner.capture(command, "plan").await?;
        self.read_plan(&plan_file).await
    }

    async fn apply(&self, handover: Option<&Path>, attempts: Option<&Attempts>) -> Result<Exit> {
        let mut command = self.command("apply");
        // OpenTofu's `-concise` hides the attempts.
        let flags = self
            .arguments
            .apply
            .iter()
            .filter(|it| !(attempts.is_some() && it.starts_with("-concise")));
        command
            .args(flags)
            .args(self.variables())
            .arg(&self.plan_file)
            .envs(handover.map(|path| (crate::handover::VARIABLE, path)));
        if attempts.is_some() {
            command.stdout(Stdio::piped());
        }
        let read = async |output: Option<_>| match output.zip(attempts) {
            Some((output, attempts)) if self.runner.context.console.json => {
                attempts::read(output, io::stderr(), attempts).await
            }
            Some((output, attempts)) => attempts::read(output, io::stdout(), attempts).await,
            None => {}
        };
        self.runner.run_beside(command, read).await
    }

    async fn pull_state(&self) -> Result<Vec<u8>> {
        ensure!(
            self.arguments.own_state().is_none(),
            "`state pull` does not read the file in `-state`"
        );
        let (mut command, mut bytes) = (self.command("state"), Vec::new());
        command.arg("pull");
        self.runner
            .capture(command, "state pull")
            .await?
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    async fn forget(&self, addresses: &[String]) -> Result<()> {
        for batch in addresses.chunks(ADDRESSES_PER_CALL) {
            let mut command = self.command("state");
            let locking = self
                .arguments
                .apply
                .iter()
                .filter(|word| word.starts_with("-lock"));
            command.arg("rm").args(locking).args(batch);
            self.runner.capture(command, "state rm").await?;
        }
        Ok(())
    }

    fn is_remote(&self) -> bool {
        let read = || {
            serde_json::from_reader::<_, Value>(io::BufReader::new(
                std::fs::File::open(&self.plan_file).ok()?,
            ))
            .ok()
        };
        read().is_some_and(|it| it.get("remote_plan_format").is_some())
    }
}
