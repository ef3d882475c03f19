"""Small Terraform configurations, written from Python values."""

import json
from typing import Any

from simulator import Stack

REQUIRED_PROVIDERS = """\
terraform {
  required_providers {
    cleanup = { source = "terraform.local/local/cleanup" }
  }
}
"""
GUARD = "cleanup_guard.eks"


class Expression(str):
    """HCL, written as it is and not as a string."""


class Block(dict[str, Any]):
    """A nested block, such as `timeouts=Block(delete="1m")`. A list of them repeats the block."""


def block(header: str, /, **arguments: Any) -> str:
    """One argument a line, so that a diagnostic's line names it. A None is left out."""
    lines = []
    for name, value in arguments.items():
        values = value if isinstance(value, list) else [value]
        if values and all(isinstance(each, Block) for each in values):
            lines += [line for each in values for line in block(name, **each).splitlines()]
        elif value is not None:
            lines.append(f"{name} = {_expression(value)}")
    return "\n".join([header + " {", *(f"  {line}" for line in lines), "}\n"])


def selectors(stack: Stack) -> dict[str, Any]:
    return {"vpc_id": stack.vpc_id, "security_group_ids": [stack.node_security_group_id]}


def guard(stack: Stack, label: str = "eks", /, **arguments: Any) -> str:
    """A guard on the stack's VPC and node security group, writing report.json."""
    defaults = {**selectors(stack), "report_path": "report.json"}
    return block(f'resource "cleanup_guard" "{label}"', **{**defaults, **arguments})


def _expression(value: Any) -> str:
    if isinstance(value, Expression):
        return value
    if isinstance(value, list | tuple | set):
        return "[" + ", ".join(map(_expression, value)) + "]"
    if isinstance(value, dict):
        pairs = (f"{_expression(key)} = {_expression(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    return json.dumps(value).replace("${", "$${").replace("%{", "%%{")
