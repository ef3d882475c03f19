"""`destroy` on what most failed destroys leave in state: a VPC, its subnets and its gateway."""

import shutil
from dataclasses import replace

import pytest

from simulator import Stack
from tests.e2e.support.destroying import destroy
from tests.e2e.support.eks_stack import STACK
from tests.e2e.support.hcl import Block, Expression, block, guard
from tests.e2e.support.report import Report

pytestmark = pytest.mark.full_stack

NETWORK = block('module "vpc"', source="./vpc", name="platform")


def apply_network(terraform, *blocks):
    """Nothing in this state names the cluster `demo`."""
    shutil.copytree(STACK / "modules" / "vpc", terraform.directory / "vpc")
    terraform.configure(NETWORK, *blocks)
    terraform.apply()
    ids = {address: attributes["id"] for address, attributes in terraform.resources().items()}
    subnet_ids = [ids[f"module.vpc.aws_subnet.private[{index}]"] for index in range(2)]
    return Stack("demo", ids["module.vpc.aws_vpc.this"], subnet_ids, node_security_group_id="")


def leave_balancer(aws, network):
    """A balancer that has outlived its cluster and the node security group."""
    group_id = aws.seed.security_group(network, "nodes")
    balancer = aws.seed.controller_balancer(replace(network, node_security_group_id=group_id))
    aws.client("ec2").delete_security_group(GroupId=group_id)
    return balancer


def test_it_finds_the_clusters_name_itself_and_heeds_a_guard_that_left_state(aws, terraform):
    network = apply_network(terraform)
    leave_balancer(aws, network)
    kept = aws.seed.controller_target_group(network, name="default/kept")
    # An earlier destroy took these two out of state.
    vpc_id, group_id = Expression("module.vpc.vpc_id"), Expression("aws_security_group.node.id")
    terraform.configure(
        NETWORK,
        block('resource "aws_security_group" "node"', vpc_id=vpc_id),
        guard(network, vpc_id=vpc_id, security_group_ids=[group_id], keep_ids=[kept]),
    )
    assert "DependencyViolation" in terraform.destroy(expect=1).error_text

    result = destroy(terraform, "--json")

    assert Report(result.json()).scope["cluster_name"] == "demo"
    assert terraform.resources() == {}
    assert aws.remaining().keys() == {kept}


def test_it_acts_as_the_role_of_the_aws_provider(aws, sandbox, terraform):
    keys = aws.client("sts").assume_role(
        RoleArn="arn:aws:iam::111111111111:role/ci", RoleSessionName="job"
    )["Credentials"]
    sandbox.env |= {
        "AWS_ACCESS_KEY_ID": keys["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": keys["SecretAccessKey"],
        "AWS_SESSION_TOKEN": keys["SessionToken"],
    }
    role = f"arn:aws:iam::{aws.account_id}:role/deploy"
    (terraform.directory / "ci.auto.tfvars").write_text(f'role = "{role}"\n')
    assume_role = Block(role_arn=Expression("var.role"), external_id="platform")
    network = apply_network(
        terraform,
        block('variable "role"'),
        block('provider "aws"', assume_role=assume_role),
    )
    leave_balancer(aws, network)

    destroy(terraform)

    assert terraform.resources() == {}
    assert aws.remaining() == {}
    asked = aws.calls().by_product().named("AssumeRole")
    assert {(call.params["RoleArn"], call.params["ExternalId"]) for call in asked} == {
        (role, "platform")
    }
