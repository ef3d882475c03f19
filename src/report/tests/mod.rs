//! Every message, snapshotted from real runs of the engine.

mod endings;
mod json;
mod setup;
mod text;

use super::Notice;

fn shown(notices: impl IntoIterator<Item = Notice>) -> String {
    let blocks = notices.into_iter().map(|notice| {
        let level = if notice.is_error() {
            assert_is_usable(&notice);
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

/// An error starts with what to do, fits on a screen, and never sends a half-destroyed stack to an apply.
#[track_caller]
fn assert_is_usable(error: &Notice) {
    const OPENINGS: &str =
        "Allow Ask Check Clear Correct Delete Did Give If Only Renew Run See Stop Take To Use";
    let text = error.detail.to_string();
    let first_word = text.split(' ').next().unwrap();
    assert!(OPENINGS.split(' ').any(|it| it == first_word), "{text}");
    assert!(error.detail.height() <= 30, "{text}");
    assert!(
        !text
            .replace("CLEANUP_GUARD_MODE=off terraform apply", "")
            .contains("apply"),
        "{text}"
    );
}
