"""An Elastic IP on a network balancer."""

import pytest


@pytest.fixture
def allocation_id(ec2):
    return ec2.allocate_address(Domain="vpc")["AllocationId"]


@pytest.fixture
def make_balancer(aws, stack):
    def make(name, allocation_id):
        mappings = [{"SubnetId": stack.subnet_ids[0], "AllocationId": allocation_id}]
        made = aws.client("elbv2").create_load_balancer(
            Name=name, Type="network", Scheme="internet-facing", SubnetMappings=mappings
        )
        return made["LoadBalancers"][0]["LoadBalancerArn"]

    return make


def test_it_is_held_while_the_balancers_interfaces_linger(
    aws, ec2, allocation_id, make_balancer, refused
):
    aws.client("elbv2").delete_load_balancer(LoadBalancerArn=make_balancer("web", allocation_id))

    [address] = ec2.describe_addresses()["Addresses"]
    [interface] = ec2.describe_network_interfaces()["NetworkInterfaces"]
    assert address["NetworkInterfaceId"] == interface["NetworkInterfaceId"]
    assert address["PublicIp"] == interface["Association"]["PublicIp"]
    with refused("AuthFailure"):
        ec2.disassociate_address(AssociationId=address["AssociationId"])
    with refused("AuthFailure"):
        ec2.release_address(AllocationId=allocation_id)


def test_it_is_free_once_they_have_gone(aws, ec2, allocation_id, make_balancer, refused):
    aws.configure(balancer_interface_linger=0)
    arn = make_balancer("web", allocation_id)
    [address] = ec2.describe_addresses()["Addresses"]

    aws.client("elbv2").delete_load_balancer(LoadBalancerArn=arn)

    with refused("InvalidAssociationID.NotFound"):
        ec2.disassociate_address(AssociationId=address["AssociationId"])
    ec2.release_address(AllocationId=allocation_id)


def test_a_balancer_needs_an_address_that_exists_and_is_free(allocation_id, make_balancer, refused):
    make_balancer("web", allocation_id)

    with refused("ResourceInUse"):
        make_balancer("shop", allocation_id)
    with refused("AllocationIdNotFound"):
        make_balancer("shop", "eipalloc-0123456789abcdef0")
