//! Another service's interface is named with its cure, unless state explains that very interface.

use serde_json::{Value, json};

use super::rig::{Rig, assert_says, with_state};
use super::sample::*;
use crate::fake_aws::{Aws, Eks, VPC};
use crate::report::{Voice, ending};
use crate::shell::exit::Exit;

struct Holder {
    description: &'static str,
    interface_type: &'static str,
    resource_type: &'static str,
    /// What state has of the resource that made the interface, which is in `sg-own`.
    own: Value,
    /// The same of another resource of that type.
    other: Value,
    /// What is said of it when state does not have it.
    said: &'static [&'static str],
}

#[rustfmt::skip]
fn holders() -> Vec<Holder> {
    let holder = |description, interface_type, resource_type, [own, other]: [Value; 2], said| Holder { description, interface_type, resource_type, own, other, said };
    let by_id = |prefix: &str| ["a", "b"].map(|it| json!({"id": format!("{prefix}0000000{it}"), "subnet_id": SUBNET, "security_groups": ["sg-own"]}));
    let by_group = |attribute: &str| ["sg-own", "sg-other"].map(|it| json!({"arn": format!("arn:aws:x:::{it}"), attribute: [it]}));
    vec![
        holder("Interface for NAT Gateway nat-0000000a", "nat_gateway", "aws_nat_gateway", by_id("nat-"), &["aws ec2 delete-nat-gateway --nat-gateway-id nat-0000000a"]),
        holder("VPC Endpoint Interface vpce-0000000a", "vpc_endpoint", "aws_vpc_endpoint", by_id("vpce-"), &["aws ec2 delete-vpc-endpoints --vpc-endpoint-ids vpce-0000000a"]),
        holder("EFS mount target for fs-0000000a (fsmt-0000000a)", "efs", "aws_efs_mount_target", by_id("fsmt-"), &["aws efs delete-mount-target --mount-target-id fsmt-0000000a", "The files stay"]),
        holder("Network Interface for Transit Gateway Attachment tgw-attach-0000000a", "transit_gateway", "aws_ec2_transit_gateway_vpc_attachment", by_id("tgw-attach-"), &["--transit-gateway-attachment-id tgw-attach-0000000a", "cuts"]),
        holder("Route 53 Resolver: rslvr-in-0000000a:rni-1", "interface", "aws_route53_resolver_endpoint", by_id("rslvr-in-"), &["--resolver-endpoint-id rslvr-in-0000000a "]),
        holder("ClientVPN Endpoint resource. EndpointID: cvpn-endpoint-0000000a", "interface", "aws_ec2_client_vpn_network_association", ["a", "b"].map(|it| json!({"id": format!("cvpn-assoc-0000000{it}"), "client_vpn_endpoint_id": format!("cvpn-endpoint-0000000{it}")})), &["--client-vpn-endpoint-id cvpn-endpoint-0000000a"]),
        holder("AWS Lambda VPC ENI-resize", "lambda", "aws_lambda_function", ["resize", "crop"].map(|it| json!({"arn": format!("arn:aws:lambda:::function:{it}")})), &["update-function-configuration --function-name resize"]),
        holder("", "ec2_instance_connect_endpoint", "aws_ec2_instance_connect_endpoint", [SUBNET, "subnet-0000000b"].map(|it| json!({"id": "eice-0000000a", "subnet_id": it, "security_group_ids": ["sg-own"]})), &["describe-instance-connect-endpoints"]),
        holder("RDSNetworkInterface", "interface", "aws_db_instance", by_group("vpc_security_group_ids"), &["RDS database", "aws rds describe-db-instances"]),
        holder("ElastiCache sessions-001", "interface", "aws_elasticache_replication_group", by_group("security_group_ids"), &["ElastiCache cluster sessions-001"]),
        holder("arn:aws:ecs:eu-west-1:111122223333:attachment/1", "interface", "aws_ecs_service", ["sg-own", "sg-other"].map(|it| json!({"arn": "arn:aws:ecs:::service/a", "network_configuration": [{"subnets": [SUBNET], "security_groups": [it]}]})), &["ECS task"]),
        holder("", "amp_collector", "aws_prometheus_scraper", ["sg-own", "sg-other"].map(|it| json!({"arn": "arn:aws:aps:::scraper/s-1", "source": [{"eks": [{"subnet_ids": [SUBNET], "security_group_ids": [it]}]}]})), &["Prometheus scraper", "aws amp list-scrapers"]),
    ]
}

/// A gone cluster's network, with one more group. Returns that, and the state that has all this.
fn network_with_group(name: &str) -> (Aws, Eks, String, Vec<Value>) {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let group = aws.group(VPC, name, "");
    let state = [network(), vec![nodes(&demo)]].concat();
    (aws, demo, group, state)
}

