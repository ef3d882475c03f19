//! Plans a create or an update, with no AWS call. An update is always in place: a replacement
//! would run the delete against a live cluster.

use crate::plugin::{Diagnostic, Value};
use crate::provider::{arguments, diagnostic};
use crate::report::setup;

/// A change to one of these repeats the checks of a create.
const CHECKED: [&str; 7] = [
    "vpc_id",
    "cluster_name",
    "region",
    "inherits_region",
    "security_group_ids",
    "cluster_aliases",
    "owner_tags",
];

pub fn plan(prior: &Value, proposed: &Value, config: &Value) -> (Value, Vec<Diagnostic>) {
    let mut planned = proposed.clone();
    let inherits_region = match config.get("region") {
        Value::Unknown => Value::Unknown,
        region => Value::Bool(region.is_null()),
    };
    planned.set("inherits_region", inherits_region);
    if !prior.is_null()
        && CHECKED
            .iter()
            .all(|name| is_same(prior.get(name), planned.get(name)))
    {
        return (planned, Vec::new());
    }
    let leaves_scope = ["vpc_id", "cluster_name"]
        .iter()
        .any(|name| prior.get(name) != planned.get(name));
    for name in ["cluster_name", "region", "id", "account_id"] {
        if config.get(name).is_null() {
            planned.set(name, Value::Unknown);
        }
    }
    (
        planned,
        Vec::from_iter(leaves_scope.then(|| uncovered(prior)).flatten()),
    )
}

/// Says how to sweep the scope that `prior` covered.
pub fn uncovered(prior: &Value) -> Option<Diagnostic> {
    let old = arguments::settings(prior).ok()?;
    Some(diagnostic(setup::scope_moves(
        &old.scope,
        old.region.as_deref()?,
    )))
}

/// Sets arrive in no order.
fn is_same(before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::List(before), Value::List(after)) => {
            before.len() == after.len() && before.iter().all(|element| after.contains(element))
        }
        _ => before == after,
    }
}
