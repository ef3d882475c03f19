//! The data source `cleanup_leftovers`.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::arguments;
use super::connections::Connections;
use super::diagnostics::{diagnostic, interruptible};
use crate::plugin::{Attribute, Block, DataSource, Diagnostic, Schema, Type, Value};
use crate::report::{Voice, ending};
use crate::sweep::config::variables;
use crate::sweep::run::sweeper::{ReadyJob, Sweeper};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5 * 60);

pub struct Leftovers {
    pub connections: Arc<Connections>,
}

#[async_trait]
impl DataSource for Leftovers {
    fn schema(&self) -> Schema {
        let object = Type::object([
            ("kind", Type::String),
            ("id", Type::String),
            ("verdict", Type::String),
            ("reason", Type::String),
            ("evidence", Type::list(Type::String)),
            ("held_by", Type::list(Type::String)),
        ]);
        let block = Block::new(
            "The verdicts that a guard with the same arguments would reach if the cluster were gone. It only reads.",
        );
        let block = arguments::declared(block, |argument| argument.is_selector)
            .attribute("account_id", Attribute::computed(Type::String, "The account that was read."))
            .attribute("phase", Attribute::computed(Type::String, "The cluster's real phase: `alive`, `deleting` or `gone`."))
            .attribute("removable_ids", Attribute::computed(Type::list(Type::String), "The ids of the objects whose verdict is `remove`."))
            .attribute("objects", Attribute::computed(Type::list(object),
                "Every object that was listed, with its `verdict` (`remove`, `wait` or `keep`), the `reason` and `evidence` \
                 for it, and the ids of what blocks its deletion."));
        Schema::new(0, block)
    }

    fn validate(&self, config: &Value) -> Vec<Diagnostic> {
        arguments::validate(config)
    }

    async fn read(
        &self,
        config: &Value,
        cancel: CancellationToken,
    ) -> Result<Value, Vec<Diagnostic>> {
        interruptible(&cancel, self.survey(config)).await
    }
}

impl Leftovers {
    async fn survey(&self, config: &Value) -> Result<Value, Vec<Diagnostic>> {
        let mut settings = arguments::settings(config)?;
        settings.options.timeout = DEFAULT_TIMEOUT;
        // Scripts act on `removable_ids`, so what a variable keeps must not be among them.
        arguments::with_variables(&mut settings, variables::restrict)?;
        let client = self.connections.client(settings.region.as_deref()).await?;
        arguments::identify(&client, &mut settings.scope).await?;
        let ready = ReadyJob::new(
            crate::select::guard::job(settings, None),
            client,
            Duration::ZERO,
        );
        let outcome = Sweeper::new(ready, Arc::new(|_| {}))
            .survey(&CancellationToken::new())
            .await;
        if let Some(error) = ending::error(&outcome, Voice::Guard) {
            return Err(vec![diagnostic(error)]);
        }
        let mut state = config.clone();
        state.set("cluster_name", outcome.scope.cluster_name.clone());
        state.set("region", outcome.caller.region.clone());
        state.set("account_id", outcome.caller.account_id.clone());
        state.set(
            "phase",
            outcome
                .status
                .as_ref()
                .map(|status| <&str>::from(status.phase)),
        );
        state.set(
            "removable_ids",
            Value::List(
                outcome
                    .findings
                    .removable()
                    .map(|finding| finding.object.id().into())
                    .collect(),
            ),
        );
        state.set(
            "objects",
            Value::from_json(serde_json::json!(crate::report::document::objects(
                &outcome
            ))),
        );
        Ok(state)
    }
}
