//! The standard streams: results on stdout, and everything else on stderr.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context as _, Result};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::report::Level;
use crate::report::console::Printout;
use crate::report::text::shortened;

const USUAL_WIDTH: usize = 80;
const WIDEST_READABLE: usize = 120;

pub struct Stream {
    writer: Box<dyn Write + Send>,
    /// Known only for a terminal.
    width: Option<usize>,
    /// The columns that a status line takes up until it is wiped.
    status_width: usize,
    failure: Option<io::Error>,
}

impl Stream {
    pub fn new(writer: impl Write + Send + 'static, width: Option<usize>) -> Self {
        Self {
            writer: Box::new(writer),
            width,
            status_width: 0,
            failure: None,
        }
    }

    /// A reader that has seen enough, as `head` has, is no failure.
    fn write(&mut self, text: &str) {
        let written = self
            .writer
            .write_all(text.as_bytes())
            .and_then(|()| self.writer.flush());
        if let Err(error) = written
            && error.kind() != ErrorKind::BrokenPipe
        {
            self.failure = Some(error);
        }
    }

    fn draw(&mut self, printout: &Printout) {
        self.write(&printout.to_terminal(self.width));
    }
}

pub struct Console {
    stdout: Mutex<Stream>,
    stderr: Mutex<Stream>,
    pub json: bool,
    /// GitHub's Markdown summary of the step.
    summary: Option<PathBuf>,
}

impl Console {
    pub fn new(stdout: Stream, stderr: Stream, json: bool, summary: Option<PathBuf>) -> Self {
        Self {
            stdout: Mutex::new(stdout),
            stderr: Mutex::new(stderr),
            json,
            summary,
        }
    }

    pub fn of_process(json: bool) -> Self {
        let width = |is_terminal: bool| {
            let columns = terminal_size::terminal_size().map(|(width, _)| usize::from(width.0));
            is_terminal.then(|| columns.unwrap_or(USUAL_WIDTH).min(WIDEST_READABLE))
        };
        let summary = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty());
        Self::new(
            Stream::new(anstream::stdout(), width(io::stdout().is_terminal())),
            Stream::new(anstream::stderr(), width(io::stderr().is_terminal())),
            json,
            summary.map(PathBuf::from),
        )
    }

    /// A command's result, in whichever form was asked for.
    pub fn result<T: Serialize>(&self, printout: &Printout, json: impl FnOnce() -> T) {
        if self.json {
            self.print_json(&json());
        } else {
            self.wipe_status();
            lock(&self.stdout).draw(printout);
        }
    }

    /// The result, then its warnings and errors, then both in the step summary.
    pub fn conclude<T: Serialize>(
        &self,
        mut printout: Printout,
        remarks: Printout,
        json: impl FnOnce() -> T,
    ) {
        self.result(&printout, json);
        if !printout.is_empty() && !remarks.is_empty() {
            self.say_line("");
        }
        self.say(&remarks);
        printout.append(remarks);
        self.summarize(&printout);
    }

    pub fn print_json(&self, document: &impl Serialize) {
        match crate::report::file::json_text(document) {
            Ok(text) => self.print(&text),
            Err(error) => lock(&self.stdout).failure = Some(error.into()),
        }
    }

    pub fn print(&self, text: &str) {
        self.wipe_status();
        lock(&self.stdout).write(text);
    }

    pub fn say(&self, printout: &Printout) {
        self.stderr().draw(printout);
    }

    pub fn say_line(&self, line: &str) {
        self.stderr().write(&format!("{line}\n"));
    }

    pub fn prompt(&self, question: &str) {
        self.stderr().write(&format!("\n{question} "));
    }

    /// Whether stderr is a terminal, which alone shows a status line.
    pub fn is_live(&self) -> bool {
        lock(&self.stderr).width.is_some()
    }

    /// Shows one line until anything else is written.
    pub fn status(&self, line: &str) {
        let mut stderr = self.stderr();
        let Some(width) = stderr.width else { return };
        let line = shortened(line, width.saturating_sub(1));
        stderr.status_width = line.width();
        stderr.write(&line);
    }

    /// Another program is about to write to the terminal.
    pub fn wipe_status(&self) {
        drop(self.stderr());
    }

    pub fn summarize(&self, printout: &Printout) {
        let Some(path) = &self.summary else { return };
        let file = OpenOptions::new().create(true).append(true).open(path);
        if let Err(error) =
            file.and_then(|mut file| file.write_all(printout.to_markdown().as_bytes()))
        {
            let summary = format!("cannot write the step summary {}: {error}", path.display());
            self.say(&Printout::of_message(Level::Warning, &summary, ""));
        }
    }

    /// Fails if part of the result was lost, as on a full disk.
    pub fn finish(&self) -> Result<()> {
        self.wipe_status();
        let failure = lock(&self.stdout).failure.take();
        failure
            .map_or(Ok(()), Err)
            .context("cannot write to standard output")
    }

    /// Wipes the status line first. With spaces, because `NO_COLOR` drops every escape sequence.
    fn stderr(&self) -> MutexGuard<'_, Stream> {
        let mut stderr = lock(&self.stderr);
        let width = std::mem::take(&mut stderr.status_width);
        if width > 0 {
            stderr.write(&format!("\r{:width$}\r", ""));
        }
        stderr
    }
}

fn lock(stream: &Mutex<Stream>) -> MutexGuard<'_, Stream> {
    stream.lock().unwrap_or_else(PoisonError::into_inner)
}
