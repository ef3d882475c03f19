//! Runs a command line with its streams, variables and AWS in the test's hands.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, fs};

use futures::FutureExt;
use serde_json::Value;
use tempfile::TempDir;

use super::sample;
use crate::aws::Account;
use crate::cli::Cli;
use crate::destroy::Shim;
use crate::fake_aws::Aws;
use crate::shell::console::{Console, Stream};
use crate::shell::context::Context;
use crate::shell::exit::{self, Exit};
use crate::shell::interrupts::Interrupts;
use crate::sweep::config::variables::Environment;

pub struct Rig {
    /// That of both streams. With `None`, they are a log.
    pub width: Option<usize>,
    /// With `None`, there is no terminal to ask on.
    pub answer: Option<fn() -> String>,
    pub environment: Environment,
    /// How long STS takes to answer.
    pub connecting: Duration,
    folder: TempDir,
}

pub struct Transcript {
    pub exit: Exit,
    pub stdout: String,
    pub stderr: String,
    pub summary: String,
}

impl Rig {
    /// A terminal of 80 columns, with nobody at it.
    pub fn new() -> Self {
        Self {
            width: Some(80),
            answer: None,
            connecting: Duration::ZERO,
            environment: Environment::default(),
            folder: TempDir::new().unwrap(),
        }
    }

    pub fn in_ci() -> Self {
        Self {
            width: None,
            ..Self::new()
        }
    }

    pub fn answering(answer: fn() -> String) -> Self {
        Self {
            answer: Some(answer),
            ..Self::new()
        }
    }

    pub fn set(&mut self, variable: &str, value: &str) {
        self.environment
            .0
            .insert(variable.to_owned(), value.to_owned());
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    /// Returns the path, quoted for a command line.
    pub fn file(&self, name: &str, text: impl ToString) -> String {
        fs::write(self.path(name), text.to_string()).unwrap();
        shlex::try_quote(&self.path(name)).unwrap().into_owned()
    }

    /// The folder of one Terragrunt run.
    pub fn shim(&self) -> Shim {
        let shim = Shim {
            program: String::new(),
            words: Vec::new(),
            folder: self.folder.path().to_owned(),
        };
        shim.install().unwrap();
        shim
    }

    /// Makes its folder a stack's. Returns the flag for a Terraform that runs this shell script.
    pub fn in_stack(&self, script: &str) -> String {
        fs::create_dir_all(self.path(".terraform")).unwrap();
        let program = self.file("terraform", format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.path("terraform"), fs::Permissions::from_mode(0o755)).unwrap();
        format!("--tf-binary {program}")
    }

    /// The same, for a Terraform whose `state pull` prints these.
    pub fn in_stack_with(&self, resources: &[Value]) -> String {
        self.in_stack(&format!(
            "cat {}",
            self.file("pulled", sample::state(resources))
        ))
    }

    pub async fn run(&self, aws: &mut Aws, line: &str) -> Transcript {
        let cli = parse(line);
        self.with_context(aws, cli.json, async |context| {
            Ok(cli.command.run(context).await)
        })
        .await
    }

    pub async fn with_context(
        &self,
        aws: &mut Aws,
        json: bool,
        work: impl AsyncFnOnce(&Context) -> anyhow::Result<Exit>,
    ) -> Transcript {
        let (stdout, stderr, summary) = (
            Buffer::default(),
            Buffer::default(),
            self.path("summary.md"),
        );
        fs::write(&summary, "").unwrap();
        let stream = |buffer: &Buffer| Stream::new(buffer.clone(), self.width);
        let console = Console::new(
            stream(&stdout),
            stream(&stderr),
            json,
            Some(summary.clone().into()),
        );
        let (mut interrupts, connecting) = (Interrupts::default(), self.connecting);
        interrupts.stop = aws.new_interrupt();
        let run = aws.with_client(async |client| {
            let context = Context {
                console: Arc::new(console),
                connect: Box::new(move |flags, _| {
                    let mut client = client.clone();
                    client.caller.identity = Account::new(flags.session_options()).identity();
                    tokio::time::sleep(connecting)
                        .map(|()| Ok(client))
                        .boxed_local()
                }),
                environment: self.environment.clone(),
                directory: self.folder.path().to_owned(),
                is_attended: self.answer.is_some(),
                has_reported: false.into(),
                read_answer: self.answer.unwrap_or(String::new),
                listen: Box::new(move || Ok(interrupts.clone())),
            };
            work(&context)
                .await
                .unwrap_or_else(|error| exit::report(&error, &context.console))
        });
        Transcript {
            exit: Box::pin(run).await,
            stdout: stdout.as_seen(),
            stderr: stderr.as_seen(),
            summary: fs::read_to_string(summary).unwrap(),
        }
    }
}

pub fn parse(line: &str) -> Cli {
    Cli::read(
        shlex::split(&format!("cleanup {line}"))
            .unwrap()
            .into_iter()
            .map(Into::into)
            .collect(),
    )
    .unwrap()
}

impl Transcript {
    /// The `sweep` commands that it printed, each without the program's name.
    pub fn sweeps(&self) -> Vec<&str> {
        let lines = self.stdout.lines().chain(self.stderr.lines());
        let commands = lines.filter_map(|line| line.split_once("terraform-provider-cleanup "));
        commands
            .map(|(_, rest)| rest)
            .filter(|it| it.starts_with("sweep "))
            .collect()
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            exit,
            stdout,
            stderr,
            ..
        } = self;
        write!(
            formatter,
            "exit: {}\n----- stderr -----\n{stderr}----- stdout -----\n{stdout}",
            exit.0
        )
    }
}

#[derive(Clone, Default)]
struct Buffer(Arc<Mutex<Vec<u8>>>);

impl Buffer {
    /// Without the product's own styles, and without status lines that were wiped. Any other
    /// escape sequence stays, to be caught.
    fn as_seen(&self) -> String {
        let text = String::from_utf8(self.0.lock().unwrap().clone()).unwrap();
        let unseen = regex_lite::Regex::new(r"\x1b\[(0|1|2|31|33|36)m|[^\n\r]*\r +\r").unwrap();
        unseen.replace_all(&text, "").into_owned()
    }
}

impl Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub async fn with_state(aws: &mut Aws, command: &str, resources: &[Value]) -> Transcript {
    let rig = Rig::new();
    let file = rig.file("state", sample::state(resources));
    rig.run(aws, &format!("{command} --state {file}")).await
}

#[track_caller]
pub fn assert_says(transcript: &Transcript, exit: Exit, words: &[&str]) {
    let text = Vec::from_iter(
        transcript
            .to_string()
            .split_whitespace()
            .filter(|it| *it != "│"),
    )
    .join(" ");
    let lacking = Vec::from_iter(words.iter().filter(|it| !text.contains(**it)));
    assert!(
        transcript.exit == exit && lacking.is_empty(),
        "{lacking:?}\n{transcript}"
    );
}
