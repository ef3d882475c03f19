"""Pages that may be short or empty and still carry a token."""

import base64
import uuid
from collections.abc import Callable, Iterable
from typing import TypeVar

from simulator.server.wire import AwsError
from simulator.settings import Settings

Item = TypeVar("Item")

_FRESH, _AFTER_EMPTY_PAGE = "fresh", "after-empty-page"


def page(
    settings: Settings,
    items: Iterable[Item],
    key: Callable[[Item], str],
    size: int,
    token: str | None,
    bad_token_code: str,
) -> tuple[list[Item], str | None]:
    """One page and the next token. A token holds the last key, so deletions skip nothing."""
    step, last_key = _read(token, bad_token_code) if token else (_FRESH, "")
    if settings.empty_pages and step == _FRESH:
        return [], _token(_AFTER_EMPTY_PAGE, last_key)
    rest = sorted((item for item in items if key(item) > last_key), key=key)
    shown = rest[: min(size, settings.page_size or size)]
    if len(shown) < len(rest):
        return shown, _token(_FRESH, key(shown[-1]))
    # A tilde sorts after every key.
    return shown, _token(_FRESH, f"~{uuid.uuid4()}") if settings.endless_pages else None


def checked_size(size: int | None, allowed: range, code: str) -> int:
    """The page size that the caller asked for, or else the largest."""
    if size is None:
        return allowed[-1]
    if size not in allowed:
        message = f"The page size {size} is invalid. It must be {allowed[0]} to {allowed[-1]}."
        raise AwsError(code, message)
    return size


def _token(step: str, last_key: str) -> str:
    return base64.b64encode(f"{step} {last_key}".encode()).decode()


def _read(token: str, bad_token_code: str) -> tuple[str, str]:
    try:
        step, _, last_key = base64.b64decode(token, validate=True).decode().partition(" ")
    except ValueError:
        step = last_key = ""
    if step not in (_FRESH, _AFTER_EMPTY_PAGE):
        raise AwsError(bad_token_code, f"The pagination token '{token}' is invalid.")
    return step, last_key
