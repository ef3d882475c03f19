//! Parses keeps as people really type them. Where two readings are possible, both count: keeping too much leaves a
//! leftover, but keeping too little deletes something.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex_lite::Regex;

const QUOTES: [char; 8] = [
    '"', '\'', '`', '\\', '\u{2018}', '\u{2019}', '\u{201c}', '\u{201d}',
];
const BRACKETS: [char; 6] = ['[', ']', '{', '}', '(', ')'];
const SEPARATORS: [char; 3] = [',', ';', ' '];
const KUBERNETES_KINDS: [&str; 10] = [
    "pv",
    "persistentvolume",
    "pvc",
    "persistentvolumeclaim",
    "svc",
    "service",
    "ing",
    "ingress",
    "gateway",
    "node",
];
/// A longer name or tag is matched only where it is the whole of a keep.
const MOST_WORDS: usize = 12;

/// `text` as one line with no invisible characters. Line breaks and tabs become commas, which separate items.
pub fn tidied(text: &str) -> String {
    let visible = |c: &char| !matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}');
    let text: String = text.chars().filter(visible).collect();
    let lines = text.split(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'));
    lines
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .join(",")
}

/// The form in which keeps and names are compared: lower case, with no quotes or brackets, and no
/// space beside `=`.
pub fn plain(text: &str) -> String {
    let text = tidied(&text.replace("\\r", " ").replace("\\n", " "));
    // JSON's colon stands where `=` does.
    let text = text.replace("\":", "=").replace("\" :", "=");
    let text = text
        .replace(QUOTES, "")
        .replace(BRACKETS, "")
        .to_lowercase();
    let sides = text
        .split('=')
        .map(|side| side.split_whitespace().join(" "));
    Vec::from_iter(sides).join("=")
}

/// The smallest parts of a keep by id, each of which may be an id, an ARN or a name.
pub fn words(typed: &str) -> Vec<String> {
    let text = plain(typed);
    let words = text.split(SEPARATORS);
    words
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The whole keep, and every run of its words: a space or a comma may separate two items, or be inside one.
pub fn phrases(typed: &str) -> BTreeSet<String> {
    let text = plain(typed);
    let pieces = Vec::from_iter(text.split_inclusive(SEPARATORS));
    let runs = (1..=MOST_WORDS).flat_map(|length| pieces.windows(length));
    let runs = runs.map(|run| run.concat().trim_matches(SEPARATORS).to_owned());
    runs.chain([text.clone()])
        .filter(|run| !run.is_empty())
        .collect()
}

/// The word itself, and the id or name inside an ARN, a URL, an assignment or `kubectl`'s `kind/name`.
pub fn forms(word: &str) -> Vec<String> {
    let value = word.rsplit('=').next().unwrap_or(word);
    let is_path = value.starts_with("aws://")
        || (value.starts_with("arn:") && (value.contains(":ec2:") || value.contains(":cluster/")));
    let inner = if is_path {
        value.rsplit('/').next()
    } else if let Some((_, path)) = value.split_once(":loadbalancer/") {
        Some(path)
    } else if value.contains(".elb.") {
        let address = value.rsplit("://").next().unwrap_or(value);
        let host = address.split(['/', ':']).next();
        host.map(|host| host.trim_start_matches("dualstack."))
    } else {
        let is_kind = |kind: &str| {
            KUBERNETES_KINDS.iter().any(|known| {
                kind.strip_prefix(known)
                    .is_some_and(|rest| matches!(rest, "" | "s" | "es") || rest.starts_with('.'))
            })
        };
        value
            .split_once('/')
            .filter(|(kind, _)| is_kind(kind))
            .map(|(_, name)| name)
    };
    let inner = inner.unwrap_or(value).trim_end_matches('.');
    vec![word.to_owned(), inner.to_owned()]
}

/// Replaces each unexpanded shell or CI variable with `*`, since it could stand for anything.
pub fn without_variables(typed: &str) -> Cow<'_, str> {
    const VARIABLE: &str =
        r"\$\{\{.*?\}\}|\$\{.*?\}|\$\(.*?\)|\$(env:)?[A-Za-z_]\w*|%[A-Za-z_]\w*%";
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(VARIABLE).ok());
    PATTERN
        .as_ref()
        .map_or(typed.into(), |it| it.replace_all(typed, "*"))
}

/// Each `key=value` that a keep by tag can mean.
pub fn pairs(typed: &str) -> BTreeSet<String> {
    let mut pairs = pairs_as_written(typed);
    if pairs.is_empty() {
        return pairs;
    }
    // HCL's and the AWS CLI's wrappers, and other ways to write `=`.
    let text = plain(typed).replace("==", "=");
    let text = ["tags=", "tags."]
        .iter()
        .fold(text.as_str(), |text, wrapper| {
            text.trim_start_matches(wrapper)
        });
    pairs.extend(
        [text.to_owned(), text.replace(':', "=")]
            .iter()
            .flat_map(|it| pairs_as_written(it)),
    );
    let bare_keys = text
        .split([',', ';'])
        .map(str::trim)
        .filter(|it| !it.is_empty() && !it.contains(['=', '*']));
    pairs.extend(bare_keys.map(|key| format!("{key}=*")));
    pairs
}

fn pairs_as_written(typed: &str) -> BTreeSet<String> {
    let (text, phrases) = (plain(typed), phrases(typed));
    let mut pairs = Vec::from_iter(phrases.iter().filter_map(|phrase| phrase.split_once('=')));
    // The AWS CLI's forms, with keys and values that have separators in them.
    let spelt_out = phrases.iter().filter_map(|phrase| {
        let rest = phrase
            .strip_prefix("key=")
            .or(phrase.strip_prefix("name=tag:"))?;
        let (key, value) = rest.split_once(",value=").or(rest.split_once(",values="))?;
        let values = std::iter::successors(Some(value), |rest| Some(rest.split_once(',')?.1));
        Some(values.map(move |value| (key, value)))
    });
    pairs.extend(spelt_out.flatten());
    for separators in [&[',', ';'][..], &SEPARATORS] {
        let listed = listed_pairs(&Vec::from_iter(text.split(separators)));
        pairs.extend(of_the_aws_cli(&listed));
        pairs.extend(listed);
    }
    let whole = pairs
        .into_iter()
        .filter(|(key, value)| !key.is_empty() && !value.is_empty());
    whole.map(|(key, value)| format!("{key}={value}")).collect()
}

/// A part with no `=` is one more value of the key before it.
fn listed_pairs<'a>(parts: &[&'a str]) -> Vec<(&'a str, &'a str)> {
    let mut key = "";
    let pairs = parts.iter().map(|part| {
        let (own_key, value) = part.split_once('=').unwrap_or((key, part));
        key = own_key.trim();
        (key.trim_start_matches("tag:"), value.trim())
    });
    pairs.collect()
}

/// `Key=team,Value=x` and `Name=tag:team,Values=x,y`. A key with no value stands for any.
fn of_the_aws_cli<'a>(listed: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    let is_value = |field: &str| matches!(field, "value" | "values");
    let mut pairs = Vec::new();
    for (at, (field, text)) in listed.iter().enumerate() {
        let key = match *field {
            "key" => Some(*text),
            "name" => text.strip_prefix("tag:"),
            _ => None,
        };
        let Some(key) = key else { continue };
        let values = listed
            .iter()
            .skip(at + 1)
            .take_while(|(field, _)| is_value(field));
        let values = Vec::from_iter(values.map(|(_, value)| *value));
        let values = if values.is_empty() { vec!["*"] } else { values };
        pairs.extend(values.into_iter().map(|value| (key, value)));
    }
    pairs
}
