//! This program's own `tracing` events, as lines. The SDK's are left out, since they can hold secrets.

use std::io;
use std::sync::Arc;

use tracing::{Level, Metadata};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::{self, MakeWriter};
use tracing_subscriber::prelude::*;

type Sink = Arc<dyn Fn(Level, &str) + Send + Sync>;

/// Sends each line to `sink`. Any call after the first does nothing.
pub fn start(max_level: Level, sink: impl Fn(Level, &str) + Send + Sync + 'static) {
    let lines = Lines(Level::INFO, Arc::new(sink));
    let format = fmt::layer()
        .without_time()
        .with_level(false)
        .with_target(false)
        .with_writer(lines);
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), max_level);
    let _ = tracing_subscriber::registry()
        .with(own)
        .with(format)
        .try_init();
}

#[derive(Clone)]
struct Lines(Level, Sink);

impl MakeWriter<'_> for Lines {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        self.clone()
    }

    fn make_writer_for(&self, event: &Metadata<'_>) -> Self {
        Self(*event.level(), self.1.clone())
    }
}

impl io::Write for Lines {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        (self.1)(self.0, String::from_utf8_lossy(line).trim_end());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
