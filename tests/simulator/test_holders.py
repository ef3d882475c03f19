"""What else holds a VPC, a subnet, a group, a cluster or an instance, and what frees it."""

import pytest

from simulator import Stack

HELD = "DependencyViolation"


def where(name, *values):
    return [{"Name": name, "Values": list(values)}]


@pytest.fixture
def bare(ec2):
    """A VPC with nothing in it."""
    return Stack("demo", ec2.create_vpc(CidrBlock="10.1.0.0/16")["Vpc"]["VpcId"], [], "")


@pytest.mark.parametrize(
    ("kind", "call", "parameter"),
    [
        ("route_table", "delete_route_table", "RouteTableId"),
        ("network_acl", "delete_network_acl", "NetworkAclId"),
        (
            "egress_only_gateway",
            "delete_egress_only_internet_gateway",
            "EgressOnlyInternetGatewayId",
        ),
        ("carrier_gateway", "delete_carrier_gateway", "CarrierGatewayId"),
        ("peering", "reject_vpc_peering_connection", "VpcPeeringConnectionId"),
    ],
)
def test_it_holds_its_vpc_until_it_is_gone(aws, ec2, bare, refused, kind, call, parameter):
    holder = getattr(aws.seed, kind)(bare)
    assert aws.remaining() == {bare.vpc_id: "vpc", holder: kind}
    with refused(HELD):
        ec2.delete_vpc(VpcId=bare.vpc_id)

    getattr(ec2, call)(**{parameter: holder})

    ec2.delete_vpc(VpcId=bare.vpc_id)
    assert aws.remaining() == {}
    assert ec2.describe_network_acls()["NetworkAcls"] == []


def test_a_detached_vpn_gateway_is_still_listed_and_holds_nothing(aws, ec2, bare, refused):
    gateway = aws.seed.vpn_gateway(bare)
    with refused(HELD):
        ec2.delete_vpc(VpcId=bare.vpc_id)

    ec2.detach_vpn_gateway(VpnGatewayId=gateway, VpcId=bare.vpc_id)

    listed = ec2.describe_vpn_gateways(Filters=where("attachment.vpc-id", bare.vpc_id))
    [found] = listed["VpnGateways"]
    assert found["VpcAttachments"] == [{"VpcId": bare.vpc_id, "State": "detached"}]
    ec2.delete_vpc(VpcId=bare.vpc_id)
    assert aws.remaining() == {gateway: "vpn_gateway"}


def test_an_active_or_outgoing_peering_goes_with_its_vpc(aws, ec2, bare):
    aws.seed.peering(bare, active=True)
    aws.seed.peering(bare, outgoing=True)

    ec2.delete_vpc(VpcId=bare.vpc_id)

    listed = ec2.describe_vpc_peering_connections()["VpcPeeringConnections"]
    assert [each["Status"]["Code"] for each in listed] == ["deleted", "deleted"]


def test_another_accounts_request_cannot_be_deleted(aws, ec2, bare, refused):
    request = aws.seed.peering(bare)

    with refused("OperationNotPermitted"):
        ec2.delete_vpc_peering_connection(VpcPeeringConnectionId=request)

    [found] = ec2.describe_vpc_peering_connections()["VpcPeeringConnections"]
    assert found["Status"]["Code"] == "pending-acceptance"
    assert found["AccepterVpcInfo"]["OwnerId"] == aws.account_id
    assert found["RequesterVpcInfo"]["OwnerId"] != aws.account_id


@pytest.mark.parametrize(
    ("kind", "call", "noun", "id_filter", "vpc_filter"),
    [
        ("network_acl", "network_acls", "NetworkAcl", "network-acl-id", "vpc-id"),
        ("carrier_gateway", "carrier_gateways", "CarrierGateway", "carrier-gateway-id", "vpc-id"),
        ("vpn_gateway", "vpn_gateways", "VpnGateway", "vpn-gateway-id", "attachment.vpc-id"),
        (
            "peering",
            "vpc_peering_connections",
            "VpcPeeringConnection",
            "vpc-peering-connection-id",
            "accepter-vpc-info.vpc-id",
        ),
    ],
)
def test_it_is_listed_by_filter(aws, ec2, stack, bare, kind, call, noun, id_filter, vpc_filter):
    own = getattr(aws.seed, kind)(stack, tags={"Name": "own"})
    getattr(aws.seed, kind)(bare)

    def listed(name, value):
        found = getattr(ec2, f"describe_{call}")(Filters=where(name, value))[f"{noun}s"]
        return [(each[f"{noun}Id"], each["Tags"]) for each in found if not each.get("IsDefault")]

    expected = [(own, [{"Key": "Name", "Value": "own"}])]
    assert listed(vpc_filter, stack.vpc_id) == listed(id_filter, own) == expected


