"""`--role-arn` and `--external-id`. The relay issues each role an access key of its own name."""

import pytest

from tests.e2e.support.printed import sweep_commands, values_of
from tests.e2e.support.relay import Relay
from tests.e2e.support.states import add_resource, saved_state, write_state


def role(name):
    return f"arn:aws:iam::123456789012:role/{name}"


def keys_outside_sts(calls):
    return {call.access_key for call in calls if call.service != "sts"}


@pytest.fixture
def sts(aws, sandbox):
    with Relay(aws.endpoint) as relay:
        sandbox.env["AWS_ENDPOINT_URL_STS"] = relay.url
        yield relay


@pytest.mark.parametrize("command", ["scan", "sweep", "explain", "state prune"])
def test_a_command_acts_as_the_role(aws, stack, sandbox, sts, command):
    state = saved_state("failed-destroy.tfstate", stack)
    add_resource(state, "helm_release", "helm", id="ingress")
    path = write_state(sandbox.root / "state", state)
    own = {"sweep": ["--yes"], "explain": [stack.node_security_group_id]}.get(command, [])
    identity = ["--role-arn", role("DEPLOY"), "--external-id", "ci"]

    code = 3 if command == "state prune" else 0
    sandbox.cleanup(*command.split(), *own, "--state", path, *identity, expect=code)

    assert {request.params["ExternalId"] for request in sts.named("AssumeRole")} == {"ci"}
    assert keys_outside_sts(aws.calls()) == {"DEPLOY"}


def test_destroy_takes_a_role_too(sandbox):
    usage = sandbox.cleanup("destroy", "--help").stdout

    assert "--role-arn" in usage
    assert "--external-id" in usage


def test_roles_are_assumed_in_order(aws, stack, sandbox, sts):
    scope = ["--vpc-id", stack.vpc_id, "--cluster-name", stack.cluster_name]

    sandbox.cleanup("scan", *scope, "--role-arn", role("HUB"), "--role-arn", role("SPOKE"))

    steps = [(request.access_key, request.params["RoleArn"]) for request in sts.named("AssumeRole")]
    assert steps[:2] == [("testing", role("HUB")), ("HUB", role("SPOKE"))]
    assert keys_outside_sts(aws.calls()) == {"SPOKE"}


def test_a_printed_command_has_the_scans_identity_and_limit(aws, stack, sandbox, sts):
    leaked = aws.seed.cni_interface(stack)
    (sandbox.home / ".aws").mkdir()
    (sandbox.home / ".aws" / "config").write_text(
        "[profile dev]\naws_access_key_id=DEV\naws_secret_access_key=testing\n"
    )
    given = {"--profile": "dev", "--role-arn": role("DEPLOY"), "--max-deletions": "7"}
    flags = [word for pair in given.items() for word in pair]

    [command] = sweep_commands(sandbox.cleanup("scan", "--vpc-id", stack.vpc_id, *flags, expect=3))

    for flag, value in {**given, "--region": aws.region}.items():
        assert values_of(flag, command) == [value]

    another_shell = {"AWS_REGION": "eu-west-1", "AWS_DEFAULT_REGION": "eu-west-1"}
    sandbox.cleanup(*command, "--yes", env=another_shell)
    assert leaked not in aws.remaining()
    assert {request.access_key for request in sts.named("AssumeRole")} == {"DEV"}
    assert keys_outside_sts(aws.calls()) == {"DEPLOY"}
