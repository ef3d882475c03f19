"""The product and its peers, as commands that clear one stack."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from string import Template

from scripts.setup_tools import cache_directory
from simulator import Stack

_PEERS = Path(__file__).parent / "peers"


@dataclass(frozen=True)
class Tool:
    name: str
    program: Path
    #: Takes the stack and a scratch folder.
    command: Callable[[Stack, Path], list[str]]
    #: The peers do not wait for AWS, so they are run again until the stack is clear.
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
    def command(stack: Stack, _: Path) -> list[str]:
        return [str(binary), "sweep", "--yes", *scope_flags(stack)]

    return Tool("product", binary, command, is_rerun=False)


def custodian() -> Tool:
    program = peer_programs() / "custodian"

    def command(stack: Stack, scratch: Path) -> list[str]:
        policy = scratch / "policy.yml"
        policy.write_text(Template((_PEERS / "custodian.yml").read_text()).substitute(vars(stack)))
        # With its cache on, a second run would act on the first one's listings.
        return [str(program), "run", "--cache-period=0", f"--output-dir={scratch}", str(policy)]

    return Tool("custodian", program, command, is_rerun=True)


def script() -> Tool:
    def command(stack: Stack, _: Path) -> list[str]:
        scope = [stack.vpc_id, stack.cluster_name, stack.node_security_group_id]
        return ["bash", str(_PEERS / "sweep.sh"), *scope]

    return Tool("script", peer_programs() / "aws", command, is_rerun=True)
