//! `CLEANUP_GUARD_*` variables. A delete sees only stored state, and a half-destroyed stack cannot
//! be applied, so these are the way to change a guard in the middle of a teardown.

use super::argument::{Effect, Item, Variable};
use super::settings::{Invalid, Settings};
use super::table::ARGUMENTS;

#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    pub variable: &'static str,
    pub value: String,
    /// False when `ASSUME_TEARDOWN` names another cluster.
    pub applied: bool,
}

/// A variable that is not text becomes a bad value, never an absent one.
pub fn from_environment(variable: &str) -> Option<String> {
    std::env::var_os(variable).map(|value| value.to_string_lossy().into_owned())
}

/// An empty variable counts as unset, as CI systems pass those for inputs that were not given.
pub fn apply(
    settings: &mut Settings,
    read: impl Fn(&str) -> Option<String>,
) -> Result<Vec<Override>, Vec<Invalid>> {
    let (mut overrides, mut problems) = (Vec::new(), Vec::new());
    for argument in ARGUMENTS {
        let Some(Variable { name, effect }) = &argument.variable else {
            continue;
        };
        let value = read(name).map(|value| value.trim().to_owned());
        let Some(value) = value.filter(|value| !value.is_empty()) else {
            continue;
        };
        let items = items(effect, &value, settings);
        if let Effect::Replaces(clear) = effect {
            clear(settings);
        }
        let added = items
            .iter()
            .try_for_each(|item| (argument.add)(settings, item));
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
        Effect::Sets => vec![Item::Text(value.to_owned())],
        Effect::Extends | Effect::Replaces(_) => {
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
