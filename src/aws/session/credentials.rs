//! Fetches a chain's credentials link by link, so that a failure names the link.

use std::error::Error;

use aws_config::credential_process::CredentialProcessProvider;
use aws_config::ecs::EcsCredentialsProvider;
use aws_config::imds::{self, credentials::ImdsCredentialsProvider, region::ImdsRegionProvider};
use aws_config::provider_config::ProviderConfig;
use aws_config::sso::SsoCredentialsProvider;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_smithy_runtime_api::client::http::SharedHttpClient;
use aws_types::region::Region;

use super::SessionError;
use super::cache::Cached;
use super::chain::{Chain, Source};
use super::clients::{self, Clients};
use super::error::describe;
use super::network::Network;
use super::roles::AssumedRole;
use super::sources::{self, Sources, argument};

pub async fn resolve(
    chain: Chain,
    sources: &Sources<'_>,
    network: &Network,
    clients: &Clients,
) -> Result<SharedCredentialsProvider, SessionError> {
    let mut advice = "";
    let source = match chain.source {
        Source::Keys(keys) => cached(keys),
        Source::WebIdentity(role, token) => cached(AssumedRole {
            sts: clients.sts(None),
            role: *role,
            web_identity: Some(token),
        }),
        Source::Process(command) => cached(CredentialProcessProvider::new(command)),
        Source::Sso(sso) => {
            advice = ". If the sign-in has expired, run `aws sso login`";
            let mut builder = SsoCredentialsProvider::builder()
                .configure(&config(network.proxied()))
                .start_url(sso.start_url)
                .region(Region::new(sso.region))
                .account_id(sso.account_id)
                .role_name(sso.role_name);
            builder.set_session_name(sso.session);
            cached(builder.build())
        }
        Source::Container => {
            let builder = EcsCredentialsProvider::builder().configure(&config(network.direct()));
            cached(builder.build())
        }
        Source::Instance => {
            let client = metadata_client(sources, network)?;
            cached(
                ImdsCredentialsProvider::builder()
                    .imds_client(client)
                    .build(),
            )
        }
    };
    let mut provider = fetched(source).await.map_err(|cause| {
        let name = &chain.source_name;
        let message = format!("no credentials from {name}: {cause}{advice}");
        SessionError::at(chain.attribute, message)
    })?;

    for (role, attribute) in chain.roles {
        let assumed = cached(AssumedRole {
            sts: clients.sts(Some(&provider)),
            role,
            web_identity: None,
        });
        let assumed = fetched(assumed).await;
        provider = assumed.map_err(|cause| SessionError::at(attribute, cause))?;
    }
    Ok(provider)
}

/// The last resort for a region. Only a caller that uses the instance's role waits for it.
pub async fn instance_region(
    chain: &Chain,
    sources: &Sources<'_>,
    network: &Network,
) -> Result<String, SessionError> {
    if matches!(chain.source, Source::Instance) {
        let provider =
            ImdsRegionProvider::builder().imds_client(metadata_client(sources, network)?);
        if let Some(region) = provider.build().region().await {
            return Ok(region.to_string());
        }
    }
    let message = "no AWS region is set: give `region`, AWS_REGION, or a profile with a region";
    Err(SessionError::at("region", message))
}

fn cached(provider: impl ProvideCredentials + 'static) -> SharedCredentialsProvider {
    SharedCredentialsProvider::new(Cached::new(provider))
}

async fn fetched(provider: SharedCredentialsProvider) -> Result<SharedCredentialsProvider, String> {
    match provider.provide_credentials().await {
        Ok(_) => Ok(provider),
        // The outermost error says only that credentials failed to load.
        Err(error) => Err(describe(error.source().unwrap_or(&error))),
    }
}

fn config(http_client: SharedHttpClient) -> ProviderConfig {
    ProviderConfig::without_region()
        .with_behavior_version(Some(clients::behavior_version()))
        .with_timeout_config(clients::timeouts())
        .with_http_client(http_client)
}

fn metadata_client(sources: &Sources<'_>, network: &Network) -> Result<imds::Client, SessionError> {
    let find = |name: &'static str, value| {
        let variable = format!("AWS_{}", name.to_ascii_uppercase());
        argument(name, value).or_else(|| sources.ambient(&[&variable], name))
    };
    let options = sources.options;
    let mut builder = imds::Client::builder().configure(&config(network.direct()));
    let mode = &options.ec2_metadata_service_endpoint_mode;
    if let Some(mode) = find("ec2_metadata_service_endpoint_mode", mode)
        && let Ok(mode) = mode.checked(sources::check_metadata_mode)?.parse()
    {
        builder = builder.endpoint_mode(mode);
    }
    let url = &options.ec2_metadata_service_endpoint;
    if let Some(url) = find("ec2_metadata_service_endpoint", url) {
        builder = url.parse(|url| {
            builder
                .endpoint(url)
                .map_err(|_| "must be a URL".to_owned())
        })?;
    }
    Ok(builder.build())
}
