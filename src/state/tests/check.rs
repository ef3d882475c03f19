use std::collections::BTreeSet;

use serde_json::json;

use super::sample::*;
use crate::state::guard_block::Reference;
use crate::state::{Fault, GuardBlock, WiringCheck, check};

const NODES: &str = "module.eks.aws_security_group.node";
const SUBNETS: &str = "module.vpc.aws_subnet.private";
const CLUSTER: &str = "module.eks.aws_eks_cluster.this";

fn finding(entries: &[Entry]) -> WiringCheck {
    let [finding] = check(&state(entries), None).unwrap().try_into().unwrap();
    finding
}

fn set(addresses: &[&str]) -> BTreeSet<String> {
    addresses.iter().map(|address| (*address).into()).collect()
}

fn known(expression: &str) -> Reference {
    Reference {
        expression: expression.into(),
        needs_output_for: None,
    }
}

fn well_wired() -> Entry {
    guard().after(&[NODES, SUBNETS])
}

#[test]
fn the_documented_wiring_has_no_problem() {
    assert_eq!(finding(&stack_with([well_wired()])).problems, [].into());
}

#[test]
fn a_cluster_with_no_guard_gets_the_documented_block() {
    let finding = finding(&stack());
    assert_eq!(finding.scope.vpc_id, VPC);
    assert_eq!(finding.problems, [(Fault::NoGuard, [].into())].into());
    assert_eq!(
        finding.block,
        GuardBlock {
            module: None,
            vpc_id: "module.vpc.vpc_id".into(),
            out_of_reach: set(&[]),
            cluster_name: None,
            security_group_ids: vec![known("module.eks.node_security_group_id")],
            depends_on: set(&["module.vpc"]),
        }
    );
}

#[test]
fn a_guard_behind_the_cluster_or_its_nodes_is_found() {
    for blocker in [CLUSTER, "module.eks.module.group.aws_eks_node_group.this"] {
        let problems = finding(&stack_with([well_wired().after(&[blocker])])).problems;
        let addresses = set(&[blocker]);
        assert_eq!(problems, [(Fault::BehindCluster, addresses)].into());
    }
}

#[test]
fn a_cluster_that_depends_on_its_guard_is_found() {
    let entries = [well_wired(), cluster().after(&["cleanup_guard.eks"])];
    let addresses = set(&[CLUSTER]);
    assert_eq!(
        finding(&entries).problems,
        [(Fault::ClusterDependsOnGuard, addresses)].into()
    );
}

#[test]
fn what_does_not_wait_for_the_guard_is_listed() {
    let gateway = entry(
        "aws_internet_gateway.main",
        json!({"id": "igw-1", "vpc_id": VPC}),
    );
    let elsewhere = entry(
        "aws_subnet.other",
        json!({"id": "subnet-2", "vpc_id": "vpc-0a2"}),
    );
    assert_eq!(
        finding(&stack_with([guard(), gateway, elsewhere])).problems,
        [
            (Fault::SecurityGroupsNotHeld, set(&[NODES])),
            (
                Fault::NetworkNotHeld,
                set(&["aws_internet_gateway.main", SUBNETS])
            ),
        ]
        .into()
    );
}

#[test]
fn a_group_made_after_the_cluster_is_not_asked_for() {
    let late = group("aws_security_group.late", "sg-0c3", &["demo"]).after(&[CLUSTER]);
    let finding = finding(&stack_with([well_wired(), late]));
    assert_eq!(finding.problems, [].into());
    assert_eq!(finding.block.security_group_ids.len(), 1);
}

#[test]
fn a_network_in_another_state_cannot_be_depended_on() {
    let mut merged = state(&[vpc(), subnet()]);
    merged.merge(state(&[nodes(), cluster(), guard().after(&[NODES])]));
    let finding = &check(&merged, None).unwrap()[0];
    assert_eq!(finding.problems, [].into());
    assert_eq!(finding.block.module, None);
    assert_eq!(finding.block.vpc_id, format!("{VPC:?}"));
    assert_eq!(finding.block.depends_on, set(&[]));
}

