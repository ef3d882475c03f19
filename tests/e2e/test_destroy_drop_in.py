"""`destroy` stands wherever `terraform destroy` stood: same flags, signals and exit code."""

import os
import signal
import time

import pytest

from tests.e2e.support.destroying import destroy, on_destroy, wait_until
from tests.e2e.support.hcl import block, guard
from tests.e2e.support.policy import allowed_actions
from tests.e2e.support.programs import product_binary
from tests.e2e.support.sweeps import scope_flags


def test_a_mistyped_flag_destroys_nothing(sandbox, terraform):
    terraform.configure(block('resource "terraform_data" "spared"'))
    terraform.apply()

    result = sandbox.cleanup(
        "destroy", "-auto-approve", "--kep-id", "web", cwd=terraform.directory, expect=None
    )

    assert result.returncode != 0
    assert "kep-id" in result.stderr
    assert "terraform_data.spared" in terraform.resources()


@pytest.mark.parametrize("program", ["terraform", "product"])
def test_under_nohup_a_hang_up_does_not_stop_it(sandbox, terraform, program):
    terraform.configure(on_destroy("slow", "touch begun; until [ -e go ]; do sleep 0.1; done"))
    terraform.apply()
    command = {
        "terraform": [terraform.binary, "destroy", "-auto-approve"],
        "product": [product_binary(), "destroy", "--yes"],
    }[program]
    process = sandbox.start(["nohup", *command], cwd=terraform.directory)
    wait_until(process, (terraform.directory / "begun").exists)

    os.killpg(process._child.pid, signal.SIGHUP)
    # Time for a stop to take effect, if there is to be one.
    time.sleep(2)
    (terraform.directory / "go").touch()
    process.wait()

    assert terraform.resources() == {}


def test_a_failure_of_terraforms_own_is_not_tried_again(aws, stack, terraform):
    """The leftover goes meanwhile, but it was not the cause."""
    terraform.configure(guard(stack), on_destroy("backup", "echo tried >> attempts; exit 7"))
    terraform.apply()
    aws.seed.cni_interface(stack)

    result = destroy(terraform, "--json", expect=1)

    assert (terraform.directory / "attempts").read_text() == "tried\n"
    assert result.json()["rounds"] == 1


def test_a_keep_on_the_command_line_binds_the_guard(aws, stack, terraform):
    terraform.configure(guard(stack, teardown_wait="5s"))
    terraform.apply()
    kept, leaked = aws.seed.cni_interface(stack), aws.seed.cni_interface(stack)

    destroy(terraform, "--keep-id", kept)

    assert kept in aws.remaining()
    assert leaked not in aws.remaining()
    assert terraform.resources() == {}


@pytest.mark.parametrize(
    ("kind", "action"),
    [("node_groups", "eks:DeleteNodegroup"), ("fargate_profiles", "eks:DeleteFargateProfile")],
)
def test_only_destroy_may_remove_compute(aws, stack, sandbox, terraform, kind, action):
    terraform.configure(guard(stack, also_remove=[kind]))
    [refusal] = terraform.validate(expect=1).errors
    assert refusal.attribute == "also_remove"
    sandbox.cleanup("sweep", "--yes", *scope_flags(stack), "--also-remove", kind, expect=2)
    assert aws.calls() == []

    assert action not in allowed_actions(sandbox.cleanup("iam-policy").json())
    assert action in allowed_actions(sandbox.cleanup("iam-policy", "--also-remove", kind).json())
