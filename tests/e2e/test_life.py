"""Signs that a cluster's name is in use, other than node groups and members."""

from dataclasses import replace

import pytest

from simulator.marks import owned_by
from tests.e2e.support.hcl import GUARD, guard
from tests.e2e.support.printed import sweep_commands, values_of


class TestAControllerNamedOtherwiseThanItsCluster:
    """The cluster `prod-eks` is live, and its Load Balancer Controller was told `prod`."""

    @pytest.fixture
    def stack(self, aws):
        stack = aws.seed.stack("prod-eks")
        _, nodes = aws.seed.live_cluster(stack)
        controller = replace(stack, cluster_name="prod")
        serving = aws.seed.controller_balancer(controller, name="shop/web")
        aws.seed.instance_target(serving, nodes.instance_ids[0])
        aws.seed.controller_balancer(controller, name="shop/idle")
        return stack

    @pytest.fixture
    def dead_neighbour(self, aws, stack):
        """The leftovers of the cluster `old`, in the same VPC."""
        group_id = aws.seed.security_group(stack, "old-node", tags=owned_by("old"))
        old = replace(stack, cluster_name="old", node_security_group_id=group_id)
        return {aws.seed.cni_interface(old), *aws.seed.classic_balancer(old).ids}

    def test_is_not_called_gone_or_offered_for_sweeping(self, sandbox, stack):
        result = sandbox.cleanup("scan", "--vpc-id", stack.vpc_id, expect=None)

        assert result.returncode in (0, 3)
        assert "prod is gone" not in result.output
        assert sweep_commands(result) == []

    @pytest.mark.usefixtures("dead_neighbour")
    def test_is_alive_in_the_report(self, sandbox, stack):
        report = sandbox.cleanup("scan", "--vpc-id", stack.vpc_id, "--json", expect=3).json()

        states = {scope["cluster_name"]: scope["state"] for scope in report["scopes"]}
        assert states == {"prod-eks": "alive", "prod": "alive", "old": "dead"}

    def test_loses_nothing_to_a_sweep_by_name(self, aws, sandbox, stack):
        scope = ["--vpc-id", stack.vpc_id, "--cluster-name", "prod"]

        result = sandbox.cleanup("sweep", "--yes", *scope, expect=None)

        assert aws.calls().writes() == []
        assert result.returncode == 3

    def test_loses_nothing_to_the_commands_that_scan_prints(
        self, aws, sandbox, stack, dead_neighbour
    ):
        bystanders = aws.remaining().keys() - dead_neighbour
        commands = sweep_commands(sandbox.cleanup("scan", "--vpc-id", stack.vpc_id, expect=3))

        results = [sandbox.cleanup(*command, "--yes", expect=None) for command in commands]

        assert aws.remaining().keys() == bystanders
        assert [values_of("--cluster-name", command) for command in commands] == [["old"]]
        assert [result.returncode for result in results] == [0]


def test_a_kops_cluster_asleep_is_alive_until_its_scaling_group_goes(aws, kops_stack, terraform):
    group = aws.seed.kops_scaling_group(kops_stack)
    balancer = aws.seed.classic_balancer(kops_stack)
    terraform.configure(guard(kops_stack, teardown_wait="2s"))
    terraform.apply()

    result = terraform.destroy(expect=None)

    assert aws.calls().writes() == []
    assert group in result.error_text
    assert GUARD in terraform.resources()

    aws.client("autoscaling").delete_auto_scaling_group(AutoScalingGroupName=group)
    terraform.destroy()
    assert balancer.ids.isdisjoint(aws.remaining())


def test_a_namesakes_scaling_group_in_another_vpc_holds_nothing_up(aws, kops_stack, terraform):
    aws.seed.kops_scaling_group(aws.seed.stack(kops_stack.cluster_name))
    bystanders = aws.remaining()
    aws.seed.classic_balancer(kops_stack)
    terraform.configure(guard(kops_stack, teardown_wait="2s"))
    terraform.apply()

    terraform.destroy()

    assert aws.remaining() == bystanders


def test_deletion_protection_outweighs_assume_teardown_at_once(aws, stack, terraform, apply_guard):
    aws.seed.cluster(stack, protected=True)
    aws.seed.controller_balancer(stack)
    apply_guard(assume_teardown=True)

    result = terraform.destroy(expect=None)

    assert aws.calls().writes() == []
    assert "protection" in result.error_text.lower()
    assert GUARD in terraform.resources()
    assert terraform.report().scope["ending"] == "protected"
