"""Times a tool on a scenario, and the product's start as a plugin."""

import os
import select
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from bench.scenarios import SETTINGS, Scenario
from bench.tools import Tool
from simulator import Simulator

_TIME_LIMIT = 1200
_MOST_RUNS = 20
_STARTS = 20
_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"


class BenchmarkError(Exception):
    """A tool did not do the job, so its time would mean nothing."""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    runs: int
    calls: int
    throttled: int


def sweep(aws: Simulator, scenario: Scenario, tool: Tool) -> Measurement:
    aws.reset(SETTINGS)
    stacks = scenario.stacks(aws)
    terraforms = aws.remaining().keys()
    for stack in stacks:
        scenario.seed(aws, stack)
    # Cloud Custodian reads tags through this API, which the simulator loads on first use.
    aws.client("resourcegroupstaggingapi").get_resources()

    with tempfile.TemporaryDirectory() as scratch:
        command = tool.command(stacks, Path(scratch))
        path = os.pathsep.join([str(tool.program.parent), os.environ.get("PATH", os.defpath)])
        env = aws.environment() | {"HOME": scratch, "PATH": path}
        seconds, runs = 0.0, 0
        while True:
            started = time.perf_counter()
            run = subprocess.run(
                command, env=env, capture_output=True, text=True, timeout=_TIME_LIMIT
            )
            seconds += time.perf_counter() - started
            runs += 1
            remaining = aws.remaining().keys()
            if remaining <= terraforms or not tool.is_rerun or runs == _MOST_RUNS:
                break

    if remaining != terraforms or run.returncode != 0:
        raise BenchmarkError(
            f"{tool.name} failed the {scenario.name} scenario: exit code {run.returncode} in run "
            f"{runs}, left {sorted(remaining - terraforms)}, wrongly removed "
            f"{sorted(terraforms - remaining)}\n{run.stdout}{run.stderr}"
        )
    calls = aws.calls()
    return Measurement(seconds, runs, len(calls), len(calls.throttled()))


def handshake(aws: Simulator, binary: Path) -> float:
    """Median seconds from starting the plugin, as Terraform does, to its first line."""
    with tempfile.TemporaryDirectory() as scratch:
        env = aws.environment() | {
            "HOME": scratch,
            "TMPDIR": scratch,
            "TF_PLUGIN_MAGIC_COOKIE": _COOKIE,
            "PLUGIN_PROTOCOL_VERSIONS": "5,6",
            "PLUGIN_CLIENT_CERT": _client_certificate(),
        }
        return statistics.median(_time_to_first_line(binary, env) for _ in range(_STARTS))


def _time_to_first_line(binary: Path, env: dict[str, str]) -> float:
    started = time.perf_counter()
    with subprocess.Popen(
        [binary], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as plugin:
        output = plugin.stdout
        line = output.readline() if output and select.select([output], [], [], 60)[0] else b""
        seconds = time.perf_counter() - started
        plugin.kill()
    if not line.startswith(b"1|6|"):
        raise BenchmarkError(f"{binary} gave no handshake; its first line was {line!r}")
    return seconds


def _client_certificate() -> str:
    key = ec.generate_private_key(ec.SECP521R1())
    name = x509.Name.from_rfc4514_string("CN=localhost")
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), now, now + timedelta(days=1)
    )
    return builder.sign(key, hashes.SHA512()).public_bytes(serialization.Encoding.PEM).decode()
