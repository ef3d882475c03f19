use serde_json::{Value, json};

use super::sample::*;
use crate::state::{FoundScope, State, find_scopes, names_passed_over};

fn only_scope(entries: &[Entry]) -> FoundScope {
    let [scope] = find_scopes(&state(entries), None)
        .unwrap()
        .try_into()
        .unwrap();
    scope
}

/// Each scope as `VPC NAME GROUPS`.
fn outline(entries: &[Entry], cluster_name: Option<&str>) -> Vec<String> {
    let scopes = find_scopes(&state(entries), cluster_name).unwrap();
    let outline = |scope: FoundScope| {
        let name = scope.cluster_name.unwrap_or("-".into());
        let groups = Vec::from_iter(scope.security_group_ids).join(",");
        format!("{} {name} {groups}", scope.vpc_id)
            .trim()
            .to_owned()
    };
    scopes.into_iter().map(outline).collect()
}

fn refusal(entries: &[Entry], cluster_name: Option<&str>) -> String {
    let error = find_scopes(&state(entries), cluster_name).unwrap_err();
    error.to_string()
}

fn tagged(name: &str) -> Entry {
    group(
        &format!("aws_security_group.{name}"),
        &format!("sg-{name}"),
        &[name],
    )
}

#[test]
fn a_cluster_guards_the_managed_groups_that_it_owns_or_uses() {
    let bystander = group("aws_security_group.db", "sg-0db", &[]);
    let entries = stack_with([bystander]);
    assert_eq!(outline(&entries, None), ["vpc-0a1 demo sg-0c1,sg-0c2"]);
    assert!(
        only_scope(&entries)
            .addresses
            .contains(&cluster().address())
    );
}

#[test]
fn a_used_group_is_not_guarded_when_unmanaged_or_another_clusters() {
    assert_eq!(outline(&[cluster()], None), ["vpc-0a1 demo"]);
    let theirs = group("aws_security_group.theirs", "sg-0c2", &["other"]);
    assert_eq!(outline(&[cluster(), theirs], None), ["vpc-0a1 demo"]);
}

#[test]
fn the_state_of_a_failed_destroy_still_has_a_scope() {
    assert_eq!(
        only_scope(&[vpc(), subnet(), nodes()]),
        FoundScope {
            vpc_id: VPC.into(),
            cluster_name: Some("demo".into()),
            security_group_ids: ["sg-0c1".into()].into(),
            region: Some(REGION.into()),
            account_id: Some(ACCOUNT.into()),
            guard: None,
            cluster_created: None,
            addresses: [nodes().address()].into(),
        }
    );
}

#[test]
fn a_guard_lends_exactly_its_own_arguments() {
    let guard = guard().with("keep_tags", json!({"Team": "a"}));
    let scope = only_scope(&stack_with([guard]));
    assert_eq!(Vec::from_iter(scope.security_group_ids), ["sg-0c1"]);
    let stored = scope.guard.unwrap();
    assert_eq!(stored.address, "cleanup_guard.eks");
    assert_eq!(stored.attributes["keep_tags"], json!({"Team": "a"}));
    assert_eq!(stored.attributes.get("mode"), Some(&Value::Null));
}

#[test]
fn a_nameless_guard_takes_its_groups_name_unless_it_has_owner_tags() {
    let nameless = guard().with("cluster_name", Value::Null);
    assert_eq!(
        outline(&[nameless.clone(), nodes()], None),
        ["vpc-0a1 demo sg-0c1"]
    );
    assert!(refusal(std::slice::from_ref(&nameless), None).contains("neither `cluster_name` nor"));

    let rig = |run| {
        nameless
            .clone()
            .key(run)
            .with("owner_tags", json!([{"Run": run}]))
    };
    assert_eq!(
        outline(&[rig(1), rig(2), nodes()], None),
        ["vpc-0a1 - sg-0c1"; 2]
    );
}

#[test]
fn two_guards_of_one_cluster_must_agree() {
    assert_eq!(
        only_scope(&[guard().key(0), guard().key(1)])
            .addresses
            .len(),
        2
    );
    let keeps = guard().with("keep_ids", json!(["sg-1"]));
    assert!(refusal(&[guard().key(0), keeps.clone().key(1)], None).contains("both guard"));

    let current = only_scope(&[guard().deposed(), keeps]).guard.unwrap();
    assert_eq!(current.attributes["keep_ids"], json!(["sg-1"]));
}

#[test]
fn data_sources_outputs_and_weak_tags_yield_nothing() {
    let weak = json!({
        "kubernetes.io/cluster/demo": "shared",
        "kubernetes.io/cluster/upper": "Owned",
        "kubernetes.io/cluster/": "owned",
        "KubernetesCluster": "demo",
    });
    let entries = [
        vpc(),
        cluster().data(),
        nodes().data(),
        nodes().with("tags", weak),
        subnet().with("tags", json!({"kubernetes.io/cluster/demo": "owned"})),
    ];
    assert_eq!(outline(&entries, None), [""; 0]);
    assert!(refusal(&entries, Some("demo")).ends_with("add `--vpc-id` (state has `vpc-0a1`)"));
}

