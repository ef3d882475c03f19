//! Lines for Terraform's log: JSON on standard error, shown under `TF_LOG_PROVIDER` or `TF_LOG`.

use std::io::Write;

use tracing::Level;

pub fn init() {
    let variable = |name| std::env::var(name).unwrap_or_default();
    if let Some(max_level) = threshold(&variable("TF_LOG_PROVIDER"), &variable("TF_LOG")) {
        crate::logging::start(max_level, write);
    }
    // Terraform shows a crash only if it begins as one of Go's does.
    std::panic::set_hook(Box::new(|panic| write_line(&format!("panic: {panic}"))));
}

pub fn threshold(for_providers: &str, for_all: &str) -> Option<Level> {
    let setting = match for_providers {
        "" => for_all,
        _ => for_providers,
    };
    match setting.to_ascii_lowercase().as_str() {
        "" | "off" | "error" | "warn" => None,
        "info" => Some(Level::INFO),
        // Terraform reads any other word as `trace`.
        _ => Some(Level::DEBUG),
    }
}

fn write(level: Level, message: &str) {
    // With other than six fractional digits, Terraform takes the line for plain text.
    let timestamp = format!("{:.6}", jiff::Timestamp::now());
    let entry = serde_json::json!({
        "@level": level.as_str().to_ascii_lowercase(),
        "@message": message,
        "@timestamp": timestamp,
    });
    write_line(&entry.to_string());
}

fn write_line(line: &str) {
    // The pipe closes when Terraform dies, and there is then nobody to tell.
    let _ = writeln!(std::io::stderr().lock(), "{line}");
}
