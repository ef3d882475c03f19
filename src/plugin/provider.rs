//! What a provider implements.
//!
//! Values arrive shaped by their schema. In a returned object, an attribute left out is null.
//! `cancel` fires on Ctrl-C, on SIGTERM and when Terraform goes away; Terraform itself sets no
//! deadline and waits for the answer.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::{Diagnostic, Schema, Value};

#[async_trait]
pub trait Provider: Send + Sync + 'static {
    fn schema(&self) -> Schema;

    /// Any part of `config` may be unknown.
    fn validate(&self, config: &Value) -> Vec<Diagnostic>;

    /// Any part of `config` may be unknown while Terraform plans.
    async fn configure(&self, config: &Value);

    /// By type name. Asked for once, before `configure`.
    fn resources(&self) -> BTreeMap<&'static str, Arc<dyn Resource>>;

    /// By type name. Asked for once, before `configure`.
    fn data_sources(&self) -> BTreeMap<&'static str, Arc<dyn DataSource>>;
}

/// A resource that lives in state alone: every update is in place, and it cannot be imported.
#[async_trait]
pub trait Resource: Send + Sync {
    fn schema(&self) -> Schema;

    /// Any part of `config` may be unknown.
    fn validate(&self, config: &Value) -> Vec<Diagnostic>;

    /// It may change only computed attributes, and cannot fail.
    async fn refresh(&self, prior: &Value) -> Value;

    /// Plans a create (`prior` is null) or an update. In `proposed`, computed attributes that
    /// are not configured hold their prior values.
    async fn plan(
        &self,
        prior: &Value,
        proposed: &Value,
        config: &Value,
    ) -> (Value, Vec<Diagnostic>);

    /// An error here blocks the whole destroy. Terraform calls it from 1.3 on.
    async fn plan_destroy(&self, prior: &Value, cancel: CancellationToken) -> Vec<Diagnostic>;

    /// Creates (`prior` is null) or updates. With any error, `prior` is what stays in state.
    async fn apply(
        &self,
        prior: &Value,
        planned: &Value,
        cancel: CancellationToken,
    ) -> Result<(Value, Vec<Diagnostic>), Vec<Diagnostic>>;

    /// With any error, `prior` stays in state.
    async fn delete(&self, prior: &Value, cancel: CancellationToken) -> Vec<Diagnostic>;
}

#[async_trait]
pub trait DataSource: Send + Sync {
    fn schema(&self) -> Schema;

    /// Any part of `config` may be unknown.
    fn validate(&self, config: &Value) -> Vec<Diagnostic>;

    /// Returns `config` with its computed attributes filled in.
    async fn read(
        &self,
        config: &Value,
        cancel: CancellationToken,
    ) -> Result<Value, Vec<Diagnostic>>;
}
