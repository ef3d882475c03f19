//! Whether `destroy` may clean up after a cluster: the plan must delete the cluster, its VPC or its
//! security groups.

use anyhow::Result;

use super::sources::{Sources, settings_in_state};
use crate::report::console::destroy::{self, Unwatched};
use crate::state::{Fate, FoundScope, Plan};
use crate::sweep::model::{Job, Mode};

/// Says why not. It also settles `assume_teardown`, which counts only if the plan bears it out.
pub fn allows_watch(
    plan: &Plan,
    sources: &Sources,
    found: &FoundScope,
    job: &mut Job,
) -> Result<bool> {
    let effect = plan.effect_on(found);
    let deleted_groups = &effect.deleted_security_group_ids;
    if effect.cluster != Fate::Deleted && effect.vpc != Fate::Deleted && deleted_groups.is_empty() {
        sources.note(destroy::not_watching(&job.scope, Unwatched::NotInPlan));
        return Ok(false);
    }
    if !mode_allows_watch(sources, job) {
        return Ok(false);
    }
    let mut managed_groups = found
        .security_group_ids
        .iter()
        .filter(|id| job.managed.address(id).is_some());
    let deletes_network = effect.vpc == Fate::Deleted
        || (!deleted_groups.is_empty() && managed_groups.all(|id| deleted_groups.contains(id)));
    let is_assumed = job.scope.assume_teardown || settings_in_state(found)?.scope.assume_teardown;
    // If state has the cluster, EKS will say `DELETING` in time, and a Terraform run that fails
    // before that leaves the cluster unharmed.
    job.scope.assume_teardown = is_assumed && deletes_network && effect.cluster == Fate::NotInState;
    if job.scope.can_only_report() {
        sources.note(destroy::not_watching(&job.scope, Unwatched::NoPhaseToTrust));
    }
    Ok(!job.scope.can_only_report())
}

/// Says why not.
pub fn mode_allows_watch(sources: &Sources, job: &Job) -> bool {
    let is_allowed = job.restrictions.mode == Mode::Delete;
    if !is_allowed {
        sources.note(destroy::not_watching(&job.scope, Unwatched::GuardForbids));
    }
    is_allowed
}
