"""States that real Terraform wrote (tests/fixtures/states), pointed at a seeded stack."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from simulator import Stack

from .programs import FIXTURES


def saved_state(name: str, stack: Stack) -> Any:
    """Read a saved state, with the stack's ids for those of its VPC and node security group."""
    text = (FIXTURES / "states" / name).read_text()
    original = json.loads((FIXTURES / "states" / "stack.tfstate").read_text())["outputs"]
    replacements = {
        original["vpc_id"]["value"]: stack.vpc_id,
        original["node_security_group_id"]["value"]: stack.node_security_group_id,
        original["internet_gateway_id"]["value"]: stack.internet_gateway_id,
        **dict(zip(original["subnet_ids"]["value"], stack.subnet_ids, strict=True)),
    }
    return json.loads(re.sub("|".join(replacements), lambda old: replacements[old[0]], text))


def add_resource(
    state: Any,
    resource_type: str,
    provider: str,
    label: str = "this",
    alias: str | None = None,
    dependencies: Sequence[str] = (),
    /,
    **attributes: Any,
) -> str:
    """Add an entry of a provider that cannot run here, and return its address."""
    source = f'provider["registry.terraform.io/hashicorp/{provider}"]'
    instance = {"schema_version": 0, "attributes": attributes}
    if dependencies:
        instance["dependencies"] = list(dependencies)
    state["resources"].append(
        {
            "mode": "managed",
            "type": resource_type,
            "name": label,
            "provider": f"{source}.{alias}" if alias else source,
            "instances": [instance],
        }
    )
    return f"{resource_type}.{label}"


def write_state(path: Path, state: Any) -> Path:
    path.write_text(json.dumps(state, indent=2))
    return path
