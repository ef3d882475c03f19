//! Writing a report where the user says.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// A plain file is replaced atomically. A link, a FIFO or a device is written through.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if let Some(mut stream) = own_stream(path) {
        return stream.write_all(bytes);
    }
    if fs::symlink_metadata(path).is_ok_and(|it| !it.is_file()) {
        return fs::write(path, bytes);
    }
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Opened as an ordinary file, so that the umask decides who may read the report.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)
        .map(drop)
        .map_err(|failure| failure.error)
}

/// Standard output or error, if `path` is that. Opening it anew would wipe a log that it goes to.
#[cfg(unix)]
fn own_stream(path: &Path) -> Option<File> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    let named = fs::metadata(path).ok()?;
    let streams = [
        io::stdout().as_fd().try_clone_to_owned(),
        io::stderr().as_fd().try_clone_to_owned(),
    ];
    let is_named = |stream: &File| {
        stream
            .metadata()
            .is_ok_and(|it| (it.dev(), it.ino()) == (named.dev(), named.ino()))
    };
    streams.into_iter().flatten().map(File::from).find(is_named)
}

#[cfg(not(unix))]
fn own_stream(_: &Path) -> Option<File> {
    None
}
