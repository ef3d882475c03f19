"""Measures the engine on the in-memory AWS, with a paused clock. The scenarios are Rust tests."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

_ROOT = Path(__file__).resolve().parent.parent
_SCENARIOS = "fake_aws::speed::"
_SCALING = f"{_SCENARIOS}calls_grow_no_faster_than_objects"
_ACCOUNT = "fake_aws::speed_of_account::"
_REPEATS = 2
_ROW = "{:<58} {:>9} {:>8} {:>12}  {}"


class BenchmarkError(Exception):
    """A scenario did not run to its end, so there is no figure."""


@dataclass(frozen=True)
class Run:
    figures: dict[str, float]
    cpu_seconds: float
    peak_megabytes: float


@dataclass(frozen=True)
class Row:
    what: str
    value: float
    unit: str
    floor: float | None = None
    target: float | None = None

    def __str__(self) -> str:
        floor = "" if self.floor is None else f"{self.floor:g} {self.unit}"
        target = verdict = ""
        if self.target is not None:
            target = f"< {self.target:g} {self.unit}"
            verdict = "met" if self.value < self.target else "MISSED"
        value = f"{self.value:.2f} {self.unit}"
        return _ROW.format(self.what, value, floor, target, verdict).rstrip()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.memory", description=__doc__)
    parser.add_argument(
        "--tests", type=Path, metavar="PATH", help="the Rust test program; by default it is built"
    )
    arguments = parser.parse_args()
    try:
        program = arguments.tests.resolve() if arguments.tests else _build_tests()
        rows = _timing_rows(_run(program, _SCENARIOS).figures)
        rows += _scaling_rows(program) + _account_rows(program)
    except (BenchmarkError, OSError) as error:
        sys.exit(f"error: {error}")
    print("In-memory AWS with published rate limits. Times are simulated.")
    print("CPU and memory are a debug build's, and include the simulated AWS.\n")
    print(_ROW.format("", "figure", "floor", "target", "").rstrip())
    for row in rows:
        print(row)


def _build_tests() -> Path:
    command = ["cargo", "test", "--locked", "--no-run", "--message-format=json-render-diagnostics"]
    build = subprocess.run(command, cwd=_ROOT, stdout=subprocess.PIPE, text=True)
    for message in map(json.loads, build.stdout.splitlines()):
        is_program = message.get("executable") and message["target"]["kind"] == ["bin"]
        if is_program and message["profile"]["test"] and build.returncode == 0:
            return Path(message["executable"])
    raise BenchmarkError("cargo could not build the Rust tests")


def _run(program: Path, tests: str, objects: int = 1000) -> Run:
    with subprocess.Popen(
        [program, tests, "--nocapture", "--test-threads=1"],
        env=os.environ | {"CLEANUP_OBJECTS": str(objects), "CLEANUP_BENCHMARK": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        output = process.stdout.read() if process.stdout else ""
        # Only wait4 gives one child's own figures.
        _, status, usage = os.wait4(process.pid, 0)
    figures = {name: float(value) for name, value in re.findall(r"bench: (\w+) = (\S+)", output)}
    if status != 0 or not figures:
        raise BenchmarkError(f"the tests {tests} failed or gave no figure:\n{output}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(figures, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def _beside_floor(figures: dict[str, float], what: str, name: str, most: float | None) -> Row:
    floor = figures[f"{name}_floor_seconds"]
    return Row(what, figures[f"{name}_seconds"], "s", floor, most and most * floor)


def _timing_rows(figures: dict[str, float]) -> list[Row]:
    beside_floor = partial(_beside_floor, figures)
    lag, stale = "AWS's last act to the return", "  with reads up to 5 s stale"
    listing = figures["vast_listing_seconds"]
    return [
        Row(f"{lag}, median", figures["return_median_seconds"], "s", 0, 5),
        Row(f"{lag}, worst", figures["return_worst_seconds"], "s", 0, 10),
        Row(f"{stale}, median", figures["stale_return_median_seconds"], "s", 0),
        Row(f"{stale}, worst", figures["stale_return_worst_seconds"], "s", 0, 15),
        beside_floor("5,000 interfaces and 500 balancers", "huge", 1.05),
        beside_floor("20 ALBs of 8 target groups, 3 ELB calls a second spare", "crowded", 1.25),
        Row("Beside 20,000 foreign interfaces", figures["vast_seconds"], "s", listing, 5 * listing),
        beside_floor("50 guards, each with 20 interfaces and 2 balancers", "guards", 1.05),
        Row("  calls throttled", figures["guards_throttled_percent"], "%", target=15),
        Row(
            "Calls while waiting, beside 2,000 foreign balancers",
            figures["waiting_calls_per_second"],
            "/s",
            target=1,
        ),
        Row(
            "Listings of 5,000 foreign interfaces while waiting",
            figures["waiting_listings_per_minute"],
            "/min",
            target=3,
        ),
    ]


def _mean(runs: list[Run]) -> Run:
    cpu_seconds = statistics.mean(run.cpu_seconds for run in runs)
    return Run({}, cpu_seconds, statistics.mean(run.peak_megabytes for run in runs))


def _scaling_rows(program: Path) -> list[Row]:
    # Both sizes do the same work in turn, so that other load on the machine weighs on them alike.
    small_runs, large_runs = [], []
    for _ in range(_REPEATS):
        small_runs += [_run(program, _SCALING, 1000) for _ in range(10)]
        large_runs.append(_run(program, _SCALING, 10_000))
    small, large = _mean(small_runs), _mean(large_runs)
    return [
        Row("CPU at 1,000 objects", small.cpu_seconds, "s"),
        Row("CPU at 10,000 objects", large.cpu_seconds, "s"),
        Row("  ratio", large.cpu_seconds / small.cpu_seconds, "x", 10, 12),
        Row("Peak memory at 1,000 objects", small.peak_megabytes, "MB"),
        Row("Peak memory at 10,000 objects", large.peak_megabytes, "MB", target=100),
        Row("  ratio", large.peak_megabytes / small.peak_megabytes, "x", target=10),
    ]


def _account_rows(program: Path) -> list[Row]:
    # A process each, so that the peak memory is one scenario's.
    census = _run(program, f"{_ACCOUNT}a_census_of_sixty_vpcs").figures
    apart = _run(program, f"{_ACCOUNT}dead_clusters_go_at_the_rate_limit")
    balancers = _run(program, f"{_ACCOUNT}dead_clusters_that_left_only_balancers").figures
    crowded = _run(program, f"{_ACCOUNT}dead_clusters_go_beside_other_pipelines").figures
    together = _run(program, f"{_ACCOUNT}dead_clusters_of_one_vpc")
    fleet = _run(program, f"{_ACCOUNT}a_fleet_shares_its_listings").figures
    networks = _run(program, f"{_ACCOUNT}whole_networks_go").figures
    return [
        Row("reap of 30, calls for each", fleet["fleet_calls_each"], "calls", target=25),
        _beside_floor(networks, "reap of 20 whole networks", "networks", 1.15),
        Row("scan --all of 60 VPCs and 90 clusters", census["census_calls"], "calls", target=200),
        _beside_floor(apart.figures, "reap of 200: 20 interfaces, 2 balancers each", "reap", 1.1),
        Row("  peak memory", apart.peak_megabytes, "MB", target=200),
        _beside_floor(balancers, "  with no interfaces", "reap_balancers", 1.15),
        _beside_floor(crowded, "  with 4, real delays, 3 ELB calls spare", "reap_crowded", 1.25),
        _beside_floor(together.figures, "reap of 40 in one VPC", "reap_one_vpc", 1.1),
        Row("  peak memory", together.peak_megabytes, "MB"),
    ]


if __name__ == "__main__":
    main()
