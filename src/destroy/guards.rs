//! What the guards in a plan are told. One that no watch stands in for does its own work, and knows
//! nothing of this command's flags.

use std::collections::BTreeSet;
use std::ffi::OsString;

use anyhow::Result;

use super::selection::Watched;
use crate::select::Resolver;
use crate::shell::exit::usage;
use crate::state::Plan;
use crate::sweep::config::settings::Mode;
use crate::sweep::config::table;

/// Fails if a restriction cannot reach a guard that it is meant to bind.
pub fn variables(
    plan: &Plan,
    watched: &[Watched],
    resolver: &Resolver,
    is_remote: bool,
) -> Result<Vec<(&'static str, OsString)>> {
    let (mut keeps, mut limit, mut mode) = (BTreeSet::new(), None, None);
    let (mut stored_limits, mut are_all_stood_in_for) = (Vec::new(), true);
    let deleted = plan.deleted_addresses();
    for guard in plan
        .prior_state
        .all_guards()
        .iter()
        .filter(|it| deleted.contains(it.address.as_str()))
    {
        let (alone, meant) = resolver.guard_alone_and_restricted(guard)?;
        let is_stood_in_for = watched.iter().any(|it| {
            it.stand_in
                .as_ref()
                .is_some_and(|it| it.key == crate::handover::key(&alone.scope))
        });
        if alone.mode == Mode::Off || (is_stood_in_for && !is_remote) {
            continue;
        }
        are_all_stood_in_for = false;
        let is_stricter = |it: Option<usize>| {
            it.is_some_and(|it| alone.limits.max_deletions.is_none_or(|own| it < own))
        };
        let (new_keeps, new_limit) = (
            &meant.scope.keep_ids - &alone.scope.keep_ids,
            meant
                .limits
                .max_deletions
                .filter(|it| is_stricter(Some(*it))),
        );
        let new_mode = Some(meant.mode).filter(|it| *it != alone.mode);
        let is_restricted = !new_keeps.is_empty() || new_limit.is_some() || new_mode.is_some();
        if alone.mode == Mode::Delete
            && (meant.scope.keep_tags != alone.scope.keep_tags || (is_remote && is_restricted))
        {
            return Err(usage(format!(
                "`{}` will do its own work, and cannot be told of a new keep or limit; give that in its block, and apply it first",
                guard.address
            )));
        }
        keeps.extend(new_keeps);
        limit = limit.into_iter().chain(new_limit).min();
        mode = mode.or(new_mode.map(|_| Mode::Report));
        stored_limits.extend(alone.limits.max_deletions);
    }
    // A variable replaces every guard's limit, and must raise none.
    let limit = limit.and_then(|limit| stored_limits.into_iter().chain([limit]).min());
    // A provider from before the handover would otherwise work beside the watch, with none of its flags.
    let mode = mode.or(
        (are_all_stood_in_for && watched.iter().any(|it| it.stand_in.is_some()))
            .then_some(Mode::Off),
    );
    let keeps = (!keeps.is_empty()).then(|| {
        let given = resolver
            .environment()
            .setting(table::KEEP_IDS_VARIABLE)
            .map(str::to_owned);
        Vec::from_iter(given.into_iter().chain(keeps)).join(",")
    });
    let variables = [
        (table::KEEP_IDS_VARIABLE, keeps),
        (
            table::MAX_DELETIONS_VARIABLE,
            limit.map(|it| it.to_string()),
        ),
        (table::MODE_VARIABLE, mode.map(|it| it.name().to_owned())),
    ];
    Ok(variables
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?.into())))
        .collect())
}
