//! Counts removals towards `max_deletions`. Cluster names that one run found in tags share a tally, and any other
//! cluster has its own.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::sweep::model::Scope;

/// By VPC and cluster name.
type Counts = BTreeMap<(String, Option<String>), usize>;

#[derive(Clone, Default)]
pub struct Tally(Arc<Mutex<Counts>>);

impl Tally {
    /// Notes how many objects this cluster has removed or is about to, and returns the total.
    pub fn count(&self, scope: &Scope, wanted: usize) -> usize {
        let mut counts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        counts.insert((scope.vpc_id.clone(), scope.cluster_name.clone()), wanted);
        counts.values().sum()
    }
}
