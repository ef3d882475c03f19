"""Filters, pages, and replies that a strict parser can read."""

from datetime import datetime
from xml.etree import ElementTree

import pytest


def ids(ec2, *filters):
    found = ec2.describe_network_interfaces(Filters=list(filters))["NetworkInterfaces"]
    return {each["NetworkInterfaceId"] for each in found}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["a*"], {"a", "ab", "abc", "a*"}),
        (["a?"], {"a", "ab", "a*"}),
        (["a\\*"], {"a*"}),
        (["ab", "A"], {"ab"}),
        (["a."], set()),
        ([], {"a", "ab", "abc", "a*", "<&>"}),
    ],
)
def test_filter_values_are_patterns_and_none_matches_all(aws, ec2, stack, values, expected):
    aws.seed.primary_interface(stack)
    made = {
        name: aws.seed.primary_interface(stack, tags={"run": name})
        for name in ("a", "ab", "abc", "a*", "<&>")
    }
    assert ids(ec2, {"Name": "tag:run", "Values": values}) == {made[name] for name in expected}


def test_all_filters_must_match(aws, ec2, stack):
    tagged = aws.seed.cni_interface(stack)
    aws.seed.cni_interface(stack, marks="no_cluster")
    aws.seed.cni_interface(aws.seed.stack("other"))
    in_vpc = {"Name": "vpc-id", "Values": [stack.vpc_id]}
    assert ids(ec2, in_vpc, {"Name": "tag-key", "Values": ["eks:eni:owner"]}) == {tagged}


def test_any_of_a_filters_tag_keys_will_do(aws, ec2, stack):
    made = {key: aws.seed.primary_interface(stack, tags={key: "1"}) for key in "abc"}
    assert ids(ec2, {"Name": "tag-key", "Values": ["a", "c", "absent"]}) == {made["a"], made["c"]}


def test_bad_listings_are_refused(aws, ec2, stack, product, refused):
    interface = aws.seed.cni_interface(stack)
    assert ids(ec2, {"Name": "network-interface-id", "Values": [interface] * 200}) == {interface}
    with refused("FilterLimitExceeded", "is 200"):
        ids(ec2, *[{"Name": "network-interface-id", "Values": [interface] * 101}] * 2)
    with refused("InvalidParameterValue", "The filter 'vpc-id' is invalid"):
        ec2.describe_security_group_rules(Filters=[{"Name": "vpc-id", "Values": [stack.vpc_id]}])
    with refused("InvalidNetworkInterfaceID.NotFound"):
        ec2.describe_network_interfaces(NetworkInterfaceIds=[interface, "eni-0123456789abcdef0"])
    with refused("InvalidParameterCombination"):
        ec2.describe_network_interfaces(NetworkInterfaceIds=[interface], MaxResults=5)
    with refused("InvalidPaginationToken"):
        ec2.describe_network_interfaces(NextToken="made-up")
    with refused("InvalidParameterValue"):
        product("ec2").describe_launch_templates(MaxResults=1000)


@pytest.mark.parametrize(
    ("service", "action", "key", "make"),
    [
        ("ec2", "describe_network_interfaces", "NetworkInterfaces", "cni_interface"),
        ("ec2", "describe_instances", "Reservations", "instance"),
        ("ec2", "describe_launch_templates", "LaunchTemplates", "karpenter_launch_template"),
        ("ec2", "describe_vpc_endpoints", "VpcEndpoints", "gateway_endpoint"),
        ("ec2", "describe_nat_gateways", "NatGateways", "nat_gateway"),
        ("elb", "describe_load_balancers", "LoadBalancerDescriptions", "classic_balancer"),
        ("elbv2", "describe_load_balancers", "LoadBalancers", "controller_balancer"),
        ("elbv2", "describe_target_groups", "TargetGroups", "controller_target_group"),
        ("iam", "list_instance_profiles", "InstanceProfiles", "karpenter_instance_profile"),
    ],
)
def test_pages_can_be_short_or_empty(aws, stack, service, action, key, make):
    for _ in range(3):
        getattr(aws.seed, make)(stack)
    aws.configure(page_size=2, empty_pages=True)
    pages = aws.client(service).get_paginator(action).paginate(PaginationConfig={"PageSize": 50})
    assert [len(page[key]) for page in pages] == [0, 2, 0, 1]


def test_ec2_does_not_page_without_max_results(aws, ec2, stack):
    made = {aws.seed.cni_interface(stack) for _ in range(2)}
    aws.configure(page_size=1, empty_pages=True)
    assert ids(ec2) == made


