//! What a command takes from the outside world, so that tests can stand in for it.

use std::cell::{Cell, RefCell};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use futures::FutureExt;
use serde::Serialize;
use tokio::sync::oneshot;

use super::console::Console;
use super::interrupts::Interrupts;
use crate::aws::Account;
use crate::report::console::{Printout, progress};
use crate::report::document::Report;
use crate::report::file;
use crate::select::{self, AwsFlags, Connect, Flags, Input, MoreRestrictions, Request, Selection};
use crate::sweep::config::variables::Environment;
use crate::sweep::run::fleet;
use crate::sweep::run::fleet::Action;
use crate::sweep::run::outcome::Outcome;
use crate::sweep::run::sweeper::ReadyJob;

pub struct Context {
    pub console: Arc<Console>,
    pub connect: Box<Connect>,
    pub environment: Environment,
    /// Where the command runs.
    pub directory: PathBuf,
    /// Standard input is a terminal.
    pub is_attended: bool,
    pub has_reported: Cell<bool>,
    pub read_answer: fn() -> String,
    pub listen: Box<dyn Fn() -> io::Result<Interrupts>>,
}

impl Context {
    /// Prints a run's result, and writes the same document to `--report-path`.
    pub fn conclude<T: Serialize>(
        &self,
        printout: Printout,
        remarks: Printout,
        report_path: Option<&Path>,
        document: impl Fn() -> T,
    ) -> Result<()> {
        self.console.conclude(printout, remarks, &document);
        self.write_report(report_path, document)
    }

    /// Concludes a command whose report is that of these outcomes.
    pub fn conclude_with(
        &self,
        outcomes: &[Outcome],
        printout: Printout,
        remarks: Printout,
        flags: &Flags,
    ) -> Result<()> {
        self.conclude(printout, remarks, flags.report_path().as_deref(), || {
            Report::of(outcomes)
        })
    }

    pub fn of_process(json: bool) -> Self {
        Self {
            console: Arc::new(Console::of_process(json)),
            connect: accounts(),
            listen: Box::new(Interrupts::listen),
            environment: Environment::of_process(),
            directory: ".".into(),
            is_attended: io::stdin().is_terminal(),
            has_reported: Cell::default(),
            read_answer: || {
                io::stdin()
                    .lines()
                    .next()
                    .and_then(Result::ok)
                    .unwrap_or_default()
            },
        }
    }

    pub fn request<'a>(&'a self, flags: &'a Flags, aws: &'a AwsFlags) -> Request<'a> {
        Request {
            flags,
            aws,
            environment: &self.environment,
            connect: &*self.connect,
            more: MoreRestrictions::none(),
        }
    }

    /// Chooses the jobs of a command, and prints the notices that the choice gave.
    pub async fn select(&self, input: Input<'_>, request: Request<'_>) -> Result<Selection> {
        self.console.status(progress::LOOKING);
        let selection = select::jobs(input, request).await?;
        self.console.say(&Printout::of_notices(&selection.notices));
        Ok(selection)
    }

    /// For an action that writes nothing.
    pub async fn look(&self, jobs: Vec<ReadyJob>, action: Action) -> Vec<Outcome> {
        self.console.status(progress::LOOKING);
        fleet::look(jobs, action).await
    }

    /// Every command with a report calls this once it has one, with or without a path.
    pub fn write_report<T: Serialize>(
        &self,
        path: Option<&Path>,
        report: impl FnOnce() -> T,
    ) -> Result<()> {
        self.has_reported.set(true);
        let Some(path) = path else { return Ok(()) };
        file::write_json(path, &report())
            .with_context(|| format!("cannot write the report {}", path.display()))
    }

    /// As with Terraform, only "yes" agrees.
    pub async fn confirm(&self, question: &str) -> bool {
        self.console.prompt(question);
        let ((sender, answer), read_answer) = (oneshot::channel(), self.read_answer);
        // Not one of the runtime's threads: it would wait for that one after an interrupt.
        std::thread::spawn(move || sender.send(read_answer()));
        let agreed = answer.await.is_ok_and(|answer| answer.trim() == "yes");
        self.console.say_line("");
        agreed
    }
}

/// One account for each identity, so that its clients share their pacing.
fn accounts() -> Box<Connect> {
    let accounts: RefCell<Vec<(AwsFlags, Rc<Account>)>> = RefCell::default();
    Box::new(move |flags, region| {
        let mut accounts = accounts.borrow_mut();
        let known = accounts
            .iter()
            .find(|(known, _)| known == flags)
            .map(|(_, it)| it.clone());
        let account = known.unwrap_or_else(|| {
            let account = Rc::new(Account::new(flags.session_options()));
            accounts.push((flags.clone(), account.clone()));
            account
        });
        async move { Ok(account.client(region.as_deref()).await?) }.boxed_local()
    })
}
