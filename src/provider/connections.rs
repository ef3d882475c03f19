//! AWS sessions, opened on first need so that `validate` and an ordinary `plan` make no call.

use std::collections::HashMap;

use tokio::sync::Mutex;

use crate::aws;
use crate::aws::session::SessionOptions;
use crate::plugin::Diagnostic;
use crate::report::text::clean;
use crate::sweep::cloud::client::Client;

#[derive(Default)]
pub struct Connections(Mutex<Option<Configured>>);

struct Configured {
    /// An error waits here until a session is needed: unknown values are normal during a plan.
    options: Result<SessionOptions, Diagnostic>,
    /// Guards of one region share a client, and so its pacing.
    clients: HashMap<Option<String>, Client>,
}

impl Connections {
    pub async fn configure(&self, options: Result<SessionOptions, Diagnostic>) {
        *self.0.lock().await = Some(Configured {
            options,
            clients: HashMap::new(),
        });
    }

    /// In the provider's own region unless one is given.
    pub async fn client(&self, region: Option<&str>) -> Result<Client, Vec<Diagnostic>> {
        let mut configured = self.0.lock().await;
        let Some(Configured { options, clients }) = configured.as_mut() else {
            return Err(vec![Diagnostic::error(
                "The provider is not configured",
                "Terraform has not sent its configuration.",
            )]);
        };
        let key = region.map(str::to_owned);
        if let Some(client) = clients.get(&key) {
            return Ok(client.clone());
        }
        let options = options
            .as_ref()
            .map_err(|unusable| vec![unusable.clone()])?;
        let client = aws::connect(options, region).await.map_err(|error| {
            let argument = error
                .attribute
                .map(|name| format!("\n\nSee `{name}` in provider \"cleanup\"."))
                .unwrap_or_default();
            vec![Diagnostic::error(
                "Cannot connect to AWS",
                format!("{}.{argument}", clean(&error.to_string())),
            )]
        })?;
        Ok(clients.entry(key).or_insert(client).clone())
    }
}
