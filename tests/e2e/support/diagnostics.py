"""Terraform's `-json` output. Its prose differs by version; this format does not."""

import json
import re
from dataclasses import dataclass
from typing import Any, Self

from .process import Result


@dataclass(frozen=True)
class Diagnostic:
    severity: str
    summary: str
    detail: str
    block: str | None
    attribute: str | None

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> Self:
        snippet = fields.get("snippet") or {}
        assignment = re.match(r"\s*(\w+)\s*=", snippet.get("code", ""))
        return cls(
            severity=fields["severity"],
            summary=fields["summary"],
            detail=fields.get("detail", ""),
            block=snippet.get("context"),
            attribute=assignment[1] if assignment else None,
        )

    @property
    def text(self) -> str:
        return f"{self.summary}\n{self.detail}"


@dataclass(frozen=True)
class TerraformResult(Result):
    @property
    def events(self) -> list[dict[str, Any]]:
        # `validate` prints one document, and the other commands one a line.
        if self.stdout.startswith("{\n"):
            found = self.json().get("diagnostics", [])
            return [{"type": "diagnostic", "diagnostic": fields} for fields in found]
        return [json.loads(line) for line in self.stdout.splitlines() if line.startswith('{"')]

    @property
    def diagnostics(self) -> list[Diagnostic]:
        found = (event for event in self.events if event["type"] == "diagnostic")
        return [Diagnostic.parse(event["diagnostic"]) for event in found]

    @property
    def errors(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.severity == "error"]

    @property
    def warnings(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.severity == "warning"]

    @property
    def error_text(self) -> str:
        return "\n".join(each.text for each in self.errors)

    @property
    def warning_text(self) -> str:
        return "\n".join(each.text for each in self.warnings)

    @property
    def changes(self) -> dict[str, str]:
        """The planned action of each address that has one."""
        planned = (event["change"] for event in self.events if event["type"] == "planned_change")
        return {change["resource"]["addr"]: change["action"] for change in planned}
