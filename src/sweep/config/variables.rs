//! `CLEANUP_GUARD_*` variables. A delete sees only stored state, and a half-destroyed stack cannot
//! be applied, so these are the way to change a guard in the middle of a teardown.

use std::collections::BTreeMap;
use std::ffi::OsString;

use super::argument::{Effect, Item, Variable};
use super::settings::{Invalid, Settings};
use super::table::{self, ARGUMENTS};
use crate::sweep::model::Mode;

const PREFIX: &str = "CLEANUP_GUARD_";

#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    pub variable: &'static str,
    pub value: String,
    /// False when `ASSUME_TEARDOWN` names another cluster.
    pub applied: bool,
}

/// The variables of a process.
#[derive(Clone, Default)]
pub struct Environment(pub BTreeMap<String, String>);

impl Environment {
    /// A variable that is not UTF-8 becomes an invalid value, never an absent one.
    pub fn of_process() -> Self {
        let text = |os: OsString| os.to_string_lossy().into_owned();
        Self(
            std::env::vars_os()
                .map(|(name, value)| (text(name), text(value)))
                .collect(),
        )
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.0.get(name).cloned()
    }

    /// An empty variable counts as unset, as CI systems pass those for inputs that were not given.
    pub fn setting(&self, name: &str) -> Option<&str> {
        Some(self.0.get(name)?.trim()).filter(|value| !value.is_empty())
    }

    /// An unknown `CLEANUP_GUARD_*` variable. It may be a mistyped keep, so it must not be ignored.
    pub fn unknown(&self) -> Option<UnknownVariable> {
        let known = Vec::from_iter(
            ARGUMENTS
                .iter()
                .filter_map(|it| Some(it.variable.as_ref()?.name)),
        );
        let is_unknown = |name: &&String| {
            name.to_uppercase().starts_with(PREFIX)
                && !known.contains(&name.as_str())
                && self.setting(name).is_some()
        };
        let name = self.0.keys().find(is_unknown)?.clone();
        let distance = |known: &&&str| strsim::levenshtein(known, &name.to_uppercase());
        let nearest = known.iter().min_by_key(distance)?;
        Some(UnknownVariable {
            nearest,
            name,
            known,
        })
    }
}

pub struct UnknownVariable {
    pub name: String,
    pub nearest: &'static str,
    pub known: Vec<&'static str>,
}

/// Applies every variable, as a guard does.
pub fn apply(
    settings: &mut Settings,
    environment: &Environment,
) -> Result<Vec<Override>, Vec<Invalid>> {
    apply_those(settings, environment, |_, _| true)
}

/// Applies only the variables that restrict, for a scope that has no guard. The mode `off` is left out, since it
/// switches off only guards.
pub fn restrict(
    settings: &mut Settings,
    environment: &Environment,
) -> Result<Vec<Override>, Vec<Invalid>> {
    apply_those(settings, environment, restricts)
}

pub fn restricts(variable: &Variable, value: &str) -> bool {
    variable.restricts && (variable.name, value.parse()) != (table::MODE_VARIABLE, Ok(Mode::Off))
}

fn apply_those(
    settings: &mut Settings,
    environment: &Environment,
    wanted: impl Fn(&Variable, &str) -> bool,
) -> Result<Vec<Override>, Vec<Invalid>> {
    let (mut overrides, mut problems) = (Vec::new(), Vec::new());
    for argument in ARGUMENTS {
        let Some(variable @ Variable { name, effect, .. }) = &argument.variable else {
            continue;
        };
        let Some(value) = environment
            .setting(name)
            .filter(|value| wanted(variable, value))
        else {
            continue;
        };
        let value = value.to_owned();
        let items = items(effect, &value, settings);
        if let Effect::Replaces(clear) = effect {
            clear(settings);
        }
        let added = items
            .iter()
            .try_for_each(|item| argument.add_typed(settings, item));
        problems.extend(added.err().map(|problem| Invalid { name, problem }));
        let applied = !items.is_empty() || !matches!(effect, Effect::NamesCluster);
        overrides.push(Override {
            variable: name,
            value,
            applied,
        });
    }
    if problems.is_empty() {
        Ok(overrides)
    } else {
        Err(problems)
    }
}

fn items(effect: &Effect, value: &str, settings: &Settings) -> Vec<Item> {
    match effect {
        Effect::Adds => vec![Item::Text(value.to_owned())],
        Effect::Replaces(_) => {
            let words = value.split(|c: char| c == ',' || c.is_whitespace());
            words
                .filter(|word| !word.is_empty())
                .map(|word| Item::Text(word.to_owned()))
                .collect()
        }
        Effect::NamesCluster => {
            Vec::from_iter((settings.scope.cluster_name.as_deref() == Some(value)).then(Item::on))
        }
    }
}
