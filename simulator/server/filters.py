"""EC2's filters: all must match, any value will do, and `*`, `?` and backslash are special."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from simulator.server.wire import AwsError

#: Reads what a filter compares: a string, a list of them, or None when it is not set.
Attribute = Callable[[Any], str | list[str] | None]

_MAX_FILTERS, _MAX_VALUES, _MAX_LENGTH = 50, 200, 255
_WILDCARDS = {"*": ".*", "?": ".?"}


def select(
    items: Iterable[Any], filters: list[dict[str, Any]], attributes: Mapping[str, Attribute]
) -> list[Any]:
    _check_limits(filters)
    selected = list(items)
    for entry in filters:
        read = _attribute(entry.get("Name", "null"), attributes)
        # A filter with no values matches whatever has the attribute.
        pattern = re.compile("|".join(map(_regex, entry.get("Values") or ["*"])), re.DOTALL)
        selected = [item for item in selected if any(map(pattern.fullmatch, _listed(read(item))))]
    return selected


def tags_of(item: Any) -> dict[str, str]:
    return dict(item.ec2_backend.tags.get(item.id, {}))


def _check_limits(filters: list[dict[str, Any]]) -> None:
    values = [value for entry in filters for value in entry.get("Values", [])]
    for what, count, limit in (
        ("number of filters specified on a single call", len(filters), _MAX_FILTERS),
        ("number of filter values specified on a single call", len(values), _MAX_VALUES),
        ("length for a filter value", max(map(len, values), default=0), _MAX_LENGTH),
    ):
        if count > limit:
            raise AwsError("FilterLimitExceeded", f"The maximum {what} is {limit}")


def _attribute(name: str, attributes: Mapping[str, Attribute]) -> Attribute:
    if name == "tag-key":
        return lambda item: list(tags_of(item))
    if name.startswith("tag:"):
        return lambda item: tags_of(item).get(name.removeprefix("tag:"))
    if name not in attributes:
        raise AwsError("InvalidParameterValue", f"The filter '{name}' is invalid")
    return attributes[name]


def _regex(value: str) -> str:
    parts = re.findall(r"\\.|.", value, re.DOTALL)
    return "".join(_WILDCARDS.get(part) or re.escape(part[-1]) for part in parts)


def _listed(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []
