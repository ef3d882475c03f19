//! States and plans that describe the in-memory AWS.

use serde_json::{Value, json};

use crate::fake_aws::{ACCOUNT, Aws, Eks, REGION, VPC};

pub const CLUSTER: &str = "module.eks.aws_eks_cluster.this";
pub const NODES: &str = "module.eks.aws_security_group.node";
pub const NETWORK: &str = "module.vpc.aws_vpc.this";
pub const GUARD: &str = "cleanup_guard.eks";
pub const SUBNET: &str = "subnet-0aaaaaaaaaaaaaaaa";
pub const GATEWAY: &str = "igw-0aaaaaaaaaaaaaaaa";

/// A cluster that is gone, and what it usually leaves.
pub fn used_cluster(aws: &mut Aws) -> Eks {
    let demo = aws.gone_cluster("demo");
    aws.leaked_interface(&demo);
    aws.classic_service(&demo, "web");
    aws.ingress(&demo, "shop");
    demo
}

pub fn flags(eks: &Eks) -> String {
    format!(
        "--vpc-id {} --cluster-name {} --security-group-id {}",
        eks.vpc, eks.name, eks.node_group
    )
}

pub fn resource(address: &str, values: Value) -> Value {
    let mut parts = address.rsplit('.');
    json!({"address": address, "mode": "managed", "name": parts.next(), "type": parts.next(), "values": values})
}

pub fn vpc(eks: &Eks) -> Value {
    resource(NETWORK, json!({"id": eks.vpc}))
}

/// What most failed destroys leave in state.
pub fn network() -> Vec<Value> {
    let arn = format!("arn:aws:ec2:{REGION}:{ACCOUNT}:vpc/{VPC}");
    vec![
        resource(NETWORK, json!({"id": VPC, "arn": arn})),
        resource(
            "module.vpc.aws_subnet.private",
            json!({"id": SUBNET, "vpc_id": VPC}),
        ),
        resource(
            "module.vpc.aws_internet_gateway.this",
            json!({"id": GATEWAY, "vpc_id": VPC}),
        ),
    ]
}

pub fn nodes(eks: &Eks) -> Value {
    let arn = format!(
        "arn:aws:ec2:{REGION}:{ACCOUNT}:security-group/{}",
        eks.node_group
    );
    resource(
        NODES,
        json!({"id": eks.node_group, "arn": arn, "vpc_id": eks.vpc, "tags": {eks.key(): "owned"}}),
    )
}

pub fn cluster(eks: &Eks) -> Value {
    let arn = format!("arn:aws:eks:{REGION}:{ACCOUNT}:cluster/{}", eks.name);
    resource(
        CLUSTER,
        json!({"name": eks.name, "arn": arn, "vpc_config": [{"vpc_id": eks.vpc}]}),
    )
}

pub fn guard(eks: &Eks, mut arguments: Value) -> Value {
    arguments["vpc_id"] = json!(eks.vpc);
    arguments["cluster_name"] = json!(eks.name);
    arguments["security_group_ids"] = json!([eks.node_group]);
    arguments["region"] = json!(REGION);
    arguments["account_id"] = json!(ACCOUNT);
    resource(GUARD, arguments)
}

pub fn at(address: &str, mut resource: Value) -> Value {
    resource["address"] = json!(address);
    resource
}

/// As `show -json` prints it.
pub fn state(resources: &[Value]) -> Value {
    json!({"format_version": "1.0", "terraform_version": "1.9.0", "values": {"root_module": {"resources": resources}}})
}

pub fn plan_document(resources: &[Value], deleted: &[&str]) -> Value {
    let change =
        |address| json!({"address": address, "mode": "managed", "change": {"actions": ["delete"]}});
    let changes = Vec::from_iter(deleted.iter().map(change));
    json!({"format_version": "1.2", "resource_changes": changes, "prior_state": state(resources)})
}

/// As `state pull` prints it. A resource's `alias` is that of its provider.
pub fn raw_state(resources: &[Value]) -> Value {
    let raw = |it: &Value| {
        let own = format!(
            ".{}.{}",
            it["type"].as_str().unwrap(),
            it["name"].as_str().unwrap()
        );
        json!({
            "module": it["address"].as_str().unwrap().strip_suffix(&own), "mode": "managed", "type": it["type"], "name": it["name"],
            "provider": format!("provider[\"any\"]{}", it["alias"].as_str().unwrap_or_default()),
            "instances": [{"attributes": it["values"], "dependencies": it["depends_on"]}],
        })
    };
    json!({"version": 4, "serial": 1, "lineage": "a", "resources": Vec::from_iter(resources.iter().map(raw))})
}
