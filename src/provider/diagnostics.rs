//! Notices and interrupts as Terraform's diagnostics.

use crate::plugin::Diagnostic;
use crate::report::Notice;

pub fn diagnostic(notice: Notice) -> Diagnostic {
    let level = if notice.is_error() {
        Diagnostic::error
    } else {
        Diagnostic::warning
    };
    level(notice.summary, notice.detail.for_terraform())
}

/// For work that has no ending of its own for an interrupt.
pub async fn interruptible<T>(
    cancel: &tokio_util::sync::CancellationToken,
    work: impl Future<Output = Result<T, Vec<Diagnostic>>>,
) -> Result<T, Vec<Diagnostic>> {
    let interrupted = || {
        Err(vec![Diagnostic::error(
            "Interrupted",
            "Nothing was changed in AWS.",
        )])
    };
    cancel
        .run_until_cancelled(work)
        .await
        .unwrap_or_else(interrupted)
}