#[test]
fn the_block_goes_into_the_module_that_holds_the_stack() {
    let mut entries = stack();
    for entry in entries.iter_mut().filter(|entry| !entry.module.is_empty()) {
        entry.module = format!("module.env[\"a.b\"].{}", entry.module);
    }
    let expected = GuardBlock {
        module: Some("module.env[\"a.b\"]".into()),
        ..finding(&stack()).block
    };
    assert_eq!(finding(&entries).block, expected);
}

#[test]
fn plain_resources_are_referred_to_directly() {
    let entries = [
        entry("aws_vpc.main", vpc().attributes),
        entry("aws_subnet.private", subnet().attributes).key("a"),
        group("aws_security_group.control", "sg-0c2", &[]).key(0),
        cluster_in("aws_eks_cluster.main", "demo", VPC),
    ];
    assert_eq!(
        finding(&entries).block,
        GuardBlock {
            module: None,
            vpc_id: "aws_vpc.main.id".into(),
            out_of_reach: set(&[]),
            cluster_name: Some("\"demo\"".into()),
            security_group_ids: vec![known("aws_security_group.control[0].id")],
            depends_on: set(&["aws_subnet.private"]),
        }
    );
}

#[test]
fn an_unknown_module_is_asked_for_an_output_and_never_depended_on_with_its_cluster() {
    let entries = [
        vpc(),
        entry("module.k8s.aws_subnet.pods", subnet().attributes),
        group("module.k8s.aws_security_group.node", "sg-0c1", &["demo"]),
        cluster_in("module.k8s.aws_eks_cluster.main", "demo", VPC),
    ];
    let block = finding(&entries).block;
    let expected = Reference {
        expression: "\"sg-0c1\"".into(),
        needs_output_for: Some("module.k8s.aws_security_group.node".into()),
    };
    assert_eq!(block.security_group_ids, [expected]);
    assert_eq!(block.depends_on, set(&[]));
}

#[test]
fn the_way_out_of_the_vpc_waits_for_the_guard() {
    let way_out = || {
        [
            (
                "aws_nat_gateway.this",
                json!({"id": "nat-0000000a", "subnet_id": subnet().attributes["id"], "allocation_id": "eipalloc-1"}),
            ),
            (
                "aws_route_table.private",
                json!({"id": "rtb-0000000a", "vpc_id": VPC}),
            ),
            (
                "aws_route.out",
                json!({"id": "r-rtb-0000000a1080289494", "route_table_id": "rtb-0000000a"}),
            ),
            (
                "aws_route_table_association.private",
                json!({"id": "rtbassoc-0000000a", "route_table_id": "rtb-0000000a"}),
            ),
        ]
    };
    let addresses = way_out().map(|(address, _)| address);
    let with = |guard| {
        let elsewhere = entry(
            "aws_route.other",
            json!({"id": "r-rtb-0000000b1", "route_table_id": "rtb-0000000b"}),
        );
        let plain = way_out().map(|(address, attributes)| entry(address, attributes));
        finding(&Vec::from_iter(
            stack_with([guard, elsewhere]).into_iter().chain(plain),
        ))
    };

    let unwired = with(well_wired());

    assert_eq!(
        unwired.problems,
        [(Fault::NetworkNotHeld, set(&addresses))].into()
    );
    assert_eq!(
        unwired.block.depends_on,
        &set(&addresses) | &set(&["module.vpc"])
    );
    assert_eq!(with(well_wired().after(&addresses)).problems, [].into());
}

#[test]
fn a_vpc_with_no_known_output_is_reached_through_a_group_or_by_its_id() {
    let network = || {
        [
            entry("module.net.aws_vpc.main", vpc().attributes),
            entry("module.subnets.aws_subnet.a", subnet().attributes),
        ]
    };
    let in_root = group("aws_security_group.nodes", "sg-0c1", &["demo"]);
    for (group, vpc_id) in [
        (nodes(), format!("{VPC:?}")),
        (in_root, "aws_security_group.nodes.vpc_id".to_owned()),
    ] {
        let block = finding(&Vec::from_iter(
            network().into_iter().chain([cluster(), group]),
        ))
        .block;
        assert_eq!(
            (block.vpc_id, block.depends_on),
            (vpc_id, set(&["module.subnets"]))
        );
    }
}
