//! One identity, and one paced client for each region that it works in.

use std::collections::HashMap;
use std::sync::Arc;

use aws_types::os_shim_internal::Env;
use tokio::sync::Mutex;

use super::session::{Session, SessionError, SessionOptions};
use crate::sweep::cloud::client::Client;
use crate::sweep::model::{Caller, Identity};

/// It makes no call until a client is asked for.
pub struct Account {
    env: Env,
    options: SessionOptions,
    opened: Mutex<Opened>,
}

#[derive(Default)]
struct Opened {
    /// The first session, whose credentials the other regions reuse.
    first: Option<Session>,
    default_region: Option<String>,
    /// By region. AWS's rate limits are per region, so each has one pacer.
    clients: HashMap<String, Client>,
}

impl Account {
    pub fn new(options: SessionOptions) -> Self {
        Self::in_environment(Env::real(), options)
    }

    pub(super) fn in_environment(env: Env, options: SessionOptions) -> Self {
        Self {
            env,
            options,
            opened: Mutex::default(),
        }
    }

    pub fn identity(&self) -> Identity {
        let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
        let roles = || self.options.assume_role.iter().flatten();
        Identity {
            profile: given(&self.options.profile),
            role_arns: roles().filter_map(|role| given(&role.role_arn)).collect(),
            external_id: roles().find_map(|role| given(&role.external_id)),
        }
    }

    /// With no `region`, that of the options or of the environment.
    pub async fn client(&self, region: Option<&str>) -> Result<Client, SessionError> {
        let opened = &mut *self.opened.lock().await;
        let known = region.or(opened.default_region.as_deref());
        if let Some(client) = known.and_then(|region| opened.clients.get(region)) {
            return Ok(client.clone());
        }
        let opening = Session::open(
            self.env.clone(),
            &self.options,
            region,
            opened.first.as_ref(),
        );
        // Boxed, since the SDK's futures would swell every caller's.
        let session = Box::pin(opening).await?;
        opened.first.get_or_insert_with(|| session.clone());
        if region.is_none() {
            opened.default_region = Some(session.region.clone());
        }
        let client = opened.clients.entry(session.region.clone());
        Ok(client
            .or_insert_with(|| paced(session, self.identity()))
            .clone())
    }
}

fn paced(session: Session, identity: Identity) -> Client {
    let caller = Caller {
        account_id: session.account_id.clone(),
        region: session.region.clone(),
        principal: session.principal.clone(),
        identity,
    };
    let max_retries = session.max_retries;
    Client::new(Arc::new(session), caller, max_retries)
}
