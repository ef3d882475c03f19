//! The provider block as plain data. Nothing here derives `Debug`: it holds secrets.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Deserialize;

use super::SessionError;

const ROLE_SECONDS: RangeInclusive<i32> = 900..=43_200;

/// hashicorp/aws's arguments, by its names. An empty string is the same as none, except that an
/// empty proxy switches the environment's off.
#[derive(Default, Clone, Deserialize)]
pub struct SessionOptions {
    pub region: Option<String>,
    pub profile: Option<String>,
    pub access_key: Option<String>,
    pub secret_key: Option<String>,
    pub token: Option<String>,
    pub shared_config_files: Option<Vec<String>>,
    pub shared_credentials_files: Option<Vec<String>>,
    pub assume_role: Option<Vec<RoleOptions>>,
    pub assume_role_with_web_identity: Option<RoleOptions>,
    pub allowed_account_ids: Option<Vec<String>>,
    pub forbidden_account_ids: Option<Vec<String>>,
    pub endpoints: Option<Vec<BTreeMap<String, Option<String>>>>,
    pub sts_region: Option<String>,
    pub use_fips_endpoint: Option<bool>,
    pub use_dualstack_endpoint: Option<bool>,
    pub max_retries: Option<u32>,
    pub retry_mode: Option<String>,
    pub http_proxy: Option<String>,
    pub https_proxy: Option<String>,
    pub no_proxy: Option<String>,
    pub custom_ca_bundle: Option<String>,
    pub insecure: Option<bool>,
    pub skip_metadata_api_check: Option<bool>,
    pub ec2_metadata_service_endpoint: Option<String>,
    pub ec2_metadata_service_endpoint_mode: Option<String>,
}

/// An `assume_role` or `assume_role_with_web_identity` block.
#[derive(Default, Clone, Deserialize, PartialEq)]
pub struct RoleOptions {
    pub role_arn: Option<String>,
    pub session_name: Option<String>,
    pub duration: Option<String>,
    pub policy: Option<String>,
    pub policy_arns: Option<Vec<String>>,
    pub external_id: Option<String>,
    pub source_identity: Option<String>,
    pub tags: Option<BTreeMap<String, String>>,
    pub transitive_tag_keys: Option<Vec<String>>,
    pub web_identity_token: Option<String>,
    pub web_identity_token_file: Option<String>,
}

pub(super) fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

impl SessionOptions {
    pub(super) fn admit(&self, account_id: &str, principal: &str) -> Result<(), SessionError> {
        let allowed = self.allowed_account_ids.as_deref().unwrap_or_default();
        let forbidden = self.forbidden_account_ids.as_deref().unwrap_or_default();
        let (attribute, relation) = if forbidden.iter().any(|id| id == account_id) {
            ("forbidden_account_ids", "in")
        } else if !allowed.is_empty() && !allowed.iter().any(|id| id == account_id) {
            ("allowed_account_ids", "not in")
        } else {
            return Ok(());
        };
        Err(SessionError::at(
            attribute,
            format!("account {account_id} is {relation} `{attribute}`; the caller is {principal}"),
        ))
    }
}

impl RoleOptions {
    pub(super) fn duration_seconds(&self) -> Option<i32> {
        let duration = humantime::parse_duration(given(&self.duration)?).ok()?;
        let seconds = i32::try_from(duration.as_secs()).ok()?;
        ROLE_SECONDS.contains(&seconds).then_some(seconds)
    }
}
