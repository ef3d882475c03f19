"""`scan`, `sweep`, `explain` and `iam-policy`, with their scope from flags."""

import os
import re
import subprocess

import pytest

from tests.e2e.support.network import delete_network, node_security_group_is_held
from tests.e2e.support.policy import EVERY_KIND, allowed_actions, needed_actions
from tests.e2e.support.programs import product_binary
from tests.e2e.support.report import Report
from tests.e2e.support.terminal import keyboard


@pytest.fixture
def scope(stack):
    return [
        *("--vpc-id", stack.vpc_id),
        *("--cluster-name", stack.cluster_name),
        *("--security-group-id", stack.node_security_group_id),
    ]


def test_scan_exits_0_when_clear_and_3_when_not(aws, stack, sandbox, scope):
    sandbox.cleanup("scan", *scope)
    leaked = aws.seed.cni_interface(stack)

    assert leaked in sandbox.cleanup("scan", *scope, expect=3).stdout
    assert aws.calls().writes() == []


def test_scan_judges_a_live_cluster_as_if_it_were_gone(aws, stack, sandbox, scope):
    aws.seed.live_cluster(stack)
    balancer = aws.seed.classic_balancer(stack)

    report = Report(sandbox.cleanup("scan", *scope, "--json", expect=3).json())

    assert report.scope["phase"] == "alive"
    assert balancer.id in report.ids(verdict="remove")
    assert aws.calls().writes() == []


def test_scan_of_a_vpc_names_each_cluster_with_its_sweep_command(aws, stack, sandbox):
    aws.seed.cni_interface(stack)
    aws.seed.controller_target_group(stack, tags={"elbv2.k8s.aws/cluster": "staging"})

    listing = sandbox.cleanup("scan", "--vpc-id", stack.vpc_id, expect=3).stdout

    assert "sweep" in listing
    assert "--cluster-name demo" in listing
    assert "--cluster-name staging" in listing


def test_a_vpc_that_does_not_exist_is_an_error_and_not_a_clear_scan(sandbox):
    scope = ["--vpc-id", "vpc-0123456789abcdef0", "--cluster-name", "demo"]

    assert "vpc-0123456789abcdef0" in sandbox.cleanup("scan", *scope, expect=1).stderr


def test_a_blank_cluster_name_is_a_usage_error(aws, stack, sandbox):
    sandbox.cleanup("sweep", "--yes", "--vpc-id", stack.vpc_id, "--cluster-name", "", expect=2)

    assert aws.calls() == []


def test_sweep_refuses_with_no_terminal_and_no_yes(aws, stack, sandbox, scope):
    aws.seed.cni_interface(stack)

    result = sandbox.cleanup("sweep", *scope, stdin="yes\n", expect=2)

    assert "--yes" in result.stderr
    assert aws.calls().writes() == []


def test_sweep_shows_its_list_and_asks(aws, stack, sandbox, scope):
    leaked = aws.seed.cni_interface(stack)

    with keyboard("no\n") as terminal:
        declined = sandbox.cleanup("sweep", *scope, stdin=terminal, expect=1)
    assert leaked in declined.output
    assert node_security_group_is_held(aws, stack)

    with keyboard("yes\n") as terminal:
        sandbox.cleanup("sweep", *scope, stdin=terminal)
    delete_network(aws, stack)


def test_a_second_sweep_writes_nothing(aws, stack, sandbox, scope):
    balancer = aws.seed.controller_balancer(stack)

    first = Report(sandbox.cleanup("sweep", *scope, "--yes", "--json").json())
    writes = len(aws.calls().writes())
    sandbox.cleanup("sweep", *scope, "--yes")

    assert balancer.id in first.ids(outcome="removed")
    assert len(aws.calls().writes()) == writes


def test_sweep_exits_3_when_something_is_left(aws, stack, sandbox, scope):
    aws.seed.controller_balancer(stack, name="shop/checkout", protected=True)

    assert "shop/checkout" in sandbox.cleanup("sweep", *scope, "--yes", expect=3).output


