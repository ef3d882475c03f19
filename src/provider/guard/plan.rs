//! Plans a create or an update, with no AWS call. An update is always in place: a replacement
//! would run the delete against a live cluster.

use crate::plugin::{Diagnostic, Value};
use crate::provider::arguments;
use crate::provider::diagnostics::diagnostic;
use crate::report::setup;
use crate::sweep::config::table::{ARGUMENTS, CLUSTER_CREATED_AT};
use crate::sweep::model::Identity;

pub fn plan(
    prior: &Value,
    proposed: &Value,
    config: &Value,
    identity: &Identity,
) -> (Value, Vec<Diagnostic>) {
    let mut planned = proposed.clone();
    let inherits_region = match config.get("region") {
        Value::Unknown => Value::Unknown,
        region => Value::Bool(region.is_null()),
    };
    planned.set("inherits_region", inherits_region);
    let checked = ARGUMENTS
        .iter()
        .filter(|it| it.is_checked)
        .map(|it| it.name);
    if !prior.is_null()
        && checked
            .chain(["inherits_region"])
            .all(|name| is_same(prior.get(name), planned.get(name)))
    {
        return (planned, Vec::new());
    }
    let leaves_scope = ["vpc_id", "cluster_name"]
        .iter()
        .any(|name| prior.get(name) != planned.get(name));
    for name in [
        "cluster_name",
        "region",
        "id",
        "account_id",
        CLUSTER_CREATED_AT,
    ] {
        if config.get(name).is_null() {
            planned.set(name, Value::Unknown);
        }
    }
    (
        planned,
        Vec::from_iter(leaves_scope.then(|| uncovered(prior, identity)).flatten()),
    )
}

/// Says how to sweep the scope that `prior` covered.
pub fn uncovered(prior: &Value, identity: &Identity) -> Option<Diagnostic> {
    let old = arguments::settings(prior).ok()?;
    Some(diagnostic(setup::scope_moves(&old, identity)))
}

/// Compares lists in any order, since Terraform sends a set's elements unordered.
fn is_same(before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::List(before), Value::List(after)) => {
            before.len() == after.len() && before.iter().all(|element| after.contains(element))
        }
        _ => before == after,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn config() -> Value {
        Value::from_json(
            json!({"vpc_id": "vpc-0000000a", "security_group_ids": ["sg-0000000a", "sg-0000000b"]}),
        )
    }

    fn with_stored_values(mut value: Value) -> Value {
        for (name, stored) in [
            ("id", "demo in vpc-0000000a"),
            ("account_id", "1"),
            ("cluster_name", "demo"),
            ("region", "eu-west-1"),
        ] {
            if value.get(name).is_null() {
                value.set(name, stored);
            }
        }
        value.set("inherits_region", Value::Bool(true));
        value
    }

    /// Whether the apply will check the scope again, and whether the plan warns of the old one.
    fn update(name: &str, value: Value) -> (bool, bool) {
        let mut changed = config();
        changed.set(name, value);
        let (planned, warnings) = plan(
            &with_stored_values(config()),
            &with_stored_values(changed.clone()),
            &changed,
            &Identity::default(),
        );
        (!planned.get("id").is_wholly_known(), !warnings.is_empty())
    }

    #[test]
    fn only_a_change_of_scope_repeats_the_checks() {
        let groups = |ids: &[&str]| Value::from_json(json!(ids));
        assert_eq!(update("mode", "report".into()), (false, false));
        assert_eq!(update("cluster_name", "demo".into()), (false, false));
        assert_eq!(
            update(
                "security_group_ids",
                groups(&["sg-0000000b", "sg-0000000a"])
            ),
            (false, false)
        );
        assert_eq!(
            update(
                "security_group_ids",
                groups(&["sg-0000000b", "sg-0000000c"])
            ),
            (true, false)
        );
        assert_eq!(update("cluster_aliases", groups(&["old"])), (true, false));
        assert_eq!(update("region", "eu-west-1".into()), (true, false));
        assert_eq!(update("cluster_name", "other".into()), (true, true));
        assert_eq!(update("vpc_id", Value::Unknown), (true, true));
    }
}
