"""The product and its peers, as commands that clear some stacks."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from string import Template

from scripts.setup_tools import cache_directory
from simulator import Stack

_PEERS = Path(__file__).parent / "peers"
# The simulator's balancers are seconds old.
REAP = ("reap", "--yes", "--older-than", "0s")


@dataclass(frozen=True)
class Tool:
    name: str
    program: Path
    #: Takes the stacks and a scratch folder.
    command: Callable[[list[Stack], Path], list[str]]
    #: The peers do not wait for AWS, so they are run again until nothing is left.
    is_rerun: bool


def peer_programs() -> Path:
    return cache_directory() / "bench-venv" / "bin"


def scope_flags(stack: Stack) -> list[str]:
    return [
        *("--vpc-id", stack.vpc_id),
        *("--cluster-name", stack.cluster_name),
        *("--security-group-id", stack.node_security_group_id),
    ]


def product(binary: Path) -> Tool:
    def command(stacks: list[Stack], _: Path) -> list[str]:
        if len(stacks) > 1:
            return [str(binary), *REAP]
        return [str(binary), "sweep", "--yes", *scope_flags(stacks[0])]

    return Tool("product", binary, command, is_rerun=False)


def custodian() -> Tool:
    program = peer_programs() / "custodian"

    def command(stacks: list[Stack], scratch: Path) -> list[str]:
        policy = scratch / "policy.yml"
        policy.write_text(_policy(stacks))
        # With its cache on, a second run would act on the first one's listings.
        return [str(program), "run", "--cache-period=0", f"--output-dir={scratch}", str(policy)]

    return Tool("custodian", program, command, is_rerun=True)


def _policy(stacks: list[Stack]) -> str:
    """One policy for each kind covers all the stacks, so that they share its listing."""
    lists = {
        "vpc_ids": [stack.vpc_id for stack in stacks],
        "cluster_names": [stack.cluster_name for stack in stacks],
        "node_security_group_ids": [stack.node_security_group_id for stack in stacks],
        "owned": [{f"tag:kubernetes.io/cluster/{stack.cluster_name}": "owned"} for stack in stacks],
    }
    template = Template((_PEERS / "custodian.yml").read_text())
    return template.substitute({name: json.dumps(values) for name, values in lists.items()})


def script() -> Tool:
    def command(stacks: list[Stack], _: Path) -> list[str]:
        [stack] = stacks
        scope = [stack.vpc_id, stack.cluster_name, stack.node_security_group_id]
        return ["bash", str(_PEERS / "sweep.sh"), *scope]

    return Tool("script", peer_programs() / "aws", command, is_rerun=True)
