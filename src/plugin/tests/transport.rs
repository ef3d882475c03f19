use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::{StreamExt, stream};
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, DigitallySignedStruct, SignatureScheme, SupportedProtocolVersion};
use tokio::io::{AsyncReadExt, DuplexStream, duplex};
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use crate::plugin::server::secure;
use crate::plugin::tls::MutualTls;

/// A certificate like Terraform's: P-521, self-signed, and a CA.
fn identity() -> CertifiedKey {
    let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P521_SHA512).unwrap();
    let mut params = CertificateParams::new(["localhost".to_owned()]).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let certificate = params.self_signed(&key).unwrap().der().clone();
    let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
    let key = aws_lc_rs::sign::any_supported_type(&key).unwrap();
    CertifiedKey::new(vec![certificate], key)
}

fn server_for(client: &CertifiedKey) -> MutualTls {
    let body = BASE64_STANDARD.encode(&client.cert[0]);
    let pem = format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n");
    MutualTls::pinned_to(&pem).unwrap()
}

/// These tests are about whom the server trusts.
#[derive(Debug)]
struct AnyServer;

impl ServerCertVerifier for AnyServer {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        let algorithms = aws_lc_rs::default_provider().signature_verification_algorithms;
        algorithms.supported_schemes()
    }
}

/// Starts a client, and returns the server's end of its connection.
fn dial(version: &'static SupportedProtocolVersion, client: Option<CertifiedKey>) -> DuplexStream {
    let builder = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_protocol_versions(&[version])
        .unwrap()
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(AnyServer));
    let mut config = match client {
        Some(client) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(client))),
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"h2".to_vec()];
    let (client_end, server_end) = duplex(1 << 16);
    tokio::spawn(async move {
        let connector = TlsConnector::from(Arc::new(config));
        let name = ServerName::try_from("localhost").unwrap();
        connector.connect(name, client_end).await?.read_u8().await
    });
    server_end
}

#[tokio::test]
async fn only_the_holder_of_the_pinned_certificate_gets_in() {
    let (terraform, stranger) = (identity(), identity());
    let without_the_key = CertifiedKey::new(terraform.cert.clone(), stranger.key.clone());
    let acceptor = server_for(&terraform).acceptor;
    for &version in rustls::ALL_VERSIONS {
        let accepted = acceptor
            .accept(dial(version, Some(terraform.clone())))
            .await;
        let accepted = accepted.unwrap();
        assert_eq!(accepted.get_ref().1.alpn_protocol(), Some(&b"h2"[..]));

        for (client, reason) in [
            (None, "no certificates"),
            (Some(stranger.clone()), "UnknownIssuer"),
            (Some(without_the_key.clone()), "BadSignature"),
        ] {
            let error = acceptor.accept(dial(version, client)).await.unwrap_err();
            assert!(error.to_string().contains(reason), "{error}");
        }
    }
}

#[tokio::test]
async fn a_stalled_or_refused_client_keeps_no_other_out() {
    let terraform = identity();
    let acceptor = server_for(&terraform).acceptor;
    let (_silent_client, stalled) = duplex(1);
    let refused = dial(&rustls::version::TLS13, None);
    let wanted = dial(&rustls::version::TLS13, Some(terraform.clone()));
    let mut accepted = Box::pin(secure(stream::iter([stalled, refused, wanted]), acceptor));
    let first = timeout(Duration::from_secs(60), accepted.next()).await;
    let first = first.unwrap().unwrap();
    assert_eq!(
        first.get_ref().1.peer_certificates().unwrap(),
        terraform.cert
    );
}

#[test]
fn a_damaged_client_certificate_is_an_error() {
    let error = MutualTls::pinned_to("not PEM").err().unwrap();
    assert!(error.to_string().contains("PLUGIN_CLIENT_CERT"));
}

#[cfg(unix)]
#[tokio::test]
async fn the_socket_is_private_fits_the_handshake_and_is_removed() {
    use std::os::unix::fs::PermissionsExt;
    use std::path::PathBuf;

    use crate::plugin::socket::Socket;

    let root = tempfile::tempdir_in("/tmp").unwrap();
    for (name, usable) in [("short", true), (&"deep".repeat(30), false), ("a|b", false)] {
        let preferred = root.path().join(name);
        std::fs::create_dir(&preferred).unwrap();
        let socket = Socket::bind_under(&preferred).unwrap();
        let path = PathBuf::from(&socket.address);
        assert_eq!(path.starts_with(&preferred), usable);
        tokio::net::UnixStream::connect(&path).await.unwrap();

        let directory = path.parent().unwrap();
        let mode = directory.metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o700);
        drop(socket);
        assert!(!directory.exists());
        assert_eq!(preferred.read_dir().unwrap().count(), 0);
    }
}
