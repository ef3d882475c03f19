"""When a run fails, its output has the true cause: AWS's code, words and request id."""

import re

import pytest

from tests.e2e.support.sweeps import Leak, sweep_arguments


@pytest.fixture
def leak(aws, stack):
    return Leak.seed(aws, stack)


def assert_quotes_aws(result, calls, code, words):
    text = " ".join(result.output.split())
    assert code in text
    assert words in text
    assert any(call.request_id in text for call in calls if call.error_code == code)


def test_a_service_control_policy_that_denies_a_delete(aws, stack, sandbox, leak):
    aws.faults.deny("DeleteNetworkInterface", by_organization=True)

    result = sandbox.cleanup(*sweep_arguments(stack), expect=3)

    words = "with an explicit deny in a service control policy"
    assert_quotes_aws(result, aws.calls(), "UnauthorizedOperation", words)
    assert "Encoded authorization" not in result.output
    # No grant outweighs an explicit deny, so the advice must look beyond the caller's own policy.
    advice = " ".join(result.output.split()).replace(words, "")
    assert re.search(r"service control policy|organi[sz]ation", advice, re.IGNORECASE)


@pytest.mark.parametrize("action", ["DeleteNetworkInterface", "DescribeNetworkInterfaces"])
def test_500s_until_the_deadline(aws, stack, sandbox, leak, action):
    aws.faults.fail(action)

    result = sandbox.cleanup(*sweep_arguments(stack, timeout="4s"), expect=None)

    assert result.returncode in (1, 3)
    assert f"ec2:{action}" in result.output
    assert_quotes_aws(result, aws.calls(), "InternalError", "An internal error has occurred")


@pytest.mark.parametrize(
    ("action", "code", "words"),
    [
        ("sts:*", "SignatureDoesNotMatch", "Signature expired"),
        ("ec2:*", "RequestExpired", "Request has expired"),
    ],
    ids=["sts", "ec2"],
)
def test_a_slow_clock(aws, stack, sandbox, action, code, words):
    aws.faults.slow_clock(3600, action)
    # When the SDK itself retries a call, as it does for STS, it signs with the reply's time.
    no_retry = {"AWS_MAX_ATTEMPTS": "1"}

    result = sandbox.cleanup(*sweep_arguments(stack, timeout="4s"), env=no_retry, expect=1)

    assert "clock" in result.output
    assert_quotes_aws(result, aws.calls(), code, words)


def test_a_listing_that_never_ends(aws, stack, sandbox, leak):
    aws.configure(endless_pages=True)

    result = sandbox.cleanup(*sweep_arguments(stack, timeout="4s"), expect=None)

    assert result.returncode in (1, 3)
    # The deadline ended it, and not the limit on pages.
    assert "time ran out after 4s" in result.output
    assert re.search(r"\w+:(Describe|List)\w+", result.output)
    assert re.search(r"\b(pages?|token)\b", result.output)
    assert aws.calls().writes() == []
