"""Fixtures for the end-to-end tests. README.md describes them."""

from dataclasses import replace
from itertools import chain, zip_longest

import pytest

from simulator.marks import owned_by
from tests.e2e.support.attached_aws import attach_aws
from tests.e2e.support.hcl import guard
from tests.e2e.support.policy import (
    EVERY_KIND,
    NETWORK,
    allowed_actions,
    needed_actions,
    simulated_actions,
)
from tests.e2e.support.sandbox import Sandbox
from tests.e2e.support.terraform import Terraform

# These wait minutes for hashicorp/aws to delete a cluster, so a late start would end the run late.
SLOWEST = {"test_cli_destroy.py", "test_destroy_cures.py", "test_full_stack.py", "test_repair.py"}


def pytest_collection_modifyitems(items):
    """Start the slow tests first. xdist deals tests in pairs, so give each a quick partner."""
    slow = [item for item in items if item.get_closest_marker("full_stack")]
    quick = [item for item in items if item not in slow]
    slow.sort(key=lambda item: item.path.name not in SLOWEST)
    items[:] = filter(None, chain.from_iterable(zip_longest(slow, quick)))


@pytest.fixture(scope="session")
def shared_sandbox(shared_simulator, tmp_path_factory):
    """Holds the one installed copy of the product, which every `init` links to."""
    root = tmp_path_factory.mktemp("shared")
    with Sandbox(root, shared_simulator.environment(), root / "plugins") as sandbox:
        sandbox.install_product()
        yield sandbox


@pytest.fixture(scope="session")
def widest_policy(shared_sandbox):
    policy = shared_sandbox.cleanup("iam-policy", "--all", *EVERY_KIND, *NETWORK)
    return allowed_actions(policy.json())


@pytest.fixture
def whole_listings():
    """The actions that may list a whole region. Only tests of a whole account override this."""
    return ()


@pytest.fixture
def aws(shared_simulator, widest_policy, whole_listings):
    """An empty account. Whatever the test was about, the product's calls are checked after it."""
    shared_simulator.reset()
    yield shared_simulator
    calls = shared_simulator.calls().by_product()
    meant = [call for call in calls.named(*whole_listings) if call.asks_for_everything]
    unbounded = [call for call in calls.unbounded() if call not in meant]
    assert unbounded == [], "a call could have selected everything"
    assert needed_actions(calls) - widest_policy == set(), "`iam-policy` leaves out a call"


@pytest.fixture
def allow_only(aws, widest_policy):
    """The `aws` fixture fails any call outside the widest policy, so no other needs denying."""

    def allow(policy):
        for action in widest_policy - allowed_actions(policy):
            for name in simulated_actions(action):
                aws.faults.deny(name)

    return allow


@pytest.fixture
def sandbox(aws, shared_sandbox, tmp_path):
    with Sandbox(tmp_path, aws.environment(), shared_sandbox.plugins) as sandbox:
        yield sandbox


@pytest.fixture
def attached_aws(sandbox):
    """Every command in `sandbox` uses one running hashicorp/aws, at a tenth of the cost."""
    with attach_aws(sandbox):
        yield


@pytest.fixture
def cli():
    """The program behind `terraform`. Parametrize `cli` to run a test on others."""
    return "terraform"


@pytest.fixture
def terraform(sandbox, cli):
    return Terraform(sandbox, cli)


@pytest.fixture
def stack(aws):
    """A VPC and the node security group of the cluster `demo`, which is gone."""
    return aws.seed.stack("demo")


@pytest.fixture
def kops_stack(aws):
    """Like `stack`, for the cluster `demo.k8s.local`, with nothing that EKS or its module makes."""
    name = "demo.k8s.local"
    network = aws.seed.stack(name)
    aws.client("ec2").delete_security_group(GroupId=network.node_security_group_id)
    tags = owned_by(name) | {"KubernetesCluster": name}
    group_id = aws.seed.security_group(network, f"nodes.{name}", tags=tags)
    return replace(network, node_security_group_id=group_id)


@pytest.fixture
def apply_guard(terraform, stack):
    """Apply a configuration that holds only a guard on `stack`, with these arguments."""

    def apply(**arguments):
        terraform.configure(guard(stack, **arguments))
        return terraform.apply()

    return apply
