"""Ctrl-C during the guard's delete."""

import time

import pytest

from tests.e2e.support.hcl import GUARD
from tests.e2e.support.network import delete_network, subnet_is_held


def press_ctrl_c(terraform, destroy):
    pressed = time.monotonic()
    destroy.interrupt()
    result = terraform.finish(destroy, expect=1)
    print(f"Terraform ended {time.monotonic() - pressed:.2f} s after Ctrl-C")
    return result


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_an_interrupted_destroy_is_finished_by_the_next(
    aws, stack, sandbox, terraform, apply_guard
):
    apply_guard()
    leaked = aws.seed.cni_interface(stack)
    balancer = aws.seed.classic_balancer(stack)
    aws.faults.hang("DeleteLoadBalancer")
    destroy = terraform.start_destroy()
    aws.wait_for_call("DeleteLoadBalancer")
    aws.wait_until_gone(leaked)
    writes = len(aws.calls().writes())

    result = press_ctrl_c(terraform, destroy)

    assert "interrupt" in result.error_text.lower()
    assert GUARD in terraform.resources()
    assert balancer.id in terraform.report().objects
    assert [path for path in sandbox.tmp.rglob("*") if path.is_socket()] == []

    # A provider that had outlived Terraform would carry on once AWS answers again.
    aws.faults.clear()
    time.sleep(3)
    assert len(aws.calls().writes()) == writes
    assert subnet_is_held(aws, stack)

    terraform.destroy()
    delete_network(aws, stack)


def test_an_interrupted_wait_is_an_error_even_with_on_failure_continue(
    aws, stack, terraform, apply_guard
):
    apply_guard(on_failure="continue")
    aws.seed.live_cluster(stack)
    destroy = terraform.start_destroy()
    destroy.wait_for_output('"apply_progress"')

    press_ctrl_c(terraform, destroy)

    assert GUARD in terraform.resources()
    assert aws.calls().writes() == []
