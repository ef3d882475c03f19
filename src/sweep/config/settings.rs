//! The guard's arguments once they are read, from whichever source.

use std::path::PathBuf;
use std::time::Duration;

use crate::sweep::model::Scope;

const DEFAULT_TEARDOWN_WAIT: Duration = Duration::from_secs(20 * 60);

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60 * 60);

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

impl Settings {
    /// Takes on the other's keeps, mode and limit, wherever they are stricter.
    pub fn restrict_as(&mut self, other: Self) {
        if self.mode == Mode::Delete {
            self.mode = other.mode;
        }
        self.limits.max_deletions = self
            .limits
            .max_deletions
            .into_iter()
            .chain(other.limits.max_deletions)
            .min();
        self.scope.keep_as(other.scope);
    }
}

/// A bad value, with what would be right.
#[derive(Clone, Debug, PartialEq)]
pub struct Invalid {
    /// The attribute or the variable.
    pub name: &'static str,
    pub problem: String,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Delete => "delete",
            Self::Report => "report",
            Self::Off => "off",
        }
    }
}

impl OnFailure {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fail => "fail",
            Self::Continue => "continue",
        }
    }
}
