"""`destroy` cleans up after Kubernetes that is not EKS, with no guard and no name given."""

import shlex
import shutil
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest

from scripts.setup_tools import ROOT
from simulator import Stack
from simulator.marks import owned_by
from tests.e2e.support.destroying import on_destroy, start_destroy, wait_until
from tests.e2e.support.hcl import Block, Expression, block

pytestmark = pytest.mark.full_stack

SUBNET = Expression("aws_subnet.public")
# By default, a DependencyViolation is retried for 20 minutes.
TIMEOUTS = [
    block('resource "aws_subnet" "public"', timeouts=Block(delete="40s")),
    block('resource "aws_internet_gateway" "main"', timeouts=Block(delete="40s")),
]
SCALING_GROUP = [
    block(
        'resource "aws_launch_template" "scaled"',
        image_id=Expression("var.ami_id"),
        instance_type="t3.medium",
        vpc_security_group_ids=[Expression("aws_security_group.nodes.id")],
    ),
    block(
        'resource "aws_autoscaling_group" "scaled"',
        min_size=1,
        max_size=1,
        vpc_zone_identifier=[Expression(f"{SUBNET}.id")],
        wait_for_capacity_timeout="0",
        launch_template=Block(id=Expression("aws_launch_template.scaled.id")),
        tag=Block(key="kubernetes.io/cluster/scaled", value="owned", propagate_at_launch=True),
    ),
]
# As ROSA's provider does, it deletes nodes that state does not have.
TERMINATE = "import boto3, sys; boto3.client('ec2').terminate_instances(InstanceIds=sys.argv[1:])"
HOSTED = on_destroy(
    "hosted",
    f"{shlex.join([sys.executable, '-c', TERMINATE])} $(cat hosted-nodes)",
    depends_on=[SUBNET, Expression("aws_security_group.nodes")],
)


def apply_example(aws, terraform):
    folder = terraform.directory
    shutil.copy(ROOT / "examples" / "self-managed" / "main.tf", folder)
    (folder / "other_clusters.tf").write_text("\n".join([*SCALING_GROUP, HOSTED]))
    (folder / "timeouts_override.tf").write_text("\n".join(TIMEOUTS))
    variables = f'region = "{aws.region}"\nami_id = "ami-0123456789abcdef0"\n'
    (folder / "terraform.tfvars").write_text(variables)
    terraform.init()
    terraform.apply()
    return {address: attributes["id"] for address, attributes in terraform.resources().items()}


def node_of(aws, group_name):
    found = aws.client("autoscaling").describe_auto_scaling_groups(
        AutoScalingGroupNames=[group_name]
    )
    node = found["AutoScalingGroups"][0]["Instances"][0]["InstanceId"]
    # On AWS its interface ends with it. moto's would stay.
    ec2 = aws.client("ec2")
    [reservation] = ec2.describe_instances(InstanceIds=[node])["Reservations"]
    [interface] = reservation["Instances"][0]["NetworkInterfaces"]
    attachment_id = interface["Attachment"]["AttachmentId"]
    ec2.modify_network_interface_attribute(
        NetworkInterfaceId=interface["NetworkInterfaceId"],
        Attachment={"AttachmentId": attachment_id, "DeleteOnTermination": True},
    )
    return node


@contextmanager
def destroying(terraform):
    """Terraform has a process group of its own, so only the product can pass a stop on to it."""
    process = start_destroy(terraform)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(expect=None)


def run_service(aws, cluster, node):
    balancer = aws.seed.classic_balancer(cluster)
    aws.seed.instance_target(balancer, node)
    return balancer


def move_out(aws, cluster, node, balancer):
    """As its owner would: the Service first, so that nothing of it is ever a leftover."""
    ec2 = aws.client("ec2")
    aws.client("elb").delete_load_balancer(LoadBalancerName=balancer.name)
    aws.wait_until_gone(*balancer.interface_ids)
    ec2.revoke_security_group_ingress(
        GroupId=cluster.node_security_group_id, SecurityGroupRuleIds=balancer.rule_ids
    )
    ec2.delete_security_group(GroupId=balancer.security_group_ids[0])
    ec2.terminate_instances(InstanceIds=[node])
    aws.wait_until_gone(node)
    ec2.delete_security_group(GroupId=cluster.node_security_group_id)


@pytest.mark.usefixtures("attached_aws")
def test_one_destroy_follows_each_clusters_nodes_and_spares_a_neighbour(aws, terraform):
    """One VPC has all four clusters, since each run of hashicorp/aws is costly.

    The plan does not delete the neighbour's node. It lives until the others' leftovers have gone,
    and then makes way for the VPC's deletion.
    """
    aws.configure(balancer_interface_linger=0, instance_shutdown=0)
    ids = apply_example(aws, terraform)
    demo = Stack("demo", ids["aws_vpc.main"], [ids[SUBNET]], ids["aws_security_group.nodes"])
    hosted_node = aws.seed.instance(demo, tags=owned_by("hosted"))
    (terraform.directory / "hosted-nodes").write_text(hosted_node)
    nodes = {
        "demo": ids["aws_instance.node"],
        "scaled": node_of(aws, ids["aws_autoscaling_group.scaled"]),
        "hosted": hosted_node,
    }
    balancers = {
        name: run_service(aws, replace(demo, cluster_name=name), node)
        for name, node in nodes.items()
    }
    before = aws.remaining().keys()
    group_id = aws.seed.security_group(demo, "staging-nodes")
    neighbour = replace(demo, cluster_name="staging", node_security_group_id=group_id)
    neighbours_node = aws.seed.instance(neighbour, tags=owned_by("staging"))
    neighbours_balancer = run_service(aws, neighbour, neighbours_node)
    neighbours = aws.remaining().keys() - before

    def uncleaned():
        remaining = aws.remaining().keys()
        return [name for name, balancer in balancers.items() if balancer.ids & remaining]

    with destroying(terraform) as process:
        wait_until(process, lambda: uncleaned() == [])
        assert neighbours <= aws.remaining().keys()
        move_out(aws, neighbour, neighbours_node, neighbours_balancer)
        result = process.wait()

    # The leftovers went while Terraform waited for them, and not once it had failed.
    assert "DependencyViolation" not in result.output
    assert terraform.resources() == {}
    assert aws.remaining() == {}
    writes = aws.calls().by_product().writes()
    assert [call for call in writes if neighbours & set(call.params.values())] == []
    # Nodes are Terraform's to end.
    assert writes.named("TerminateInstances") == []
