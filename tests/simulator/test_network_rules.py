"""What keeps a security group, subnet, gateway, VPC, interface or volume from going."""

import pytest


def test_a_detached_interface_holds_its_group_and_subnet(aws, ec2, stack, refused):
    interface = aws.seed.cni_interface(stack)
    with refused("DependencyViolation", "has a dependent object"):
        ec2.delete_security_group(GroupId=stack.node_security_group_id)
    with refused("DependencyViolation", "has dependencies"):
        ec2.delete_subnet(SubnetId=stack.subnet_ids[0])

    ec2.delete_network_interface(NetworkInterfaceId=interface)
    ec2.delete_security_group(GroupId=stack.node_security_group_id)
    ec2.delete_subnet(SubnetId=stack.subnet_ids[0])
    assert set(aws.remaining()) == {stack.vpc_id, stack.subnet_ids[1], stack.internet_gateway_id}


@pytest.mark.parametrize("egress", [False, True])
def test_another_groups_rule_holds_a_group_until_revoked_by_id(aws, ec2, stack, refused, egress):
    nodes, named = stack.node_security_group_id, aws.seed.security_group(stack, "named")
    rule = aws.seed.rule(nodes, named, egress=egress)
    [listed] = ec2.describe_security_group_rules(SecurityGroupRuleIds=[rule])["SecurityGroupRules"]
    assert (listed["IsEgress"], listed["ReferencedGroupInfo"]["GroupId"]) == (egress, named)
    with refused("DependencyViolation"):
        ec2.delete_security_group(GroupId=named)

    revoke = ec2.revoke_security_group_egress if egress else ec2.revoke_security_group_ingress
    with refused("InvalidSecurityGroupRuleId.NotFound"):
        revoke(GroupId=nodes, SecurityGroupRuleIds=[rule, "sgr-0123456789abcdef0"])
    [revoked] = revoke(GroupId=nodes, SecurityGroupRuleIds=[rule])["RevokedSecurityGroupRules"]
    assert (revoked["SecurityGroupRuleId"], revoked["ReferencedGroupId"]) == (rule, named)
    ec2.delete_security_group(GroupId=named)


def test_a_groups_own_rule_does_not_hold_it(aws, ec2, stack, refused):
    group = stack.node_security_group_id
    aws.seed.rule(group, group)
    ec2.delete_security_group(GroupId=group)
    with refused("InvalidGroup.NotFound"):
        ec2.delete_security_group(GroupId=group)


def test_the_default_group_cannot_be_deleted(ec2, stack, refused):
    found = ec2.describe_security_groups(Filters=[{"Name": "group-name", "Values": ["default"]}])
    with refused("CannotDelete"):
        ec2.delete_security_group(GroupId=found["SecurityGroups"][0]["GroupId"])


def test_a_vpc_is_held_by_subnets_groups_and_its_gateway(aws, ec2, stack, refused):
    gateway = {"InternetGatewayId": stack.internet_gateway_id, "VpcId": stack.vpc_id}
    for subnet in stack.subnet_ids:
        with refused("DependencyViolation"):
            ec2.delete_vpc(VpcId=stack.vpc_id)
        ec2.delete_subnet(SubnetId=subnet)
    ec2.detach_internet_gateway(**gateway)
    with refused("DependencyViolation"):
        ec2.delete_vpc(VpcId=stack.vpc_id)
    ec2.delete_security_group(GroupId=stack.node_security_group_id)
    ec2.attach_internet_gateway(**gateway)
    with refused("DependencyViolation"):
        ec2.delete_vpc(VpcId=stack.vpc_id)
    ec2.detach_internet_gateway(**gateway)
    ec2.delete_vpc(VpcId=stack.vpc_id)
    with refused("InvalidVpcID.NotFound"):
        ec2.describe_vpcs(VpcIds=[stack.vpc_id])


