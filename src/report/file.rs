//! Writing a file where the user says.

use std::path::Path;
use std::{fs, io};

use serde::Serialize;

pub fn write_json(path: &Path, document: &impl Serialize) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, json_text(document)?)
}

/// With escapes for what a terminal or a CI's log would act on. Those occur only inside strings.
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
