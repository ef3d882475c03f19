//! What a command takes from the process that it runs in: streams, signals and exit codes.

pub mod console;
pub mod context;
pub mod exit;
pub mod help;
pub mod interrupts;
pub mod progress;
