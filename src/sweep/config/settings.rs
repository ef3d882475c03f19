//! The guard's arguments, checked once for Terraform, stored state, flags and variables alike.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use crate::sweep::model::{Kind, Scope, Tags, is_region_name};

const DEFAULT_TEARDOWN_WAIT: Duration = Duration::from_secs(20 * 60);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60 * 60);
const LONGEST_DURATION: Duration = Duration::from_secs(7 * 24 * 60 * 60);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Delete,
    Report,
    Off,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnFailure {
    #[default]
    Fail,
    Continue,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub max_deletions: Option<usize>,
    pub teardown_wait: Duration,
    pub timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_deletions: None,
            teardown_wait: DEFAULT_TEARDOWN_WAIT,
            timeout: DEFAULT_TIMEOUT,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub scope: Scope,
    pub region: Option<String>,
    pub mode: Mode,
    pub on_failure: OnFailure,
    pub limits: Limits,
    pub report_path: Option<PathBuf>,
}

type RawList = Option<Vec<Option<String>>>;
type RawMap = BTreeMap<String, Option<String>>;

/// The arguments as they were written, under the guard's attribute names.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Arguments {
    pub vpc_id: Option<String>,
    pub cluster_name: Option<String>,
    pub security_group_ids: RawList,
    pub region: Option<String>,
    pub cluster_aliases: RawList,
    pub mode: Option<String>,
    pub assume_teardown: Option<bool>,
    pub also_remove: RawList,
    pub keep_ids: RawList,
    pub keep_tags: Option<RawMap>,
    pub owner_tags: Option<Vec<Option<RawMap>>>,
    pub instance_profile_names: RawList,
    pub max_deletions: Option<serde_json::Number>,
    pub on_failure: Option<String>,
    pub teardown_wait: Option<String>,
    pub timeouts: Option<Timeouts>,
    pub report_path: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Timeouts {
    pub delete: Option<String>,
}

/// A bad value, with what would be right.
#[derive(Clone, Debug, PartialEq)]
pub struct Invalid {
    /// The attribute or the variable.
    pub name: &'static str,
    pub problem: String,
}

pub(super) type Parsed<T> = Result<T, String>;

impl Arguments {
    /// Every problem in the arguments that are given. Absent ones may just be unknown so far.
    pub fn problems(&self) -> Vec<Invalid> {
        self.read().1
    }

    pub fn parse(&self) -> Result<Settings, Vec<Invalid>> {
        let (settings, mut problems) = self.read();
        if self.vpc_id.is_none() {
            problems.push(Invalid {
                name: "vpc_id",
                problem: "A VPC id is required.".to_owned(),
            });
        }
        if problems.is_empty() {
            Ok(settings)
        } else {
            Err(problems)
        }
    }

