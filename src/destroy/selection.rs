//! Which scopes a plan gives leave to watch.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use crate::cli::scope_flags::ScopeFlags;
use crate::report::console::destroy::{self, Unwatched};
use crate::select::job::Job;
use crate::select::{Draft, Resolver, stored_settings};
use crate::shell::console::Console;
use crate::state::{Fate, FoundScope, Plan, PlanEffect, Problem};
use crate::sweep::config::settings::Mode;

/// A scope that will be watched.
pub struct Watched {
    pub job: Job,
    /// The guard that lends its arguments.
    pub guard: Option<String>,
    /// Set if the plan deletes that guard, so that the watch stands in for it.
    pub stand_in: Option<StandIn>,
    /// Set if the plan deletes the cluster.
    pub doomed_cluster: Option<FoundScope>,
    pub report_path: Option<PathBuf>,
}

pub struct StandIn {
    pub key: String,
    /// The cluster waits for the guard, so the guard must not wait for the cluster.
    pub is_behind_cluster: bool,
}

/// Says what it passes over, and why. Trouble with AWS is no error: Terraform can still run.
pub async fn select(
    plan: &Plan,
    resolver: &Resolver<'_>,
    flags: &ScopeFlags,
    console: &Console,
) -> Result<Vec<Watched>> {
    let networks = resolver.networks()?;
    let found = match (resolver.found(), networks.as_slice(), &flags.cluster_name) {
        (_, [network], Some(name)) => vec![plan.prior_state.for_cluster(network, name)],
        (Err(error), _, None) => {
            console.say(&destroy::cannot_watch(&error));
            return Ok(Vec::new());
        }
        (Ok(found), ..) if found.is_empty() => Vec::from_iter(described_by(flags, resolver)?),
        (found, ..) => found?,
    };
    if found.is_empty() && networks.is_empty() {
        console.say(&destroy::no_scope());
    }
    let mut watched = Vec::new();
    for (scope, mut draft) in found.iter().zip(resolver.drafts(&found)?) {
        let effect = plan.effect_on(scope);
        if let Some(why) = objection(&mut draft, scope, &effect) {
            console.say(&destroy::not_watching(&draft.settings.scope, why));
            continue;
        }
        let report_path = draft.settings.report_path.clone();
        match resolver.confirm(draft).await {
            Ok(job) => watched.push(Watched {
                job,
                guard: scope.guard.as_ref().map(|guard| guard.address.clone()),
                stand_in: (effect.guard == Fate::Deleted)
                    .then(|| stand_in(plan, scope))
                    .transpose()?,
                doomed_cluster: (effect.cluster == Fate::Deleted).then(|| scope.clone()),
                report_path,
            }),
            Err(error) => console.say(&destroy::cannot_watch(&error)),
        }
    }
    for network in networks
        .iter()
        .filter(|it| found.is_empty() && plan.effect_on(it).vpc == Fate::Deleted)
    {
        let settings = resolver.draft(network)?.settings;
        if settings.mode != Mode::Delete {
            console.say(&destroy::not_watching(
                &settings.scope,
                Unwatched::GuardForbids,
            ));
            continue;
        }
        let jobs = resolver
            .dead_names_in(network)
            .await
            .inspect_err(|error| console.say(&destroy::cannot_watch(error)));
        watched.extend(jobs.into_iter().flatten().map(|job| Watched {
            job,
            guard: None,
            stand_in: None,
            doomed_cluster: None,
            report_path: None,
        }));
    }
    let doomed = plan.deleted_ids();
    for scope in watched.iter_mut().map(|it| &mut it.job.scope) {
        scope.outlasting = scope
            .managed
            .keys()
            .filter(|id| !doomed.contains_key(*id))
            .cloned()
            .collect();
    }
    Ok(watched)
}

fn stand_in(plan: &Plan, scope: &FoundScope) -> Result<StandIn> {
    let checks = crate::state::check(&plan.prior_state, scope.cluster_name.as_deref())?;
    let mut problems = checks
        .iter()
        .filter(|it| it.scope == *scope)
        .flat_map(|it| &it.problems);
    Ok(StandIn {
        key: crate::handover::key(&stored_settings(scope)?.scope),
        is_behind_cluster: problems.any(|it| matches!(it, Problem::BehindCluster { .. })),
    })
}

/// The cluster of a stack that holds only its network. The plan must still delete part of that.
fn described_by(flags: &ScopeFlags, resolver: &Resolver) -> Result<Option<FoundScope>> {
    let (Some(vpc_id), Some(name)) = (&flags.vpc_id, &flags.cluster_name) else {
        return Ok(None);
    };
    Ok(Some(FoundScope {
        vpc_id: vpc_id.clone(),
        cluster_name: Some(name.clone()),
        security_group_ids: resolver.bare(vpc_id, None)?.settings.scope.guarded_groups,
        region: None,
        account_id: None,
        guard: None,
        cluster_created: None,
        addresses: BTreeSet::new(),
    }))
}

/// Also settles `assume_teardown`, which only a plan that ends the cluster can bear out.
fn objection(draft: &mut Draft, found: &FoundScope, effect: &PlanEffect) -> Option<Unwatched> {
    let (scope, deleted_groups) = (
        &mut draft.settings.scope,
        &effect.deleted_security_group_ids,
    );
    if effect.cluster != Fate::Deleted && effect.vpc != Fate::Deleted && deleted_groups.is_empty() {
        return Some(Unwatched::NotInPlan);
    }
    if draft.settings.mode != Mode::Delete {
        return Some(Unwatched::GuardForbids);
    }
    let mut managed_groups = found
        .security_group_ids
        .iter()
        .filter(|id| scope.managed.contains_key(*id));
    let deletes_its_ground = effect.vpc == Fate::Deleted
        || (!deleted_groups.is_empty() && managed_groups.all(|id| deleted_groups.contains(id)));
    scope.assume_teardown = match effect.cluster {
        // EKS will say `DELETING` in time. If Terraform fails before that, the cluster is unharmed.
        Fate::Deleted | Fate::Kept => false,
        Fate::NotInState => {
            deletes_its_ground && (scope.assume_teardown || draft.guard_assumes_teardown)
        }
    };
    scope.can_only_report().then_some(Unwatched::NoPhaseToTrust)
}
