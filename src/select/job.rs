//! One cluster's work: a checked scope, and the client to do it with.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::report::console::progress;
use crate::shell::context::Context;
use crate::sweep::cloud::client::Client;
use crate::sweep::config::settings::{Limits, Mode, Settings};
use crate::sweep::model::Scope;
use crate::sweep::run::outcome::{Listener, Outcome};
use crate::sweep::run::sweeper::Sweeper;

/// A scope that AWS has confirmed, with the client for it.
#[derive(Clone)]
pub struct Job {
    pub client: Client,
    pub scope: Scope,
    pub mode: Mode,
    pub limits: Limits,
    /// How long connecting took.
    pub start_up: Duration,
}

impl Job {
    pub fn sweeper(&self, listener: Arc<Listener>) -> Sweeper {
        let settings = Settings {
            scope: self.scope.clone(),
            mode: self.mode,
            limits: self.limits,
            ..Settings::default()
        };
        Sweeper::new(self.client.clone(), &settings, listener).after(self.start_up)
    }

    pub async fn survey(&self, context: &Context) -> Outcome {
        self.looker(context).survey(&CancellationToken::new()).await
    }

    pub async fn dry_run(&self, context: &Context) -> Outcome {
        self.looker(context)
            .dry_run(&CancellationToken::new())
            .await
    }

    fn looker(&self, context: &Context) -> Sweeper {
        context.console.status(&progress::looking(&self.scope));
        self.sweeper(crate::shell::progress::silent())
    }
}
