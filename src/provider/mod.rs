//! The provider block, `cleanup_guard` and `cleanup_leftovers`: schemas and lifecycles.

mod arguments;
mod block;
mod connections;
mod guard;
mod leftovers;

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;

use crate::plugin::{DataSource, Diagnostic, Provider, Resource, Schema, Value};
use crate::report::Notice;
use connections::Connections;

#[derive(Default)]
pub struct Cleanup {
    connections: Arc<Connections>,
}

#[async_trait]
impl Provider for Cleanup {
    fn schema(&self) -> Schema {
        block::schema()
    }

    fn validate(&self, config: &Value) -> Vec<Diagnostic> {
        block::validate(config)
    }

    async fn configure(&self, config: &Value) -> Vec<Diagnostic> {
        self.connections.configure(block::options(config)).await;
        Vec::new()
    }

    fn resources(&self) -> BTreeMap<&'static str, Arc<dyn Resource>> {
        let guard: Arc<dyn Resource> = Arc::new(guard::Guard {
            connections: self.connections.clone(),
        });
        BTreeMap::from([("cleanup_guard", guard)])
    }

    fn data_sources(&self) -> BTreeMap<&'static str, Arc<dyn DataSource>> {
        let leftovers: Arc<dyn DataSource> = Arc::new(leftovers::Leftovers {
            connections: self.connections.clone(),
        });
        BTreeMap::from([("cleanup_leftovers", leftovers)])
    }
}

fn diagnostic(notice: Notice) -> Diagnostic {
    let level = if notice.is_error() {
        Diagnostic::error
    } else {
        Diagnostic::warning
    };
    level(notice.summary, notice.detail.for_terraform())
}

/// For work that has no ending of its own for an interrupt.
async fn interruptible<T>(
    cancel: &tokio_util::sync::CancellationToken,
    work: impl Future<Output = Result<T, Vec<Diagnostic>>>,
) -> Result<T, Vec<Diagnostic>> {
    let interrupted = || {
        Err(vec![Diagnostic::error(
            "Interrupted",
            "Nothing was changed in AWS.",
        )])
    };
    cancel
        .run_until_cancelled(work)
        .await
        .unwrap_or_else(interrupted)
}
