"""The guard in a real Terraform graph, with hashicorp/aws deleting the cluster beside it.

test_repair.py destroys the same stack with no guard, and fails.
"""

from dataclasses import replace

import pytest

from tests.e2e.support.eks_stack import apply_stack, run_workloads
from tests.e2e.support.hcl import GUARD

pytestmark = pytest.mark.full_stack


def seed_look_alikes(aws):
    """Another VPC, holding leftovers of a namesake of `demo` and of a cluster called `demo-2`."""
    namesake = aws.seed.stack("demo")
    run_workloads(aws, namesake)
    run_workloads(aws, replace(namesake, cluster_name="demo-2"))
    aws.seed.csi_volume(namesake)
    return aws.remaining()


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_one_destroy_removes_the_stack_and_spares_look_alikes(aws, sandbox, terraform):
    look_alikes = seed_look_alikes(aws)
    stack = apply_stack(terraform, "beside_cluster", report_path="report.json")
    leftovers = run_workloads(aws, stack)
    before = aws.remaining()
    sandbox.cleanup("state", "check", "--state", terraform.state_file)

    terraform.destroy()

    assert terraform.resources() == {}
    assert aws.remaining() == look_alikes
    removed = terraform.report().ids(outcome="removed")
    kinds = ("load_balancer", "target_group", "security_group")
    assert {each for each in leftovers if before.get(each) in kinds} <= removed
    assert stack.node_security_group_id not in removed


def test_behind_the_cluster_it_succeeds_when_only_interfaces_leaked(aws, sandbox, terraform):
    apply_stack(terraform, "behind_cluster", report_path="report.json")
    check = sandbox.cleanup("state", "check", "--state", terraform.state_file, expect=3)
    assert GUARD in check.stdout

    terraform.destroy()

    assert aws.remaining() == {}
    assert terraform.report().ids(kind="network_interface", outcome="removed")


def test_behind_the_cluster_it_removes_balancers_under_assume_teardown(aws, terraform):
    stack = apply_stack(terraform, "behind_cluster", assume_teardown=True)
    run_workloads(aws, stack)

    terraform.destroy()

    assert terraform.resources() == {}
    assert aws.remaining() == {}


def test_a_destroy_that_breaks_elsewhere_keeps_the_guard_for_the_retry(aws, terraform):
    stack = apply_stack(terraform, "beside_cluster")
    balancer = aws.seed.controller_balancer(stack)
    aws.faults.deny("DeleteNodegroup", product_only=False)

    broken = terraform.destroy(expect=1, env={"CLEANUP_GUARD_TEARDOWN_WAIT": "3s"})

    assert "DeleteNodegroup" in broken.error_text
    assert {GUARD, "module.vpc.aws_internet_gateway.this"} <= terraform.resources().keys()
    assert aws.calls().by_product().writes() == []
    assert balancer.ids <= aws.remaining().keys()

    aws.faults.clear()
    terraform.destroy()

    assert aws.remaining() == {}
