"""One line for each call to AWS, under `--verbose` or Terraform's log, and never a secret."""

import re

import pytest

from tests.e2e.support.hcl import Block, block, guard
from tests.e2e.support.policy import IAM_PREFIXES
from tests.e2e.support.sweeps import Leak, scope_flags, sweep_arguments

ROLE = "arn:aws:iam::123456789012:role/deploy"
EXTERNAL_ID = "external-id-never-shown"
KEYS = {
    "AWS_ACCESS_KEY_ID": "ASIANEVERSHOWN",
    "AWS_SECRET_ACCESS_KEY": "secret-key-never-shown",
    "AWS_SESSION_TOKEN": "session-token-never-shown",
}


@pytest.fixture
def leak(aws, stack):
    return Leak.seed(aws, stack)


def call_lines(log):
    return [line for line in log.splitlines() if re.search(r"\battempt=\d+", line)]


def line_of(call, log):
    [line] = [line for line in call_lines(log) if f"request_id={call.request_id}" in line]
    return line


def assert_one_line_a_call(calls, log):
    assert len(call_lines(log)) == len(calls)
    for call in calls:
        line = line_of(call, log)
        assert f"{IAM_PREFIXES.get(call.service, call.service)}:{call.action}" in line
        assert re.search(r"\bms=\d+", line)
        errors = re.findall(r"\berror=([\w.]+)", line)
        assert errors == ([call.error_code] if call.error_code else [])


def assert_no_secret(aws, text):
    for secret in (EXTERNAL_ID, *KEYS.values(), *aws.issued_secrets()):
        assert secret not in text
    assert not re.search(r"Signature=|Credential=|\b[0-9a-f]{64}\b", text)


def test_verbose_has_a_line_for_each_call(aws, stack, sandbox, leak):
    aws.seed.controller_balancer(stack)
    retried = ("sts:GetCallerIdentity", "elbv2:DescribeTargetGroups")
    for action in (*retried, "ec2:DeleteNetworkInterface"):
        aws.faults.fail(action, times=1)
    role = ["--role-arn", ROLE, "--external-id", EXTERNAL_ID]

    result = sandbox.cleanup(*sweep_arguments(stack), *role, "--verbose", env=KEYS)

    leak.assert_swept()
    assert_one_line_a_call(aws.calls(), result.stderr)
    for action in retried:
        lines = "\n".join(line_of(call, result.stderr) for call in aws.calls().named(action))
        attempts = re.findall(r"attempt=(\d+)", lines)
        assert (attempts[0], attempts.count("2")) == ("1", 1)
    assert_no_secret(aws, result.output)


@pytest.mark.usefixtures("leak")
def test_verbose_changes_only_standard_error(stack, sandbox):
    scan = ["scan", *scope_flags(stack), "--json"]

    quiet = sandbox.cleanup(*scan, expect=3)
    verbose = sandbox.cleanup("--verbose", *scan, expect=3)

    assert verbose.stdout == quiet.stdout
    assert call_lines(verbose.stderr) != []
    assert call_lines(quiet.output) == []


def test_terraforms_log_has_the_same_lines(aws, stack, terraform, leak):
    role = Block(role_arn=ROLE, external_id=EXTERNAL_ID)
    terraform.configure(block('provider "cleanup"', assume_role=role), guard(stack))
    aws.faults.fail("ec2:DeleteNetworkInterface", times=1)
    env = KEYS | {"TF_LOG_PROVIDER": "debug"}

    log = terraform.apply(env=env).stderr + terraform.destroy(env=env).stderr

    leak.assert_swept()
    assert_one_line_a_call(aws.calls(), log)
    assert_no_secret(aws, log)
