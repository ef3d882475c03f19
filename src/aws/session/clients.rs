//! Each service's client settings: endpoint, timeouts and retries.

use std::collections::HashMap;
use std::time::Duration;

use aws_config::identity::IdentityCache;
use aws_config::{AppName, BehaviorVersion, Region, SdkConfig};
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_runtime::env_config::EnvConfigValue;
use aws_smithy_async::rt::sleep::TokioSleep;
use aws_smithy_types::retry::RetryConfig;
use aws_smithy_types::timeout::TimeoutConfig;
use aws_types::os_shim_internal::Env;
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use super::network::Network;
use super::options::given;
use super::request_id::RecordRequestId;
use super::sources::{Setting, Sources};
use super::sts::Sts;
use super::whole_reply::WholeReply;
use super::{SessionError, SessionOptions};

pub const APP_NAME: &str = "terraform-provider-cleanup";
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(30);

/// In snake case, each is the SDKs' name for the service, as in `AWS_ENDPOINT_URL_…` and a profile's `services` section.
#[derive(Clone, Copy, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Service {
    Sts,
    Ec2,
    ElasticLoadBalancing,
    ElasticLoadBalancingV2,
    Eks,
    Iam,
    AutoScaling,
    Ram,
    VpcLattice,
    Lambda,
    Ecs,
    Batch,
    Codebuild,
    Eventbridge,
    Scheduler,
}

pub struct Clients {
    /// What every service's client has in common.
    shared: SdkConfig,
    custom_endpoints: HashMap<Service, String>,
    sts_region: Region,
    max_retries: u32,
}

impl Clients {
    pub fn new(
        sources: &Sources<'_>,
        network: &Network,
        region: &str,
        max_retries: u32,
    ) -> Result<Self, SessionError> {
        let options = sources.options;
        let fips = options.use_fips_endpoint == Some(true)
            || sources.switch("AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint")?;
        let dual_stack = options.use_dualstack_endpoint == Some(true)
            || sources.switch("AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint")?;

        let mut custom_endpoints = HashMap::new();
        for service in Service::iter() {
            if let Some(url) = service.endpoint(sources)? {
                custom_endpoints.insert(service, url);
            }
        }
        let mut shared = SdkConfig::builder()
            .behavior_version(behavior_version())
            .region(Region::new(region.to_owned()))
            .http_client(network.proxied())
            .sleep_impl(TokioSleep::new())
            .retry_config(RetryConfig::disabled())
            // The providers cache for themselves.
            .identity_cache(IdentityCache::no_cache())
            .use_fips(fips)
            .use_dual_stack(dual_stack);
        shared.set_app_name(AppName::new(APP_NAME).ok());
        Ok(Self {
            shared: shared.build(),
            custom_endpoints,
            sts_region: Region::new(given(&options.sts_region).unwrap_or(region).to_owned()),
            max_retries,
        })
    }

    pub fn config(
        &self,
        service: Service,
        credentials: Option<&SharedCredentialsProvider>,
    ) -> SdkConfig {
        let mut config = self.shared.to_builder();
        config.set_credentials_provider(credentials.cloned());
        if let Some(url) = self.custom_endpoints.get(&service) {
            // FIPS and dual-stack only choose a host, and the SDK refuses them with a custom endpoint.
            config = config
                .endpoint_url(url)
                .use_fips(false)
                .use_dual_stack(false);
        }
        config.build()
    }

    pub fn sts(&self, credentials: Option<&SharedCredentialsProvider>) -> Sts {
        let config = aws_sdk_sts::config::Builder::from(&self.config(Service::Sts, credentials))
            .region(self.sts_region.clone())
            .timeout_config(timeouts())
            .interceptor(WholeReply::Xml)
            .interceptor(RecordRequestId);
        Sts {
            client: aws_sdk_sts::Client::from_conf(config.build()),
            max_retries: self.max_retries,
        }
    }
}

impl Service {
    /// Its names in the `endpoints` block.
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Sts => &["sts"],
            Self::Ec2 => &["ec2"],
            Self::ElasticLoadBalancing => &["elb", "elasticloadbalancing"],
            Self::ElasticLoadBalancingV2 => &["elbv2", "elasticloadbalancingv2"],
            Self::Eks => &["eks"],
            Self::Iam => &["iam"],
            Self::AutoScaling => &["autoscaling"],
            // Only `reap` calls these, and it has no provider block.
            Self::Ram
            | Self::VpcLattice
            | Self::Lambda
            | Self::Ecs
            | Self::Batch
            | Self::Codebuild
            | Self::Eventbridge
            | Self::Scheduler => &[],
        }
    }

    fn endpoint(self, sources: &Sources<'_>) -> Result<Option<String>, SessionError> {
        if let Some((_, url)) = self.in_block(sources.options).next() {
            return Ok(Some(url.to_owned()));
        }
        let ignore = "ignore_configured_endpoint_urls";
        if sources.switch("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", ignore)? {
            return Ok(None);
        }
        let id: &str = self.into();
        let own_variable = format!("AWS_ENDPOINT_URL_{}", id.to_ascii_uppercase());
        let in_profile = || {
            let lookup = EnvConfigValue::new().profile("endpoint_url");
            let (no_variables, profiles) = (Env::from_slice(&[]), Some(&sources.profiles));
            let (url, _) = lookup.service_id(id).load(&no_variables, profiles)?;
            (!url.is_empty()).then(|| Setting::new("the profile's `endpoint_url`", url))
        };
        let url = sources.variable(&[&own_variable, "AWS_ENDPOINT_URL"]);
        let url = url.or_else(in_profile);
        url.map(|url| url.checked(check_url)).transpose()
    }

    fn in_block(self, options: &SessionOptions) -> impl Iterator<Item = (&str, &str)> {
        options.endpoints.iter().flatten().flat_map(move |block| {
            let keys = self.keys().iter();
            keys.filter_map(|&key| Some((key, given(block.get(key)?)?)))
        })
    }
}

pub fn behavior_version() -> BehaviorVersion {
    BehaviorVersion::v2026_12_14()
}

/// For the calls that fetch credentials. The engine times its own.
pub fn timeouts() -> TimeoutConfig {
    let timeouts = TimeoutConfig::builder().operation_attempt_timeout(ATTEMPT_TIMEOUT);
    timeouts.build()
}

pub fn check_endpoints(options: &SessionOptions) -> Result<(), SessionError> {
    for service in Service::iter() {
        let mut first = None;
        for (key, url) in service.in_block(options) {
            let fault = |fault| SessionError::at("endpoints", format!("`endpoints.{key}` {fault}"));
            check_url(url).map_err(fault)?;
            if *first.get_or_insert(url) != url {
                return Err(fault("is a second URL for the same service".to_owned()));
            }
        }
    }
    Ok(())
}

/// The message leaves the URL out, since one may hold a password.
pub fn check_url(text: &str) -> Result<(), String> {
    match text.parse::<http::Uri>() {
        Ok(url) if matches!(url.scheme_str(), Some("http" | "https")) => Ok(()),
        _ => Err("must be a URL that begins with http:// or https://".to_owned()),
    }
}
