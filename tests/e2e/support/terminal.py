"""Standard input as a terminal, for commands that ask only when there is someone to answer."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def keyboard(typed: str) -> Iterator[int]:
    """A terminal's file descriptor, with `typed` waiting to be read."""
    controller, terminal = os.openpty()
    try:
        os.write(controller, typed.encode())
        yield terminal
    finally:
        os.close(terminal)
        os.close(controller)
