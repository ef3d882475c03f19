use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, future};
use tokio::time::advance;

use crate::aws::session::cache::Cached;

/// Gives each key in turn, with its minutes to live, and then fails.
#[derive(Debug)]
struct Issuer(Mutex<std::vec::IntoIter<(&'static str, Option<u64>)>>);

impl ProvideCredentials for Issuer {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        let next = self.0.lock().unwrap().next().map(|(key, life)| {
            let expiry = life.map(|life| SystemTime::now() + minutes(life));
            Credentials::new(key, "secret", None, expiry, "test")
        });
        future::ProvideCredentials::ready(next.ok_or(CredentialsError::provider_error("down")))
    }
}

fn minutes(count: u64) -> Duration {
    Duration::from_secs(count * 60)
}

fn cache(keys: Vec<(&'static str, Option<u64>)>) -> Cached<Issuer> {
    Cached::new(Issuer(Mutex::new(keys.into_iter())))
}

async fn key_after(wait: u64, cache: &Cached<Issuer>) -> String {
    advance(minutes(wait)).await;
    let credentials = cache.provide_credentials().await.unwrap();
    credentials.access_key_id().to_owned()
}

#[tokio::test(start_paused = true)]
async fn credentials_are_renewed_shortly_before_they_expire() {
    let cache = cache(vec![
        ("hour", Some(60)),
        ("brief", Some(4)),
        ("lasting", None),
        ("spare", None),
    ]);
    for (wait, expected) in [
        (0, "hour"),
        (54, "hour"),
        (2, "brief"),
        (1, "brief"),
        (2, "lasting"),
        (9999, "lasting"),
    ] {
        assert_eq!(key_after(wait, &cache).await, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_renewal_is_an_error_only_once_the_old_credentials_have_expired() {
    let valid = cache(vec![("valid", Some(60))]);
    assert_eq!(key_after(0, &valid).await, "valid");
    assert_eq!(key_after(56, &valid).await, "valid");

    let expired = cache(vec![("expired", Some(0))]);
    assert_eq!(key_after(0, &expired).await, "expired");
    assert!(expired.provide_credentials().await.is_err());
}
