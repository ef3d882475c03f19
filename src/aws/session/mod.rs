//! Credentials and clients, chosen as hashicorp/aws chooses them.
//!
//! The SDK's own loader is not used. It ranks sources differently, passes over a profile that it
//! cannot find, ignores CA bundles, and panics on a bad retry setting.

mod cache;
mod chain;
mod clients;
mod credentials;
mod error;
mod network;
mod options;
mod roles;
mod sources;

use aws_types::os_shim_internal::Env;

use chain::Chain;
use clients::Clients;
pub use error::SessionError;
use network::Network;
pub use options::SessionOptions;
use sources::Sources;

/// Who the caller is, and clients that act as that caller.
///
/// Each call makes one attempt: pacing and retries are the caller's. When credentials cannot be
/// renewed, the call's error has a `CredentialsError` among its sources.
#[derive(Clone)]
pub struct Session {
    pub region: String,
    pub account_id: String,
    /// The caller's ARN.
    pub principal: String,
    pub max_retries: u32,
    pub ec2: aws_sdk_ec2::Client,
    pub elb: aws_sdk_elasticloadbalancing::Client,
    pub elbv2: aws_sdk_elasticloadbalancingv2::Client,
    pub eks: aws_sdk_eks::Client,
    pub iam: aws_sdk_iam::Client,
}

impl Session {
    /// Finds credentials, asks STS whose they are, and checks that the account is allowed.
    /// `region` overrides every other source of one.
    pub async fn open(
        options: &SessionOptions,
        region: Option<&str>,
    ) -> Result<Self, SessionError> {
        // Boxed, since the SDK's futures would swell every caller's.
        Box::pin(Self::open_in(Env::real(), options, region)).await
    }

    async fn open_in(
        env: Env,
        options: &SessionOptions,
        region: Option<&str>,
    ) -> Result<Self, SessionError> {
        options.check()?;
        let sources = Sources::load(env, options).await?;
        let max_retries = sources.max_retries()?;
        let network = Network::new(&sources)?;
        let chain = Chain::choose(&sources)?;
        let region = match sources.region(region)? {
            Some(region) => region,
            None => credentials::instance_region(&chain, &sources, &network).await?,
        };

        let clients = Clients::new(&sources, &network, &region, max_retries)?;
        let origin = chain.origin();
        let credentials = credentials::resolve(chain, &sources, &network, &clients).await?;
        let identity = clients.sts(Some(&credentials)).get_caller_identity();
        let identity = identity.send().await.map_err(|error| {
            let cause = error::describe_call(&error);
            SessionError::new(format!(
                "sts:GetCallerIdentity failed with credentials from {origin}: {cause}"
            ))
        })?;
        let (Some(account_id), Some(principal)) = (identity.account(), identity.arn()) else {
            return Err(SessionError::new("sts:GetCallerIdentity named no account"));
        };
        options.admit(account_id, principal)?;

        Ok(Self {
            region,
            account_id: account_id.to_owned(),
            principal: principal.to_owned(),
            max_retries,
            ec2: aws_sdk_ec2::Client::new(&clients.ec2.signed_by(&credentials)),
            elb: aws_sdk_elasticloadbalancing::Client::new(&clients.elb.signed_by(&credentials)),
            elbv2: aws_sdk_elasticloadbalancingv2::Client::new(
                &clients.elbv2.signed_by(&credentials),
            ),
            eks: aws_sdk_eks::Client::new(&clients.eks.signed_by(&credentials)),
            iam: aws_sdk_iam::Client::new(&clients.iam.signed_by(&credentials)),
        })
    }
}

#[cfg(test)]
mod tests;