    fn read(&self) -> (Settings, Vec<Invalid>) {
        let mut check = Checker::default();
        let groups = self.security_group_ids.iter().flatten().flatten();
        let scope = Scope {
            vpc_id: check
                .one("vpc_id", &self.vpc_id, |id| aws_id("vpc", id))
                .unwrap_or_default(),
            cluster_name: check.one("cluster_name", &self.cluster_name, name),
            aliases: check.each("cluster_aliases", &self.cluster_aliases, name),
            guarded_groups: groups
                .filter_map(|id| check.note("security_group_ids", aws_id("sg", id)))
                .collect(),
            assume_teardown: self.assume_teardown.unwrap_or(false),
            also_remove: check.each("also_remove", &self.also_remove, optional_kind),
            keep_ids: check.each("keep_ids", &self.keep_ids, keep_id),
            keep_tags: self
                .keep_tags
                .as_ref()
                .and_then(|map| check.note("keep_tags", tags(map)))
                .unwrap_or_default(),
            owner_tags: self
                .owner_tags
                .iter()
                .flatten()
                .filter_map(|map| check.note("owner_tags", selector(map)))
                .collect(),
            instance_profile_names: check.each(
                "instance_profile_names",
                &self.instance_profile_names,
                profile_name,
            ),
            managed: BTreeMap::new(),
        };
        let timeout = self
            .timeouts
            .as_ref()
            .and_then(|timeouts| timeouts.delete.clone());
        let max_deletions = self.max_deletions.as_ref().map(ToString::to_string);
        let settings = Settings {
            scope,
            region: check.one("region", &self.region, region),
            mode: check.one("mode", &self.mode, mode).unwrap_or_default(),
            on_failure: check
                .one("on_failure", &self.on_failure, on_failure)
                .unwrap_or_default(),
            limits: Limits {
                max_deletions: check.one("max_deletions", &max_deletions, count),
                teardown_wait: check
                    .one("teardown_wait", &self.teardown_wait, duration)
                    .unwrap_or(DEFAULT_TEARDOWN_WAIT),
                timeout: check
                    .one("timeouts", &timeout, duration)
                    .unwrap_or(DEFAULT_TIMEOUT),
            },
            report_path: check.one("report_path", &self.report_path, path),
        };
        (settings, check.problems)
    }
}

#[derive(Default)]
pub(super) struct Checker {
    pub problems: Vec<Invalid>,
}

impl Checker {
    pub fn note<T>(&mut self, name: &'static str, parsed: Parsed<T>) -> Option<T> {
        parsed
            .map_err(|problem| self.problems.push(Invalid { name, problem }))
            .ok()
    }

    fn one<T>(
        &mut self,
        name: &'static str,
        text: &Option<String>,
        parse: impl Fn(&str) -> Parsed<T>,
    ) -> Option<T> {
        self.note(name, parse(text.as_deref()?))
    }

    fn each<T: Ord>(
        &mut self,
        name: &'static str,
        list: &RawList,
        parse: impl Fn(&str) -> Parsed<T>,
    ) -> BTreeSet<T> {
        let null =
            || Err("An element is null. Leave it out, for example with compact().".to_owned());
        let elements = list
            .iter()
            .flatten()
            .map(|text| text.as_deref().map_or_else(null, &parse));
        elements
            .filter_map(|parsed| self.note(name, parsed))
            .collect()
    }
}

pub fn aws_id(prefix: &str, text: &str) -> Parsed<String> {
    let digits = text
        .strip_prefix(prefix)
        .and_then(|rest| rest.strip_prefix('-'))
        .unwrap_or_default();
    let is_hex = digits
        .bytes()
        .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    if is_hex && (8..=17).contains(&digits.len()) {
        return Ok(text.to_owned());
    }
    Err(format!(
        "{text:?} is not a valid id. It should look like \"{prefix}-0123456789abcdef0\"."
    ))
}

pub(super) fn name(text: &str) -> Parsed<String> {
    if text.trim().is_empty() {
        return Err(
            "The name is blank. Give the cluster's name, such as \"demo\", or leave it out."
                .to_owned(),
        );
    }
    if text.starts_with("arn:") {
        return Err(format!(
            "{text:?} is an ARN. Give the cluster's plain name, the part after the last slash."
        ));
    }
    if text.trim() != text || text.contains(char::is_control) || text.len() > 200 {
        return Err(format!(
            "{text:?} is not a cluster's name. Give up to 200 characters on one line, with no space at either end."
        ));
    }
    Ok(text.to_owned())
}

/// A keep that can match nothing protects nothing, so near misses are refused.
pub(super) fn keep_id(text: &str) -> Parsed<String> {
    if text.is_empty() || text.trim() != text || text.contains(['\n', ',']) {
        return Err(format!(
            "{text:?} is not one id. Give each id, ARN or name whole and on its own, such as \"sg-0123456789abcdef0\"."
        ));
    }
    match text.split_once('-') {
        Some((prefix @ ("sg" | "sgr" | "eni" | "vol" | "i" | "lt"), rest))
            if !rest.contains('-') =>
        {
            aws_id(prefix, text)
        }
        _ => Ok(text.to_owned()),
    }
}

