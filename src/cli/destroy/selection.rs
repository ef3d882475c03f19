//! Which scopes a plan gives leave to watch, and whether its guards can stand down.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::cli::job::{Draft, Resolver};
use crate::cli::scope_flags::ScopeFlags;
use crate::report::console::destroy::Unwatched;
use crate::state::{Fate, FoundScope, Plan, PlanEffect, find_scopes};
use crate::sweep::config::settings::Mode;
use crate::sweep::model::Scope;

pub struct Selection {
    /// Each with the address of the guard that lends its arguments.
    pub watched: Vec<(Draft, Option<String>)>,
    pub unwatched: Vec<(Scope, Unwatched)>,
    pub guards_off: bool,
}

pub fn select(plan: &Plan, resolver: &Resolver, flags: &ScopeFlags) -> Result<Selection> {
    let mut found = resolver.found()?;
    if found.is_empty() {
        found.extend(described_by(flags, resolver)?);
    }
    let mut choices = Vec::new();
    for (scope, mut draft) in found.iter().zip(resolver.drafts(&found)?) {
        let effect = plan.effect_on(scope);
        let objection = objection(&mut draft, scope, &effect);
        let guard_would_run = effect.guard == Fate::Deleted && draft.settings.mode != Mode::Off;
        choices.push((scope, draft, objection, guard_would_run));
    }

    // One variable switches every guard off, so it is set only if the watch stands in for them all.
    let is_unselected_guard =
        |scope: &FoundScope| !found.contains(scope) && plan.effect_on(scope).guard == Fate::Deleted;
    let guards_stay_on = choices
        .iter()
        .any(|(_, _, objection, runs)| *runs && objection.is_some())
        || find_scopes(&plan.prior_state, None)
            .map_or(true, |all| all.iter().any(is_unselected_guard));

    let mut selection = Selection {
        watched: Vec::new(),
        unwatched: Vec::new(),
        guards_off: false,
    };
    for (scope, draft, objection, guard_would_run) in choices {
        match objection.or((guard_would_run && guards_stay_on).then_some(Unwatched::LeftToGuard)) {
            Some(why) => selection.unwatched.push((draft.settings.scope, why)),
            None => {
                selection.guards_off |= guard_would_run;
                selection.watched.push((
                    draft,
                    scope.guard.as_ref().map(|guard| guard.address.clone()),
                ));
            }
        }
    }
    Ok(selection)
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
