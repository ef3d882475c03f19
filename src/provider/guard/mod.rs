//! The resource `cleanup_guard`. It lives in state alone, and does its work when it is deleted.

mod create;
mod delete;
mod plan;
mod refresh;
mod schema;
mod stored;

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::arguments;
use super::connections::Connections;
use super::diagnostics::interruptible;
use crate::plugin::{Diagnostic, Resource, Schema, Value};

pub struct Guard {
    connections: Arc<Connections>,
    /// The ids of the guards that this process has refreshed. Terraform refreshes for a destroy in
    /// another process, so one of these is deleted only because its block is gone. That is good enough
    /// to word a plan, and no proof for a removal.
    refreshed: Mutex<BTreeSet<String>>,
}

impl Guard {
    pub fn new(connections: Arc<Connections>) -> Self {
        Self {
            connections,
            refreshed: Mutex::default(),
        }
    }
}

fn id_of(guard: &Value) -> String {
    guard.get("id").as_str().unwrap_or_default().to_owned()
}

#[async_trait]
impl Resource for Guard {
    fn schema(&self) -> Schema {
        schema::schema()
    }

    fn validate(&self, config: &Value) -> Vec<Diagnostic> {
        arguments::validate(config)
    }

    async fn refresh(&self, prior: &Value) -> Value {
        self.refreshed.lock().await.insert(id_of(prior));
        refresh::refresh(&self.connections, prior).await
    }

    async fn plan(
        &self,
        prior: &Value,
        proposed: &Value,
        config: &Value,
    ) -> (Value, Vec<Diagnostic>) {
        plan::plan(prior, proposed, config, &self.connections.identity().await)
    }

    async fn plan_destroy(&self, prior: &Value, cancel: CancellationToken) -> Vec<Diagnostic> {
        let is_block_gone = self.refreshed.lock().await.contains(&id_of(prior));
        delete::preview(&self.connections, prior, is_block_gone, &cancel).await
    }

    async fn apply(
        &self,
        prior: &Value,
        planned: &Value,
        cancel: CancellationToken,
    ) -> Result<(Value, Vec<Diagnostic>), Vec<Diagnostic>> {
        interruptible(&cancel, create::apply(&self.connections, prior, planned)).await
    }

    async fn delete(&self, prior: &Value, cancel: CancellationToken) -> Vec<Diagnostic> {
        delete::delete(&self.connections, prior, &cancel).await
    }
}