fn profile_name(text: &str) -> Parsed<String> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_+=,.@-".contains(c);
    if (1..=128).contains(&text.len()) && text.chars().all(allowed) {
        return Ok(text.to_owned());
    }
    Err(format!(
        "{text:?} is not an instance profile's name. Give the exact name, with no path or wildcard, such as \"demo-worker-profile\"."
    ))
}

/// A VPC's region ends in a number, unlike a zone or `aws-global`.
fn region(text: &str) -> Parsed<String> {
    if is_region_name(text) && text.contains('-') && text.ends_with(|c: char| c.is_ascii_digit()) {
        return Ok(text.to_owned());
    }
    Err(format!(
        "{text:?} is not a region. It should look like \"eu-west-1\"."
    ))
}

pub fn optional_kind(text: &str) -> Parsed<Kind> {
    let singular = text.strip_suffix('s').unwrap_or(text);
    Kind::optional()
        .find(|kind| kind.name() == singular)
        .ok_or_else(|| {
            let kinds = Vec::from_iter(Kind::optional().map(|kind| format!("{:?}", kind.plural())))
                .join(", ");
            format!("{text:?} is not a kind that can be turned on. Choose from {kinds}.")
        })
}

pub(super) fn mode(text: &str) -> Parsed<Mode> {
    match text {
        "delete" => Ok(Mode::Delete),
        "report" => Ok(Mode::Report),
        "off" => Ok(Mode::Off),
        _ => Err(format!(
            "{text:?} is not a mode. Choose \"delete\", \"report\" or \"off\"."
        )),
    }
}

pub(super) fn on_failure(text: &str) -> Parsed<OnFailure> {
    match text {
        "fail" => Ok(OnFailure::Fail),
        "continue" => Ok(OnFailure::Continue),
        _ => Err(format!(
            "{text:?} is not a way to handle failure. Choose \"fail\" or \"continue\"."
        )),
    }
}

pub(super) fn count(text: &str) -> Parsed<usize> {
    let whole = text.strip_suffix(".0").unwrap_or(text);
    whole
        .parse()
        .map_err(|_| format!("{text:?} is not a count. Give a whole number, 0 or more."))
}

pub(super) fn duration(text: &str) -> Parsed<Duration> {
    match humantime::parse_duration(text) {
        Ok(duration) if !duration.is_zero() && duration <= LONGEST_DURATION => Ok(duration),
        Ok(_) => Err(format!(
            "{text:?} is out of range. Give more than zero and at most a week, such as \"20m\"."
        )),
        Err(_) => Err(format!(
            "{text:?} is not a duration. Give a number and a unit, such as \"90s\", \"20m\" or \"1h30m\"."
        )),
    }
}

fn path(text: &str) -> Parsed<PathBuf> {
    if text.trim().is_empty() || text.ends_with(['/', '\\']) || text.contains('\0') {
        return Err(format!(
            "{text:?} is not a file's path. Give one such as \"cleanup-report.json\"."
        ));
    }
    Ok(PathBuf::from(text))
}

fn tags(map: &RawMap) -> Parsed<Tags> {
    let pairs = map.iter().map(|(key, value)| match value {
        _ if key.trim().is_empty() => {
            Err("A tag's key is blank. Give both a key and a value.".to_owned())
        }
        Some(value) if !value.trim().is_empty() => Ok((key.clone(), value.clone())),
        _ => Err(format!(
            "The tag {key:?} has no value. Give the exact value to match."
        )),
    });
    pairs.collect()
}

fn selector(map: &Option<RawMap>) -> Parsed<Tags> {
    match map {
        Some(map) if !map.is_empty() => tags(map),
        _ => Err("An empty map would match everything. Give at least one tag, such as { run-id = \"1234\" }.".to_owned()),
    }
}
