"""What the command line prints for a person to read or paste."""

import re
import shlex
from itertools import pairwise

from .process import Result


def sweep_commands(result: Result) -> list[list[str]]:
    """The arguments of each `sweep` command that was printed, for `Sandbox.cleanup`."""
    found = re.findall(r"terraform-provider-cleanup (sweep [^`\n]*)", result.output)
    return [shlex.split(command) for command in found]


def values_of(flag: str, command: list[str]) -> list[str]:
    return [value for name, value in pairwise(command) if name == flag]


def warnings(result: Result) -> list[str]:
    """Each warning, with the indented lines under it."""
    return re.findall(r"^warning:.*(?:\n+ .*)*", result.output, re.MULTILINE)


def times_planned(address: str, result: Result) -> int:
    """How many of the plans that Terraform printed, with `-no-color`, delete this."""
    return result.output.count(f"# {address} will be destroyed")
