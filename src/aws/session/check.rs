//! Checks the provider's arguments before any of them is used.

use super::error::SessionError;
use super::options::{RoleOptions, SessionOptions, given};
use super::{clients, network, sources};

impl SessionOptions {
    /// Checks each argument on its own, reading no file and no variable. Leaving an argument
    /// out never makes it fail, so it suits a block that is only partly known.
    pub fn check(&self) -> Result<(), SessionError> {
        if self.insecure == Some(true) {
            return Err(SessionError::at(
                "insecure",
                "`insecure` is not supported: what is deleted depends on AWS's answers, so they \
                 must be verified. Put the server's CA certificate in `custom_ca_bundle`",
            ));
        }
        type Check = fn(&str) -> Result<(), String>;
        let arguments: [(_, _, Check); 7] = [
            ("region", &self.region, sources::check_region),
            ("sts_region", &self.sts_region, sources::check_region),
            ("retry_mode", &self.retry_mode, sources::check_retry_mode),
            ("http_proxy", &self.http_proxy, network::check_proxy),
            ("https_proxy", &self.https_proxy, network::check_proxy),
            (
                "ec2_metadata_service_endpoint",
                &self.ec2_metadata_service_endpoint,
                clients::check_url,
            ),
            (
                "ec2_metadata_service_endpoint_mode",
                &self.ec2_metadata_service_endpoint_mode,
                sources::check_metadata_mode,
            ),
        ];
        for (name, value, check) in arguments {
            let checked = given(value).map_or(Ok(()), check);
            checked.map_err(|fault| SessionError::at(name, format!("`{name}` {fault}")))?;
        }
        clients::check_endpoints(self)?;
        for role in self.assume_role.iter().flatten() {
            role.check("assume_role")?;
        }
        if let Some(role) = &self.assume_role_with_web_identity {
            role.check("assume_role_with_web_identity")?;
        }
        Ok(())
    }
}

impl RoleOptions {
    fn check(&self, block: &'static str) -> Result<(), SessionError> {
        let fault = if given(&self.role_arn).is_some_and(|arn| !arn.starts_with("arn:")) {
            "`role_arn` must be an ARN, such as arn:aws:iam::123456789012:role/deploy"
        } else if given(&self.duration).is_some() && self.duration_seconds().is_none() {
            "`duration` must be from 15m to 12h, such as \"1h30m\""
        } else if given(&self.policy).is_some_and(|policy| !is_json(policy)) {
            "`policy` must be JSON"
        } else if given(&self.web_identity_token).is_some()
            && given(&self.web_identity_token_file).is_some()
        {
            "set only one of `web_identity_token` and `web_identity_token_file`"
        } else {
            return Ok(());
        };
        Err(SessionError::at(block, format!("in `{block}`, {fault}")))
    }
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}
