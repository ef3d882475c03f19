//! Runs the engine against the world.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::join_all;
use tokio_util::sync::CancellationToken;

use super::api::Api;
use super::world::{ACCOUNT, Aws, REGION};
use crate::sweep::cloud::client::Client;
use crate::sweep::config::settings::Settings;
use crate::sweep::model::{Caller, Job, Options};
use crate::sweep::run::endings::Patience;
use crate::sweep::run::outcome::Outcome;
use crate::sweep::run::sweeper::{ReadyJob, Sweeper};

/// hashicorp/aws's default.
const MAX_RETRIES: u32 = 25;

/// The arguments that bound one run.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub max_deletions: Option<usize>,
    pub teardown_wait: Duration,
    pub timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        let Options {
            teardown_wait,
            timeout,
            ..
        } = Options::default();
        Self {
            max_deletions: None,
            teardown_wait,
            timeout,
        }
    }
}

impl Job {
    pub fn blank() -> Self {
        Settings::default().into_job(Arc::default())
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// What state manages: id to address.
    pub fn state(&mut self) -> &mut BTreeMap<String, String> {
        &mut Arc::make_mut(&mut self.managed).addresses
    }
}

impl Aws {
    /// A guard's delete, with the default limits.
    pub async fn sweep(&mut self, job: Job) -> Outcome {
        let limits = Limits::default();
        self.sweep_with(job, limits, Patience::Guard(limits.teardown_wait))
            .await
    }

    pub async fn sweep_with(&mut self, job: Job, limits: Limits, patience: Patience) -> Outcome {
        let cancel = self.new_interrupt();
        self.with_client(async |client| sweeper(client, job, limits).sweep(patience, &cancel).await)
            .await
    }

    /// As several pipelines would, each in a process of its own. `at_end` sees the world as each ends.
    pub async fn sweep_at_once<T>(
        &mut self,
        count: usize,
        job: Job,
        limits: Limits,
        patience: Patience,
        at_end: impl Fn(&Self) -> T,
    ) -> Vec<(Outcome, T)> {
        let cancel = self.new_interrupt();
        let run = async |api: Api| {
            let outcome = sweeper(client(api.clone()), job.clone(), limits)
                .sweep(patience, &cancel)
                .await;
            (outcome, at_end(&api.world()))
        };
        self.with_apis(count, async |apis| {
            join_all(apis.into_iter().map(run)).await
        })
        .await
    }

    pub async fn survey(&mut self, job: Job) -> Outcome {
        let cancel = self.new_interrupt();
        self.with_client(async |client| {
            sweeper(client, job, Limits::default())
                .survey(&cancel)
                .await
        })
        .await
    }

    /// For anything else that takes a client.
    pub async fn with_client<T>(&mut self, work: impl AsyncFnOnce(Client) -> T) -> T {
        self.with_clients(1, async |mut clients| work(clients.remove(0)).await)
            .await
    }

    /// Each paces itself alone, as in separate processes.
    pub async fn with_clients<T>(
        &mut self,
        count: usize,
        work: impl AsyncFnOnce(Vec<Client>) -> T,
    ) -> T {
        self.with_apis(count, async |apis| {
            work(apis.into_iter().map(client).collect()).await
        })
        .await
    }

    async fn with_apis<T>(&mut self, count: usize, work: impl AsyncFnOnce(Vec<Api>) -> T) -> T {
        let aws = Arc::new(Mutex::new(std::mem::replace(self, Self::new())));
        let api = |process| Api {
            aws: aws.clone(),
            process,
        };
        let result = work((0..count).map(api).collect()).await;
        std::mem::swap(self, &mut api(0).world());
        result
    }

    /// Lets time pass with no run.
    pub async fn wait(&mut self, seconds: f64) {
        tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
        self.catch_up();
    }

    pub fn new_interrupt(&mut self) -> CancellationToken {
        self.interrupts = CancellationToken::new();
        self.interrupts.clone()
    }
}

fn client(api: Api) -> Client {
    let caller = Caller {
        account_id: ACCOUNT.to_owned(),
        region: REGION.to_owned(),
        principal: format!("arn:aws:iam::{ACCOUNT}:role/pipeline"),
        ..Caller::default()
    };
    Client::new(Arc::new(api), caller, MAX_RETRIES)
}

pub(super) fn sweeper(client: Client, mut job: Job, limits: Limits) -> Sweeper {
    job.restrictions.max_deletions = limits.max_deletions;
    job.options.teardown_wait = limits.teardown_wait;
    job.options.timeout = limits.timeout;
    Sweeper::new(ReadyJob::new(job, client, Duration::ZERO), Arc::new(|_| {}))
}