#[test]
fn a_default_tag_counts() {
    let tags = nodes().attributes["tags"].clone();
    let group = nodes().with("tags", Value::Null).with("tags_all", tags);
    assert_eq!(outline(&[group], None), ["vpc-0a1 demo sg-0c1"]);
}

#[test]
fn several_names_in_tags_alone_need_a_choice() {
    let entries = [tagged("a"), tagged("b")];
    assert!(refusal(&entries, None).contains("`a`, `b`; choose one with `--cluster-name`"));
    assert_eq!(outline(&entries, Some("b")), ["vpc-0a1 b sg-b"]);
    for mistyped in ["B", "", "*"] {
        assert!(refusal(&entries, Some(mistyped)).ends_with("it has: `a`, `b`"));
    }
}

#[test]
fn another_name_beside_a_cluster_is_passed_over_until_chosen() {
    let entries = [cluster(), tagged("old")];
    assert_eq!(outline(&entries, None), ["vpc-0a1 demo"]);
    let state = state(&entries);
    let scopes = find_scopes(&state, None).unwrap();
    assert_eq!(Vec::from_iter(names_passed_over(&state, &scopes)), ["old"]);
    assert_eq!(outline(&entries, Some("old")), ["vpc-0a1 old sg-old"]);
}

#[test]
fn an_alias_cannot_be_chosen_to_get_round_its_guard() {
    let entries = [
        guard().with("cluster_aliases", json!(["old"])),
        tagged("old"),
    ];
    assert!(refusal(&entries, Some("old")).ends_with("it has: `demo`"));
}

#[test]
fn a_tag_in_another_vpc_is_a_scope_only_for_another_cluster() {
    let elsewhere = |name| tagged(name).with("vpc_id", "vpc-0a2");
    assert_eq!(
        outline(&[cluster(), elsewhere("demo")], None),
        ["vpc-0a1 demo"]
    );
    assert_eq!(
        outline(&[cluster(), elsewhere("b")], None),
        ["vpc-0a1 demo", "vpc-0a2 b sg-b"]
    );
    assert_eq!(
        outline(&[cluster(), elsewhere("b"), elsewhere("c")], None),
        ["vpc-0a1 demo"]
    );

    let abroad = elsewhere("demo").with("arn", "arn:aws-cn:ec2:cn-north-1:1:security-group/x");
    let scopes = find_scopes(&state(&[cluster(), abroad]), None).unwrap();
    assert_eq!(scopes[1].region.as_deref(), Some("cn-north-1"));
}

#[test]
fn clusters_that_share_a_vpc_keep_their_groups_apart() {
    let entries = [
        cluster(),
        nodes(),
        cluster_in("aws_eks_cluster.b", "demo2", VPC),
        tagged("demo2"),
    ];
    assert_eq!(
        outline(&entries, None),
        ["vpc-0a1 demo sg-0c1", "vpc-0a1 demo2 sg-demo2"]
    );
    assert_eq!(outline(&entries, Some("demo")), ["vpc-0a1 demo sg-0c1"]);
}

#[test]
fn merged_states_give_one_scope_for_one_cluster() {
    let mut merged = State::default();
    for entries in [&[vpc(), nodes()][..], &[cluster()], &[cluster()]] {
        merged.merge(state(entries));
    }
    assert_eq!(
        find_scopes(&merged, None).unwrap(),
        [only_scope(&[nodes(), cluster()])]
    );
    assert!(merged.managed_ids().contains_key(VPC));
}

#[test]
fn a_cluster_whose_creation_failed_is_placed_by_its_subnets() {
    let failed = cluster_in("aws_eks_cluster.this", "demo", "").with("arn", Value::Null);
    assert_eq!(outline(&[failed.clone(), subnet()], None), ["vpc-0a1 demo"]);
    assert!(refusal(&[failed, vpc()], None).contains("does not say which VPC"));
}

#[test]
fn contradictions_are_errors() {
    let other_account = guard().with("account_id", "444455556666");
    assert!(refusal(&[other_account, cluster()], None).contains("is in account 111122223333"));
    let other_region = guard().with("region", "us-east-1");
    assert!(refusal(&[other_region, cluster()], None).contains("is in region eu-west-1"));
    assert!(refusal(&[guard().with("vpc_id", "vpc-*")], None).contains("is not a VPC id"));
    assert!(refusal(&[guard().with("vpc_id", " ")], None).contains("has no `vpc_id`"));
}
