"""The commands that read Terraform state."""

import json

import pytest

from tests.e2e.support.network import delete_network, node_security_group_is_held
from tests.e2e.support.report import Report
from tests.e2e.support.states import add_resource, saved_state, write_state

SECRET = "planted-4f1c9a"


@pytest.fixture
def in_folder(sandbox, terraform):
    """Run the command line where Terraform's state is."""
    return lambda *words, **options: sandbox.cleanup(*words, cwd=terraform.directory, **options)


@pytest.fixture
def kubernetes_entries(stack, terraform):
    """The state of a failed destroy, with the entries that only a live cluster could refresh."""
    state = saved_state("failed-destroy.tfstate", stack)
    addresses = {
        add_resource(state, "helm_release", "helm", id="ingress", values=[f"token: {SECRET}"]),
        add_resource(state, "kubernetes_secret_v1", "kubernetes", id="a/b", data={"key": SECRET}),
    }
    for entry in state["resources"][-2:]:
        entry["instances"][0]["dependencies"] = ["module.eks.aws_eks_cluster.this"]
    add_resource(state, "aws_db_instance", "aws", id="db-1", password=SECRET)
    state["outputs"]["password"] = {"value": SECRET, "type": "string", "sensitive": True}
    write_state(terraform.state_file, state)
    return addresses


@pytest.mark.parametrize("name", ["stack.tfstate", "stack.show.json", "failed-destroy.tfstate"])
def test_scan_finds_its_scope_in_a_state_file(aws, stack, sandbox, name):
    leaked = aws.seed.cni_interface(stack)
    state = write_state(sandbox.root / name, saved_state(name, stack))

    report = Report(sandbox.cleanup("scan", "--state", state, "--json", expect=3).json())

    assert (report.scope["vpc_id"], report.scope["cluster_name"]) == (stack.vpc_id, "demo")
    assert report.ids(verdict="remove") == {leaked}


def test_the_state_of_a_failed_destroy_is_enough_to_sweep(aws, stack, sandbox):
    aws.seed.cni_interface(stack, marks="none")
    aws.seed.classic_balancer(stack)
    state = saved_state("failed-destroy.tfstate", stack)
    assert state["outputs"] == {}
    assert "aws_eks_cluster" not in {resource["type"] for resource in state["resources"]}
    assert node_security_group_is_held(aws, stack)

    sandbox.cleanup("sweep", "--yes", "--state", "-", stdin=json.dumps(state))

    delete_network(aws, stack)


def test_what_state_manages_is_spared_whatever_its_marks(aws, stack, terraform, in_folder):
    managed = aws.seed.controller_target_group(stack, name="default/bound")
    leftover = aws.seed.controller_target_group(stack, name="default/web")
    state = saved_state("failed-destroy.tfstate", stack)
    add_resource(state, "aws_lb_target_group", "aws", id=managed, arn=managed)
    write_state(terraform.state_file, state)

    in_folder("sweep", "--yes")

    assert managed in aws.remaining()
    assert leftover not in aws.remaining()


def test_a_truncated_state_is_an_error_and_not_a_clear_scan(aws, stack, sandbox):
    text = json.dumps(saved_state("stack.tfstate", stack))

    result = sandbox.cleanup("scan", "--state", "-", stdin=text[: len(text) // 2], expect=1)

    assert result.stdout == ""
    assert aws.calls() == []


def test_state_check_gives_the_block_for_a_cluster_with_no_guard(aws, stack, sandbox):
    state = write_state(sandbox.root / "state", saved_state("stack.tfstate", stack))

    advice = sandbox.cleanup("state", "check", "--state", state, expect=3).stdout

    assert 'resource "cleanup_guard"' in advice
    assert "module.eks" in advice
    assert aws.calls() == []


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_state_prune_forgets_kubernetes_entries_alone(
    terraform, in_folder, kubernetes_entries, cli
):
    before = terraform.resources()

    listing = in_folder("state", "prune", "--tf-binary", cli, expect=3)
    assert all(address in listing.stdout for address in kubernetes_entries)
    assert terraform.resources() == before

    in_folder("state", "prune", "--yes", "--tf-binary", cli)
    assert terraform.resources().keys() == before.keys() - kubernetes_entries


@pytest.mark.usefixtures("kubernetes_entries")
def test_state_prune_forgets_nothing_while_the_cluster_lives(aws, stack, terraform, in_folder):
    aws.seed.live_cluster(stack)
    before = terraform.state_file.read_bytes()

    result = in_folder("state", "prune", "--yes", expect=3)

    assert "demo" in result.output
    assert terraform.state_file.read_bytes() == before


@pytest.mark.usefixtures("kubernetes_entries")
def test_a_secret_in_state_or_credentials_is_never_printed(aws, stack, terraform, in_folder):
    leaked = aws.seed.cni_interface(stack)
    summary = terraform.directory / "summary.md"
    env = {"GITHUB_STEP_SUMMARY": str(summary), "AWS_SECRET_ACCESS_KEY": SECRET}
    text = terraform.state_file.read_text()
    cut_inside_a_secret = text[: text.rindex(SECRET) + len(SECRET)]
    wrong_type = text.replace('"version": 4', f'"version": "{SECRET}"')
    commands = [
        ["scan"],
        ["explain", stack.node_security_group_id],
        ["state", "check"],
        ["state", "prune"],
        ["sweep", "--yes"],
    ]

    results = [
        in_folder(*command, *form, env=env, expect=None)
        for command in commands
        for form in ([], ["--json"])
    ]
    assert {result.returncode for result in results} <= {0, 3}
    results += [
        in_folder("scan", "--state", "-", stdin=broken, env=env, expect=1)
        for broken in (cut_inside_a_secret, wrong_type)
    ]

    printed = "".join(result.output for result in results) + summary.read_text()
    assert leaked in printed
    assert SECRET not in printed
