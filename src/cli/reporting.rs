//! Makes sure that `--report-path` and `--json` describe this run, however early it fails.

use std::path::PathBuf;

use anyhow::{Context as _, Result};

use crate::report::document::FailureReport;
use crate::report::{Notice, file};
use crate::select::Flags;
use crate::shell::context::Context;
use crate::sweep::model::Scope;

pub struct Reporting {
    /// As far as the flags give it.
    scope: Scope,
    path: Option<PathBuf>,
}

impl Reporting {
    pub fn of(flags: &Flags) -> Self {
        let scope = Scope {
            vpc_id: flags.vpc_id.clone().unwrap_or_default(),
            cluster_name: flags.cluster_name.clone(),
            ..Scope::default()
        };
        Self {
            scope,
            path: flags.report_path(),
        }
    }

    pub fn begin(&self) -> Result<()> {
        let Some(path) = &self.path else {
            return Ok(());
        };
        let unfinished = FailureReport::of(&self.scope, "the run did not finish".to_owned());
        file::reserve(path, &unfinished)
            .with_context(|| format!("cannot write the report {}", path.display()))
    }

    /// Reports the failure, unless the command has already given its own report.
    pub fn fail(&self, error: &anyhow::Error, context: &Context) {
        if context.has_reported.get() {
            return;
        }
        let detail = error
            .downcast_ref::<Notice>()
            .map(|it| format!(". {}", it.detail));
        let report = FailureReport::of(
            &self.scope,
            format!("{error:#}{}", detail.unwrap_or_default()),
        );
        if context.console.json {
            context.console.print_json(&report);
        }
        if let Some(path) = &self.path {
            // `error` is the one to show, and may be this very failure.
            let _ = file::write_json(path, &report);
        }
    }
}
