//! What the user forbids. Each guard, variable or flag gives restrictions, and the stricter wins.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::object::Incarnation;

/// From the laxest to the strictest. `off` stops a guard and the watch of `destroy`, while
/// `report` stops every command.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
pub enum Mode {
    #[default]
    Delete,
    Off,
    Report,
}

/// A reader that does not know one of these fields must fail, or it would ignore a restriction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Restrictions {
    /// As typed. [`super::keeps::Keeps`] reads them.
    pub keep_ids: BTreeSet<String>,
    /// As typed, most often as `key=value`.
    pub keep_tags: BTreeSet<String>,
    pub mode: Mode,
    pub max_deletions: Option<usize>,
    /// If set, nothing else may be removed. It is the list that someone approved.
    pub only: Option<BTreeSet<Incarnation>>,
}

impl Restrictions {
    /// Forbids whatever either of the two forbids.
    pub fn and(self, other: Self) -> Self {
        let Self {
            keep_ids,
            keep_tags,
            mode,
            max_deletions,
            only,
        } = other;
        Self {
            keep_ids: &self.keep_ids | &keep_ids,
            keep_tags: &self.keep_tags | &keep_tags,
            mode: self.mode.max(mode),
            max_deletions: self.max_deletions.into_iter().chain(max_deletions).min(),
            only: self.only.into_iter().chain(only).reduce(|a, b| &a & &b),
        }
    }

    /// Only the keeps. They name objects and so hold for any cluster, while the rest applies to one cluster.
    pub fn keeps_alone(self) -> Self {
        Self {
            keep_ids: self.keep_ids,
            keep_tags: self.keep_tags,
            ..Self::default()
        }
    }
}
