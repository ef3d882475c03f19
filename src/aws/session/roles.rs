//! Credentials from STS. The SDK's providers lack source identities, transitive tags and inline
//! tokens, and take no endpoint.

use std::fmt;
use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, future};
use aws_sdk_sts::types::{self, PolicyDescriptorType, Tag};

use super::chain::Token;
use super::clients::APP_NAME;
use super::error::describe;
use super::options::{RoleOptions, given};
use super::sts::{Failure, Sts};
use crate::aws::errors::TransientRenewal;
use crate::aws::secrets;
use crate::sweep::model::ErrorKind;

pub struct AssumedRole {
    pub sts: Sts,
    pub role: RoleOptions,
    /// Without one, the role is assumed with the client's own credentials.
    pub web_identity: Option<Token>,
}

impl AssumedRole {
    async fn assume(&self) -> Result<Credentials, CredentialsError> {
        let (action, granted) = match &self.web_identity {
            Some(token) => ("AssumeRoleWithWebIdentity", self.with_token(token).await),
            None => ("AssumeRole", self.with_credentials().await),
        };
        let role_arn = self.role.role_arn.as_deref().unwrap_or_default();
        let granted = granted
            .and_then(|granted| granted.ok_or("the answer holds no credentials".to_owned().into()))
            .map_err(|Failure { kind, message }| {
                let message = format!("sts:{action} failed for {role_arn}: {message}");
                match kind {
                    ErrorKind::Transient | ErrorKind::Throttled => {
                        CredentialsError::provider_error(TransientRenewal(message))
                    }
                    _ => CredentialsError::provider_error(message),
                }
            })?;
        Ok(Credentials::new(
            granted.access_key_id,
            granted.secret_access_key,
            Some(granted.session_token),
            SystemTime::try_from(granted.expiration).ok(),
            "STS",
        ))
    }

    async fn with_credentials(&self) -> Result<Option<types::Credentials>, Failure> {
        let role = &self.role;
        secrets::note(given(&role.external_id));
        let mut request = self
            .sts
            .client
            .assume_role()
            .set_role_arn(role.role_arn.clone())
            .role_session_name(given(&role.session_name).unwrap_or(APP_NAME))
            .set_duration_seconds(role.duration_seconds())
            .set_policy(owned(&role.policy))
            .set_policy_arns(self.policy_arns())
            .set_external_id(owned(&role.external_id))
            .set_source_identity(owned(&role.source_identity));
        for (key, value) in role.tags.iter().flatten() {
            let tag = Tag::builder().key(key).value(value).build();
            request = request.tags(tag.map_err(|error| describe(&error))?);
        }
        for key in role.transitive_tag_keys.iter().flatten() {
            request = request.transitive_tag_keys(key);
        }
        Ok(self
            .sts
            .call("sts:AssumeRole", || request.clone().send())
            .await?
            .credentials)
    }

    async fn with_token(&self, token: &Token) -> Result<Option<types::Credentials>, Failure> {
        let token = match token {
            Token::Inline(token) => token.clone(),
            // Read each time: its issuer replaces it.
            Token::File(path) => tokio::fs::read_to_string(path)
                .await
                .map_err(|error| format!("the token file cannot be read: {error}"))?,
        };
        secrets::note([token.trim()]);
        let role = &self.role;
        let request = self
            .sts
            .client
            .assume_role_with_web_identity()
            .set_role_arn(role.role_arn.clone())
            .role_session_name(given(&role.session_name).unwrap_or(APP_NAME))
            .set_duration_seconds(role.duration_seconds())
            .set_policy(owned(&role.policy))
            .set_policy_arns(self.policy_arns())
            .web_identity_token(token.trim());
        Ok(self
            .sts
            .call("sts:AssumeRoleWithWebIdentity", || request.clone().send())
            .await?
            .credentials)
    }

    fn policy_arns(&self) -> Option<Vec<PolicyDescriptorType>> {
        let arns = self.role.policy_arns.as_ref().filter(|it| !it.is_empty())?;
        let describe = |arn| PolicyDescriptorType::builder().arn(arn).build();
        Some(arns.iter().map(describe).collect())
    }
}

fn owned(text: &Option<String>) -> Option<String> {
    given(text).map(str::to_owned)
}

impl ProvideCredentials for AssumedRole {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::new(self.assume())
    }
}

impl fmt::Debug for AssumedRole {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "AssumedRole({:?})", self.role.role_arn)
    }
}
