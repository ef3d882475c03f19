//! `install`: puts this binary where Terraform and OpenTofu find it.

use std::env::{self, consts};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use serde_json::json;

use crate::report::command::PROGRAM;
use crate::report::console::Printout;
use crate::shell::context::Context;
use crate::shell::exit::Exit;

const SOURCE: [&str; 3] = ["terraform.local", "local", "cleanup"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Args)]
#[command(after_help = "\
Examples:
  terraform-provider-cleanup install
  terraform-provider-cleanup install --dir /opt/terraform/providers")]
pub struct Install {
    /// The filesystem mirror to fill [default: ~/.terraform.d/plugins, or
    /// %APPDATA%\terraform.d\plugins on Windows]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Replace a different build of this version, though lock files may have its checksum
    #[arg(long)]
    force: bool,
}

impl Install {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let mirror = self.dir.map_or_else(implied_mirror, Ok)?;
        let platform = platform();
        let folder = mirror
            .join(PathBuf::from_iter(SOURCE))
            .join(VERSION)
            .join(&platform);
        let path = folder.join(format!("{PROGRAM}_v{VERSION}{}", consts::EXE_SUFFIX));
        ensure!(
            self.force
                || !is_other_build(&path)
                    .with_context(|| format!("cannot read {}", path.display()))?,
            "{} is a different build of {VERSION}. A stack whose .terraform.lock.hcl has its checksum could neither plan nor destroy with this one. To replace it anyway, pass --force; then in each such stack, delete this provider's block from the lock file and run `terraform init`",
            path.display()
        );
        copy_self(&folder, &path).with_context(|| format!("cannot install {}", path.display()))?;

        let (source, path) = (SOURCE.join("/"), path.to_string_lossy());
        context.console.result(
            &Printout::of_text(&format!("Installed {source} {VERSION} as {path}")),
            || json!({"format_version": 1, "source": source, "version": VERSION, "platform": platform, "path": path}),
        );
        Ok(Exit::CLEAR)
    }
}

/// The folder that both programs search when their configuration names no mirror.
fn implied_mirror() -> Result<PathBuf> {
    let (variable, folder) = if cfg!(windows) {
        ("APPDATA", "terraform.d")
    } else {
        ("HOME", ".terraform.d")
    };
    let base = env::var_os(variable).filter(|base| !base.is_empty());
    let base = base.with_context(|| format!("`{variable}` is not set, so give `--dir`"))?;
    Ok(PathBuf::from(base).join(folder).join("plugins"))
}

/// In Go's words, as Terraform spells it.
fn platform() -> String {
    let system = match consts::OS {
        "macos" => "darwin",
        same => same,
    };
    let architecture = match consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        same => same,
    };
    format!("{system}_{architecture}")
}

fn is_other_build(path: &Path) -> io::Result<bool> {
    Ok(path.try_exists()? && fs::read(path)? != fs::read(env::current_exe()?)?)
}

/// By a rename, so that a running Terraform sees the old binary or the new one, and never half.
fn copy_self(folder: &Path, path: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    // Terraform's checksum covers every file in `folder`, so the copy is made beside it.
    let mut copy = tempfile::NamedTempFile::new_in(folder.parent().unwrap_or(folder))?;
    io::copy(&mut File::open(env::current_exe()?)?, copy.as_file_mut())?;
    #[cfg(unix)]
    copy.as_file()
        .set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(copy.into_temp_path().persist(path)?)
}
