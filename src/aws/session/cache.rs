//! Keeps credentials until they near their end, then renews them.
//!
//! The SDK's cache sits inside a client, where it can neither be filled before the first call nor
//! hold each link of a role chain.

use std::error::Error;
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{self, ProvideCredentials, future};
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use crate::aws::secrets;

const RENEWAL_LEAD: Duration = Duration::from_secs(5 * 60);
/// Long enough for a person to answer a credential process's prompt.
const FETCH_TIMEOUT: Duration = Duration::from_secs(2 * 60);

#[derive(Debug)]
pub struct Cached<P> {
    provider: P,
    held: Mutex<Option<Held>>,
}

#[derive(Debug)]
struct Held {
    credentials: Credentials,
    renew_at: Option<Instant>,
}

impl<P: ProvideCredentials> Cached<P> {
    pub fn new(provider: P) -> Self {
        Self {
            provider,
            held: Mutex::default(),
        }
    }

    async fn get(&self) -> provider::Result {
        // Held across the fetch, so that calls side by side share one.
        let mut held = self.held.lock().await;
        if let Some(held) = &*held
            && held.renew_at.is_none_or(|at| Instant::now() < at)
        {
            return Ok(held.credentials.clone());
        }
        let fetched = timeout(FETCH_TIMEOUT, self.provider.provide_credentials()).await;
        let fetched =
            fetched.unwrap_or_else(|_| Err(CredentialsError::provider_timed_out(FETCH_TIMEOUT)));
        let credentials = fetched.or_else(|error| {
            let old = held.take().map(|held| held.credentials);
            old.filter(|old| time_left(old) != Some(Duration::ZERO))
                .ok_or_else(|| without_stderr(error))
        })?;
        secrets::note(
            [credentials.secret_access_key()]
                .into_iter()
                .chain(credentials.session_token()),
        );
        // Renew short-lived credentials halfway to expiry, or every call would renew them.
        let keep_for = |left: Duration| left - RENEWAL_LEAD.min(left / 2);
        *held = Some(Held {
            renew_at: time_left(&credentials)
                .and_then(|it| Instant::now().checked_add(keep_for(it))),
            credentials: credentials.clone(),
        });
        Ok(credentials)
    }
}

/// The SDK quotes a failed credential process's standard error, which under `set -x` holds its secrets.
fn without_stderr(error: CredentialsError) -> CredentialsError {
    let cause = error.source().map(ToString::to_string).unwrap_or_default();
    match cause.split_once(" Stderr:") {
        Some((failure, _)) => CredentialsError::provider_error(format!(
            "{failure} Its output may hold secrets, so run the profile's `credential_process` yourself to see why"
        )),
        None => error,
    }
}

fn time_left(credentials: &Credentials) -> Option<Duration> {
    let expiry = credentials.expiry()?;
    Some(expiry.duration_since(SystemTime::now()).unwrap_or_default())
}

impl<P: ProvideCredentials> ProvideCredentials for Cached<P> {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::new(self.get())
    }
}
