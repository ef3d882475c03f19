use serde_json::{Value, json};

use super::sample::*;
use crate::state::plan::PlanEffect;
use crate::state::{Fate, Plan, find_scopes};

fn read(document: &Value) -> Plan {
    Plan::read(document.to_string().as_bytes(), "the plan").unwrap()
}

fn plan(prior: &[Entry], changed: &[Entry], actions: &[&str]) -> Plan {
    let change = |entry: &Entry| {
        json!({
            "address": entry.address(),
            "mode": entry.mode,
            "deposed": entry.deposed,
            "change": {"actions": actions, "before": entry.attributes},
        })
    };
    read(&json!({
        "format_version": "1.2",
        "variables": {"password": {"value": SECRET}},
        "resource_changes": changed.iter().map(change).collect::<Vec<_>>(),
        "prior_state": shown(prior),
    }))
}

fn effect(plan: &Plan) -> PlanEffect {
    plan.effect_on(&find_scopes(&plan.prior_state, None).unwrap()[0])
}

const UNTOUCHED: PlanEffect = PlanEffect {
    cluster: Fate::Kept,
    guard: Fate::NotInState,
    vpc: Fate::Kept,
    deleted_security_group_ids: std::collections::BTreeSet::new(),
};

#[test]
fn a_full_destroy_deletes_the_whole_scope() {
    let entries = stack_with([guard()]);
    let plan = plan(&entries, &entries, &["delete"]);
    let expected = PlanEffect {
        cluster: Fate::Deleted,
        guard: Fate::Deleted,
        vpc: Fate::Deleted,
        deleted_security_group_ids: ["sg-0c1".into()].into(),
    };
    assert_eq!(effect(&plan), expected);
    assert_eq!(plan.deleted_ids(), plan.prior_state.managed_ids());
    assert!(!plan.is_empty && !plan.errored);
    assert!(!format!("{:?}", plan.prior_state).contains(SECRET));
}

#[test]
fn targeting_a_node_group_leaves_the_scope_alone() {
    let mut targets = stack();
    targets.retain(|entry| entry.resource_type == "aws_eks_node_group");
    assert_eq!(effect(&plan(&stack(), &targets, &["delete"])), UNTOUCHED);
}

#[test]
fn replacing_or_forgetting_is_not_deleting() {
    for actions in [
        &["delete", "create"][..],
        &["create", "delete"],
        &["forget"],
        &["update"],
    ] {
        let plan = plan(&stack(), &stack(), actions);
        assert_eq!(effect(&plan), UNTOUCHED);
        assert!(plan.deleted_ids().is_empty() && !plan.is_empty);
    }
}

#[test]
fn deleting_a_deposed_object_is_not_deleting_its_successor() {
    let old = [nodes().with("id", "sg-01d").deposed(), cluster().deposed()];
    let effect = effect(&plan(&stack_with(old.clone()), &old, &["delete"]));
    assert_eq!(effect.cluster, Fate::Kept);
    assert_eq!(
        Vec::from_iter(effect.deleted_security_group_ids),
        ["sg-01d"]
    );
}

#[test]
fn what_another_state_manages_has_no_fate_here() {
    let effect = effect(&plan(&[nodes()], &[nodes()], &["delete"]));
    assert_eq!(
        (effect.cluster, effect.vpc),
        (Fate::NotInState, Fate::NotInState)
    );
}

#[test]
fn a_plan_is_empty_only_with_no_change_to_resources_or_outputs() {
    assert!(plan(&stack(), &stack(), &["no-op"]).is_empty);
    let mut document = json!({"format_version": "1.2", "planned_values": {}, "errored": true});
    assert!(read(&document).is_empty && read(&document).errored);
    document["output_changes"] = json!({"name": {"actions": ["delete"]}});
    assert!(!read(&document).is_empty);
}

#[test]
fn state_is_not_a_plan() {
    let error = Plan::read(shown(&stack()).to_string().as_bytes(), "x")
        .err()
        .unwrap();
    assert!(format!("{error:#}").contains("it is state, not a plan"));
}
