"""Taking a whole network down: what takes time, what is refused, and what stays."""

import pytest

HELD = "DependencyViolation"


def where(name, *values):
    return [{"Name": name, "Values": list(values)}]


def address(ec2, allocation_id):
    [found] = ec2.describe_addresses(Filters=where("allocation-id", allocation_id))["Addresses"]
    return found


def nat_gateway(ec2, gateway_id):
    [found] = ec2.describe_nat_gateways(Filter=where("nat-gateway-id", gateway_id))["NatGateways"]
    return found


def test_a_nat_gateway_its_interface_and_its_address_name_each_other(aws, ec2, stack, refused):
    allocation = aws.seed.elastic_ip({"Name": "out"})
    nat = aws.seed.nat_gateway(stack, {"Name": "a"}, allocation)
    aws.seed.nat_gateway(aws.seed.stack("other"), allocation_id=aws.seed.elastic_ip())

    listed = ec2.describe_nat_gateways(Filter=where("vpc-id", stack.vpc_id), MaxResults=1000)

    [found] = listed["NatGateways"]
    assert (found["State"], found["Tags"]) == ("available", [{"Key": "Name", "Value": "a"}])
    assert found["CreateTime"].tzinfo
    [own], held = found["NatGatewayAddresses"], address(ec2, allocation)
    for key in ("AllocationId", "AssociationId", "NetworkInterfaceId", "PublicIp"):
        assert own[key] == held[key]
    assert held["Tags"] == [{"Key": "Name", "Value": "out"}]
    interfaces = ec2.describe_network_interfaces(NetworkInterfaceIds=nat.interface_ids)
    assert interfaces["NetworkInterfaces"][0]["Association"]["AllocationId"] == allocation
    with refused("InvalidParameterValue"):
        ec2.describe_nat_gateways(Filter=where("allocation-id", allocation))


def test_a_nat_gateway_holds_everything_while_it_is_deleting(aws, ec2, stack, refused):
    allocation = aws.seed.elastic_ip()
    nat = aws.seed.nat_gateway(stack, allocation_id=allocation)

    ec2.delete_nat_gateway(NatGatewayId=nat.id)

    assert nat_gateway(ec2, nat.id)["State"] == "deleting"
    assert [address(ec2, allocation)["NetworkInterfaceId"]] == nat.interface_ids
    with refused("AuthFailure"):
        ec2.release_address(AllocationId=allocation)
    with refused(HELD):
        ec2.delete_subnet(SubnetId=stack.subnet_ids[0])
    with refused(HELD, "mapped public address"):
        ec2.detach_internet_gateway(InternetGatewayId=stack.internet_gateway_id, VpcId=stack.vpc_id)


def test_a_deleted_nat_gateway_stays_listed_and_leaves_its_address(aws, ec2, stack, refused):
    aws.configure(nat_gateway_deletion=0.1)
    allocation = aws.seed.elastic_ip()
    nat = aws.seed.nat_gateway(stack, allocation_id=allocation)

    ec2.delete_nat_gateway(NatGatewayId=nat.id)
    aws.wait_until_gone(nat.id, *nat.interface_ids)
    ec2.delete_nat_gateway(NatGatewayId=nat.id)

    assert nat_gateway(ec2, nat.id)["State"] == "deleted"
    assert not address(ec2, allocation).keys() & {"AssociationId", "NetworkInterfaceId"}
    ec2.release_address(AllocationId=allocation)
    with refused("InvalidAllocationID.NotFound"):
        ec2.release_address(AllocationId=allocation)
    with refused("NatGatewayNotFound"):
        ec2.delete_nat_gateway(NatGatewayId="nat-0123456789abcdef0")


def test_an_associated_address_cannot_be_released(aws, ec2, stack, refused):
    allocation, interface = aws.seed.elastic_ip(), aws.seed.primary_interface(stack)
    made = ec2.associate_address(AllocationId=allocation, NetworkInterfaceId=interface)
    with refused("InvalidIPAddress.InUse"):
        ec2.release_address(AllocationId=allocation)
    ec2.disassociate_address(AssociationId=made["AssociationId"])
    ec2.release_address(AllocationId=allocation)


