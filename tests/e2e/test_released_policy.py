"""What the IAM policies of earlier releases still allow."""

import json

import pytest

from tests.e2e.support.hcl import guard
from tests.e2e.support.printed import warnings
from tests.e2e.support.programs import FIXTURES
from tests.e2e.support.sweeps import sweep_arguments

POLICIES = FIXTURES / "policies"
FIRST_POLICY = json.loads((POLICIES / "default-0.1.0.json").read_text())
LAST_POLICY = json.loads((POLICIES / "default-0.1.0-with-auto-scaling.json").read_text())


@pytest.fixture(params=["guard", "sweep"])
def clear(request, sandbox, terraform):
    """Remove a cluster's leftovers with exit code 0, and return the warnings."""

    def by_guard(stack):
        terraform.configure(guard(stack))
        terraform.apply()
        return [warning.text for warning in terraform.destroy().warnings]

    def by_sweep(stack):
        scope = ["--vpc-id", stack.vpc_id, "--cluster-name", stack.cluster_name]
        return warnings(sandbox.cleanup("sweep", "--yes", *scope))

    return by_guard if request.param == "guard" else by_sweep


def test_the_last_one_clears_a_cluster_with_no_word_of_a_denial(aws, stack, allow_only, clear):
    bystanders = aws.remaining()
    aws.seed.cni_interface(stack)
    aws.seed.classic_balancer(stack)
    aws.seed.controller_balancer(stack)
    allow_only(LAST_POLICY)

    warned = clear(stack)

    assert aws.remaining() == bystanders
    assert [text for text in warned if "denied" in text or "Could not" in text] == []


def test_one_that_cannot_see_a_sleeping_cluster_removes_nothing(
    aws, kops_stack, sandbox, allow_only
):
    aws.seed.classic_balancer(kops_stack)
    allow_only(FIRST_POLICY)

    result = sandbox.cleanup(*sweep_arguments(kops_stack), expect=1)

    assert aws.calls().by_product().writes() == []
    assert "autoscaling:DescribeAutoScalingGroups was denied" in result.stderr
