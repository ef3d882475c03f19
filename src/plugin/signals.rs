//! What ends the process, other than Terraform's request.
//!
//! Ctrl-C does not. It reaches the whole process group, and Terraform follows it with
//! `StopProvider`, then waits for the answers. Tokio never uninstalls a signal handler, so to
//! register one is enough to ignore the signal.

use std::io;

/// Installs the handlers at once. The future resolves on SIGTERM, or once Terraform has died.
#[cfg(unix)]
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    use std::os::unix::process::parent_id;
    use std::time::Duration;
    use tokio::signal::unix::{SignalKind, signal};

    drop(signal(SignalKind::interrupt())?);
    let mut terminate = signal(SignalKind::terminate())?;
    // A closed connection is no sign of death: gRPC clients close idle ones, and dial again.
    let terraform = parent_id();
    let orphaned = async move {
        while parent_id() == terraform {
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    };
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            () = orphaned => {}
        }
    })
}

/// Installs the handlers at once. The future resolves when the console closes.
#[cfg(windows)]
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};

    // Here an event is ignored only while something listens for it.
    let interrupts = (ctrl_c()?, ctrl_break()?);
    let mut close = ctrl_close()?;
    Ok(async move {
        let _interrupts = interrupts;
        close.recv().await;
    })
}
