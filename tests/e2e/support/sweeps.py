"""A small job for `scan` and `sweep`, for tests whose subject is AWS and not the leftovers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from simulator import Simulator, Stack

from .process import Process
from .programs import product_binary
from .sandbox import Sandbox


@dataclass(frozen=True)
class Leak:
    """A dead node's interface, beside a look-alike of another cluster's."""

    aws: Simulator
    interface_id: str
    bystanders: Mapping[str, str]

    @classmethod
    def seed(cls, aws: Simulator, stack: Stack) -> Self:
        group_id = aws.seed.security_group(stack, "staging-node")
        neighbour = replace(stack, cluster_name="staging", node_security_group_id=group_id)
        aws.seed.cni_interface(neighbour)
        bystanders = aws.remaining()
        return cls(aws, aws.seed.cni_interface(stack), bystanders)

    def assert_swept(self) -> None:
        """What was there before the leak is left, and nothing else."""
        remaining = self.aws.remaining().keys()
        left, lost = remaining - self.bystanders.keys(), self.bystanders.keys() - remaining
        assert not left | lost, f"left {sorted(left)}, wrongly removed {sorted(lost)}"


def cluster_flags(stack: Stack) -> list[str]:
    """For when Terraform has deleted the node security group."""
    return ["--vpc-id", stack.vpc_id, "--cluster-name", stack.cluster_name]


def scope_flags(stack: Stack) -> list[str]:
    return [*cluster_flags(stack), "--security-group-id", stack.node_security_group_id]


def sweep_arguments(stack: Stack, timeout: str = "60s") -> list[str]:
    return ["sweep", "--yes", "--timeout", timeout, *scope_flags(stack)]


def start_after(
    event: Callable[[], object], aws: Simulator, sandbox: Sandbox, *arguments: str
) -> Process:
    """Hold the product's first call until `event`, so that a slow start misses nothing of it."""
    aws.faults.hang("sts:GetCallerIdentity")
    process = sandbox.start([product_binary(), *arguments])
    aws.wait_for_call("sts:GetCallerIdentity")
    event()
    aws.faults.clear()
    return process
