"""The product's `destroy`, and resources that make a destroy fail or wait."""

import time
from collections.abc import Callable
from typing import Any

from .hcl import Block, Expression, block
from .process import PATIENCE, Process, Result
from .programs import product_binary
from .terraform import Terraform

DESTROY_ONLY_KINDS = ("--also-remove", "node_groups", "--also-remove", "fargate_profiles")


def start_destroy(terraform: Terraform, *flags: str, **options: Any) -> Process:
    """Start `destroy --yes` in Terraform's folder."""
    command = [product_binary(), "destroy", "--tf-binary", terraform.binary.name, "--yes", *flags]
    return terraform.sandbox.start(command, cwd=terraform.directory, **options)


def destroy(terraform: Terraform, *flags: str, expect: int | None = 0, **options: Any) -> Result:
    return start_destroy(terraform, *flags, **options).wait(expect)


def on_destroy(label: str, command: str, **arguments: Any) -> str:
    """A `terraform_data` whose deletion runs this shell command, and fails if it does."""
    provisioner = {'provisioner "local-exec"': Block(when=Expression("destroy"), command=command)}
    return block(f'resource "terraform_data" "{label}"', **arguments, **provisioner)


def wait_until(process: Process, condition: Callable[[], object]) -> None:
    """Wait for something that must happen while the process runs."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if not process.running or time.monotonic() > deadline:
            output = f"{process.stdout()[-8000:]}\n{process.stderr()[-8000:]}"
            raise AssertionError(f"`{process.command}` never got that far\n{output}")
        time.sleep(0.1)
