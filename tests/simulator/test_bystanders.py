"""Endpoints, NAT gateways, databases and Crossplane's groups: how they look, and what they hold."""

import pytest


def endpoints(ec2, **filters):
    named = [{"Name": name.replace("_", "-"), "Values": [value]} for name, value in filters.items()]
    found = ec2.describe_vpc_endpoints(Filters=named)["VpcEndpoints"]
    return {each["VpcEndpointId"]: each for each in found}


def interfaces(ec2):
    return ec2.describe_network_interfaces()["NetworkInterfaces"]


def tags(described):
    return {tag["Key"]: tag["Value"] for tag in described["Tags"]}


@pytest.fixture
def create_database(aws, stack):
    rds = aws.client("rds")
    rds.create_db_subnet_group(
        DBSubnetGroupName="orders", DBSubnetGroupDescription="Orders", SubnetIds=stack.subnet_ids
    )
    return lambda **options: rds.create_db_instance(
        DBInstanceIdentifier="orders",
        DBInstanceClass="db.t4g.micro",
        Engine="postgres",
        DBSubnetGroupName="orders",
        **options,
    )


def test_endpoints_are_listed_by_filter(aws, ec2, stack):
    gateway = aws.seed.gateway_endpoint(stack, tags={"Name": "buckets"})
    guardduty = aws.seed.guardduty_endpoint(stack).id
    aws.seed.gateway_endpoint(aws.seed.stack("other"))

    assert endpoints(ec2, vpc_id=stack.vpc_id).keys() == {gateway, guardduty}
    assert endpoints(ec2, service_name="*.guardduty-data*").keys() == {guardduty}
    assert endpoints(ec2, vpc_endpoint_id="vpce-0123456789abcdef0") == {}
    [found] = endpoints(ec2, vpc_endpoint_id=gateway).values()
    assert (found["VpcEndpointType"], found["State"]) == ("Gateway", "available")
    assert (found["ServiceName"], found["VpcId"]) == ("com.amazonaws.us-east-1.s3", stack.vpc_id)
    assert (found["NetworkInterfaceIds"], tags(found)) == ([], {"Name": "buckets"})


def test_a_listing_of_endpoints_is_strict_except_about_a_large_page(aws, ec2, stack, refused):
    made = aws.seed.gateway_endpoint(stack)
    with refused("InvalidParameterValue", "The filter 'subnet-id' is invalid"):
        endpoints(ec2, subnet_id=stack.subnet_ids[0])
    with refused("InvalidVpcEndpointId.NotFound"):
        ec2.describe_vpc_endpoints(VpcEndpointIds=[made, "vpce-0123456789abcdef0"])
    assert len(ec2.describe_vpc_endpoints(MaxResults=5000)["VpcEndpoints"]) == 1


def test_a_listing_of_every_endpoint_is_unbounded(aws, stack, product):
    endpoints(product("ec2"), vpc_id=stack.vpc_id)
    assert aws.calls().unbounded() == []
    endpoints(product("ec2"))
    assert len(aws.calls().unbounded()) == 1


def test_a_gateway_endpoint_holds_its_vpc_until_deleted(aws, ec2, stack, refused):
    endpoint = aws.seed.gateway_endpoint(stack)
    ec2.delete_security_group(GroupId=stack.node_security_group_id)
    for subnet in stack.subnet_ids:
        ec2.delete_subnet(SubnetId=subnet)
    ec2.detach_internet_gateway(InternetGatewayId=stack.internet_gateway_id, VpcId=stack.vpc_id)
    assert aws.remaining()[endpoint] == "vpc_endpoint"
    with refused("DependencyViolation"):
        ec2.delete_vpc(VpcId=stack.vpc_id)

    ec2.delete_vpc_endpoints(VpcEndpointIds=[endpoint])
    assert endpoints(ec2)[endpoint]["State"] == "deleted"
    ec2.delete_vpc(VpcId=stack.vpc_id)
    assert set(aws.remaining()) == {stack.internet_gateway_id}


