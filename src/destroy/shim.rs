//! This binary under another name, which Terragrunt runs in Terraform's place. The command that ran
//! Terragrunt and the copies that run its units talk through a private folder.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context as _, Result};
use itertools::Itertools;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::report::document::DestroyReport;
use crate::select::GuardRestrictions;

const SHIM: &str = "terraform-with-cleanup";
const SETTINGS: &str = "settings.json";
const REPORTS: &str = "reports";
const GUARDS: &str = "guards";

/// What the command that ran Terragrunt tells the shim of each unit.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shim {
    /// Terraform or OpenTofu.
    pub program: String,
    /// The command line, without Terraform's flags.
    pub words: Vec<String>,
    pub folder: PathBuf,
}

impl Shim {
    /// `None` unless this process was started under the shim's name.
    pub fn of_process(path: &Path) -> Option<Result<Self>> {
        let read = || {
            Ok(serde_json::from_slice(&fs::read(
                path.with_file_name(SETTINGS),
            )?)?)
        };
        (path.file_stem()? == SHIM).then(read)
    }

    /// Returns the path to give Terragrunt.
    pub fn install(&self) -> Result<PathBuf> {
        let own = std::env::current_exe()?;
        let path = self
            .folder
            .join(SHIM)
            .with_extension(std::env::consts::EXE_EXTENSION);
        #[cfg(unix)]
        std::os::unix::fs::symlink(own, &path)?;
        #[cfg(not(unix))]
        fs::copy(own, &path)?;
        fs::create_dir(self.folder.join(REPORTS))?;
        fs::create_dir(self.folder.join(GUARDS))?;
        fs::write(self.folder.join(SETTINGS), serde_json::to_vec(self)?)?;
        Ok(path)
    }

    /// The units' reports, in the order in which the units ended.
    pub fn reports(&self) -> Result<Vec<DestroyReport>> {
        self.read_all(REPORTS)
    }

    pub fn add_report(&self, report: &DestroyReport) -> Result<()> {
        self.add(REPORTS, report)
    }

    /// Leaves this unit's guards for the units that come later, and returns those of the earlier ones.
    pub fn exchange_guards(&self, own: &[GuardRestrictions]) -> Result<Vec<GuardRestrictions>> {
        let earlier: Vec<Vec<_>> = self.read_all(GUARDS)?;
        self.add(GUARDS, own)?;
        Ok(earlier.concat())
    }

    pub fn pass_through(&self, arguments: &[OsString]) -> Result<ExitCode> {
        let mut command = Command::new(&self.program);
        command.args(arguments);
        #[cfg(unix)]
        let status: std::io::Result<std::process::ExitStatus> =
            Err(std::os::unix::process::CommandExt::exec(&mut command));
        #[cfg(not(unix))]
        let status = command.status();
        Ok(crate::terraform::child::exit(
            status.with_context(|| format!("cannot run `{}`", self.program))?,
        )
        .into())
    }

    /// Units run concurrently, so write and then rename: no reader sees half a file.
    fn add(&self, to: &str, value: &(impl Serialize + ?Sized)) -> Result<()> {
        let name = format!(
            "{}-{}",
            Timestamp::now().as_nanosecond(),
            std::process::id()
        );
        fs::write(self.folder.join(&name), serde_json::to_vec(value)?)?;
        Ok(fs::rename(
            self.folder.join(&name),
            self.folder.join(to).join(name),
        )?)
    }

    fn read_all<T: DeserializeOwned>(&self, of: &str) -> Result<Vec<T>> {
        let paths: BTreeSet<PathBuf> = fs::read_dir(self.folder.join(of))?
            .map_ok(|it| it.path())
            .try_collect()?;
        paths
            .iter()
            .map(|path| Ok(serde_json::from_slice(&fs::read(path)?)?))
            .collect()
    }
}
