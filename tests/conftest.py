"""What the simulator's own tests and the end-to-end tests share."""

import pytest

from simulator import Simulator


@pytest.fixture(scope="session")
def shared_simulator():
    """One for each worker, since moto takes seconds to load. Each test resets it."""
    with Simulator() as simulator:
        yield simulator
