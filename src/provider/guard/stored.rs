//! A guard as state holds it, with the environment's overrides.

use crate::plugin::{Diagnostic, Value};
use crate::provider::arguments;
use crate::provider::connections::Connections;
use crate::provider::diagnostics::diagnostic;
use crate::report::setup;
use crate::sweep::cloud::client::Client;
use crate::sweep::config::settings::Settings;
use crate::sweep::config::variables::{self, Override};
use crate::sweep::model::Caller;

pub struct Stored {
    pub settings: Settings,
    pub overrides: Vec<Override>,
    /// The account and region that it was made in.
    pub home: Caller,
    inherits_region: bool,
}

impl Stored {
    pub fn read(prior: &Value) -> Result<Self, Vec<Diagnostic>> {
        let mut settings = arguments::settings(prior)?;
        let overrides = arguments::with_variables(&mut settings, variables::apply)?;
        let stored = |name| prior.get(name).as_str().unwrap_or_default().to_owned();
        let home = Caller {
            account_id: stored("account_id"),
            region: stored("region"),
            ..Caller::default()
        };
        Ok(Self {
            settings,
            overrides,
            home,
            inherits_region: *prior.get("inherits_region") != Value::Bool(false),
        })
    }

    pub async fn connect(&self, connections: &Connections) -> Result<Client, Vec<Diagnostic>> {
        let client = connections
            .client(
                self.settings
                    .region
                    .as_deref()
                    .filter(|_| !self.inherits_region),
            )
            .await?;
        if (&client.caller.account_id, &client.caller.region)
            != (&self.home.account_id, &self.home.region)
        {
            return Err(vec![diagnostic(setup::wrong_place(
                &self.settings.scope,
                &self.home,
                &client.caller,
            ))]);
        }
        Ok(client)
    }
}
