//! The guard's arguments as one source gives them: a block, a guard in state, variables or flags.

use std::sync::Arc;

use crate::sweep::model::{Job, Managed, Options, Restrictions, Scope};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub scope: Scope,
    pub restrictions: Restrictions,
    pub options: Options,
    pub region: Option<String>,
}

impl Settings {
    pub fn into_job(self, managed: Arc<Managed>) -> Job {
        Job {
            scope: self.scope,
            restrictions: self.restrictions,
            managed,
            options: self.options,
        }
    }
}

/// A bad value, with what would be right.
#[derive(Clone, Debug, PartialEq)]
pub struct Invalid {
    /// The attribute or the variable.
    pub name: &'static str,
    pub problem: String,
}
