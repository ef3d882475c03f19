//! Finds the one Terraform document in a stream of bytes, or says why there is none.

mod attributes;
mod change;
mod configuration;
mod document;
mod source;

use std::io::{self, Read};
use std::ops::Range;

use anyhow::{Result, anyhow, bail};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::error::Category;

use super::resource::Resource;
use document::{Document, Format};
use source::Source;

pub use attributes::Attributes;
pub use change::{Change, PlannedGuard};
pub use configuration::ConfiguredGuard;
pub use source::{check_size, decoded};

const FETCH_AGAIN: &str = "save it again with `terraform state pull`";

pub fn state(input: impl Read) -> Result<Vec<Resource>> {
    match only_document(input)? {
        (Format::Plan, ..) => bail!(
            "it is a plan, not state; give the output of `terraform state pull`, \
             or of `terraform show -json` with no plan file"
        ),
        (_, document, _) => Ok(document.resources),
    }
}

pub fn plan(input: impl Read) -> Result<Document> {
    match only_document(input)? {
        (Format::Plan, document, _) => Ok(document),
        _ => bail!("it is state, not a plan; give the output of `terraform show -json PLAN`"),
    }
}

/// The state or plan alone, without the lines that a wrapper printed around it.
pub fn document_in(output: impl Read) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    decoded(output)?.read_to_end(&mut text)?;
    let (.., place) = only_document(text.as_slice())?;
    Ok([text.get(place).unwrap_or_default(), b"\n"].concat())
}

/// The JSON objects among a wrapper's other lines.
pub fn objects_in(output: impl Read) -> Result<Vec<Value>> {
    let (mut source, mut objects) = (Source::new(decoded(output)?), Vec::new());
    while source.skip_to_object()? {
        match Value::deserialize(&mut serde_json::Deserializer::from_reader(&mut source)) {
            Ok(object) => objects.push(object),
            Err(_) => source.skip_line()?,
        }
    }
    Ok(objects)
}

/// The one document in `input`, and its byte range. Reads to the end, so that a second document is an error.
fn only_document(input: impl Read) -> Result<(Format, Document, Range<usize>)> {
    let mut source = Source::new(decoded(input)?);
    let mut found = None;
    while source.skip_to_object()? {
        let (first_line, start) = (source.line(), source.offset());
        let mut document = Document::default();
        let parsed =
            serde_json::Deserializer::from_reader(&mut source).deserialize_map(&mut document);
        match parsed {
            Ok(()) => {
                if let Some(format) = document.format()?
                    && found
                        .replace((format, document, start..source.offset()))
                        .is_some()
                {
                    bail!(
                        "it holds more than one state (the second starts on line {first_line}); \
                         save each to its own file and repeat `--state`"
                    );
                }
            }
            // A wrapper's log line may start with a brace and still not be JSON.
            Err(error) if error.is_syntax() && error.line() == 1 && !document.is_terraforms() => {
                source.skip_line()?;
            }
            Err(error) => return Err(explain(error, first_line)),
        }
    }
    match found {
        Some(found) => Ok(found),
        None if source.was_blank() => bail!(
            "it is empty, which is what `terraform state pull` prints where nothing was applied; \
             check the directory and the workspace"
        ),
        None => bail!(
            "it holds no Terraform state; give the output of `terraform state pull` or \
             `terraform show -json`, with no prefix on its lines"
        ),
    }
}

/// The parser's own messages quote values, which may be secrets, so only its position is used.
fn explain(error: serde_json::Error, first_line: usize) -> anyhow::Error {
    let line = first_line + error.line().saturating_sub(1);
    let place = format!("line {line}, column {}", error.column());
    match error.classify() {
        Category::Io => io::Error::from(error).into(),
        Category::Eof => anyhow!("it is truncated: the JSON stops at {place}; {FETCH_AGAIN}"),
        Category::Syntax => anyhow!("it is not valid JSON at {place}; {FETCH_AGAIN}"),
        Category::Data => anyhow!("it is not shaped like state at {place}; {FETCH_AGAIN}"),
    }
}