def test_egress_only_gateways_come_in_pages_and_have_no_filter_for_a_vpc(aws, ec2, bare, refused):
    aws.configure(page_size=1)
    made = {aws.seed.egress_only_gateway(bare) for _ in range(2)}
    describe = ec2.describe_egress_only_internet_gateways

    first = describe(MaxResults=255)
    second = describe(MaxResults=255, NextToken=first["NextToken"])

    found = first["EgressOnlyInternetGateways"] + second["EgressOnlyInternetGateways"]
    assert {each["EgressOnlyInternetGatewayId"] for each in found} == made
    assert found[0]["Attachments"] == [{"State": "attached", "VpcId": bare.vpc_id}]
    for wrong in ({"MaxResults": 256}, {"Filters": where("attachment.vpc-id", bare.vpc_id)}):
        with refused("InvalidParameterValue"):
            describe(**wrong)


def test_a_subnet_holds_its_table_and_acl_until_it_is_deleted(aws, ec2, stack, refused):
    subnet = stack.subnet_ids[0]
    table, acl = aws.seed.route_table(stack, subnet), aws.seed.network_acl(stack, subnet)
    tables = ec2.describe_route_tables(Filters=where("association.subnet-id", subnet))
    acls = ec2.describe_network_acls(Filters=where("vpc-id", stack.vpc_id))["NetworkAcls"]
    assert [each["RouteTableId"] for each in tables["RouteTables"]] == [table]
    assert {each["IsDefault"]: each["Associations"][0]["SubnetId"] for each in acls} == {
        False: subnet,
        True: stack.subnet_ids[1],
    }
    with refused(HELD):
        ec2.delete_route_table(RouteTableId=table)
    with refused(HELD):
        ec2.delete_network_acl(NetworkAclId=acl)

    ec2.delete_subnet(SubnetId=subnet)

    ec2.delete_route_table(RouteTableId=table)
    ec2.delete_network_acl(NetworkAclId=acl)


def test_an_association_with_another_vpc_holds_a_group(aws, ec2, stack, bare, refused):
    group = stack.node_security_group_id
    association = aws.seed.group_association(group, bare.vpc_id)
    assert aws.remaining()[association] == "group_association"
    listed = ec2.describe_security_group_vpc_associations(
        Filters=where("group-id", group), MaxResults=1000
    )
    [found] = listed["SecurityGroupVpcAssociations"]
    assert (found["GroupId"], found["VpcId"], found["State"]) == (group, bare.vpc_id, "associated")
    with refused(HELD):
        ec2.delete_security_group(GroupId=group)
    with refused("InvalidParameterValue"):
        ec2.disassociate_security_group_vpc(GroupId=group, VpcId=stack.vpc_id)

    ec2.disassociate_security_group_vpc(GroupId=group, VpcId=bare.vpc_id)

    ec2.delete_security_group(GroupId=group)


@pytest.mark.parametrize(
    ("kind", "interface_type", "service", "call", "parameter"),
    [
        ("mount_target", "efs", "efs", "delete_mount_target", "MountTargetId"),
        ("nat_gateway", "nat_gateway", "ec2", "delete_nat_gateway", "NatGatewayId"),
        (
            "transit_attachment",
            "transit_gateway",
            "ec2",
            "delete_transit_gateway_vpc_attachment",
            "TransitGatewayAttachmentId",
        ),
        (
            "resolver_endpoint",
            "interface",
            "route53resolver",
            "delete_resolver_endpoint",
            "ResolverEndpointId",
        ),
    ],
)
def test_its_interfaces_hold_a_subnet_and_go_with_it(
    aws, ec2, stack, refused, kind, interface_type, service, call, parameter
):
    aws.configure(nat_gateway_deletion=0)
    holder = getattr(aws.seed, kind)(stack)
    assert aws.remaining()[holder.id] == kind
    listed = ec2.describe_network_interfaces()["NetworkInterfaces"]
    assert [each["NetworkInterfaceId"] for each in listed] == holder.interface_ids
    for each in listed:
        assert (each["InterfaceType"], each["RequesterManaged"]) == (interface_type, True)
        assert holder.id in each["Description"]
    with refused(HELD):
        ec2.delete_subnet(SubnetId=stack.subnet_ids[0])

    getattr(aws.client(service), call)(**{parameter: holder.id})

    assert not aws.remaining().keys() & {holder.id, *holder.interface_ids}
    ec2.delete_subnet(SubnetId=stack.subnet_ids[0])


