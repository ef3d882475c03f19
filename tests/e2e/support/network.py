"""What Terraform does once the guard is done, for scenarios that run without hashicorp/aws."""

from collections.abc import Callable

from botocore.exceptions import ClientError

from simulator import Simulator, Stack


def node_security_group_is_held(aws: Simulator, stack: Stack) -> bool:
    """Try to delete the node security group. It is gone if this returns False."""
    delete = aws.client("ec2").delete_security_group
    return _has_dependents(delete, GroupId=stack.node_security_group_id)


def subnet_is_held(aws: Simulator, stack: Stack) -> bool:
    """Try to delete the first subnet. It is gone if this returns False."""
    return _has_dependents(aws.client("ec2").delete_subnet, SubnetId=stack.subnet_ids[0])


def vpc_is_held(aws: Simulator, stack: Stack) -> bool:
    """Try to delete the VPC. It is gone if this returns False."""
    return _has_dependents(aws.client("ec2").delete_vpc, VpcId=stack.vpc_id)


def _has_dependents(delete: Callable[..., object], **which: str) -> bool:
    try:
        delete(**which)
    except ClientError as error:
        if error.response["Error"]["Code"] == "DependencyViolation":
            return True
        raise
    return False


def delete_network(aws: Simulator, stack: Stack) -> None:
    """Delete the node security group and the VPC, with no retry: anything left over raises."""
    ec2 = aws.client("ec2")
    ec2.delete_security_group(GroupId=stack.node_security_group_id)
    delete_subnets_and_gateway(aws, stack)
    ec2.delete_vpc(VpcId=stack.vpc_id)


def delete_subnets_and_gateway(aws: Simulator, stack: Stack) -> None:
    ec2 = aws.client("ec2")
    for subnet_id in stack.subnet_ids:
        ec2.delete_subnet(SubnetId=subnet_id)
    ec2.detach_internet_gateway(InternetGatewayId=stack.internet_gateway_id, VpcId=stack.vpc_id)
    ec2.delete_internet_gateway(InternetGatewayId=stack.internet_gateway_id)


def delete_cluster(aws: Simulator, stack: Stack) -> None:
    """Delete the node groups, then the cluster."""
    eks, name = aws.client("eks"), stack.cluster_name
    for node_group in eks.list_nodegroups(clusterName=name)["nodegroups"]:
        eks.delete_nodegroup(clusterName=name, nodegroupName=node_group)
        aws.wait_until_gone(f"{name}/{node_group}")
    eks.delete_cluster(name=name)
    aws.wait_until_gone(name)
