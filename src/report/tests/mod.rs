//! Every message, snapshotted from real runs of the engine.

mod endings;
mod json;
mod setup;
mod text;

use super::Notice;

fn shown(notices: impl IntoIterator<Item = Notice>) -> String {
    let blocks = notices.into_iter().map(|notice| {
        let level = if notice.is_error() {
            "Error"
        } else {
            "Warning"
        };
        format!(
            "{level}: {}\n\n{}",
            notice.summary,
            notice.detail.for_terraform()
        )
    });
    Vec::from_iter(blocks).join("\n\n")
}
