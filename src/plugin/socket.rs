//! Where the server listens: a socket that only this user can open, or loopback TCP on Windows.

#[cfg(not(unix))]
pub use tcp::{Socket, Stream};
#[cfg(unix)]
pub use unix::{Socket, Stream};

#[cfg(unix)]
mod unix {
    use std::fs::Permissions;
    use std::os::unix::fs::PermissionsExt;
    use std::path::{Path, PathBuf};

    use anyhow::{Context, Result, bail};
    use tempfile::TempDir;
    use tokio::net::UnixListener;

    pub type Stream = tokio::net::UnixStream;

    /// Dropping it removes its directory.
    pub struct Socket {
        listener: UnixListener,
        pub address: String,
        _directory: TempDir,
    }

    impl Socket {
        pub const NETWORK: &str = "unix";
        pub const IS_PRIVATE: bool = true;

        pub fn bind() -> Result<Self> {
            let chosen = std::env::var_os("PLUGIN_UNIX_SOCKET_DIR").filter(|it| !it.is_empty());
            Self::bind_under(&chosen.map_or_else(std::env::temp_dir, PathBuf::from))
        }

        /// A socket's path holds about 100 bytes, which a deep `TMPDIR` exceeds.
        pub fn bind_under(preferred: &Path) -> Result<Self> {
            Self::bind_in(preferred).or_else(|error| {
                Self::bind_in(Path::new("/tmp")).with_context(|| {
                    format!("cannot listen in {preferred:?} ({error:#}), nor in /tmp")
                })
            })
        }

        fn bind_in(parent: &Path) -> Result<Self> {
            let directory = tempfile::Builder::new()
                .prefix("plugin")
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in(parent)?;
            let path = directory.path().join("socket");
            let Some(address) = path.to_str().filter(|it| !it.contains(['|', '\n'])) else {
                bail!("the handshake line cannot carry this path");
            };
            Ok(Self {
                listener: UnixListener::bind(address)?,
                address: address.to_owned(),
                _directory: directory,
            })
        }

        pub async fn accept(&self) -> std::io::Result<Stream> {
            Ok(self.listener.accept().await?.0)
        }
    }
}

#[cfg(not(unix))]
mod tcp {
    use std::net::Ipv4Addr;

    use anyhow::{Context, Result};
    use tokio::net::TcpListener;

    pub type Stream = tokio::net::TcpStream;

    pub struct Socket {
        listener: TcpListener,
        pub address: String,
    }

    impl Socket {
        pub const NETWORK: &str = "tcp";
        pub const IS_PRIVATE: bool = false;

        pub fn bind() -> Result<Self> {
            let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
                .context("cannot listen on 127.0.0.1")?;
            listener.set_nonblocking(true)?;
            Ok(Self {
                address: listener.local_addr()?.to_string(),
                listener: TcpListener::from_std(listener)?,
            })
        }

        pub async fn accept(&self) -> std::io::Result<Stream> {
            let (stream, _) = self.listener.accept().await?;
            stream.set_nodelay(true)?;
            Ok(stream)
        }
    }
}
