//! Each service's client settings: endpoint, timeouts and retries.

use std::time::Duration;

use aws_config::identity::IdentityCache;
use aws_config::{AppName, BehaviorVersion, Region, SdkConfig};
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_runtime::env_config::EnvConfigValue;
use aws_smithy_async::rt::sleep::TokioSleep;
use aws_smithy_types::retry::RetryConfig;
use aws_smithy_types::timeout::TimeoutConfig;
use aws_types::os_shim_internal::Env;

use super::network::Network;
use super::options::given;
use super::request_id::RecordRequestId;
use super::sources::{Setting, Sources};
use super::sts::Sts;
use super::whole_reply::WholeReply;
use super::{SessionError, SessionOptions};

pub const APP_NAME: &str = "terraform-provider-cleanup";
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(30);

struct Service {
    /// The SDKs' name for it, in `AWS_ENDPOINT_URL_…` and in a profile's `services` section.
    id: &'static str,
    /// Its names in the `endpoints` block.
    keys: &'static [&'static str],
}

const SERVICES: [Service; 11] = [
    Service {
        id: "sts",
        keys: &["sts"],
    },
    Service {
        id: "ec2",
        keys: &["ec2"],
    },
    Service {
        id: "elastic_load_balancing",
        keys: &["elb", "elasticloadbalancing"],
    },
    Service {
        id: "elastic_load_balancing_v2",
        keys: &["elbv2", "elasticloadbalancingv2"],
    },
    Service {
        id: "eks",
        keys: &["eks"],
    },
    Service {
        id: "iam",
        keys: &["iam"],
    },
    Service {
        id: "auto_scaling",
        keys: &["autoscaling"],
    },
    // Only `reap` calls these, and it has no provider block.
    Service {
        id: "ram",
        keys: &[],
    },
    Service {
        id: "vpc_lattice",
        keys: &[],
    },
    Service {
        id: "lambda",
        keys: &[],
    },
    Service {
        id: "ecs",
        keys: &[],
    },
];

pub struct Clients {
    sts: aws_sdk_sts::config::Builder,
    max_retries: u32,
    pub ec2: ServiceConfig,
    pub elb: ServiceConfig,
    pub elbv2: ServiceConfig,
    pub eks: ServiceConfig,
    pub iam: ServiceConfig,
    pub auto_scaling: ServiceConfig,
    pub ram: ServiceConfig,
    pub lattice: ServiceConfig,
    pub lambda: ServiceConfig,
    pub ecs: ServiceConfig,
}

/// All that a client needs but credentials.
pub struct ServiceConfig(SdkConfig);

impl ServiceConfig {
    pub fn signed_by(&self, credentials: &SharedCredentialsProvider) -> SdkConfig {
        let builder = self.0.to_builder();
        builder.credentials_provider(credentials.clone()).build()
    }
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

        let [
            sts,
            ec2,
            elb,
            elbv2,
            eks,
            iam,
            auto_scaling,
            ram,
            lattice,
            lambda,
            ecs,
        ] = SERVICES.map(|service| {
            let endpoint = service.endpoint(sources)?;
            let mut builder = SdkConfig::builder()
                .behavior_version(behavior_version())
                .region(Region::new(region.to_owned()))
                .http_client(network.proxied())
                .sleep_impl(TokioSleep::new())
                .retry_config(RetryConfig::disabled())
                // The providers cache for themselves.
                .identity_cache(IdentityCache::no_cache())
                // FIPS and dual-stack only choose a host, and the SDK refuses them with a custom endpoint.
                .use_fips(fips && endpoint.is_none())
                .use_dual_stack(dual_stack && endpoint.is_none());
            builder.set_endpoint_url(endpoint);
            builder.set_app_name(AppName::new(APP_NAME).ok());
            Ok::<_, SessionError>(ServiceConfig(builder.build()))
        });

        let sts_region = given(&options.sts_region).unwrap_or(region);
        Ok(Self {
            sts: aws_sdk_sts::config::Builder::from(&sts?.0)
                .region(Region::new(sts_region.to_owned()))
                .timeout_config(timeouts())
                .interceptor(WholeReply::Xml)
                .interceptor(RecordRequestId),
            max_retries,
            ec2: ec2?,
            elb: elb?,
            elbv2: elbv2?,
            eks: eks?,
            iam: iam?,
            auto_scaling: auto_scaling?,
            ram: ram?,
            lattice: lattice?,
            lambda: lambda?,
            ecs: ecs?,
        })
    }

    pub fn sts(&self, credentials: Option<&SharedCredentialsProvider>) -> Sts {
        let mut config = self.sts.clone();
        config.set_credentials_provider(credentials.cloned());
        Sts {
            client: aws_sdk_sts::Client::from_conf(config.build()),
            max_retries: self.max_retries,
        }
    }
}

impl Service {
    fn endpoint(&self, sources: &Sources<'_>) -> Result<Option<String>, SessionError> {
        if let Some((_, url)) = self.in_block(sources.options).next() {
            return Ok(Some(url.to_owned()));
        }
        let ignore = "ignore_configured_endpoint_urls";
        if sources.switch("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", ignore)? {
            return Ok(None);
        }
        let own_variable = format!("AWS_ENDPOINT_URL_{}", self.id.to_ascii_uppercase());
        let in_profile = || {
            let lookup = EnvConfigValue::new().profile("endpoint_url");
            let (no_variables, profiles) = (Env::from_slice(&[]), Some(&sources.profiles));
            let (url, _) = lookup.service_id(self.id).load(&no_variables, profiles)?;
            (!url.is_empty()).then(|| Setting::new("the profile's `endpoint_url`", url))
        };
        let url = sources.variable(&[&own_variable, "AWS_ENDPOINT_URL"]);
        let url = url.or_else(in_profile);
        url.map(|url| url.checked(check_url)).transpose()
    }

    fn in_block<'a>(&self, options: &'a SessionOptions) -> impl Iterator<Item = (&str, &'a str)> {
        options.endpoints.iter().flatten().flat_map(|block| {
            let keys = self.keys.iter();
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
    for service in &SERVICES {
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
