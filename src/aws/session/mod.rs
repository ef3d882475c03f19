//! Credentials and clients, chosen as hashicorp/aws chooses them.
//!
//! The SDK's own loader is not used. It ranks sources differently, passes over a profile that it
//! cannot find, ignores CA bundles, and panics on a bad retry setting.

mod cache;
mod chain;
mod check;
mod clients;
mod credentials;
mod error;
mod network;
mod options;
mod request_id;
mod roles;
mod sources;
mod sts;
mod whole_reply;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use aws_credential_types::provider::SharedCredentialsProvider;
use aws_types::os_shim_internal::Env;

use chain::Chain;
use clients::{Clients, Service};
use network::Network;
use request_id::RecordRequestId;
use sources::Sources;
use whole_reply::WholeReply;

pub use error::SessionError;
pub use options::{RoleOptions, SessionOptions};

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
    pub auto_scaling: aws_sdk_autoscaling::Client,
    pub ram: aws_sdk_ram::Client,
    pub lattice: aws_sdk_vpclattice::Client,
    pub lambda: aws_sdk_lambda::Client,
    pub ecs: aws_sdk_ecs::Client,
    pub batch: aws_sdk_batch::Client,
    pub codebuild: aws_sdk_codebuild::Client,
    pub events: aws_sdk_eventbridge::Client,
    pub scheduler: aws_sdk_scheduler::Client,
    /// This partition does not know `IncludeManagedResources`, and so hides nothing.
    pub rejects_include_managed: Arc<AtomicBool>,
    credentials: SharedCredentialsProvider,
}

impl Session {
    /// Finds credentials, asks STS whose they are, and checks that the account is allowed.
    /// `region` overrides every other source of one. A `sibling` has done all that, and lends its
    /// credentials.
    pub async fn open(
        env: Env,
        options: &SessionOptions,
        region: Option<&str>,
        sibling: Option<&Self>,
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
        let (credentials, account_id, principal) = match sibling.cloned() {
            Some(sibling) => (sibling.credentials, sibling.account_id, sibling.principal),
            None => {
                let origin = chain.origin();
                let credentials = credentials::resolve(chain, &sources, &network, &clients).await?;
                let (account_id, principal) = identify(&clients, &credentials, &origin).await?;
                options.admit(&account_id, &principal)?;
                (credentials, account_id, principal)
            }
        };

        macro_rules! client {
            ($sdk:ident, $service:ident, $format:ident) => {{
                let config = clients.config(Service::$service, Some(&credentials));
                let config = $sdk::config::Builder::from(&config)
                    .interceptor(WholeReply::$format)
                    .interceptor(RecordRequestId);
                $sdk::Client::from_conf(config.build())
            }};
        }
        Ok(Self {
            region,
            account_id,
            principal,
            max_retries,
            ec2: client!(aws_sdk_ec2, Ec2, Xml),
            elb: client!(aws_sdk_elasticloadbalancing, ElasticLoadBalancing, Xml),
            elbv2: client!(aws_sdk_elasticloadbalancingv2, ElasticLoadBalancingV2, Xml),
            eks: client!(aws_sdk_eks, Eks, Json),
            iam: client!(aws_sdk_iam, Iam, Xml),
            auto_scaling: client!(aws_sdk_autoscaling, AutoScaling, Xml),
            ram: client!(aws_sdk_ram, Ram, Json),
            lattice: client!(aws_sdk_vpclattice, VpcLattice, Json),
            lambda: client!(aws_sdk_lambda, Lambda, Json),
            ecs: client!(aws_sdk_ecs, Ecs, Json),
            batch: client!(aws_sdk_batch, Batch, Json),
            codebuild: client!(aws_sdk_codebuild, Codebuild, Json),
            events: client!(aws_sdk_eventbridge, Eventbridge, Json),
            scheduler: client!(aws_sdk_scheduler, Scheduler, Json),
            rejects_include_managed: Arc::default(),
            credentials,
        })
    }
}

/// The account and the caller's ARN.
async fn identify(
    clients: &Clients,
    credentials: &SharedCredentialsProvider,
    origin: &str,
) -> Result<(String, String), SessionError> {
    let sts = clients.sts(Some(credentials));
    let identity = sts.call("sts:GetCallerIdentity", || {
        sts.client.get_caller_identity().send()
    });
    let identity = identity
        .await
        .map_err(|sts::Failure { message: cause, .. }| {
            SessionError::new(format!(
                "sts:GetCallerIdentity failed with credentials from {origin}: {cause}"
            ))
        })?;
    let named = identity.account.zip(identity.arn);
    named.ok_or_else(|| SessionError::new("sts:GetCallerIdentity named no account"))
}

#[cfg(test)]
mod tests;