#[tokio::test(start_paused = true)]
async fn state_explains_only_the_interface_of_its_own_resource() {
    let mut wrong = Vec::new();
    for holder in holders() {
        let (mut aws, _, group, mut state) = network_with_group("data");
        let id = aws.service_interface(VPC, holder.description, holder.interface_type, &[&group]);
        state.push(resource(
            "aws_security_group.data",
            json!({"id": group, "vpc_id": VPC}),
        ));
        let entry = |address: String, values: &Value| {
            let values = serde_json::from_str(&values.to_string().replace("sg-own", &group));
            resource(&address, values.unwrap())
        };
        // A module that is named like the type does not make its resources of that type.
        let in_module = format!("module.{}.aws_launch_template.this", holder.resource_type);
        let mut alike = holder.own.clone();
        (alike["id"], alike["arn"]) = (Value::Null, Value::Null);
        state.push(entry(in_module, &alike));
        let with = |values: &Value| {
            let entry = entry(format!("{}.this", holder.resource_type), values);
            [state.clone(), vec![entry]].concat()
        };

        let own = with_state(&mut aws, "sweep --yes", &with(&holder.own)).await;
        let other = with_state(&mut aws, "sweep --yes --json", &with(&holder.other)).await;

        let blockers = other.json()["scopes"][0]["blockers"].to_string();
        let is_quiet = own.exit == Exit::CLEAR && own.stderr.is_empty();
        let is_named = blockers.contains(&id) && holder.said.iter().all(|it| blockers.contains(it));
        if !is_quiet || other.exit != Exit::LEFTOVERS || !is_named || !aws.writes().is_empty() {
            wrong.push(format!(
                "{}: {}{blockers}",
                holder.resource_type, own.stderr
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test(start_paused = true)]
async fn of_two_mount_targets_only_the_one_outside_state_is_named() {
    let (mut aws, demo, _, mut state) = network_with_group("default");
    for end in ["a", "b"] {
        let description = format!("EFS mount target for fs-0000000{end} (fsmt-0000000{end})");
        aws.service_interface(VPC, &description, "efs", &[&demo.node_group]);
    }
    state.push(resource(
        "aws_efs_mount_target.a",
        json!({"id": "fsmt-0000000a"}),
    ));

    let sweep = with_state(&mut aws, "sweep --yes", &state).await;

    assert_says(
        &sweep,
        Exit::LEFTOVERS,
        &["--mount-target-id fsmt-0000000b"],
    );
    assert!(!sweep.to_string().contains("fsmt-0000000a"), "{sweep}");
}

#[tokio::test(start_paused = true)]
async fn a_vpc_origin_is_named_by_the_guard_and_by_sweep_unless_state_has_it() {
    let (mut aws, demo, group, mut state) = network_with_group("CloudFront-VPCOrigins-Service-SG");
    aws.service_interface(
        VPC,
        "CloudFront configured ENI",
        "cloudfront_managed",
        &[&group],
    );

    let guard = ending::notices(&aws.sweep(demo.job()).await, Voice::Guard);
    let stray = with_state(&mut aws, "sweep --yes", &state).await;
    let origin = json!({"arn": "arn:aws:cloudfront::111122223333:vpcorigin/vo_1"});
    state.push(resource("aws_cloudfront_vpc_origin.web", origin));
    let own = with_state(&mut aws, "sweep --yes", &state).await;
    state.push(resource(
        "aws_vpc.other",
        json!({"id": "vpc-0bbbbbbbbbbbbbbbb"}),
    ));
    let perhaps_elsewhere = with_state(&mut aws, "sweep --yes", &state).await;

    assert!(
        guard[0]
            .detail
            .to_string()
            .contains("CloudFront VPC origin"),
        "{guard:?}"
    );
    assert_says(
        &stray,
        Exit::LEFTOVERS,
        &["CloudFront VPC origin", "aws cloudfront list-vpc-origins"],
    );
    assert!(own.exit == Exit::CLEAR && own.stderr.is_empty(), "{own}");
    assert_says(
        &perhaps_elsewhere,
        Exit::LEFTOVERS,
        &["CloudFront VPC origin"],
    );
}

#[tokio::test(start_paused = true)]
async fn a_firewalls_endpoint_goes_with_its_firewall() {
    let (mut aws, _, _, mut state) = network_with_group("default");
    let (endpoint, arn) = (
        aws.endpoint(VPC, "vpce-svc-1"),
        "arn:aws:network-firewall:::firewall/edge",
    );
    aws.tag(&endpoint, "AWSNetworkFirewallManaged", "true");
    aws.tag(&endpoint, "Firewall", arn);
    let description = format!("VPC Endpoint Interface {endpoint}");
    aws.service_interface(VPC, &description, "gateway_load_balancer_endpoint", &[]);

    let stray = with_state(&mut aws, "sweep --yes", &state).await;
    state.push(resource(
        "aws_networkfirewall_firewall.edge",
        json!({"arn": arn}),
    ));
    let own = with_state(&mut aws, "sweep --yes", &state).await;

    assert_says(
        &stray,
        Exit::LEFTOVERS,
        &["Network Firewall", "aws network-firewall list-firewalls"],
    );
    assert!(
        !stray.to_string().contains("delete-vpc-endpoints"),
        "{stray}"
    );
    assert!(own.exit == Exit::CLEAR && own.stderr.is_empty(), "{own}");
}

#[tokio::test(start_paused = true)]
async fn a_scraper_on_the_clusters_group_is_not_waited_for_as_a_fargate_pod() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.service_interface(VPC, "", "amp_collector", &[&demo.cluster_group]);
    aws.delete_cluster_now(&demo);

    let sweep = Rig::new()
        .run(&mut aws, &format!("sweep --yes {}", flags(&demo)))
        .await;

    assert_says(&sweep, Exit::LEFTOVERS, &["Prometheus scraper"]);
    assert!(aws.now < 30.0, "it waited for {} s", aws.now);
}
