//! The groups, subnets, gateways and VPCs that a failed destroy could not delete.
//!
//! A log names every object that it touched, so only the text of errors is searched, and the deletes
//! that were still being retried when it ended.

use std::collections::BTreeMap;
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

const HOLDABLE_TYPES: [&str; 4] = [
    "aws_security_group",
    "aws_subnet",
    "aws_internet_gateway",
    "aws_vpc",
];

#[derive(Debug, Default)]
pub struct DestroyLog {
    /// Each once, in the order of their errors.
    pub blocked_ids: Vec<String>,
    /// The errors that name none of them.
    pub other_errors: Vec<LoggedError>,
}

#[derive(Debug, Default, PartialEq)]
pub struct LoggedError {
    /// As [`squashed`] leaves text. It may hold secrets.
    pub text: String,
    /// The hosted zone, bucket or repository that it is about.
    pub subject: Option<String>,
}

impl DestroyLog {
    /// Errors call the input `name`.
    pub fn read(input: impl Read, name: &str) -> Result<Self> {
        let context = || format!("cannot read {name}");
        let mut scanner = Scanner::new()?;
        for line in BufReader::new(decoded(input).with_context(context)?).split(b'\n') {
            scanner.read_lines(&String::from_utf8_lossy(&line.with_context(context)?));
        }
        scanner.end_error();
        for (id, is_slow) in std::mem::take(&mut scanner.deletes).into_values() {
            if is_slow {
                scanner.note(&id);
            }
        }
        Ok(scanner.log)
    }
}

/// A line of Terraform's `-json` output, or of Terragrunt's JSON log.
#[derive(Deserialize)]
#[serde(untagged)]
enum Event {
    Terraform {
        #[serde(rename = "@level")]
        level: String,
        #[serde(rename = "@message", default)]
        message: String,
        diagnostic: Option<Diagnostic>,
    },
    Terragrunt {
        msg: String,
    },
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
    colour: Regex,
    subject: Regex,
    progress: Regex,
    /// The error in hand, until it names a blocked id.
    unexplained: Option<LoggedError>,
    /// The deletes that have not ended, by address: the id, and whether Terraform said "still".
    deletes: BTreeMap<String, (String, bool)>,
    log: DestroyLog,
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
            // What is left of a colour code when its escape character is dropped or spelt out.
            colour: Regex::new(
                r"(?:\^\[|[␛←\x{fffd}]|\\(?:e|033|x1[bB]|u001[bB]))?\[\d{1,2}(?:;\d{1,3})*m",
            )?,
            subject: Regex::new(r"(?:Hosted Zone|Bucket|Repository) \(([\w./-]+)\)")?,
            progress: Regex::new(
                r"(\S.*?): (Destroying|Still destroying|Destruction complete)(?:\.\.\. \[id=([\w-]+))?",
            )?,
            unexplained: None,
            deletes: BTreeMap::new(),
            log: DestroyLog::default(),
        })
    }

    fn read_lines(&mut self, text: &str) {
        let lines = text
            .split('\n')
            .flat_map(|line| line.trim_end_matches('\r').split('\r'));
        // GitHub's workflow commands carry a whole error on one line.
        for line in lines.flat_map(|line| line.split("%0A")) {
            self.read_line(line);
        }
    }

    fn read_line(&mut self, line: &str) {
        if self.position == Position::OutsideError
            && !line.contains("rror")
            && !line.contains("estr")
        {
            return;
        }
        match json_event(line) {
            Some(Event::Terragrunt { msg }) => return self.read_lines(&msg),
            Some(Event::Terraform {
                level,
                message,
                diagnostic,
            }) => {
                self.end_error();
                self.follow_deletes(&message);
                if let (Some(diagnostic), "error") = (diagnostic, level.as_str()) {
                    self.unexplained = Some(LoggedError {
                        text: "error:".to_owned(),
                        subject: None,
                    });
                    self.collect(&diagnostic.summary, Position::Summary);
                    self.collect(&diagnostic.detail, Position::Detail);
                }
                return;
            }
            None => {}
        }
        // The stripper drops tabs, which mark the end of some prefixes.
        let columns = Vec::from_iter(line.split('\t').map(strip_ansi_escapes::strip_str));
        let line = self
            .colour
            .replace_all(&columns.join("\t"), "")
            .replace(['\u{a0}', '\u{202f}'], " ");
        let text = match BOX_EDGES.iter().find_map(|edge| line.split_once(edge)) {
            Some((_, inside)) => inside.trim().to_owned(),
            None => self.line_prefix.replace(&line, "").trim().to_owned(),
        };
        self.follow_deletes(&text);
        if self.error_end.is_match(&text) {
            self.end_error();
        } else if self.error_start.is_match(&text) {
            self.end_error();
            self.unexplained = Some(LoggedError::default());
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
        self.log.other_errors.extend(self.unexplained.take());
    }

    fn follow_deletes(&mut self, text: &str) {
        let Some(found) = self.progress.captures(text) else {
            return;
        };
        let [address, event, id] =
            [1, 2, 3].map(|group| found.get(group).map_or("", |it| it.as_str()));
        let is_holdable = address
            .split(['.', ' '])
            .any(|part| HOLDABLE_TYPES.contains(&part));
        if event == "Destruction complete" {
            self.deletes.remove(address);
        } else if is_holdable && self.id.is_match(id) {
            self.deletes
                .insert(address.to_owned(), (id.to_owned(), event != "Destroying"));
        } else if let Some((_, is_slow)) = self.deletes.get_mut(address) {
            // `-json` gives the id only at the start.
            *is_slow = true;
        }
    }

    fn note(&mut self, id: &str) {
        if !self.log.blocked_ids.iter().any(|known| known == id) {
            self.log.blocked_ids.push(id.to_owned());
        }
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
        self.unexplained.take_if(|_| !ids.is_empty());
        if let Some(error) = &mut self.unexplained {
            let subject = self.subject.captures(paragraph).and_then(|it| it.get(1));
            error.text += &text;
            error.subject = error
                .subject
                .take()
                .or(subject.map(|it| it.as_str().to_owned()));
        }
        ids.into_iter().for_each(|id| self.note(id));
    }
}

fn json_event(line: &str) -> Option<Event> {
    // A colour code may follow it.
    serde_json::from_str(line.get(line.find('{')?..=line.rfind('}')?)?).ok()
}

fn squashed(text: &str) -> String {
    text.split_whitespace().collect::<String>().to_lowercase()
}
