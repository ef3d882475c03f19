//! Calls STS. Everything else waits for these calls, so they are retried through a short outage.

use std::error::Error;

use aws_sdk_sts::Client;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

use crate::aws::errors;
use crate::sweep::cloud::attempts::{self, Tries};
use crate::sweep::model::ErrorKind;

pub struct Sts {
    pub client: Client,
    pub max_retries: u32,
}

pub struct Failure {
    pub kind: ErrorKind,
    pub message: String,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self {
            kind: ErrorKind::Other,
            message,
        }
    }
}

impl Sts {
    pub async fn call<T, E, F>(&self, action: &str, request: impl Fn() -> F) -> Result<T, Failure>
    where
        E: Error + ProvideErrorMetadata + 'static,
        F: Future<Output = Result<T, SdkError<E, HttpResponse>>>,
    {
        let mut tries = Tries::new(self.max_retries, true);
        loop {
            let sent = async {
                request().await.map_err(|error| Failure {
                    kind: errors::kind(None, &error),
                    message: errors::in_aws_words(&error),
                })
            };
            let failure = match attempts::logged(action, &tries, sent, |it| &it.message).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            if !tries.back_off(failure.kind).await {
                return Err(failure);
            }
        }
    }
}
