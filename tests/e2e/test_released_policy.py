"""An IAM policy that a release printed stays enough for every later one."""

import json

import pytest

from tests.e2e.support.hcl import guard
from tests.e2e.support.policy import allowed_actions, simulated_actions
from tests.e2e.support.printed import warnings
from tests.e2e.support.programs import FIXTURES

POLICIES = FIXTURES / "policies"
FIRST_POLICY = POLICIES / "default-0.1.0.json"


@pytest.fixture
def allow_only(aws, widest_policy):
    """The `aws` fixture fails any call outside the widest policy, so no other needs denying."""

    def allow(path):
        for action in widest_policy - allowed_actions(json.loads(path.read_text())):
            for name in simulated_actions(action):
                aws.faults.deny(name)

    return allow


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


@pytest.mark.parametrize("policy", sorted(POLICIES.glob("*.json")), ids=lambda path: path.stem)
def test_it_is_enough_to_clear_a_cluster(aws, stack, allow_only, clear, policy):
    bystanders = aws.remaining()
    aws.seed.cni_interface(stack)
    aws.seed.classic_balancer(stack)
    aws.seed.controller_balancer(stack)
    allow_only(policy)

    clear(stack)

    assert aws.remaining() == bystanders


def test_a_read_that_it_lacks_gives_one_warning(aws, kops_stack, allow_only, clear):
    balancer = aws.seed.classic_balancer(kops_stack)
    allow_only(FIRST_POLICY)

    warned = clear(kops_stack)

    assert balancer.ids.isdisjoint(aws.remaining())
    assert sum("autoscaling:DescribeAutoScalingGroups" in text for text in warned) == 1