def test_guarddutys_endpoint_holds_its_own_group_and_every_subnet(aws, ec2, stack, refused):
    aws.configure(endpoint_deletion=0)
    made = aws.seed.guardduty_endpoint(stack)
    found = endpoints(ec2)[made.id]
    [group] = ec2.describe_security_groups(GroupIds=[made.security_group_id])["SecurityGroups"]
    assert tags(found) == tags(group) == {"GuardDutyManaged": "true"}
    assert found["Groups"] == [{"GroupId": group["GroupId"], "GroupName": group["GroupName"]}]
    assert [each["NetworkInterfaceId"] for each in interfaces(ec2)] == made.interface_ids
    assert {each["Description"] for each in interfaces(ec2)} == {
        f"VPC Endpoint Interface {made.id}"
    }
    for subnet in stack.subnet_ids:
        with refused("DependencyViolation"):
            ec2.delete_subnet(SubnetId=subnet)
    with refused("DependencyViolation"):
        ec2.delete_security_group(GroupId=made.security_group_id)

    ec2.delete_vpc_endpoints(VpcEndpointIds=[made.id])
    ec2.delete_security_group(GroupId=made.security_group_id)
    assert interfaces(ec2) == endpoints(ec2)[made.id]["Groups"] == []


def test_crossplanes_group_holds_the_node_group_by_a_rule(aws, ec2, stack, refused):
    made = aws.seed.crossplane_database_group(stack)
    [group] = ec2.describe_security_groups(GroupIds=[made.id])["SecurityGroups"]
    assert tags(group).keys() == {"crossplane-kind", "crossplane-name", "crossplane-providerconfig"}
    with refused("DependencyViolation"):
        ec2.delete_security_group(GroupId=stack.node_security_group_id)
    ec2.revoke_security_group_ingress(GroupId=made.id, SecurityGroupRuleIds=[made.rule_id])
    ec2.delete_security_group(GroupId=stack.node_security_group_id)


def test_a_nat_gateway_holds_its_subnet_until_deleted(aws, ec2, stack, refused):
    aws.configure(nat_gateway_deletion=0)
    before = aws.remaining()
    allocation = ec2.allocate_address()["AllocationId"]
    made = ec2.create_nat_gateway(SubnetId=stack.subnet_ids[0], AllocationId=allocation)
    gateway = made["NatGateway"]["NatGatewayId"]
    [interface] = interfaces(ec2)
    assert interface["Description"] == f"Interface for NAT Gateway {gateway}"
    assert (interface["InterfaceType"], interface["RequesterManaged"]) == ("nat_gateway", True)
    assert interface["RequesterId"]
    assert {gateway: "nat_gateway", allocation: "elastic_ip"}.items() <= aws.remaining().items()
    with refused("DependencyViolation"):
        ec2.delete_subnet(SubnetId=stack.subnet_ids[0])

    ec2.delete_nat_gateway(NatGatewayId=gateway)
    ec2.release_address(AllocationId=allocation)
    assert aws.remaining() == before


def test_a_database_holds_its_subnet_and_group_while_it_is_being_deleted(
    aws, ec2, stack, create_database, refused
):
    rds = aws.client("rds")
    create_database(VpcSecurityGroupIds=[stack.node_security_group_id])
    rds.delete_db_instance(DBInstanceIdentifier="orders", SkipFinalSnapshot=True)

    assert rds.describe_db_instances()["DBInstances"][0]["DBInstanceStatus"] == "deleting"
    [interface] = interfaces(ec2)
    assert (interface["Description"], interface["Status"]) == ("RDSNetworkInterface", "in-use")
    assert (interface["RequesterId"], interface["RequesterManaged"]) == ("amazon-rds", True)
    with refused("DependencyViolation"):
        ec2.delete_subnet(SubnetId=interface["SubnetId"])
    with refused("DependencyViolation"):
        ec2.delete_security_group(GroupId=stack.node_security_group_id)
    with refused("InvalidDBInstanceState"):
        rds.delete_db_instance(DBInstanceIdentifier="orders", SkipFinalSnapshot=True)


def test_a_databases_interfaces_go_with_it(aws, ec2, stack, create_database, refused):
    aws.configure(database_deletion=0)
    rds, before = aws.client("rds"), aws.remaining()
    create_database(MultiAZ=True)
    assert aws.remaining()["orders"] == "database"
    assert {each["SubnetId"] for each in interfaces(ec2)} == set(stack.subnet_ids)
    assert {each["Groups"][0]["GroupName"] for each in interfaces(ec2)} == {"default"}

    rds.delete_db_instance(DBInstanceIdentifier="orders", SkipFinalSnapshot=True)

    assert aws.remaining() == before
    with refused("DBInstanceNotFound", status=404):
        rds.describe_db_instances(DBInstanceIdentifier="orders")
