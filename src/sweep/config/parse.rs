//! Parses single values from text. Each error says what a valid value looks like.

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;

use crate::sweep::kinds::spec::Removal;
use crate::sweep::model::{Kind, Mode, OnFailure, Tags, is_region_name, readings};

const LONGEST_DURATION: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub type Parsed<T> = Result<T, String>;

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
    Err(not_an_id(prefix, text))
}

pub fn name(text: &str) -> Parsed<String> {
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
pub fn keep_id(text: &str) -> Parsed<String> {
    fn ec2_prefix(word: &str) -> Option<(&str, &str)> {
        let (prefix, digits) = word.split_once('-')?;
        let is_id =
            ["sg", "sgr", "eni", "vol", "i", "lt"].contains(&prefix) && !digits.contains('-');
        is_id.then_some((prefix, digits))
    }
    let words = readings::words(text);
    if words.is_empty() {
        return Err(format!(
            "{text:?} names nothing. Give an id, an ARN or a name, such as \"sg-0123456789abcdef0\"."
        ));
    }
    let pattern = readings::without_variables(text);
    if readings::words(&pattern)
        .iter()
        .any(|it| it.starts_with('*'))
    {
        expanded(text)?;
    }
    // Among other words, one that starts like an id may be part of a name.
    let ids: Option<Vec<_>> = words
        .iter()
        .map(|word| ec2_prefix(word.trim_end_matches('.')))
        .collect();
    for (prefix, digits) in ids.into_iter().flatten() {
        if !matches!(digits.len(), 8 | 17) || !digits.bytes().all(|it| it.is_ascii_hexdigit()) {
            return Err(not_an_id(prefix, &format!("{prefix}-{digits}")));
        }
    }
    Ok(readings::tidied(&pattern))
}

pub fn expanded(text: &str) -> Parsed<()> {
    if readings::without_variables(text) == text {
        return Ok(());
    }
    Err(format!(
        "{text:?} has a variable that was never expanded. Check the quotes around it. If the `$` or `%` is meant, write `*` in its place."
    ))
}

pub fn keep_tag(text: &str) -> Parsed<String> {
    if readings::pairs(text).is_empty() {
        return Err(format!(
            "{text:?} is not a tag with a value. Write it as KEY=VALUE, or KEY=* for any value."
        ));
    }
    Ok(readings::tidied(&readings::without_variables(text)))
}

fn not_an_id(prefix: &str, text: &str) -> String {
    format!("{text:?} is not a valid id. It should look like \"{prefix}-0123456789abcdef0\".")
}

pub fn profile_name(text: &str) -> Parsed<String> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_+=,.@-".contains(c);
    if (1..=128).contains(&text.len()) && text.chars().all(allowed) {
        return Ok(text.to_owned());
    }
    Err(format!(
        "{text:?} is not an instance profile's name. Give the exact name, with no path or wildcard, such as \"demo-worker-profile\"."
    ))
}

/// A VPC's region ends in a number, unlike a zone or `aws-global`.
pub fn region(text: &str) -> Parsed<String> {
    if is_region_name(text) && text.contains('-') && text.ends_with(|c: char| c.is_ascii_digit()) {
        return Ok(text.to_owned());
    }
    Err(format!(
        "{text:?} is not a region. It should look like \"eu-west-1\"."
    ))
}

/// Any kind that can be turned on, by whichever command.
pub fn any_kind(text: &str) -> Parsed<Kind> {
    let singular = text.strip_suffix('s').unwrap_or(text);
    Kind::optional()
        .chain(Kind::needing_plan())
        .chain([Kind::Vpc])
        .find(|kind| kind.plural().trim_end_matches('s') == singular)
        .ok_or_else(|| {
            let kinds = Kind::optional()
                .map(|kind| format!("{:?}", kind.plural()))
                .join(", ");
            format!("{text:?} is not a kind that can be turned on. Choose from {kinds}.")
        })
}

pub fn optional_kind(text: &str) -> Parsed<Kind> {
    match any_kind(text)? {
        kind if kind.spec().removal == Removal::WithCluster => Err(format!(
            "{text:?} run a live cluster, so only the destroy command can remove them, under a plan that deletes it."
        )),
        Kind::Vpc => Err(format!(
            "{text:?} is a whole VPC, so only the reap command can remove it, with --vpc-id or --vpc-tag."
        )),
        kind => Ok(kind),
    }
}

pub fn count(text: &str) -> Parsed<usize> {
    let whole = text.strip_suffix(".0").unwrap_or(text);
    whole
        .parse()
        .map_err(|_| format!("{text:?} is not a count. Give a whole number, 0 or more."))
}

pub fn duration(text: &str) -> Parsed<Duration> {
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

pub fn path(text: &str) -> Parsed<PathBuf> {
    if text.trim().is_empty() || text.ends_with(['/', '\\']) || text.contains('\0') {
        return Err(format!(
            "{text:?} is not a file's path. Give one such as \"cleanup-report.json\"."
        ));
    }
    Ok(PathBuf::from(text))
}

pub fn mode(text: &str) -> Parsed<Mode> {
    let advice = r#"Choose "delete", "report" or "off"."#;
    text.parse()
        .map_err(|_| format!("{text:?} is not a mode. {advice}"))
}

pub fn on_failure(text: &str) -> Parsed<OnFailure> {
    let advice = r#"Choose "fail" or "continue"."#;
    text.parse()
        .map_err(|_| format!("{text:?} is not a way to handle failure. {advice}"))
}

pub fn tags(tags: &Tags) -> Parsed<Tags> {
    for (key, value) in tags {
        if key.trim().is_empty() {
            return Err("A tag's key is blank. Give both a key and a value.".to_owned());
        }
        if value.trim().is_empty() {
            return Err(format!(
                "The tag {key:?} has no value. Give the exact value to match."
            ));
        }
    }
    Ok(tags.clone())
}

pub fn selector(pairs: &Tags) -> Parsed<Tags> {
    if pairs.is_empty() {
        return Err("An empty map would match everything. Give at least one tag, such as { run-id = \"1234\" }.".to_owned());
    }
    tags(pairs)
}
