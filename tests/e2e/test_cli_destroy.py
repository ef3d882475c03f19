"""`destroy`, the drop-in for `terraform destroy`, on the stack that test_repair.py sees fail."""

import zipfile

import pytest

from tests.e2e.support.eks_stack import apply_stack, run_workloads, stack_in_state, write_stack
from tests.e2e.support.hcl import block, guard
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
@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_it_destroys_a_stack_that_has_no_guard(aws, terraform, start_destroy):
    run_workloads(aws, apply_stack(terraform, "no_guard"))

    result = start_destroy(*UNATTENDED).wait()

    assert "module.vpc.aws_vpc.this" in result.stdout
    assert terraform.resources() == {}
    assert aws.remaining() == {}


@pytest.mark.full_stack
@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_it_destroys_what_an_apply_that_failed_halfway_made(aws, terraform, start_destroy):
    write_stack(terraform, "no_guard")
    aws.faults.deny("CreateNodegroup", product_only=False)
    terraform.apply(expect=1)
    run_workloads(aws, stack_in_state(terraform))

    start_destroy(*UNATTENDED).wait()

    assert aws.remaining() == {}


@pytest.mark.full_stack
def test_a_guard_that_would_deadlock_lends_its_arguments(aws, terraform, start_destroy):
    stack = apply_stack(terraform, "behind_cluster", also_remove=["volumes"])
    run_workloads(aws, stack)
    aws.seed.csi_volume(stack)

    start_destroy(*UNATTENDED).wait()

    assert aws.remaining() == {}


@pytest.mark.full_stack
def test_answering_no_or_targeting_a_node_group_removes_nothing(aws, terraform, start_destroy):
    leftovers = run_workloads(aws, apply_stack(terraform, "no_guard"))
    before = aws.remaining()

    with keyboard("no\n") as terminal:
        declined = start_destroy(stdin=terminal).wait(expect=None)

    assert declined.returncode != 0
    assert "module.vpc.aws_vpc.this" in declined.stdout
    assert aws.remaining() == before

    start_destroy("-auto-approve", "-target=module.eks.aws_eks_node_group.this").wait()

    assert "demo/default" not in aws.remaining()
    assert leftovers <= aws.remaining().keys()
    assert aws.calls().by_product().writes() == []


def test_a_plan_that_deletes_only_a_guard_removes_nothing(aws, stack, terraform, start_destroy):
    terraform.configure(guard(stack, teardown_wait="2s"))
    terraform.apply()
    aws.seed.live_cluster(stack)
    aws.seed.classic_balancer(stack)

    start_destroy("-auto-approve").wait()

    assert terraform.resources() == {}
    assert aws.calls().writes() == []


def test_terraforms_error_and_exit_code_are_passed_on(aws, terraform, start_destroy):
    terraform.configure(block('variable "environment"'))

    result = start_destroy("-auto-approve", "-input=false").wait(expect=1)

    assert "environment" in result.output
    assert aws.calls() == []


def test_ctrl_c_reaches_terraform(terraform, start_destroy):
    terraform.configure("""
        resource "terraform_data" "slow" {
          provisioner "local-exec" {
            when    = destroy
            command = "echo under $(echo way); exec sleep 600"
          }
        }
    """)
    terraform.apply()
    destroy = start_destroy("-auto-approve")
    destroy.wait_for_output("under way")

    destroy.interrupt()

    # A second signal would make Terraform quit without saving its state.
    assert "Two interrupts" not in destroy.wait(expect=1).output
    assert "terraform_data.slow" in terraform.resources()
