//! Lines for Terraform's log: JSON on standard error, shown under `TF_LOG_PROVIDER` or `TF_LOG`.

use std::io::Write;
use std::sync::OnceLock;

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Level {
    Debug,
    Info,
    Off,
}

/// Unset on the command line, where nobody reads these lines.
static THRESHOLD: OnceLock<Level> = OnceLock::new();

pub fn info(message: &str) {
    write(Level::Info, "info", message);
}

pub fn debug(message: &str) {
    write(Level::Debug, "debug", message);
}

pub(super) fn init() {
    THRESHOLD.get_or_init(|| {
        let variable = |name| std::env::var(name).unwrap_or_default();
        threshold(&variable("TF_LOG_PROVIDER"), &variable("TF_LOG"))
    });
    // Terraform shows a crash only if it begins as one of Go's does.
    std::panic::set_hook(Box::new(|panic| write_line(&format!("panic: {panic}"))));
}

pub(super) fn threshold(for_providers: &str, for_all: &str) -> Level {
    let setting = match for_providers {
        "" => for_all,
        _ => for_providers,
    };
    match setting.to_ascii_lowercase().as_str() {
        "" | "off" | "error" | "warn" => Level::Off,
        "info" => Level::Info,
        // Terraform reads any other word as `trace`.
        _ => Level::Debug,
    }
}

fn write(level: Level, level_name: &str, message: &str) {
    if THRESHOLD.get().is_some_and(|threshold| level >= *threshold) {
        // With other than six fractional digits, Terraform takes the line for plain text.
        let timestamp = format!("{:.6}", jiff::Timestamp::now());
        let entry = serde_json::json!({
            "@level": level_name,
            "@message": message,
            "@timestamp": timestamp,
        });
        write_line(&entry.to_string());
    }
}

fn write_line(line: &str) {
    // The pipe closes when Terraform dies, and there is then nobody to tell.
    let _ = writeln!(std::io::stderr().lock(), "{line}");
}
