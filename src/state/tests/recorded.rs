//! The states, plans and logs in `tests/fixtures`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::sample::blocked_ids;
use crate::state::{Fate, Fault, FoundScope, Plan, State, check, find_scopes};

const STACK: &[u8] = include_bytes!("../../../tests/fixtures/states/stack.tfstate");
const SHOWN: &[u8] = include_bytes!("../../../tests/fixtures/states/stack.show.json");
const FAILED: &[u8] = include_bytes!("../../../tests/fixtures/states/failed-destroy.tfstate");
const GUARD: &[u8] = include_bytes!("../../../tests/fixtures/states/guard-schema-0.tfstate");
const PLAN: &[u8] = include_bytes!("../../../tests/fixtures/states/destroy-plan.show.json");
const LOGS: [&[u8]; 3] = [
    include_bytes!("../../../tests/fixtures/logs/failed-destroy.plain.log"),
    include_bytes!("../../../tests/fixtures/logs/failed-destroy.coloured.log"),
    include_bytes!("../../../tests/fixtures/logs/failed-destroy.json.log"),
];

fn read(bytes: &[u8]) -> State {
    State::read(bytes, "fixture").unwrap()
}

fn only_scope(state: &State) -> FoundScope {
    let [scope] = find_scopes(state, None).unwrap().try_into().unwrap();
    scope
}

/// The reader ignores outputs, so they are a second witness.
fn output(pointer: &str) -> String {
    let stack: Value = serde_json::from_slice(STACK).unwrap();
    let value = stack["outputs"].pointer(pointer).unwrap();
    value.as_str().unwrap().to_owned()
}

#[test]
fn raw_state_shown_state_and_a_plans_prior_state_agree() {
    let raw = read(STACK);
    assert_eq!(only_scope(&raw).vpc_id, output("/vpc_id/value"));
    for other in [read(SHOWN), Plan::read(PLAN, "plan").unwrap().prior_state] {
        assert_eq!(other.managed_ids(), raw.managed_ids());
        assert_eq!(only_scope(&other), only_scope(&raw));
    }
}

#[test]
fn a_failed_destroy_leaves_enough_for_a_scope() {
    let state = read(FAILED);
    let (scope, nodes) = (only_scope(&state), output("/node_security_group_id/value"));
    assert_eq!(scope.vpc_id, output("/vpc_id/value"));
    assert_eq!(scope.cluster_name, Some(output("/cluster_name/value")));
    assert_eq!(scope.account_id.as_deref(), Some("123456789012"));
    assert_eq!(
        state.managed_ids()[&nodes],
        "module.eks.aws_security_group.node"
    );
    assert_eq!(scope.security_group_ids, [nodes].into());
}

#[test]
fn a_destroy_plan_deletes_everything() {
    let plan = Plan::read(PLAN, "plan").unwrap();
    let effect = plan.effect_on(&only_scope(&plan.prior_state));
    assert_eq!((effect.cluster, effect.vpc), (Fate::Deleted, Fate::Deleted));
    assert_eq!(plan.deleted_ids(), read(STACK).managed_ids());
    assert!(State::read(PLAN, "plan").is_err());
}

#[test]
fn the_block_to_paste_names_the_modules_outputs() {
    for bytes in [STACK, SHOWN, FAILED] {
        let [finding] = check(&read(bytes), None).unwrap().try_into().unwrap();
        assert_eq!(finding.problems, [(Fault::NoGuard, [].into())].into());
        let block = finding.block;
        assert_eq!(block.vpc_id, "module.vpc.vpc_id");
        assert_eq!(
            block.security_group_ids[0].expression,
            "module.eks.node_security_group_id"
        );
        assert_eq!(Vec::from_iter(block.depends_on), ["module.vpc"]);
    }
}

#[test]
fn no_attribute_of_a_stored_guard_is_lost() {
    let mut whole: Value = serde_json::from_slice(GUARD).unwrap();
    // The release that stored it recorded no date.
    whole["resources"][0]["instances"][0]["attributes"]["cluster_created_at"] = Value::Null;
    let guard = only_scope(&read(GUARD)).guard.unwrap();
    assert_eq!(
        guard.attributes,
        whole["resources"][0]["instances"][0]["attributes"]
    );
}

#[test]
fn each_form_of_log_names_the_blocked_objects_alone() {
    let blocked = [
        "/node_security_group_id/value",
        "/internet_gateway_id/value",
        "/subnet_ids/value/0",
        "/subnet_ids/value/1",
    ];
    for log in LOGS {
        let ids = blocked_ids(log, "log").unwrap();
        assert_eq!(BTreeSet::from_iter(ids), blocked.map(output).into());
    }
}
