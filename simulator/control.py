"""The line to the server for what AWS's own API cannot say."""

import json
from http.client import HTTPConnection
from typing import Any

from simulator.settings import CONTROL_PATH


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
    """Makes calls go wrong. An action is `Action` or `service:Action`."""

    def __init__(self, control: Control) -> None:
        self._control = control

    def throttle(self, share: float, seed: int = 0, product_only: bool = True) -> None:
        if not 0 <= share <= 1:
            raise ValueError(f"share must be between 0 and 1, but is {share}")
        self._control.send("throttle", share=share, seed=seed, product_only=product_only)

    def deny(self, action: str, product_only: bool = True) -> None:
        self._control.send("deny", action=action, product_only=product_only)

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
