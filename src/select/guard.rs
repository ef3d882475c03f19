//! Builds a guard's own job, and the restrictions that `destroy` hands over to guards.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::request::Request;
use super::restrictions::{arguments_of, invalid};
use super::sources::Sources;
use crate::handover;
use crate::report::{Level, setup, usage};
use crate::state::{Plan, StoredGuard};
use crate::sweep::config::settings::Settings;
use crate::sweep::config::variables;
use crate::sweep::model::{Job, Mode, Restrictions};

/// `settings` are the guard's own, after the variables. `handed_over` comes from `destroy`.
pub fn job(mut settings: Settings, handed_over: Option<Restrictions>) -> Job {
    // A guard that is off makes no call, not even for a report.
    if let Some(more) = handed_over.filter(|_| settings.restrictions.mode != Mode::Off) {
        settings.restrictions = settings.restrictions.and(more);
    }
    settings.into_job(Arc::default())
}

/// The restrictions for each guard that the plan deletes, by its key in the handover file. A guard sees neither its
/// edited block nor this command's flags. In a remote run it cannot be told, so a new restriction is an error.
pub fn handed_over(
    plan: &Plan,
    request: Request,
    is_deleted: impl Fn(&str) -> bool,
    is_remote: bool,
) -> Result<BTreeMap<String, Restrictions>> {
    let sources = Sources::new(request, &plan.prior_state, Some(plan))?;
    let mut all = BTreeMap::<_, Restrictions>::new();
    for guard in plan.prior_state.all_guards() {
        if !is_deleted(&guard.address) {
            continue;
        }
        let mut own = arguments_of(&guard)?;
        let merged = sources
            .complete(own.clone(), Some(&guard.address))?
            .restrictions;
        variables::apply(&mut own, request.environment).map_err(invalid)?;
        // Fail now. A guard that only reported would leave state, and the destroy would fail much later without it.
        if let Some((address, argument)) = sources.unknown(&own.scope, Some(&guard.address)).first()
            && own.restrictions.mode == Mode::Delete
        {
            return Err(setup::unknown_restriction(address, argument, Level::Error).into());
        }
        if !is_remote {
            let entry = all.entry(handover::key(&own.scope)).or_default();
            *entry = merged.and(entry.clone());
            continue;
        }
        let own = own.restrictions;
        if own.mode == Mode::Delete && own.clone().and(merged) != own {
            return Err(usage(format!(
                "`{}` runs on another machine, and cannot be given a new id or tag to keep, mode or limit; give that in its block, and apply it first",
                guard.address
            )));
        }
    }
    Ok(all)
}

/// A guard's key in the handover.
pub fn key(guard: &StoredGuard) -> Result<String> {
    Ok(handover::key(&arguments_of(guard)?.scope))
}