def test_sweep_neither_waits_for_a_live_cluster_nor_harms_it(aws, stack, sandbox, scope):
    aws.seed.live_cluster(stack)
    aws.seed.classic_balancer(stack)

    sandbox.cleanup("sweep", *scope, "--yes", expect=3)

    assert aws.calls().writes() == []


def test_explain_names_the_clusters_blockers_and_foreign_ones(aws, stack, sandbox):
    leaked = aws.seed.cni_interface(stack)
    foreign = aws.seed.lambda_interface(stack, function="thumbnails")

    tree = sandbox.cleanup("explain", stack.node_security_group_id).stdout

    for words in (leaked, foreign, "thumbnails"):
        assert words in tree
    assert aws.calls().writes() == []


def test_other_peoples_text_takes_no_effect(aws, stack, sandbox, scope):
    # XML cannot carry ESC, but it can carry the one character that stands for ESC and `[`.
    name = "default/\x9b2Jweb\n::error::forged [link](target)"
    balancer = aws.seed.classic_balancer(stack, tags={"kubernetes.io/service-name": name})
    summary = sandbox.root / "summary.md"

    result = sandbox.cleanup("scan", *scope, expect=3, env={"GITHUB_STEP_SUMMARY": str(summary)})

    assert balancer.name in summary.read_text()
    assert "\x9b" not in result.output + summary.read_text()
    assert not any(line.lstrip().startswith("::") for line in result.output.splitlines())
    prose = re.sub(r"`[^`]*`", "", summary.read_text())
    assert not re.search(r"(?<!\\)\[link\]\(", prose)


def test_the_read_only_policy_is_enough_to_scan_and_allows_no_write(aws, stack, sandbox, scope):
    aws.seed.controller_balancer(stack)
    aws.seed.karpenter_instance(stack, profile=aws.seed.karpenter_instance_profile(stack))
    sandbox.cleanup("scan", *scope, *EVERY_KIND, expect=3)

    allowed = allowed_actions(sandbox.cleanup("iam-policy", "--read-only", *EVERY_KIND).json())

    assert needed_actions(aws.calls()) <= allowed
    assert all(re.fullmatch(r"\w+:(Describe|List|Get)\w+", action) for action in allowed)


def test_the_default_policy_is_enough_to_sweep_and_leaves_out_other_kinds(
    aws, stack, sandbox, scope
):
    aws.seed.cni_interface(stack)
    aws.seed.classic_balancer(stack)
    aws.seed.controller_balancer(stack)
    sandbox.cleanup("sweep", *scope, "--yes")

    allowed = allowed_actions(sandbox.cleanup("iam-policy").json())

    assert needed_actions(aws.calls()) <= allowed
    assert allowed.isdisjoint({"ec2:TerminateInstances", "ec2:DeleteVolume", "ec2:DeleteKeyPair"})


@pytest.mark.parametrize("words", [["iam-policy"], ["completions", "bash"], ["--help"]])
def test_a_closed_pipe_is_no_error(sandbox, words):
    reader, writer = os.pipe()
    os.close(reader)

    with os.fdopen(writer) as closed:
        command = [product_binary(), *words]
        result = subprocess.run(
            command, env=sandbox.env, stdout=closed, stderr=subprocess.PIPE, check=False
        )

    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("typed", "offered"), [("state pr", "prune"), ("iam-policy --re", "--read-only")]
)
def test_bash_completes_inside_a_subcommand(sandbox, typed, offered):
    press_tab = f"""
        read -r _ _ function _ < <(complete -p | sed 's/ -o [a-z]*//g')
        COMP_WORDS=(terraform-provider-cleanup {typed}) COMP_CWORD=2
        "$function" "${{COMP_WORDS[0]}}" "${{COMP_WORDS[2]}}" "${{COMP_WORDS[1]}}"
        echo "${{COMPREPLY[*]}}"
    """
    script = sandbox.cleanup("completions", "bash").stdout + press_tab

    assert sandbox.run(["bash"], stdin=script).stdout.split() == [offered]
