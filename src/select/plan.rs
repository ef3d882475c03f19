//! Whether `destroy` may clean up after a cluster: the plan must delete the cluster, its VPC or its
//! security groups.

use anyhow::Result;

use super::sources::{Sources, settings_in_state};
use crate::report::console::destroy::{self, Unwatched};
use crate::state::{Fate, FoundScope, Plan};
use crate::sweep::model::{Job, Key, Kind, Mode, Sign};
use crate::sweep::run::outcome::Outcome;

/// Whether the plan allows the cleanup, with a notice if not. Also turns `assume_teardown` off unless the plan deletes
/// the network and state does not have the cluster.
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

/// Whether the job's mode allows removals, with a notice if not.
pub fn mode_allows_watch(sources: &Sources, job: &Job) -> bool {
    let is_allowed = job.restrictions.mode == Mode::Delete;
    if !is_allowed {
        sources.note(destroy::not_watching(&job.scope, Unwatched::GuardForbids));
    }
    is_allowed
}

/// The plan deletes one of the cluster's nodes, or an Auto Scaling group, security group or subnet
/// that cannot go while the node lives.
pub fn ends_nodes(survey: &Outcome) -> bool {
    let managed = &survey.managed;
    let deletes_scaling_group = |name: &str| {
        let arn_end = format!(":autoScalingGroupName/{name}");
        managed
            .addresses
            .keys()
            .any(|id| id.ends_with(&arn_end) && managed.deletes(id))
    };
    let is_ended = |id: &String| {
        let interfaces = survey
            .findings
            .iter()
            .filter_map(|it| it.object.try_as_interface_ref());
        let mut own = interfaces.filter(|it| it.instance_id() == Some(id));
        let node = survey.findings.get(&Key::new(Kind::Instance, id));
        managed.deletes(id)
            || node
                .and_then(|it| it.object.tag("aws:autoscaling:groupName"))
                .is_some_and(deletes_scaling_group)
            || own.any(|it| {
                it.groups
                    .iter()
                    .chain([&it.subnet_id])
                    .any(|id| managed.deletes(id))
            })
    };
    let mut signs = survey.status.iter().flat_map(|it| &it.signs);
    signs.any(|sign| match sign {
        Sign::Member { instance, .. } => is_ended(instance),
        Sign::ScalingGroup { name, .. } => deletes_scaling_group(name),
        _ => false,
    })
}

/// The plan deletes the VPC, or a security group that is tagged for the cluster.
pub fn deletes_network(Outcome { scope, managed, .. }: &Outcome) -> bool {
    let mut ids = scope.guarded_groups.iter().chain([&scope.vpc_id]);
    ids.any(|id| managed.deletes(id))
}
