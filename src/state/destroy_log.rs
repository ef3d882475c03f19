//! The groups, subnets, gateways and VPCs that a failed destroy could not delete.
//!
//! A log names every object that it touched, so only the text of errors is searched.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result};
use regex_lite::Regex;
use serde::Deserialize;

use super::read::decoded;

/// The left edge of a diagnostic's box, also as Windows code pages 437 and 1252 garble it.
const BOX_EDGES: [&str; 3] = ["│", "Γöé", "â”‚"];

/// In lower case and without spaces, as [`squashed`] leaves text.
const DEPENDENCY_PHRASES: [&str; 4] = [
    "dependencyviolation",
    "hasadependentobject",
    "hasdependenciesandcannotbedeleted",
    "mappedpublicaddress",
];
const DELETION_WORDS: [&str; 3] = ["delet", "detach", "destroy"];
const SUBJECT_NOUNS: [&str; 4] = ["securitygroup", "subnet", "internetgateway", "vpc"];

/// The blocked ids, each once, in the order of their errors. Errors call the input `name`.
pub fn blocked_ids(input: impl Read, name: &str) -> Result<Vec<String>> {
    let context = || format!("cannot read {name}");
    let mut scanner = Scanner::new()?;
    for line in BufReader::new(decoded(input).with_context(context)?).split(b'\n') {
        let line = line.with_context(context)?;
        let text = String::from_utf8_lossy(&line);
        let lines = text.trim_end_matches('\r').split('\r');
        // GitHub's workflow commands carry a whole error on one line.
        for line in lines.flat_map(|line| line.split("%0A")) {
            scanner.read_line(line);
        }
    }
    scanner.end_paragraph();
    Ok(scanner.ids)
}

/// A line of `-json` output.
#[derive(Deserialize)]
struct Event {
    #[serde(rename = "@level")]
    level: String,
    diagnostic: Option<Diagnostic>,
}

#[derive(Deserialize)]
struct Diagnostic {
    summary: String,
    #[serde(default)]
    detail: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    OutsideError,
    Summary,
    Detail,
}

struct Scanner {
    line_prefix: Regex,
    error_start: Regex,
    error_end: Regex,
    id: Regex,
    position: Position,
    paragraph: String,
    ids: Vec<String>,
}

impl Scanner {
    fn new() -> Result<Self> {
        Ok(Self {
            line_prefix: Regex::new(
                r"(?x)^
                (?:[^\t]+\t[^\t]+\t\x{feff}?)?                # job and step, from `gh run view`
                (?:\[?(?:\d{4}-\d\d-\d\d[T\ ])?\d\d:\d\d:\d\d[\d.,:+Z-]*\]?\ ?)*
                (?:\d\d[OE][+\ ])?                            # GitLab's stream
                (?:[A-Z]+\ +(?:\[[^\]]*\]\ )?(?:terraform|tofu):)?  # Terragrunt",
            )?,
            error_start: Regex::new(r"(?:^|[\s\]:])Error: ")?,
            error_end: Regex::new(
                r"╵|^Warning: |\[id=|: (?:Destroying|Destruction complete|Still \w+ing)|^[$+] ",
            )?,
            id: Regex::new(r"\b(?:sg|subnet|igw|vpc)-(?:[0-9a-f]{17}|[0-9a-f]{8})\b")?,
            position: Position::OutsideError,
            paragraph: String::new(),
            ids: Vec::new(),
        })
    }

    fn read_line(&mut self, line: &str) {
        if self.position == Position::OutsideError && !line.contains("rror") {
            return;
        }
        // The stripper drops tabs, which mark the end of some prefixes.
        let columns: Vec<_> = line
            .split('\t')
            .map(strip_ansi_escapes::strip_str)
            .collect();
        let line = columns.join("\t");
        if let Some(event) = json_event(&line) {
            self.end_error();
            if let (Some(diagnostic), "error") = (event.diagnostic, event.level.as_str()) {
                self.collect(&diagnostic.summary, Position::Summary);
                self.collect(&diagnostic.detail, Position::Detail);
            }
            return;
        }
        let text = match BOX_EDGES.iter().find_map(|edge| line.split_once(edge)) {
            Some((_, inside)) => inside.trim().to_owned(),
            None => self.line_prefix.replace(&line, "").trim().to_owned(),
        };
        if self.error_end.is_match(&text) {
            self.end_error();
        } else if self.error_start.is_match(&text) {
            self.end_paragraph();
            self.position = Position::Summary;
            self.paragraph = text;
        } else if self.position == Position::OutsideError {
        } else if text.is_empty() {
            self.end_paragraph();
            self.position = Position::Detail;
        } else {
            self.append(&text);
        }
    }

    /// Terraform wraps between words, but a terminal wraps anywhere, even inside an id.
    fn append(&mut self, text: &str) {
        let last_word = self.paragraph.rsplit(' ').next().unwrap_or_default();
        let first_word = text.split(' ').next().unwrap_or_default();
        let seam = last_word.len();
        let splits_id = self
            .id
            .find_iter(&format!("{last_word}{first_word}"))
            .any(|id| id.start() < seam && seam < id.end());
        if !splits_id {
            self.paragraph.push(' ');
        }
        self.paragraph.push_str(text);
    }

    fn end_error(&mut self) {
        self.end_paragraph();
        self.position = Position::OutsideError;
    }

    fn end_paragraph(&mut self) {
        let paragraph = std::mem::take(&mut self.paragraph);
        self.collect(&paragraph, self.position);
    }

    fn collect(&mut self, paragraph: &str, position: Position) {
        let text = squashed(paragraph);
        let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
        let is_violation = has_any(&DEPENDENCY_PHRASES);
        // A deletion that timed out or was interrupted names its subject, but no cause.
        let is_deletion = position == Position::Summary && has_any(&DELETION_WORDS);
        let is_subject = |id: &str| {
            let mut subjects = SUBJECT_NOUNS.iter().map(|noun| format!("{noun}({id})"));
            subjects.any(|subject| text.contains(&subject))
        };
        let mut ids: Vec<_> = self
            .id
            .find_iter(paragraph)
            .map(|id| id.as_str())
            .filter(|id| is_violation || (is_deletion && is_subject(id)))
            .collect();
        // An error about a gateway names its VPC too, but only to say where it is.
        if ids.iter().any(|id| !id.starts_with("vpc-")) {
            ids.retain(|id| !id.starts_with("vpc-"));
        }
        for id in ids {
            if !self.ids.iter().any(|known| known == id) {
                self.ids.push(id.to_owned());
            }
        }
    }
}

fn json_event(line: &str) -> Option<Event> {
    serde_json::from_str(line.get(line.find('{')?..)?).ok()
}

fn squashed(text: &str) -> String {
    text.split_whitespace().collect::<String>().to_lowercase()
}
