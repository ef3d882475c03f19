"""`destroy`, the drop-in for `terraform destroy`, on the stack that test_repair.py sees fail."""

import json
import zipfile

import pytest

from tests.e2e.support.eks_stack import apply_stack, run_workloads
from tests.e2e.support.hcl import GUARD, block, guard
from tests.e2e.support.printed import times_planned
from tests.e2e.support.process import Process
from tests.e2e.support.programs import product_binary
from tests.e2e.support.terminal import keyboard

UNATTENDED = ("-auto-approve", "-parallelism=1")


@pytest.fixture
def start_destroy(sandbox, terraform, cli):
    """Start the command. After the test, no plan file may be left."""

    def start(*arguments, **options):
        command = [product_binary(), "destroy", "--tf-binary", cli, "--", *arguments]
        return sandbox.start(command, cwd=terraform.directory, **options)

    yield start
    files = [*sandbox.tmp.rglob("*"), *terraform.directory.iterdir()]
    assert [path for path in files if path.is_file() and zipfile.is_zipfile(path)] == []


@pytest.mark.full_stack
@pytest.mark.usefixtures("attached_aws")
@pytest.mark.parametrize("cli", ["tofu"])
def test_it_destroys_a_stack_that_has_no_guard(aws, terraform, start_destroy):
    """All that needs stages is here, since a cluster's deletion takes so long."""
    drifting = block('resource "aws_launch_template" "drifting"', name="drifting")
    (terraform.directory / "drift.tf").write_text(drifting)
    run_workloads(aws, apply_stack(terraform, "no_guard"))
    # Only a refresh finds this gone, and once the cluster is gone too, a refresh fails.
    aws.client("ec2").delete_launch_template(LaunchTemplateName="drifting")
    reader = block('data "aws_eks_cluster" "this"', name="demo")
    (terraform.directory / "reader.tf").write_text(reader)

    result = start_destroy(*UNATTENDED, "-no-color").wait()

    assert "-refresh=false" in result.stderr
    for address in ("module.eks.aws_eks_cluster.this", "module.vpc.aws_vpc.this"):
        assert times_planned(address, result) == 1
    # In one apply, success would rest on Terraform happening to pick the cluster first.
    assert "goes before the network" in result.stderr
    assert terraform.resources() == {}
    assert aws.remaining() == {}


def test_a_guard_whose_cluster_the_plan_does_not_delete_is_left_on(
    aws, stack, terraform, start_destroy
):
    terraform.configure(guard(stack, teardown_wait="2s"))
    terraform.apply()
    aws.seed.live_cluster(stack)
    aws.seed.classic_balancer(stack)

    result = start_destroy("-auto-approve").wait(expect=1)

    assert "Not removing" in result.stderr
    assert GUARD in terraform.resources()
    assert aws.calls().writes() == []


@pytest.mark.parametrize("cli", ["terraform-1.5", "terraform", "tofu"])
def test_arguments_reach_the_step_that_takes_them(terraform, start_destroy):
    terraform.configure("""
        variable "note" { default = "none" }
        resource "terraform_data" "doomed" { input = var.note }
        resource "terraform_data" "spared" {}
    """)
    terraform.apply()
    (terraform.directory / "ci.tfvars").write_text('note = "from a file"')
    env = {
        "TF_CLI_ARGS": "-input=false",
        "TF_CLI_ARGS_destroy": "-auto-approve -target 'terraform_data.doomed'",
        "TF_CLI_ARGS_plan": "-target=terraform_data.spared",
    }
    arguments = ("-var-file", "ci.tfvars", "-var", "note=a b", "-lock-timeout", "5s", "-json")

    result = start_destroy("-chdir=.", *arguments, env=env).wait()

    assert terraform.resources().keys() == {"terraform_data.spared"}
    assert "apply_complete" in {json.loads(line)["type"] for line in result.stdout.splitlines()}


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_an_ephemeral_variable_reaches_the_apply(terraform, start_destroy):
    terraform.configure("""
        variable "token" { ephemeral = true }
        resource "terraform_data" "doomed" {}
    """)
    terraform.run("apply", "-auto-approve", "-var=token=a")

    start_destroy("-auto-approve", "-var=token=b").wait()

    assert terraform.resources() == {}


def test_a_piped_variables_file_reaches_every_step(sandbox, terraform):
    terraform.configure("""
        variable "token" { ephemeral = true }
        resource "terraform_data" "doomed" {}
    """)
    terraform.run("apply", "-auto-approve", "-var=token=a")
    line = """"$0" destroy -auto-approve -input=false -var-file=<(echo 'token = "b"')"""

    sandbox.run(["bash", "-c", line, product_binary()], cwd=terraform.directory)

    assert terraform.resources() == {}
    assert list(sandbox.tmp.glob("cleanup-*")) == []


@pytest.mark.parametrize(("typed", "code", "left"), [("yes\n", 0, 0), ("y\n", 1, 1), ("", 1, 1)])
def test_only_yes_approves(terraform, start_destroy, typed, code, left):
    terraform.configure('resource "terraform_data" "doomed" {}')
    terraform.apply()

    start_destroy(stdin=typed).wait(expect=code)

    assert len(terraform.resources()) == left


def test_ctrl_c_at_the_question_destroys_nothing(terraform, start_destroy):
    terraform.configure('resource "terraform_data" "spared" {}')
    terraform.apply()

    with keyboard("") as terminal:
        destroy = start_destroy(stdin=terminal)
        destroy.wait_for_output("Type yes")
        destroy.interrupt()
        destroy.wait(expect=1)

    assert "terraform_data.spared" in terraform.resources()


def test_terraforms_error_and_exit_code_are_passed_on(aws, terraform, start_destroy):
    terraform.configure(block('variable "environment"'))

    result = start_destroy("-auto-approve", "-input=false").wait(expect=1)

    assert "environment" in result.output
    assert aws.calls() == []


@pytest.mark.parametrize("on_terminal", [True, False])
@pytest.mark.parametrize("request_stop", [Process.interrupt, Process.terminate])
def test_an_interrupt_reaches_terraform_once(terraform, start_destroy, request_stop, on_terminal):
    # A terminal's Ctrl-C reaches `sleep` too. If that died of it, Terraform could end before it
    # says that it was interrupted.
    terraform.configure("""
        resource "terraform_data" "slow" {
          provisioner "local-exec" {
            when    = destroy
            command = "trap '' INT; echo under $(echo way); exec sleep 600"
          }
        }
    """)
    terraform.apply()

    with keyboard("") as terminal:
        destroy = start_destroy("-auto-approve", stdin=terminal if on_terminal else None)
        destroy.wait_for_output("under way")
        request_stop(destroy)
        result = destroy.wait(expect=1)

    assert "Interrupt received" in result.output
    # A second signal would make Terraform quit without saving its state.
    assert "Two interrupts" not in result.output
    assert "terraform_data.slow" in terraform.resources()
