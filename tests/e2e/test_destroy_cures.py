"""Destroys that no guard can finish, and `destroy` can."""

import json
import stat

import pytest

from tests.e2e.support.destroying import (
    DESTROY_ONLY_KINDS,
    destroy,
)
from tests.e2e.support.eks_stack import apply_stack
from tests.e2e.support.hcl import GUARD
from tests.e2e.support.kubernetes import ControlPlane, add_namespaces
from tests.e2e.support.policy import EVERY_KIND, allowed_actions
from tests.e2e.support.report import Report

pytestmark = pytest.mark.full_stack

SHOP = "kubernetes_namespace_v1.shop"
IN_THE_HUB = {"kubernetes_namespace_v1.hub_tenant", "kubernetes_namespace_v1.hub_spoke"}
BACKUPS = "before-prune-*.tfstate.backup"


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


@pytest.mark.usefixtures("attached_aws")
def test_a_stuck_namespace_is_forgotten_and_stray_compute_is_removed(aws, terraform, kubernetes):
    add_namespaces(terraform, kubernetes)
    stack = apply_stack(terraform, "beside_cluster")
    for namespace in ("shop", "hub-tenant"):
        kubernetes.add_abandoned_ingress(namespace)
    balancer = aws.seed.controller_balancer(stack, name="shop/web")
    managed = aws.remaining()
    aws.seed.node_group(stack, "by-hand")
    add_fargate_profile(aws, stack)
    before = aws.remaining()
    [template] = [each for each in before.keys() - managed if before[each] == "launch_template"]

    # Controllers may run on the stray group, so it stays for as long as the namespace does.
    stuck = destroy(terraform, *DESTROY_ONLY_KINDS, "--json", expect=1)

    assert "teardown_wait" not in stuck.stderr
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
