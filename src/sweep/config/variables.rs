//! `CLEANUP_GUARD_*` variables. A delete sees only stored state, and a half-destroyed stack cannot
//! be applied, so these are the way to change a guard in the middle of a teardown.

use std::collections::BTreeSet;

use super::settings::{self, Checker, Invalid, Parsed, Settings};

pub const MODE: &str = "CLEANUP_GUARD_MODE";
pub const ON_FAILURE: &str = "CLEANUP_GUARD_ON_FAILURE";
pub const ALSO_REMOVE: &str = "CLEANUP_GUARD_ALSO_REMOVE";
pub const CLUSTER_ALIASES: &str = "CLEANUP_GUARD_CLUSTER_ALIASES";
pub const KEEP_IDS: &str = "CLEANUP_GUARD_KEEP_IDS";
pub const MAX_DELETIONS: &str = "CLEANUP_GUARD_MAX_DELETIONS";
pub const TEARDOWN_WAIT: &str = "CLEANUP_GUARD_TEARDOWN_WAIT";
pub const TIMEOUT: &str = "CLEANUP_GUARD_TIMEOUT";
pub const ASSUME_TEARDOWN: &str = "CLEANUP_GUARD_ASSUME_TEARDOWN";

#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    pub variable: &'static str,
    pub value: String,
    /// False when `ASSUME_TEARDOWN` names another cluster.
    pub applied: bool,
}

type Apply = fn(&mut Settings, &str) -> Parsed<()>;

const VARIABLES: [(&str, Apply); 9] = [
    (MODE, |to, text| {
        settings::mode(text).map(|mode| to.mode = mode)
    }),
    (ON_FAILURE, |to, text| {
        settings::on_failure(text).map(|choice| to.on_failure = choice)
    }),
    (ALSO_REMOVE, |to, text| {
        list(text, settings::optional_kind).map(|kinds| to.scope.also_remove = kinds)
    }),
    (CLUSTER_ALIASES, |to, text| {
        list(text, settings::name).map(|names| to.scope.aliases = names)
    }),
    (KEEP_IDS, |to, text| {
        list(text, settings::keep_id).map(|ids| to.scope.keep_ids.extend(ids))
    }),
    (MAX_DELETIONS, |to, text| {
        settings::count(text).map(|count| to.limits.max_deletions = Some(count))
    }),
    (TEARDOWN_WAIT, |to, text| {
        settings::duration(text).map(|wait| to.limits.teardown_wait = wait)
    }),
    (TIMEOUT, |to, text| {
        settings::duration(text).map(|timeout| to.limits.timeout = timeout)
    }),
    (ASSUME_TEARDOWN, |to, text| {
        to.scope.assume_teardown |= to.scope.cluster_name.as_deref() == Some(text);
        Ok(())
    }),
];

/// A variable that is not text becomes a bad value, never an absent one.
pub fn from_environment(variable: &str) -> Option<String> {
    std::env::var_os(variable).map(|value| value.to_string_lossy().into_owned())
}

/// An empty variable counts as unset, as CI systems pass those for inputs that were not given.
pub fn apply(
    settings: &mut Settings,
    read: impl Fn(&str) -> Option<String>,
) -> Result<Vec<Override>, Vec<Invalid>> {
    let mut check = Checker::default();
    let mut overrides = Vec::new();
    for (variable, apply) in VARIABLES {
        let value = read(variable).map(|value| value.trim().to_owned());
        let Some(value) = value.filter(|value| !value.is_empty()) else {
            continue;
        };
        check.note(variable, apply(settings, &value));
        let applied =
            variable != ASSUME_TEARDOWN || settings.scope.cluster_name.as_ref() == Some(&value);
        overrides.push(Override {
            variable,
            value,
            applied,
        });
    }
    if check.problems.is_empty() {
        Ok(overrides)
    } else {
        Err(check.problems)
    }
}

fn list<T: Ord>(text: &str, parse: impl Fn(&str) -> Parsed<T>) -> Parsed<BTreeSet<T>> {
    let items = text.split(|c: char| c == ',' || c.is_whitespace());
    items.filter(|item| !item.is_empty()).map(parse).collect()
}
