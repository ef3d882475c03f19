"""The stack in tests/fixtures/stack, made by the real hashicorp/aws provider."""

import shutil
from typing import Any, Literal

from simulator import Simulator, Stack

from .hcl import Block, block
from .programs import FIXTURES
from .terraform import Terraform

STACK = FIXTURES / "stack"
Wiring = Literal["no_guard", "beside_cluster", "behind_cluster"]


def write_stack(terraform: Terraform, wiring: Wiring, **guard_arguments: Any) -> None:
    """Copy the stack with one wiring of its guard, and run `init`."""
    directory = terraform.directory
    shutil.copytree(STACK, directory, ignore=shutil.ignore_patterns("wirings"), dirs_exist_ok=True)
    shutil.copy(STACK / "wirings" / f"{wiring}.tf", directory / "wiring.tf")
    if guard_arguments:
        override = block('resource "cleanup_guard" "eks"', **guard_arguments)
        (directory / "wiring_override.tf").write_text(override)
    terraform.init()


def add_nat_and_database(aws: Simulator, terraform: Terraform) -> None:
    """Switch on the stack's NAT gateway and database. Call it before `apply_stack`."""
    (terraform.directory / "terraform.tfvars").write_text("nat_and_database = true\n")
    # It outlasts the cluster, as on AWS, at no cost: hashicorp/aws first looks after a minute.
    aws.configure(database_deletion=55)


def add_routed_nat(terraform: Terraform, default_tags: dict[str, str]) -> None:
    """Add fixtures/routed-nat, and tag all that Terraform makes. Call it before `apply_stack`."""
    shutil.copytree(FIXTURES / "routed-nat", terraform.directory, dirs_exist_ok=True)
    provider = block('provider "aws"', default_tags=Block(tags=default_tags))
    (terraform.directory / "provider.tf").write_text(provider)


def apply_stack(terraform: Terraform, wiring: Wiring, **guard_arguments: Any) -> Stack:
    write_stack(terraform, wiring, **guard_arguments)
    terraform.apply()
    return stack_in_state(terraform)


def stack_in_state(terraform: Terraform) -> Stack:
    """Read resources, since an apply that failed halfway may have written no outputs."""
    ids = {address: attributes["id"] for address, attributes in terraform.resources().items()}
    return Stack(
        cluster_name=ids["module.eks.aws_eks_cluster.this"],
        vpc_id=ids["module.vpc.aws_vpc.this"],
        subnet_ids=tuple(ids[f"module.vpc.aws_subnet.private[{index}]"] for index in range(2)),
        node_security_group_id=ids["module.eks.aws_security_group.node"],
        internet_gateway_id=ids["module.vpc.aws_internet_gateway.this"],
    )


def run_workloads(aws: Simulator, stack: Stack) -> set[str]:
    """Do what a Service, an Ingress and the VPC CNI do to a cluster. Returns the ids made."""
    return {
        *aws.seed.classic_balancer(stack, service="default/web").ids,
        *aws.seed.controller_balancer(stack, name="default/shop").ids,
        aws.seed.cni_interface(stack),
    }