def test_a_firewalls_endpoint_has_an_interface_with_no_group(aws, ec2, stack):
    aws.configure(endpoint_deletion=0)
    endpoint = aws.seed.firewall_endpoint(stack)

    [found] = ec2.describe_network_interfaces()["NetworkInterfaces"]

    assert [found["NetworkInterfaceId"]] == endpoint.interface_ids
    assert (found["InterfaceType"], found["Groups"]) == ("gateway_load_balancer_endpoint", [])
    ec2.delete_vpc_endpoints(VpcEndpointIds=[endpoint.id])
    assert found["NetworkInterfaceId"] not in aws.remaining()


def test_an_interface_of_any_service_can_be_seeded(aws, ec2, stack, refused):
    scraper = aws.seed.service_interface(stack, "scraper", "amp_collector")
    aws.seed.service_interface(stack, "firewall", groups=[])

    listed = ec2.describe_network_interfaces()["NetworkInterfaces"]

    assert [(each["InterfaceType"], len(each["Groups"])) for each in listed] == [
        ("amp_collector", 1),
        ("interface", 0),
    ]
    with refused("InvalidParameterValue", "in use"):
        ec2.delete_network_interface(NetworkInterfaceId=scraper)


def test_a_capability_holds_its_cluster(aws, stack, refused):
    eks = aws.client("eks")
    aws.seed.cluster(stack)
    assert eks.list_capabilities(clusterName="demo")["capabilities"] == []
    which = {
        "clusterName": "demo",
        "capabilityName": aws.seed.capability(stack, "gitops", "ARGOCD"),
    }
    [found] = eks.list_capabilities(clusterName="demo", maxResults=100)["capabilities"]
    assert (found["capabilityName"], found["type"], found["status"]) == (
        "gitops",
        "ARGOCD",
        "ACTIVE",
    )
    assert eks.describe_capability(**which)["capability"]["arn"] == found["arn"]
    assert aws.remaining()["demo/gitops"] == "capability"
    with refused("ResourceInUseException", "Cluster has capabilities attached", 409):
        eks.delete_cluster(name="demo")

    aws.configure(capability_deletion=0)
    assert eks.delete_capability(**which)["capability"]["status"] == "DELETING"

    with refused("ResourceNotFoundException", status=404):
        eks.describe_capability(**which)
    eks.delete_cluster(name="demo")


def test_a_failed_node_group_says_why(aws, stack):
    aws.seed.cluster(stack)
    aws.seed.failed_node_group(stack, code="PodEvictionFailure", message="No", resource_ids=["i-1"])

    found = aws.client("eks").describe_nodegroup(clusterName="demo", nodegroupName="default")

    assert found["nodegroup"]["status"] == "DELETE_FAILED"
    assert found["nodegroup"]["health"]["issues"] == [
        {"code": "PodEvictionFailure", "message": "No", "resourceIds": ["i-1"]}
    ]


@pytest.mark.parametrize(
    "off", [{"DisableApiStop": {"Value": False}}, {"Attribute": "disableApiStop", "Value": "false"}]
)
def test_stop_protection_refuses_termination(aws, ec2, stack, refused, off):
    instance = aws.seed.instance(stack, stop_protected=True)
    found = ec2.describe_instance_attribute(InstanceId=instance, Attribute="disableApiStop")
    assert found["DisableApiStop"] == {"Value": True}
    with refused("OperationNotPermitted", "'disableApiStop'"):
        ec2.terminate_instances(InstanceIds=[instance])

    ec2.modify_instance_attribute(InstanceId=instance, **off)

    ec2.terminate_instances(InstanceIds=[instance])
