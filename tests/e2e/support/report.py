"""The product's JSON report."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Report:
    document: dict[str, Any]

    @property
    def scope(self) -> dict[str, Any]:
        (only,) = self.document["scopes"]
        return dict(only)

    @property
    def objects(self) -> dict[str, dict[str, Any]]:
        scopes = self.document["scopes"]
        return {found["id"]: found for scope in scopes for found in scope["objects"]}

    @property
    def blockers(self) -> dict[str, dict[str, Any]]:
        scopes = self.document["scopes"]
        return {found["id"]: found for scope in scopes for found in scope["blockers"]}

    def ids(self, **fields: str) -> set[str]:
        """The ids of the objects with these values, such as `outcome="removed"`."""
        return {
            object_id
            for object_id, found in self.objects.items()
            if all(found.get(name) == value for name, value in fields.items())
        }
