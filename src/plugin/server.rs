//! The life of the plugin process: listen, print the handshake, serve, and leave nothing behind.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use futures::{Stream, StreamExt, stream};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tokio_util::sync::CancellationToken;
use tonic::transport::Server;
use tonic::transport::server::Connected;

use super::proto::controller::grpc_controller_server::GrpcControllerServer;
use super::proto::health::health_server::HealthServer;
use super::proto::terraform::provider_server::ProviderServer;
use super::service::Service;
use super::socket::{self, Socket};
use super::tls::MutualTls;
use super::{Provider, log, signals};

const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const MAX_REQUEST_BYTES: usize = 256 << 20;
/// Terraform kills a plugin two seconds after asking it to exit.
const EXIT_GRACE: Duration = Duration::from_millis(1500);
const ACCEPT_RETRY_PAUSE: Duration = Duration::from_millis(100);

pub fn is_launched_by_terraform() -> bool {
    std::env::var_os("TF_PLUGIN_MAGIC_COOKIE").is_some_and(|cookie| cookie == MAGIC_COOKIE)
}

/// Serves `provider` until Terraform is done with it. Nothing may write to standard output first.
pub async fn serve(provider: impl Provider) -> Result<()> {
    log::init();
    let termination = signals::termination().context("cannot handle signals")?;
    let tls = match std::env::var("PLUGIN_CLIENT_CERT") {
        Ok(pem) if !pem.is_empty() => Some(MutualTls::pinned_to(&pem)?),
        _ => None,
    };
    ensure!(
        tls.is_some() || Socket::IS_PRIVATE,
        "without TLS any local user could call this provider: unset TF_DISABLE_PLUGIN_TLS"
    );
    let socket = Socket::bind()?;
    let shutdown = CancellationToken::new();
    let service = Arc::new(Service::new(provider, shutdown.clone()));
    print_handshake(&socket, tls.as_ref()).context("cannot write the handshake")?;
    tracing::debug!("listening on {}", socket.address);

    let serving = async {
        let connections = connections(&socket);
        match tls {
            Some(tls) => route(&service, secure(connections, tls.acceptor), &shutdown).await,
            None => route(&service, connections, &shutdown).await,
        }
    };
    let out_of_time = async {
        shutdown.run_until_cancelled(termination).await;
        shutdown.cancel();
        tokio::time::sleep(EXIT_GRACE).await;
    };
    tokio::select! {
        result = serving => result,
        () = out_of_time => Ok(()),
    }
}

fn print_handshake(socket: &Socket, tls: Option<&MutualTls>) -> io::Result<()> {
    let (network, address) = (Socket::NETWORK, &socket.address);
    let certificate = tls.map(|tls| BASE64_STANDARD_NO_PAD.encode(&tls.certificate));
    let certificate = certificate.unwrap_or_default();
    let mut stdout = io::stdout().lock();
    writeln!(stdout, "1|6|{network}|{address}|grpc|{certificate}")?;
    stdout.flush()
}

fn connections(socket: &Socket) -> impl Stream<Item = socket::Stream> {
    stream::unfold(socket, |socket| async move {
        loop {
            match socket.accept().await {
                Ok(connection) => return Some((connection, socket)),
                Err(error) => tracing::debug!("cannot accept a connection: {error}"),
            }
            tokio::time::sleep(ACCEPT_RETRY_PAUSE).await;
        }
    })
}

/// Handshakes run side by side, so a client that stalls or fails keeps no other out.
pub(super) fn secure<Io: AsyncRead + AsyncWrite + Unpin>(
    connections: impl Stream<Item = Io>,
    acceptor: TlsAcceptor,
) -> impl Stream<Item = TlsStream<Io>> {
    connections
        .map(move |connection| acceptor.accept(connection))
        .buffer_unordered(usize::MAX)
        .filter_map(|handshake| async {
            handshake
                .inspect_err(|error| tracing::info!("refused a client: {error}"))
                .ok()
        })
}

async fn route<Io>(
    service: &Arc<Service>,
    connections: impl Stream<Item = Io>,
    shutdown: &CancellationToken,
) -> Result<()>
where
    Io: AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static,
{
    let provider = ProviderServer::from_arc(Arc::clone(service));
    Server::builder()
        .add_service(provider.max_decoding_message_size(MAX_REQUEST_BYTES))
        .add_service(GrpcControllerServer::from_arc(Arc::clone(service)))
        .add_service(HealthServer::from_arc(Arc::clone(service)))
        .serve_with_incoming_shutdown(connections.map(io::Result::Ok), shutdown.cancelled())
        .await?;
    service.idle().await;
    Ok(())
}
