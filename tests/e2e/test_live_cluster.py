"""The guard beside a cluster that is alive, or on its way out."""

import pytest
from botocore.exceptions import WaiterError

from tests.e2e.support.hcl import GUARD, Expression, block, guard
from tests.e2e.support.network import delete_cluster, delete_network, node_security_group_is_held

SHORT_WAIT = {"teardown_wait": "2s"}


@pytest.fixture
def in_service(aws, stack):
    """A live cluster with workloads. After the test, all of it must be as it was."""
    _, nodes = aws.seed.live_cluster(stack)
    aws.seed.classic_balancer(stack)
    aws.seed.controller_balancer(stack, name="default/shop")
    aws.seed.controller_target_group(stack, name="default/new")
    aws.seed.cni_interface(stack, instance_id=nodes.instance_ids[0], age=1)
    aws.seed.karpenter_instance(stack)
    before = aws.remaining()
    yield
    assert aws.calls().writes() == []
    assert aws.remaining() == before


@pytest.mark.usefixtures("in_service")
class TestNothingLiveIsHarmed:
    def test_by_deleting_the_block(self, terraform, apply_guard):
        apply_guard(**SHORT_WAIT, also_remove=["instances"])
        terraform.configure()

        error = terraform.apply(expect=1).error_text

        before_any_destroy = error.partition("This finishes the destroy")[0]
        assert "`moved`" in before_any_destroy
        assert "CLEANUP_GUARD_MODE=off" in before_any_destroy
        assert GUARD in terraform.resources()

        terraform.apply(env={"CLEANUP_GUARD_MODE": "off"})
        assert terraform.resources() == {}

    def test_by_assume_teardown_while_it_has_nodes(self, terraform, apply_guard):
        apply_guard(**SHORT_WAIT, assume_teardown=True, also_remove=["instances"])

        terraform.destroy(expect=1)

        assert GUARD in terraform.resources()

    def test_by_replacing_the_guard(self, terraform, apply_guard):
        apply_guard(**SHORT_WAIT)

        result = terraform.apply(f"-replace={GUARD}", expect=None)

        assert result.changes == {GUARD: "replace"}
        assert GUARD in terraform.resources()

    def test_by_a_rename_with_moved(self, stack, terraform, apply_guard):
        apply_guard(**SHORT_WAIT)
        move = {"from": Expression(GUARD), "to": Expression("cleanup_guard.renamed")}
        terraform.configure(guard(stack, "renamed", **SHORT_WAIT), block("moved", **move))

        terraform.apply()

        assert terraform.resources().keys() == {"cleanup_guard.renamed"}

    def test_by_a_rename_without_moved(self, stack, terraform, apply_guard):
        apply_guard(**SHORT_WAIT)
        terraform.configure(guard(stack, "renamed", **SHORT_WAIT))

        terraform.apply(expect=1)

        assert terraform.resources().keys() == {GUARD, "cleanup_guard.renamed"}

    def test_by_a_count_of_zero(self, stack, terraform, apply_guard):
        apply_guard(count=1, **SHORT_WAIT)
        terraform.configure(guard(stack, count=0, **SHORT_WAIT))

        terraform.apply(expect=1)

        assert terraform.resources().keys() == {f"{GUARD}[0]"}

    def test_by_another_guard_that_gives_its_name_as_an_alias(self, stack, terraform):
        arguments = {"cluster_name": "old", "security_group_ids": None, **SHORT_WAIT}
        terraform.configure(guard(stack, **arguments))
        terraform.apply()

        result = terraform.destroy(expect=1, env={"CLEANUP_GUARD_CLUSTER_ALIASES": "demo"})

        assert "demo" in result.error_text


def test_a_cluster_that_eks_does_not_know_is_alive_while_it_has_nodes(
    aws, stack, terraform, apply_guard
):
    apply_guard(**SHORT_WAIT)
    aws.seed.instance(stack, tags={"kubernetes.io/cluster/demo": "owned"})
    aws.seed.classic_balancer(stack)

    terraform.destroy(expect=1)

    assert aws.calls().writes() == []


def test_balancers_of_a_cluster_without_nodes_need_the_users_word(
    aws, stack, terraform, apply_guard
):
    apply_guard(**SHORT_WAIT)
    aws.seed.cluster(stack)
    balancer = aws.seed.controller_balancer(stack)

    assert "assume_teardown" in terraform.destroy(expect=1).error_text.lower()
    terraform.destroy(expect=1, env={"CLEANUP_GUARD_ASSUME_TEARDOWN": "another-cluster"})
    assert aws.calls().writes() == []

    terraform.destroy(env={"CLEANUP_GUARD_ASSUME_TEARDOWN": "demo"})
    assert balancer.ids.isdisjoint(aws.remaining())
    assert "demo" in aws.remaining()


def test_a_namesake_in_another_vpc_does_not_hold_the_guard_up(aws, stack, terraform, apply_guard):
    apply_guard(**SHORT_WAIT, also_remove=["volumes"])
    elsewhere = aws.seed.stack("demo")
    aws.seed.live_cluster(elsewhere)
    aws.seed.csi_volume(elsewhere)
    bystanders = aws.remaining()
    aws.seed.cni_interface(stack)

    terraform.destroy()

    assert aws.remaining() == bystanders


def test_without_a_guard_the_nodes_leaks_alone_hold_their_group(aws, stack):
    aws.seed.live_cluster(stack)

    delete_cluster(aws, stack)

    assert node_security_group_is_held(aws, stack)


def test_without_a_guard_a_leak_fails_the_node_groups_deletion(aws, stack):
    aws.seed.cluster(stack)
    nodes = aws.seed.node_group(stack, remote_access=True)
    eks, which = aws.client("eks"), {"clusterName": "demo", "nodegroupName": nodes.name}

    eks.delete_nodegroup(**which)

    with pytest.raises(WaiterError, match="DELETE_FAILED"):
        eks.get_waiter("nodegroup_deleted").wait(**which, WaiterConfig={"Delay": 1})


def test_a_leak_is_removed_in_time_for_the_node_groups_deletion(aws, stack, terraform, apply_guard):
    apply_guard()
    aws.configure(node_group_deletion=30)
    aws.seed.cluster(stack)
    nodes = aws.seed.node_group(stack, remote_access=True)
    balancer = aws.seed.classic_balancer(stack)
    eks = aws.client("eks")
    destroy = terraform.start_destroy()
    destroy.wait_for_output('"apply_start"')

    eks.delete_nodegroup(clusterName="demo", nodegroupName=nodes.name)
    aws.wait_until_gone(f"demo/{nodes.name}", nodes.remote_access_group_id, timeout=90)

    assert {call.action for call in aws.calls().writes()} == {"DeleteNetworkInterface"}
    assert balancer.ids <= aws.remaining().keys()

    eks.delete_cluster(name="demo")
    terraform.finish(destroy)
    delete_network(aws, stack)
