//! The resource `cleanup_guard`. It lives in state alone, and does its work when it is deleted.

mod create;
mod delete;
mod plan;
mod refresh;
mod schema;
mod stored;

use std::sync::Arc;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::arguments;
use super::connections::Connections;
use super::diagnostics::interruptible;
use crate::plugin::{Diagnostic, Resource, Schema, Value};

pub struct Guard {
    pub connections: Arc<Connections>,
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
        refresh::refresh(&self.connections, prior).await
    }

    async fn plan(
        &self,
        prior: &Value,
        proposed: &Value,
        config: &Value,
        _: CancellationToken,
    ) -> (Value, Vec<Diagnostic>) {
        plan::plan(prior, proposed, config, &self.connections.identity().await)
    }

    async fn plan_destroy(&self, prior: &Value, cancel: CancellationToken) -> Vec<Diagnostic> {
        delete::preview(&self.connections, prior, &cancel).await
    }

    async fn apply(
        &self,
        prior: &Value,
        planned: &Value,
        cancel: CancellationToken,
    ) -> (Option<Value>, Vec<Diagnostic>) {
        match interruptible(&cancel, create::apply(&self.connections, prior, planned)).await {
            Ok((state, warnings)) => (Some(state), warnings),
            Err(errors) => (None, errors),
        }
    }

    async fn delete(&self, prior: &Value, cancel: CancellationToken) -> Vec<Diagnostic> {
        delete::delete(&self.connections, prior, &cancel).await
    }
}
