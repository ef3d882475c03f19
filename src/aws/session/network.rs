//! The HTTP client, with proxies and trusted certificates. No stock SDK client takes both.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use aws_smithy_async::rt::sleep::TokioSleep;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_http_client::{Builder, Connector};
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, HttpConnectorSettings, SharedHttpClient,
    SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::SessionError;
use super::error::describe;
use super::sources::{Setting, Sources, argument};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const TLS: Provider = Provider::Rustls(CryptoMode::AwsLc);
/// A proxy cannot reach this machine's loopback, and hashicorp/aws never asks one to.
const NEVER_PROXIED: &str = "localhost,127.0.0.1,::1";

/// Its clones share one pool of connections.
#[derive(Clone)]
pub struct Network {
    trust: TlsContext,
    http: Arc<Route>,
    https: Arc<Route>,
}

struct Route {
    proxy: ProxyConfig,
    /// Built on first use, since that parses every trusted certificate.
    connector: OnceLock<Connector>,
}

impl Network {
    pub fn new(sources: &Sources<'_>) -> Result<Self, SessionError> {
        let options = sources.options;
        // Here an empty argument counts: it overrides the variable.
        let find = |name: &'static str, value: &Option<String>| match value {
            Some(value) => Some(Setting::argument(name, value)),
            None => sources.variable(&[&name.to_ascii_uppercase(), name]),
        };
        let exempt = argument("no_proxy", &options.no_proxy).or_else(|| find("no_proxy", &None));
        let exempt = exempt.map(|setting| setting.value).unwrap_or_default();
        let route = |url: Option<Setting>| {
            let proxy = match url.filter(|url| !url.value.is_empty()) {
                Some(url) => url
                    .parse(proxy)?
                    .no_proxy(format!("{NEVER_PROXIED},{exempt}")),
                None => ProxyConfig::disabled(),
            };
            let connector = OnceLock::new();
            Ok::<_, SessionError>(Arc::new(Route { proxy, connector }))
        };
        let https_proxy = find("https_proxy", &options.https_proxy)
            .or_else(|| argument("http_proxy", &options.http_proxy));
        Ok(Self {
            trust: trust(sources)?,
            http: route(find("http_proxy", &options.http_proxy))?,
            https: route(https_proxy)?,
        })
    }

    pub fn proxied(&self) -> SharedHttpClient {
        let connector = SharedHttpConnector::new(self.clone());
        http_client_fn(move |_, _| connector.clone())
    }

    /// For instance and container metadata, which only this machine can reach.
    pub fn direct(&self) -> SharedHttpClient {
        let builder = Builder::new().tls_provider(TLS);
        builder.tls_context(self.trust.clone()).build_https()
    }
}

impl HttpConnector for Network {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let is_plain = request.uri().starts_with("http:");
        let route = if is_plain { &self.http } else { &self.https };
        let connector = route.connector.get_or_init(|| {
            let timeouts = HttpConnectorSettings::builder().connect_timeout(CONNECT_TIMEOUT);
            Connector::builder()
                .connector_settings(timeouts.build())
                .sleep_impl(TokioSleep::new())
                .proxy_config(route.proxy.clone())
                .tls_provider(TLS)
                .tls_context(self.trust.clone())
                .build()
        });
        connector.call(request)
    }
}

/// A proxy's URL may hold a password.
impl std::fmt::Debug for Network {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Network").finish_non_exhaustive()
    }
}

pub fn check_proxy(url: &str) -> Result<(), String> {
    proxy(url).map(drop)
}

fn proxy(url: &str) -> Result<ProxyConfig, String> {
    let scheme = if url.contains("://") { "" } else { "http://" };
    ProxyConfig::all(format!("{scheme}{url}"))
        .map_err(|_| "must be the URL of an HTTP or HTTPS proxy".to_owned())
}

/// A bundle replaces the system's roots, as it does for hashicorp/aws.
fn trust(sources: &Sources<'_>) -> Result<TlsContext, SessionError> {
    let bundle = argument("custom_ca_bundle", &sources.options.custom_ca_bundle)
        .or_else(|| sources.ambient(&["AWS_CA_BUNDLE"], "ca_bundle"));
    let store = match bundle {
        None => TrustStore::default(),
        Some(bundle) => bundle.parse(|path| {
            let pem = std::fs::read(sources.expand(path));
            pem.map_err(|error| format!("cannot be read: {error}"))
                .and_then(|pem| roots(&pem))
                .map_err(|fault| format!("names {path:?}, which {fault}"))
        })?,
    };
    let context = TlsContext::builder().with_trust_store(store).build();
    context.map_err(|error| SessionError::new(describe(&error)))
}

/// The SDK panics on any certificate that it cannot use, so it gets only those that it can.
fn roots(pem: &[u8]) -> Result<TrustStore, String> {
    let mut store = TrustStore::empty();
    let mut usable = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(pem) {
        let certificate = certificate.map_err(|_| "is not valid PEM")?;
        let body = BASE64_STANDARD.encode(&certificate);
        if usable.add(certificate).is_ok() {
            store.add_pem_certificate(format!(
                "-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n"
            ));
        }
    }
    if usable.is_empty() {
        return Err("holds no PEM certificate".to_owned());
    }
    Ok(store)
}
