//! The provider block, `cleanup_guard` and `cleanup_leftovers`: schemas and lifecycles.

mod arguments;
mod block;
mod connections;
mod diagnostics;
mod guard;
mod leftovers;

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;

use crate::plugin::{DataSource, Diagnostic, Provider, Resource, Schema, Value};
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

    async fn configure(&self, config: &Value) {
        self.connections.configure(block::options(config)).await;
    }

    fn resources(&self) -> BTreeMap<&'static str, Arc<dyn Resource>> {
        let guard: Arc<dyn Resource> = Arc::new(guard::Guard::new(self.connections.clone()));
        BTreeMap::from([("cleanup_guard", guard)])
    }

    fn data_sources(&self) -> BTreeMap<&'static str, Arc<dyn DataSource>> {
        let leftovers: Arc<dyn DataSource> = Arc::new(leftovers::Leftovers {
            connections: self.connections.clone(),
        });
        BTreeMap::from([("cleanup_leftovers", leftovers)])
    }
}
