//! Requests to stop. Once they are listened for, they no longer end the process by themselves.

use std::io;
use std::time::Duration;

use tokio::sync::broadcast;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

/// `timeout` and some CI runners signal a process and then its group, which is one request.
const ECHO: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interrupt {
    CtrlC,
    #[cfg(unix)]
    Terminate,
}

#[derive(Clone)]
pub struct Interrupts {
    /// Cancelled by the first request.
    pub stop: CancellationToken,
    requests: broadcast::Sender<Interrupt>,
}

impl Default for Interrupts {
    fn default() -> Self {
        Self {
            stop: CancellationToken::new(),
            requests: broadcast::Sender::new(4),
        }
    }
}

impl Interrupts {
    pub fn listen() -> io::Result<Self> {
        let (mut signals, interrupts) = (Signals::new()?, Self::default());
        let Self { stop, requests } = interrupts.clone();
        tokio::spawn(async move {
            let mut last: Option<Instant> = None;
            while let Some(interrupt) = signals.next().await {
                stop.cancel();
                if last.is_none_or(|last| last.elapsed() >= ECHO) {
                    last = Some(Instant::now());
                    // It fails only while there is no child to tell.
                    let _ = requests.send(interrupt);
                }
            }
        });
        Ok(interrupts)
    }

    /// The requests from now on.
    pub fn subscribe(&self) -> broadcast::Receiver<Interrupt> {
        self.requests.subscribe()
    }
}

#[cfg(unix)]
struct Signals(tokio::signal::unix::Signal, tokio::signal::unix::Signal);

#[cfg(unix)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};

        // `SIGHUP` is left alone. Catching it would undo `nohup`.
        Ok(Self(
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
        ))
    }

    async fn next(&mut self) -> Option<Interrupt> {
        tokio::select! {
            got = self.0.recv() => got.map(|()| Interrupt::CtrlC),
            got = self.1.recv() => got.map(|()| Interrupt::Terminate),
        }
    }
}

#[cfg(windows)]
struct Signals(
    tokio::signal::windows::CtrlC,
    tokio::signal::windows::CtrlBreak,
);

#[cfg(windows)]
impl Signals {
    fn new() -> io::Result<Self> {
        use tokio::signal::windows::{ctrl_break, ctrl_c};

        Ok(Self(ctrl_c()?, ctrl_break()?))
    }

    async fn next(&mut self) -> Option<Interrupt> {
        tokio::select! {
            got = self.0.recv() => got.map(|()| Interrupt::CtrlC),
            got = self.1.recv() => got.map(|()| Interrupt::CtrlC),
        }
    }
}