def check_scalars(element, shape):
    """Reads as the Rust SDK does, which unlike boto3 refuses `True` or an empty number."""
    if shape.type_name == "structure":
        members = {each.serialization.get("name", key): each for key, each in shape.members.items()}
        for child in element:
            if (name := local_name(child)) != "requestId":
                check_scalars(child, members[name])
    elif shape.type_name == "list":
        for child in element:
            assert local_name(child) == shape.member.serialization.get("name", "member")
            check_scalars(child, shape.member)
    elif shape.type_name == "boolean":
        assert element.text in ("true", "false")
    elif shape.type_name in ("integer", "long"):
        assert element.text.lstrip("-").isdigit()
    elif shape.type_name == "timestamp":
        assert datetime.fromisoformat(element.text).tzinfo


def local_name(element):
    return element.tag.rpartition("}")[2]


def test_every_xml_reply_fits_its_model(aws, ec2, stack, product):
    aws.configure(instance_shutdown=0)
    seed = aws.seed
    seed.live_cluster(stack)
    seed.csi_volume(stack)
    seed.kops_scaling_group(stack)
    seed.key_pair("rig", tags={"run": "1"})
    profile = {"InstanceProfileName": seed.karpenter_instance_profile(stack)}
    node = seed.karpenter_instance(stack, profile=profile["InstanceProfileName"])
    classic, network = seed.classic_balancer(stack), seed.controller_balancer(stack, "network")
    seed.endpoint_service(network)
    seed.gateway_endpoint(stack)
    endpoint = seed.guardduty_endpoint(stack)
    nat = seed.nat_gateway(stack, {"Name": "a"}, seed.elastic_ip({"Name": "a"}))
    empty = seed.stack("empty")
    ec2.delete_security_group(GroupId=empty.node_security_group_id)
    ec2.delete_subnet(SubnetId=empty.subnet_ids[1])
    gateway = {"InternetGatewayId": empty.internet_gateway_id}
    group = {"TargetGroupArn": network.target_group_arns[0]}
    aws.client("elbv2").register_targets(**group, Targets=[{"Id": node}])
    listings = "vpcs subnets internet_gateways network_interfaces instances security_groups "
    listings += "security_group_rules launch_templates volumes key_pairs "
    listings += "nat_gateways addresses route_tables network_acls egress_only_internet_gateways "
    listings += "vpc_endpoints vpc_endpoint_service_configurations regions"
    calls = {
        "ec2": {
            "terminate_instances": {"InstanceIds": [seed.instance(stack)]},
            **{f"describe_{name}": {} for name in listings.split()},
            "describe_instance_attribute": {
                "InstanceId": node,
                "Attribute": "disableApiTermination",
            },
            "revoke_security_group_ingress": {
                "GroupId": stack.node_security_group_id,
                "SecurityGroupRuleIds": classic.rule_ids,
            },
            "delete_launch_template": {"LaunchTemplateId": seed.karpenter_launch_template(stack)},
            "delete_key_pair": {"KeyPairId": seed.key_pair("spare")},
            "delete_nat_gateway": {"NatGatewayId": nat.id},
            "delete_vpc_endpoints": {"VpcEndpointIds": [endpoint.id, "vpce-0123456789abcdef0"]},
            "release_address": {"AllocationId": seed.elastic_ip()},
            "detach_internet_gateway": gateway | {"VpcId": empty.vpc_id},
            "delete_internet_gateway": gateway,
            "delete_egress_only_internet_gateway": {
                "EgressOnlyInternetGatewayId": seed.egress_only_gateway(empty)
            },
            "delete_subnet": {"SubnetId": empty.subnet_ids[0]},
            "delete_route_table": {"RouteTableId": seed.route_table(empty)},
            "delete_network_acl": {"NetworkAclId": seed.network_acl(empty)},
            "delete_vpc": {"VpcId": empty.vpc_id},
        },
        "elb": {
            "describe_load_balancers": {},
            "describe_tags": {"LoadBalancerNames": [classic.name]},
            "describe_instance_health": {"LoadBalancerName": classic.name},
            "delete_load_balancer": {"LoadBalancerName": classic.name},
        },
        "elbv2": {
            "describe_load_balancers": {},
            "describe_target_groups": {},
            "describe_tags": {"ResourceArns": [network.id]},
            "describe_target_health": group,
            "describe_load_balancer_attributes": {"LoadBalancerArn": network.id},
        },
        "iam": {
            "list_instance_profiles": {},
            "get_instance_profile": profile,
            "list_instance_profile_tags": profile,
        },
        "autoscaling": {"describe_auto_scaling_groups": {}},
        "sts": {"get_caller_identity": {}},
    }
    checked = []

    def check(http_response, model, **_):
        root = ElementTree.fromstring(http_response.content)
        assert local_name(root) == f"{model.name}Response"
        if model.service_model.protocol != "ec2":
            root = root[0]
            assert local_name(root) == f"{model.name}Result"
        if model.output_shape:
            check_scalars(root, model.output_shape)
        checked.append(model.name)

    for service, actions in calls.items():
        client = product(service)
        client.meta.events.register("after-call", check)
        for action, parameters in actions.items():
            getattr(client, action)(**parameters)
    assert len(checked) == sum(map(len, calls.values()))
