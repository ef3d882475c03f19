"""Destroys that no guard can finish, and `destroy` can."""

import json
import stat
import time

import pytest

from simulator.marks import tag_list
from tests.e2e.support.destroying import (
    DESTROY_ONLY_KINDS,
    destroy,
    on_destroy,
)
from tests.e2e.support.eks_stack import apply_stack
from tests.e2e.support.hcl import GUARD, Block, block
from tests.e2e.support.kubernetes import ControlPlane, add_namespaces
from tests.e2e.support.policy import EVERY_KIND, allowed_actions
from tests.e2e.support.report import Report
from tests.e2e.support.sweeps import scope_flags
from tests.e2e.support.terminal import keyboard

pytestmark = pytest.mark.full_stack

SHOP = "kubernetes_namespace_v1.shop"
IN_THE_HUB = {"kubernetes_namespace_v1.hub_tenant", "kubernetes_namespace_v1.hub_spoke"}
BACKUPS = "before-prune-*.tfstate.backup"
TEARDOWN_WAIT = 300


@pytest.fixture(scope="module")
def widest_policy(shared_sandbox):
    policy = shared_sandbox.cleanup("iam-policy", *EVERY_KIND, *DESTROY_ONLY_KINDS)
    return allowed_actions(policy.json())


@pytest.fixture
def kubernetes(sandbox):
    with ControlPlane(sandbox) as plane:
        yield plane


def add_fargate_profile(aws, stack):
    aws.client("eks").create_fargate_profile(
        clusterName=stack.cluster_name,
        fargateProfileName="by-hand",
        podExecutionRoleArn=f"arn:aws:iam::{aws.account_id}:role/pods",
        subnets=list(stack.subnet_ids),
        selectors=[{"namespace": "jobs"}],
    )


def addresses_in(state_file):
    resources = json.loads(state_file.read_text())["resources"]
    return {f"{each['type']}.{each['name']}" for each in resources if each["instances"]}


def test_a_stuck_namespace_is_forgotten_and_stray_compute_is_removed(aws, terraform, kubernetes):
    add_namespaces(terraform, kubernetes)
    stack = apply_stack(terraform, "beside_cluster", teardown_wait=f"{TEARDOWN_WAIT}s")
    for namespace in ("shop", "hub-tenant"):
        kubernetes.add_abandoned_ingress(namespace)
    balancer = aws.seed.controller_balancer(stack, name="shop/web")
    managed = aws.remaining()
    aws.seed.node_group(stack, "by-hand")
    add_fargate_profile(aws, stack)
    before = aws.remaining()
    [template] = [each for each in before.keys() - managed if before[each] == "launch_template"]

    # Controllers may run on the stray group, so it stays for as long as the namespace does.
    began = time.monotonic()
    stuck = destroy(terraform, *DESTROY_ONLY_KINDS, "--json", expect=1)

    assert time.monotonic() - began < TEARDOWN_WAIT
    assert kubernetes.phase("shop") == "Terminating"
    assert {GUARD, SHOP, *IN_THE_HUB} <= terraform.resources().keys()
    assert aws.remaining() == before
    assert "--forget-kubernetes" in stuck.stderr
    assert (stuck.json()["rounds"], stuck.json()["forgotten"]) == (1, [])
    assert list(terraform.directory.glob(BACKUPS)) == []

    result = destroy(terraform, *DESTROY_ONLY_KINDS, "--forget-kubernetes", "--json", expect=1)
    report = Report(result.json())

    # The hub's namespace is as stuck as the one that it forgot, and all else is gone.
    assert terraform.resources().keys() == {"kubernetes_namespace_v1.hub_tenant"}
    offered = result.stderr.split("will be forgotten, once state is saved")[1].splitlines()[1:3]
    assert offered[0].strip() == SHOP
    assert "hub" not in offered[1]
    assert aws.remaining().keys() == {template}
    assert kubernetes.phase("shop") == "Terminating"
    assert report.document["forgotten"] == [SHOP]
    assert report.document["rounds"] == 2
    assert balancer.id in report.ids(outcome="removed")
    [node_group] = report.ids(kind="node_group", outcome="removed")
    assert "by-hand" in node_group
    assert len(aws.calls().by_product().named("DeleteNodegroup")) == 1
    [backup] = terraform.directory.glob(BACKUPS)
    [reported] = report.document["backups"]
    assert backup.samefile(reported)
    assert {SHOP, *IN_THE_HUB} <= addresses_in(backup)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600


def test_a_stray_node_group_needs_the_flag_a_yes_and_a_plan_that_deletes_its_cluster(
    aws, stack, sandbox, terraform
):
    cluster = block(
        'resource "aws_eks_cluster" "this"',
        name=stack.cluster_name,
        role_arn=f"arn:aws:iam::{aws.account_id}:role/cluster",
        vpc_config=Block(subnet_ids=stack.subnet_ids),
    )
    failing = on_destroy("failing", "false")
    terraform.configure(cluster, failing)
    terraform.apply()
    aws.seed.node_group(stack, "by-hand")
    before = aws.remaining()
    flag = ("--also-remove", "node_groups")

    with keyboard("no\n") as terminal:
        declined = sandbox.cleanup(
            "destroy", *flag, cwd=terraform.directory, stdin=terminal, expect=1
        )
    assert "node group" in declined.stderr.lower().replace("_", " ")

    # This apply fails too, but its plan keeps the cluster.
    destroy(terraform, *flag, *scope_flags(stack), "-target=terraform_data.failing", expect=1)

    without_flag = destroy(terraform, "--json", "-target=aws_eks_cluster.this", expect=1)
    assert "ResourceInUseException" in without_flag.stderr
    assert "by-hand" in without_flag.stderr
    assert "--also-remove node_groups" in without_flag.stderr
    assert without_flag.json()["rounds"] == 1

    assert aws.remaining() == before
    assert aws.calls().by_product().writes() == []


def test_an_elastic_ip_goes_once_a_services_balancer_lets_go_of_it(aws, terraform):
    address = block('resource "aws_eip" "ingress"', domain="vpc")
    (terraform.directory / "address.tf").write_text(address)
    stack = apply_stack(terraform, "beside_cluster", teardown_wait=f"{TEARDOWN_WAIT}s")
    allocation_id = terraform.resources()["aws_eip.ingress"]["id"]
    marks = {
        "elbv2.k8s.aws/cluster": stack.cluster_name,
        "service.k8s.aws/stack": "default/web",
        "service.k8s.aws/resource": "LoadBalancer",
    }
    aws.client("elbv2").create_load_balancer(
        Name="k8s-default-web-0123456789",
        Type="network",
        Scheme="internet-facing",
        SubnetMappings=[{"SubnetId": stack.subnet_ids[0], "AllocationId": allocation_id}],
        Tags=tag_list(marks),
    )
    # The guard does not depend on the address, so any destroy tries it at once.
    assert "AuthFailure" in terraform.destroy("-target=aws_eip.ingress", expect=1).error_text

    result = destroy(terraform, "--json")

    assert terraform.resources() == {}
    assert aws.remaining() == {}
    assert aws.client("ec2").describe_addresses()["Addresses"] == []
    assert result.json()["rounds"] in (2, 3)
