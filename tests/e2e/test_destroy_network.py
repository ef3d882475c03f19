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


@pytest.fixture
def keys_of_another_account(aws, sandbox):
    keys = aws.client("sts").assume_role(
        RoleArn="arn:aws:iam::111111111111:role/ci", RoleSessionName="job"
    )["Credentials"]
    sandbox.env |= {
        "AWS_ACCESS_KEY_ID": keys["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": keys["SecretAccessKey"],
        "AWS_SESSION_TOKEN": keys["SessionToken"],
    }


@pytest.mark.usefixtures("keys_of_another_account", "attached_aws")
def test_it_finds_the_cluster_and_the_role_and_heeds_a_guard_that_left_state(aws, terraform):
    """One test for all three, since each run of hashicorp/aws is costly."""
    role = f"arn:aws:iam::{aws.account_id}:role/deploy"
    (terraform.directory / "ci.auto.tfvars").write_text(f'role = "{role}"\n')
    assume_role = Block(role_arn=Expression("var.role"), external_id="platform")
    provider = [block('variable "role"'), block('provider "aws"', assume_role=assume_role)]
    network = apply_network(terraform, *provider)
    leave_balancer(aws, network)
    kept = [aws.seed.controller_target_group(network, name=f"default/{name}") for name in "ab"]
    # An earlier destroy took the group and the guard out of state.
    vpc_id, group_id = Expression("module.vpc.vpc_id"), Expression("aws_security_group.node.id")
    keep_ids = Expression(f'concat(var.keep, ["{kept[1]}"])')
    terraform.configure(
        NETWORK,
        *provider,
        block('variable "keep"', default=[kept[0]]),
        block('resource "aws_security_group" "node"', vpc_id=vpc_id),
        guard(network, vpc_id=vpc_id, security_group_ids=[group_id], keep_ids=keep_ids),
    )

    result = destroy(terraform, "--json")

    assert Report(result.json()).scope["cluster_name"] == "demo"
    assert terraform.resources() == {}
    assert aws.remaining().keys() == set(kept)
    asked = aws.calls().by_product().named("AssumeRole")
    assert {(call.params["RoleArn"], call.params["ExternalId"]) for call in asked} == {
        (role, "platform")
    }
