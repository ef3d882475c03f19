//! Writes a JSON report to the path that the user gave.

use std::path::Path;
use std::{fs, io};

use serde::Serialize;

pub fn write_json(path: &Path, document: &impl Serialize) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, json_text(document)?)
}

/// Writes a placeholder. That checks the path, and replaces an earlier run's report even if this run is killed. A pipe
/// or a device gets only the real report.
pub fn reserve(path: &Path, unfinished: &impl Serialize) -> io::Result<()> {
    let is_stream = path.starts_with("/dev")
        || path
            .metadata()
            .is_ok_and(|it| !it.is_file() && !it.is_dir());
    if is_stream {
        Ok(())
    } else {
        write_json(path, unfinished)
    }
}

/// JSON with `#` and non-ASCII escaped, so that no terminal or CI runner acts on them. They occur only inside strings.
pub fn json_text(document: &impl Serialize) -> serde_json::Result<String> {
    let json = serde_json::to_string_pretty(document)?;
    let mut inert = String::with_capacity(json.len());
    for character in json.chars() {
        if character == '#' || character > '~' {
            for unit in character.encode_utf16(&mut [0; 2]) {
                inert += &format!("\\u{unit:04x}");
            }
        } else {
            inert.push(character);
        }
    }
    Ok(inert + "\n")
}