@pytest.mark.parametrize("kind", ["guardduty_endpoint", "firewall_endpoint"])
def test_an_endpoint_keeps_its_interfaces_while_it_is_deleting(aws, ec2, stack, refused, kind):
    endpoint = getattr(aws.seed, kind)(stack)

    reply = ec2.delete_vpc_endpoints(VpcEndpointIds=[endpoint.id, "vpce-0123456789abcdef0"])

    [missing] = reply["Unsuccessful"]
    assert missing["Error"]["Code"] == "InvalidVpcEndpoint.NotFound"
    [found] = ec2.describe_vpc_endpoints()["VpcEndpoints"]
    assert (found["State"], found["NetworkInterfaceIds"]) == ("deleting", endpoint.interface_ids)
    with refused(HELD):
        ec2.delete_subnet(SubnetId=stack.subnet_ids[0])


def test_a_route_table_is_found_by_its_association_which_holds_it(aws, ec2, stack, refused):
    table = aws.seed.route_table(stack)
    link = ec2.associate_route_table(RouteTableId=table, SubnetId=stack.subnet_ids[0])
    by_link = where("association.route-table-association-id", link["AssociationId"])
    [found] = ec2.describe_route_tables(Filters=by_link)["RouteTables"]
    assert found["RouteTableId"] == table
    with refused(HELD):
        ec2.delete_route_table(RouteTableId=table)


def test_a_gateway_endpoint_can_go_after_its_route_table(aws, ec2, stack):
    table = aws.seed.route_table(stack)
    made = ec2.create_vpc_endpoint(
        VpcId=stack.vpc_id, ServiceName="com.amazonaws.us-east-1.s3", RouteTableIds=[table]
    )["VpcEndpoint"]["VpcEndpointId"]
    ec2.delete_route_table(RouteTableId=table)
    ec2.delete_vpc_endpoints(VpcEndpointIds=[made])
    assert made not in aws.remaining()


def test_an_internet_gateway_is_detached_once_and_then_deleted(aws, ec2, stack, refused):
    gateway = {"InternetGatewayId": stack.internet_gateway_id}
    other = aws.seed.stack("other")
    aws.seed.nat_gateway(other, allocation_id=aws.seed.elastic_ip())
    with refused(HELD):
        ec2.delete_internet_gateway(**gateway)
    ec2.detach_internet_gateway(**gateway, VpcId=stack.vpc_id)
    for vpc_id in (stack.vpc_id, other.vpc_id):
        with refused("Gateway.NotAttached"):
            ec2.detach_internet_gateway(**gateway, VpcId=vpc_id)
    by_id = where("internet-gateway-id", stack.internet_gateway_id)
    [found] = ec2.describe_internet_gateways(Filters=by_id)["InternetGateways"]
    assert found["Attachments"] == []
    ec2.delete_internet_gateway(**gateway)
    with refused("InvalidInternetGatewayID.NotFound"):
        ec2.delete_internet_gateway(**gateway)


def test_the_main_table_and_default_acl_go_with_the_vpc_and_a_target_group_stays(
    aws, ec2, stack, refused
):
    target_group = aws.seed.controller_target_group(stack)
    [vpc], subnets = ec2.describe_vpcs()["Vpcs"], ec2.describe_subnets()["Subnets"]
    assert vpc["IsDefault"] is False
    assert {each["OwnerId"] for each in (vpc, *subnets)} == {aws.account_id}
    for subnet in stack.subnet_ids:
        ec2.delete_subnet(SubnetId=subnet)
    [table] = ec2.describe_route_tables()["RouteTables"]
    [acl] = ec2.describe_network_acls()["NetworkAcls"]
    with refused(HELD):
        ec2.delete_route_table(RouteTableId=table["RouteTableId"])
    with refused("InvalidParameterValue"):
        ec2.delete_network_acl(NetworkAclId=acl["NetworkAclId"])
    ec2.delete_security_group(GroupId=stack.node_security_group_id)
    ec2.detach_internet_gateway(InternetGatewayId=stack.internet_gateway_id, VpcId=stack.vpc_id)

    ec2.delete_vpc(VpcId=stack.vpc_id)

    assert ec2.describe_route_tables()["RouteTables"] == []
    [left] = aws.client("elbv2").describe_target_groups()["TargetGroups"]
    assert (left["TargetGroupArn"], left["VpcId"]) == (target_group, stack.vpc_id)
