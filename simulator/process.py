"""Starts the server and talks to it."""

import os
import subprocess
import sys
import time
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import boto3
from botocore.config import Config

from simulator.calls import Call, CallLog
from simulator.control import Control, Faults, SimulatorError
from simulator.seed import Seeder
from simulator.settings import (
    ACCOUNT_ID,
    ARRANGING_KEY,
    ENABLED_REGIONS,
    REGION,
    SECOND_REGION,
    Settings,
)

_POLL_INTERVAL = 0.05


class Simulator:
    """A strict AWS in a child process."""

    region = REGION
    second_region = SECOND_REGION
    account_id = ACCOUNT_ID

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._process: subprocess.Popen[bytes] | None = None
        self._control = Control(port=0)
        self._session = boto3.Session()
        self._clients: dict[tuple[str, str, str], Any] = {}
        self.faults = Faults(self._control)
        self.seed = self.seed_in(REGION)

    def start(self) -> Self:
        if self._process is not None:
            raise SimulatorError("the simulator is already running")
        # The server ends when its standard input closes, which even a killed parent brings about.
        # A session of its own keeps it up while the parent handles Ctrl-C.
        self._process = subprocess.Popen(
            [sys.executable, "-m", "simulator.server"],
            cwd=Path(__file__).parent.parent,
            env=_server_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        port = self._process.stdout.readline() if self._process.stdout else b""
        if not port:
            self.stop()
            raise SimulatorError("the simulator ended at start-up; see its standard error")
        self._control.port = int(port)
        self.reset(self.settings)
        return self

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.kill()
            process.communicate()
        self._clients.clear()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def endpoint(self) -> str:
        if self._process is None:
            raise SimulatorError("the simulator is not running; call start() first")
        return f"http://127.0.0.1:{self._control.port}"

    def environment(self, access_key: str = "testing") -> dict[str, str]:
        """Variables that send a program's AWS calls here and nowhere else."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": access_key,
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_REGION": REGION,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "CHECKPOINT_DISABLE": "1",
            "NO_PROXY": "127.0.0.1,localhost",
        }

    def client(self, service: str, access_key: str = ARRANGING_KEY, region: str = REGION) -> Any:
        """A boto3 client that never retries."""
        if (service, access_key, region) not in self._clients:
            self._clients[service, access_key, region] = self._session.client(
                service,
                region_name=region,
                endpoint_url=self.endpoint,
                aws_access_key_id=access_key,
                aws_secret_access_key="testing",
                config=Config(retries={"total_max_attempts": 1}, proxies={}),
            )
        return self._clients[service, access_key, region]

    def seed_in(self, region: str) -> Seeder:
        return Seeder(partial(self.client, region=_enabled(region)), self._control, region)

    def reset(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._control.send("reset", settings=asdict(self.settings))

    def configure(self, **changes: Any) -> None:
        self.settings = replace(self.settings, **changes)
        self._control.send("configure", settings=asdict(self.settings))

    def calls(self) -> CallLog:
        return self._calls_from(0)

    def remaining(self, region: str = REGION) -> dict[str, str]:
        """The kind of every object that exists in the region, by id."""
        return dict(self._control.send("remaining", region=_enabled(region)))

    def issued_secrets(self) -> list[str]:
        """The access key, secret key and token of each session that AssumeRole has begun."""
        return list(self._control.send("issued_secrets"))

    def wait_for_call(self, action: str, timeout: float = 60) -> Call:
        deadline = time.monotonic() + timeout
        seen = 0
        while time.monotonic() < deadline:
            calls = self._calls_from(seen)
            if matches := calls.by_product().named(action):
                return matches[0]
            seen += len(calls)
            time.sleep(_POLL_INTERVAL)
        raise TimeoutError(f"the product did not call {action} within {timeout} s")

    def wait_until_gone(self, *ids: str, timeout: float = 30, region: str = REGION) -> None:
        deadline = time.monotonic() + timeout
        while left := self.remaining(region).keys() & ids:
            if time.monotonic() >= deadline:
                raise TimeoutError(f"still there after {timeout} s: {', '.join(sorted(left))}")
            time.sleep(_POLL_INTERVAL)

    def _calls_from(self, start: int) -> CallLog:
        return CallLog(Call(**call) for call in self._control.send("calls", start=start))


def _enabled(region: str) -> str:
    if region not in ENABLED_REGIONS:
        raise ValueError(f"region must be one of {ENABLED_REGIONS}, but is {region!r}")
    return region


def _server_environment() -> dict[str, str]:
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "MOTO_"))
    }
    return inherited | {"AWS_EC2_METADATA_DISABLED": "true", "MOTO_EC2_LOAD_DEFAULT_AMIS": "false"}
