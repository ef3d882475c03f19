//! One binary: a Terraform provider when Terraform starts it, and otherwise a command line tool.

// A sweep is a deep nest of futures, and laying it out can pass the default of 128.
#![recursion_limit = "256"]

mod aws;
mod cli;
mod destroy;
#[cfg(test)]
mod fake_aws;
mod handover;
mod logging;
mod plugin;
mod provider;
mod report;
mod select;
mod shell;
mod state;
mod sweep;
mod terraform;

use std::io::{self, Write};
use std::process::ExitCode;

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        // With standard error closed there is nowhere left to say it.
        let _ = writeln!(io::stderr(), "error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run() -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()?;
    let code = if plugin::is_launched_by_terraform() {
        runtime
            .block_on(plugin::serve(provider::Cleanup::default()))
            .map(|()| ExitCode::SUCCESS)
    } else {
        runtime.block_on(cli::run())
    };
    // A stuck name look-up or an open prompt must not delay the exit.
    runtime.shutdown_background();
    code
}
