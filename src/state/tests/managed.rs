use serde_json::{Value, json};

use super::sample::*;

fn ids_of(resource_type: &str, attributes: Value) -> Vec<String> {
    let entry = entry(&format!("{resource_type}.x"), attributes);
    state(&[entry]).managed_ids().into_keys().collect()
}

#[test]
fn a_resource_is_known_by_its_own_id_and_arn_but_not_by_those_it_mentions() {
    let balancer = json!({"id": "arn:lb", "arn": "arn:lb", "name": "web", "vpc_id": VPC});
    assert_eq!(ids_of("aws_lb", balancer), ["arn:lb"]);
    assert_eq!(
        ids_of("aws_eks_cluster", cluster().attributes),
        ["arn:aws:eks:eu-west-1:111122223333:cluster/demo"]
    );
    let rule =
        json!({"id": "sgrule-1", "security_group_rule_id": "sgr-1", "security_group_id": "sg-1"});
    assert_eq!(ids_of("aws_security_group_rule", rule), ["sgr-1"]);
    let request = json!({"id": "sir-x", "spot_instance_id": "i-1"});
    assert_eq!(ids_of("aws_spot_instance_request", request), ["i-1"]);
}

#[test]
fn only_kinds_that_aws_calls_by_name_are_known_by_name() {
    let named = json!({"id": "web", "name": "web"});
    assert_eq!(ids_of("aws_elb", named.clone()), ["web"]);
    assert_eq!(ids_of("aws_iam_instance_profile", named.clone()), ["web"]);
    assert_eq!(ids_of("aws_iam_role", named), [""; 0]);
    let pair = json!({"id": "ci", "key_name": "ci", "key_pair_id": "key-1"});
    assert_eq!(ids_of("aws_key_pair", pair), ["ci", "key-1"]);
    assert_eq!(
        ids_of("aws_instance", json!({"id": "i-1", "key_name": "ci"})),
        ["i-1"]
    );
}

#[test]
fn a_borrowed_id_spares_nothing() {
    for (resource_type, id) in [
        ("aws_ec2_tag", "sg-0e1,Team"),
        ("aws_ec2_instance_state", "i-1"),
        (
            "aws_network_interface_sg_attachment",
            "sg-1_eni-0123456789abcdef0",
        ),
        ("aws_lb_target_group_attachment", "arn:tg-2026"),
        ("aws_vpc_security_group_rules_exclusive", "sg-1"),
        ("terraform_data", "sg-1"),
    ] {
        assert_eq!(
            ids_of(resource_type, json!({"id": id})),
            [""; 0],
            "{resource_type}"
        );
    }
}

#[test]
fn an_unfamiliar_type_is_spared_without_taking_the_owners_address() {
    assert_eq!(
        ids_of("aws_something_new", json!({"id": "eni-1"})),
        ["eni-1"]
    );
    assert_eq!(
        ids_of("awscc_ec2_volume", json!({"id": "vol-1"})),
        ["vol-1"]
    );
    let attachment = json!({"id": "tgw-attach-1"});
    assert_eq!(
        ids_of("aws_ec2_transit_gateway_vpc_attachment", attachment),
        ["tgw-attach-1"]
    );
    for module in ["module.a", "module.z"] {
        let other = entry(&format!("{module}.aws_new.x"), json!({"id": "sg-0c1"}));
        assert_eq!(
            state(&[other, nodes()]).managed_ids()["sg-0c1"],
            nodes().address()
        );
    }
}

#[test]
fn deposed_objects_are_spared_and_data_sources_are_not() {
    let old = nodes().with("id", "sg-01d").deposed();
    let looked_up = group("aws_security_group.theirs", "sg-0d1", &[]).data();
    let ids = state(&[nodes(), old, looked_up]).managed_ids();
    assert_eq!(ids["sg-01d"], "module.eks.aws_security_group.node[0]");
    assert!(!ids.contains_key("sg-0d1"));
}

#[test]
fn only_managed_kubernetes_entries_are_pruned() {
    let object = |address| entry(address, json!({"id": "default/web"}));
    let entries = stack_with([
        object("helm_release.ingress"),
        object("helm_release.ingress").deposed(),
        object("module.apps[\"a.b\"].kubernetes_service_v1.web").key(2),
        object("kubectl_manifest.this").key("a \"b\"\\\n${c} %{d} $e é\u{1b}"),
        object("kubernetes_service.looked_up").data(),
        object("azurerm_kubernetes_cluster.other"),
        object("module.kubernetes_addons.aws_iam_role.helm_release"),
    ]);
    assert_eq!(
        state(&entries).kubernetes_addresses(),
        [
            "helm_release.ingress",
            r#"kubectl_manifest.this["a \"b\"\\\n$${c} %%{d} $e é\u001b"]"#,
            r#"module.apps["a.b"].kubernetes_service_v1.web[2]"#,
        ]
    );
}

#[test]
fn resources_that_share_an_address_keep_their_own_ties() {
    let gateway = |subnet| entry("aws_nat_gateway.this", json!({"subnet_id": subnet}));
    let mut merged = state(&[gateway("subnet-0a"), gateway("subnet-0b").deposed()]);
    merged.merge(state(&[gateway("subnet-0c")]));

    let ties = merged.managed().ties.into_iter();

    assert_eq!(
        Vec::from_iter(ties.map(|(_, ids)| Vec::from_iter(ids))),
        [["subnet-0a"], ["subnet-0b"], ["subnet-0c"]]
    );
}
