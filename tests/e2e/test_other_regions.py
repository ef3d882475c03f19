"""A feature that a region or a cluster lacks is absent, and not an error."""

import time
from functools import partial

import pytest

from tests.e2e.support.hcl import Block
from tests.e2e.support.printed import warnings
from tests.e2e.support.report import Report
from tests.e2e.support.sweeps import Leak, scope_flags, start_after, sweep_arguments


@pytest.fixture
def leak(aws, stack):
    return Leak.seed(aws, stack)


@pytest.fixture
def delete_cluster(aws, stack):
    return partial(aws.client("eks").delete_cluster, name=stack.cluster_name)


@pytest.fixture(params=["no-fargate", "local-cluster"])
def seed_cluster(request, aws, stack):
    aws.configure(has_fargate=request.param != "no-fargate")
    return partial(aws.seed.cluster, stack, on_outpost=request.param == "local-cluster")


def test_a_guard_sees_a_cluster_out(
    aws, stack, terraform, apply_guard, leak, seed_cluster, delete_cluster
):
    applied = apply_guard(timeouts=Block(delete="60s"))
    seed_cluster()
    aws.seed.classic_balancer(stack)

    destroy = terraform.start_destroy()
    # A dead node's interface goes once the guard has had a whole look at the live cluster.
    while destroy.running and leak.interface_id in aws.remaining():
        time.sleep(0.1)
    delete_cluster()
    destroyed = terraform.finish(destroy)

    leak.assert_swept()
    assert applied.warnings == []
    assert "eks:List" not in destroyed.warning_text


def test_a_sweep_clears_a_cluster_with_no_compute(aws, stack, sandbox, seed_cluster):
    seed_cluster()
    leak = Leak.seed(aws, stack)
    aws.seed.controller_target_group(stack)

    result = sandbox.cleanup(*sweep_arguments(stack), "--assume-teardown")

    leak.assert_swept()
    assert warnings(result) == []


def test_a_true_denial_of_fargates_listing_still_fails(aws, stack, sandbox):
    aws.seed.cluster(stack)
    aws.seed.controller_target_group(stack)
    aws.faults.deny("ListFargateProfiles")

    result = sandbox.cleanup(*sweep_arguments(stack), "--assume-teardown", expect=1)

    assert "eks:ListFargateProfiles" in result.stderr
    assert aws.calls().writes() == []


def test_a_partition_that_does_not_know_managed_resources(aws, stack, sandbox, leak):
    aws.configure(has_managed_resources=False)
    aws.seed.csi_volume(stack)
    aws.seed.karpenter_launch_template(stack)
    kinds = ["--also-remove", "volumes", "--also-remove", "launch_templates"]

    result = sandbox.cleanup(*sweep_arguments(stack), *kinds)

    leak.assert_swept()
    assert warnings(result) == []


def test_a_deleted_nlbs_detached_interfaces_are_left_to_aws(aws, stack, sandbox, leak):
    # The product gives AWS some seconds before it tries them itself.
    aws.configure(balancer_interface_linger=0, detached_nlb_interface_linger=15)
    aws.seed.controller_balancer(stack, kind="network")

    result = sandbox.cleanup(*sweep_arguments(stack))

    assert "AuthFailure" in {it.error_code for it in aws.calls().named("DeleteNetworkInterface")}
    leak.assert_swept()
    assert warnings(result) == []


def test_a_deleting_clusters_compute_need_not_be_listed(aws, stack, sandbox, leak, delete_cluster):
    aws.configure(lists_compute_while_deleting=False, cluster_deletion=3600)
    aws.seed.cluster(stack)
    delete_cluster()

    result = sandbox.cleanup("scan", *scope_flags(stack), "--timeout", "30s", "--json", expect=3)

    report = Report(result.json())
    assert report.scope["phase"] == "deleting"
    assert report.ids(kind="network_interface", verdict="remove") == {leak.interface_id}


def test_a_hybrid_nodes_pod_is_the_clusters_own_target(aws, stack, sandbox, delete_cluster):
    aws.configure(cluster_deletion=4)
    aws.seed.cluster(stack, remote_pod_cidrs=["172.20.0.0/16", "172.16.0.0/16"])
    hybrid = aws.seed.controller_balancer(stack, name="shop/hybrid", target_type="ip")
    peered = aws.seed.controller_balancer(stack, name="shop/peered", target_type="ip")
    aws.seed.address_target(hybrid, "172.16.4.7")
    aws.seed.address_target(peered, "172.17.4.7")

    sweep = start_after(delete_cluster, aws, sandbox, *sweep_arguments(stack))
    # The run itself goes on for minutes, in case the other target's health is only stale.
    frontend_id = hybrid.security_group_ids[0]
    aws.wait_until_gone(stack.cluster_name, hybrid.id, *hybrid.target_group_arns, frontend_id)
    if sweep.running:
        sweep.interrupt()
    sweep.wait(expect=None)

    assert peered.ids <= aws.remaining().keys()
