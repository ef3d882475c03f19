//! One-line news from a run in progress.

use super::findings::phase;
use crate::report::describe;
use crate::report::text::clean;
use crate::sweep::decide::holders::Findings;
use crate::sweep::model::{Caller, CloudError, ClusterStatus, Finding, Scope};

pub fn looking(scope: &Scope) -> String {
    clean(&format!("Looking at {}", scope.vpc_id))
}

pub fn status(scope: &Scope, status: &ClusterStatus, findings: &Findings) -> String {
    let to_remove = findings.removable().count();
    let to_wait_for = findings.pending(scope).len().saturating_sub(to_remove);
    let work = format!("{to_remove} to remove, {to_wait_for} to wait for");
    clean(&match scope.cluster_name {
        Some(_) => format!("{} is {}: {work}", describe::owner(scope), phase(status)),
        None => work,
    })
}

pub fn removed(finding: &Finding) -> String {
    clean(&format!("removed {}", describe::label(finding)))
}

pub fn look_failed(error: &CloudError, caller: &Caller) -> String {
    clean(&format!(
        "could not look: {}",
        describe::cloud_error(error, caller)
    ))
}