def test_only_an_instance_in_a_public_subnet_holds_the_gateway(aws, ec2, stack, refused):
    gateway = {"InternetGatewayId": stack.internet_gateway_id, "VpcId": stack.vpc_id}
    aws.seed.live_cluster(stack)
    ec2.detach_internet_gateway(**gateway)
    ec2.attach_internet_gateway(**gateway)
    ec2.modify_subnet_attribute(SubnetId=stack.subnet_ids[0], MapPublicIpOnLaunch={"Value": True})
    aws.seed.instance(stack)
    with refused("DependencyViolation", "mapped public address"):
        ec2.detach_internet_gateway(**gateway)


def test_a_nat_gateway_holds_the_internet_gateway_until_deleted(aws, ec2, stack, refused):
    aws.configure(nat_gateway_deletion=0)
    allocation = ec2.allocate_address()["AllocationId"]
    made = ec2.create_nat_gateway(SubnetId=stack.subnet_ids[0], AllocationId=allocation)
    gateway = {"InternetGatewayId": stack.internet_gateway_id, "VpcId": stack.vpc_id}
    with refused("DependencyViolation", "mapped public address"):
        ec2.detach_internet_gateway(**gateway)
    ec2.delete_nat_gateway(NatGatewayId=made["NatGateway"]["NatGatewayId"])
    ec2.detach_internet_gateway(**gateway)
    ec2.release_address(AllocationId=allocation)
    assert "network_interface" not in aws.remaining().values()


def test_an_endpoint_holds_its_group_until_deleted(aws, ec2, stack, refused):
    aws.configure(endpoint_deletion=0)
    made = ec2.create_vpc_endpoint(
        VpcId=stack.vpc_id,
        VpcEndpointType="Interface",
        ServiceName="com.amazonaws.us-east-1.guardduty-data",
        SubnetIds=stack.subnet_ids,
        SecurityGroupIds=[stack.node_security_group_id],
    )
    with refused("DependencyViolation"):
        ec2.delete_security_group(GroupId=stack.node_security_group_id)
    ec2.delete_vpc_endpoints(VpcEndpointIds=[made["VpcEndpoint"]["VpcEndpointId"]])
    ec2.delete_security_group(GroupId=stack.node_security_group_id)


def test_a_services_interface_can_be_neither_deleted_nor_detached(aws, ec2, stack, refused):
    interface = aws.seed.lambda_interface(stack)
    [found] = ec2.describe_network_interfaces(NetworkInterfaceIds=[interface])["NetworkInterfaces"]
    assert (found["InterfaceType"], found["RequesterManaged"]) == ("lambda", False)
    with refused("InvalidParameterValue", "currently in use"):
        ec2.delete_network_interface(NetworkInterfaceId=interface)
    with refused("OperationNotPermitted", "ela-attach"):
        ec2.detach_network_interface(AttachmentId=found["Attachment"]["AttachmentId"], Force=True)


def test_an_attached_volume_is_in_use(aws, ec2, stack, refused):
    volume = aws.seed.csi_volume(stack)
    ec2.attach_volume(VolumeId=volume, InstanceId=aws.seed.instance(stack), Device="/dev/sdf")
    assert (
        ec2.describe_volumes(Filters=[{"Name": "status", "Values": ["available"]}])["Volumes"] == []
    )
    with refused("VolumeInUse"):
        ec2.delete_volume(VolumeId=volume)


def test_each_kind_goes_by_id_and_is_then_not_found(aws, ec2, stack, refused):
    seed = aws.seed
    for action, parameter, id_, code in (
        (
            "network_interface",
            "NetworkInterfaceId",
            seed.primary_interface(stack),
            "NetworkInterfaceID",
        ),
        (
            "launch_template",
            "LaunchTemplateId",
            seed.karpenter_launch_template(stack),
            "LaunchTemplateId",
        ),
        ("volume", "VolumeId", seed.csi_volume(stack), "Volume"),
        ("key_pair", "KeyPairId", seed.key_pair("rig"), "KeyPair"),
    ):
        delete = getattr(ec2, f"delete_{action}")
        assert aws.remaining()[id_] == action
        delete(**{parameter: id_})
        with refused(f"Invalid{code}.NotFound"):
            delete(**{parameter: id_})
