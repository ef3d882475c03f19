"""The line to the server for what AWS's own API cannot say."""

import json
from http.client import HTTPConnection
from typing import Any, get_args

from simulator.settings import CONTROL_PATH, Failure


class SimulatorError(RuntimeError):
    """The simulator did not start, or refused a command."""


class Control:
    """Sends the commands of `simulator.server.commands`."""

    def __init__(self, port: int) -> None:
        self.port = port

    def send(self, command: str, **arguments: Any) -> Any:
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request("POST", CONTROL_PATH + command, json.dumps(arguments))
            response = connection.getresponse()
            body = response.read().decode()
        finally:
            connection.close()
        if response.status != 200:
            raise SimulatorError(f"{command} failed: {body}")
        return json.loads(body)


class Faults:
    """Makes calls go wrong. An action is `Action`, `service:Action`, `service:*` or `*`."""

    def __init__(self, control: Control) -> None:
        self._control = control

    def throttle(self, share: float, seed: int = 0, product_only: bool = True) -> None:
        if not 0 <= share <= 1:
            raise ValueError(f"share must be between 0 and 1, but is {share}")
        self._control.send("throttle", share=share, seed=seed, product_only=product_only)

    def deny(self, action: str, product_only: bool = True, by_organization: bool = False) -> None:
        self._control.send(
            "deny", action=action, product_only=product_only, by_organization=by_organization
        )

    def deny_region(self, region: str, product_only: bool = True) -> None:
        self._control.send("deny_region", region=region, product_only=product_only)

    def fail(
        self,
        action: str,
        how: Failure = "internal_error",
        times: int | None = None,
        seconds: float | None = None,
        product_only: bool = True,
    ) -> None:
        if how not in get_args(Failure):
            raise ValueError(f"how must be one of {get_args(Failure)}, but is {how!r}")
        self._control.send(
            "fail", action=action, how=how, times=times, seconds=seconds, product_only=product_only
        )

    def slow_clock(self, seconds: float, action: str = "*", product_only: bool = True) -> None:
        if seconds < 0:
            raise ValueError(f"seconds must not be negative, but is {seconds}")
        self._control.send("slow_clock", seconds=seconds, action=action, product_only=product_only)

    def list_late(self, object_id: str, seconds: float) -> None:
        self._control.send("list_late", object_id=object_id, seconds=seconds)

    def hang(self, action: str, product_only: bool = True) -> None:
        self._control.send("hang", action=action, product_only=product_only)

    def cut(self, action: str, after: int | str, product_only: bool = True) -> None:
        if isinstance(after, int) and after < 0:
            raise ValueError(f"after must not be negative, but is {after}")
        self._control.send("cut", action=action, after=after, product_only=product_only)

    def vanish(self, balancer_id: str, product_only: bool = True) -> None:
        self._control.send("vanish", balancer_id=balancer_id, product_only=product_only)

    def clear(self) -> None:
        self._control.send("clear_faults")
