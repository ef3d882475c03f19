//! The provider's account, first called when needed, so that `validate` and an ordinary `plan` make no call.

use tokio::sync::RwLock;

use crate::aws::Account;
use crate::aws::session::SessionOptions;
use crate::plugin::Diagnostic;
use crate::report::text::clean;
use crate::sweep::cloud::client::Client;
use crate::sweep::model::Identity;

/// An error waits here until a client is needed: unknown values are normal during a plan.
#[derive(Default)]
pub struct Connections(RwLock<Option<Result<Account, Diagnostic>>>);

impl Connections {
    pub async fn configure(&self, options: Result<SessionOptions, Diagnostic>) {
        *self.0.write().await = Some(options.map(Account::new));
    }

    pub async fn identity(&self) -> Identity {
        match &*self.0.read().await {
            Some(Ok(account)) => account.identity(),
            _ => Identity::default(),
        }
    }

    /// In the provider's own region unless one is given.
    pub async fn client(&self, region: Option<&str>) -> Result<Client, Vec<Diagnostic>> {
        let configured = self.0.read().await;
        let account = match &*configured {
            Some(Ok(account)) => account,
            Some(Err(unusable)) => return Err(vec![unusable.clone()]),
            None => {
                return Err(vec![Diagnostic::error(
                    "The provider is not configured",
                    "Terraform has not sent its configuration.",
                )]);
            }
        };
        account.client(region).await.map_err(|error| {
            let argument = error
                .attribute
                .map(|name| format!("\n\nSee `{name}` in provider \"cleanup\"."))
                .unwrap_or_default();
            vec![Diagnostic::error(
                "Cannot connect to AWS",
                format!("{}.{argument}", clean(&error.to_string())),
            )]
        })
    }
}
