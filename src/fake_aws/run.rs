//! Runs the engine against the world.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::join_all;
use tokio_util::sync::CancellationToken;

use super::api::Api;
use super::world::{ACCOUNT, Aws, REGION};
use crate::sweep::cloud::client::Client;
use crate::sweep::config::settings::{Limits, Settings};
use crate::sweep::model::{Caller, CloudResult, Scope};
use crate::sweep::run::census::{self, Sparing};
use crate::sweep::run::endings::Patience;
use crate::sweep::run::outcome::{Listener, Outcome};
use crate::sweep::run::reap::{self, Candidate};
use crate::sweep::run::sweeper::Sweeper;

/// hashicorp/aws's default.
const MAX_RETRIES: u32 = 25;

impl Aws {
    /// A guard's delete, with the default limits.
    pub async fn sweep(&mut self, scope: Scope) -> Outcome {
        let limits = Limits::default();
        self.sweep_with(scope, limits, Patience::Guard(limits.teardown_wait))
            .await
    }

    pub async fn sweep_with(
        &mut self,
        scope: Scope,
        limits: Limits,
        patience: Patience,
    ) -> Outcome {
        let cancel = self.new_interrupt();
        self.with_client(async |client| {
            sweeper(client, scope, limits)
                .sweep(patience, &cancel)
                .await
        })
        .await
    }

    /// As several pipelines would, each in a process of its own. `at_end` sees the world as each ends.
    pub async fn sweep_at_once<T>(
        &mut self,
        count: usize,
        scope: Scope,
        limits: Limits,
        patience: Patience,
        at_end: impl Fn(&Self) -> T,
    ) -> Vec<(Outcome, T)> {
        let cancel = self.new_interrupt();
        let run = async |api: Api| {
            let outcome = sweeper(client(api.clone()), scope.clone(), limits)
                .sweep(patience, &cancel)
                .await;
            (outcome, at_end(&api.world()))
        };
        self.with_apis(count, async |apis| {
            join_all(apis.into_iter().map(run)).await
        })
        .await
    }

    pub async fn survey(&mut self, scope: Scope) -> Outcome {
        let cancel = self.new_interrupt();
        self.with_client(async |client| {
            sweeper(client, scope, Limits::default())
                .survey(&cancel)
                .await
        })
        .await
    }

    /// Every name in the region, with all of a dead one's leftovers planned.
    pub async fn census(&mut self, settings: &Settings) -> CloudResult<Vec<Candidate>> {
        let entries = self
            .with_client(async |client| census::take(&client, settings, &Sparing::default()).await)
            .await?;
        let mut candidates = Vec::from_iter(entries.into_iter().map(Candidate::new));
        candidates.iter_mut().for_each(Candidate::plan_unless_young);
        Ok(candidates)
    }

    pub async fn reap(&mut self, candidates: &mut [Candidate], settings: &Settings) {
        let (cancel, listener): (_, Arc<Listener>) = (self.new_interrupt(), Arc::new(|_| {}));
        self.with_client(async |client| {
            reap::sweep(&client, candidates, settings, &listener, &|_| {}, &cancel).await
        })
        .await;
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

    fn new_interrupt(&mut self) -> CancellationToken {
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

pub(super) fn sweeper(client: Client, scope: Scope, limits: Limits) -> Sweeper {
    Sweeper::new(
        client,
        &Settings {
            scope,
            limits,
            ..Settings::default()
        },
        Arc::new(|_| {}),
    )
}
