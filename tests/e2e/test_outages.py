"""A failure that passes is outlived, and one that lasts ends the run by its deadline."""

import time

import pytest

from tests.e2e.support.hcl import GUARD, Block, guard
from tests.e2e.support.programs import product_binary
from tests.e2e.support.sweeps import Leak, scope_flags, sweep_arguments


@pytest.fixture
def leak(aws, stack):
    return Leak.seed(aws, stack)


@pytest.mark.parametrize(
    "action",
    ["sts:GetCallerIdentity", "ec2:DescribeNetworkInterfaces", "ec2:DeleteNetworkInterface"],
)
def test_one_page_from_a_proxy_is_outlived(aws, stack, sandbox, leak, action):
    aws.faults.fail(action, "proxy_page", times=1)

    sandbox.cleanup(*sweep_arguments(stack))

    leak.assert_swept()
    assert aws.calls().named(action)[0].status == 403


def test_twenty_seconds_without_aws_at_the_start_are_outlived(aws, stack, sandbox, leak):
    aws.faults.fail("*", "reset", times=2)
    aws.faults.fail("*", "unavailable", seconds=20)

    sandbox.cleanup(*sweep_arguments(stack, timeout="120s"))

    leak.assert_swept()


def test_a_session_that_lapses_while_sts_is_down_is_renewed_later(aws, stack, sandbox, leak):
    aws.configure(role_session=2, balancer_interface_linger=4)
    aws.seed.classic_balancer(stack)
    role = ["--role-arn", f"arn:aws:iam::{aws.account_id}:role/deploy"]
    sweep = sandbox.start([product_binary(), *sweep_arguments(stack), *role])

    aws.wait_for_call("DeleteLoadBalancer")
    aws.faults.fail("sts:*", seconds=6)
    sweep.wait()

    leak.assert_swept()
    renewals = [call.status for call in aws.calls().named("AssumeRole")]
    assert 500 in renewals
    assert renewals[-1] == 200


@pytest.mark.parametrize(
    ("command", "action"),
    [
        ("sweep --yes", "GetCallerIdentity"),
        ("scan --role-arn arn:aws:iam::123456789012:role/deploy", "AssumeRole"),
    ],
    ids=["sweep", "scan-as-a-role"],
)
def test_the_deadline_covers_a_hung_sts(aws, stack, sandbox, command, action):
    aws.faults.hang("sts:*")
    start = time.monotonic()

    result = sandbox.cleanup(*command.split(), *scope_flags(stack), "--timeout", "5s", expect=1)

    assert time.monotonic() - start >= 5
    assert "sts:" in result.stderr or "STS" in result.stderr
    # A run that outlasted its hung attempt would report that attempt's timeout, or make another.
    assert "time ran out after 5s" in result.stderr
    assert [call.action for call in aws.calls()] == [action]


def test_a_guards_deadline_covers_a_hung_sts(aws, terraform, apply_guard):
    apply_guard(timeouts=Block(delete="5s"))
    terraform.plan("-destroy")
    aws.faults.hang("sts:*")
    earlier = len(aws.calls())

    error = terraform.apply_plan(expect=1).error_text

    assert "sts:" in error or "STS" in error
    assert "time ran out after 5s" in error
    assert [call.action for call in aws.calls()[earlier:]] == ["GetCallerIdentity"]
    assert GUARD in terraform.resources()


def test_a_guard_waits_for_a_new_vpc_and_group_to_be_listed(aws, stack, terraform, apply_guard):
    aws.faults.list_late(stack.vpc_id, seconds=1)
    aws.faults.list_late(stack.node_security_group_id, seconds=3)

    result = apply_guard()

    assert GUARD in terraform.resources()
    assert result.warnings == []


def test_a_guard_on_a_group_that_is_never_listed_fails(stack, terraform):
    missing = "sg-0123456789abcdef0"
    terraform.configure(guard(stack, security_group_ids=[stack.node_security_group_id, missing]))

    assert missing in terraform.apply(expect=1).error_text
    assert terraform.resources() == {}


def test_a_failed_volume_is_removed_and_not_awaited(aws, stack, sandbox):
    aws.seed.csi_volume(stack, failed=True, tags={"cleanup-guard/keep": "true"})
    bystanders = aws.remaining()
    aws.seed.csi_volume(stack, failed=True)

    sandbox.cleanup(*sweep_arguments(stack, timeout="30s"), "--also-remove", "volumes")

    assert aws.remaining() == bystanders
