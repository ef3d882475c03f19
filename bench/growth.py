"""Measures how each interface's calls, CPU time and peak memory grow with ten times the input."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.jobs import JOBS, SET, Job
from bench.measure import BenchmarkError
from bench.rig import TERRAFORM, Cost, Rig
from simulator import Simulator

_ROW = "{:<15} {:<28} {:<8} {:>7} {:>7} {:>9} {:>6} {:>10}"
# A measure's field, its decimals, and the least rise above idle that is more than noise.
_MEASURES = {
    "calls": ("calls", 0, 1),
    "CPU, s": ("cpu_seconds", 3, 0.01),
    "peak, MB": ("megabytes", 1, 1),
}


def main() -> None:
    names = [job.name for job in JOBS]
    parser = argparse.ArgumentParser(prog="python -m bench.growth", description=__doc__)
    parser.add_argument(
        "--binary", type=Path, required=True, metavar="PATH", help="the product's release binary"
    )
    parser.add_argument(
        "--only",
        nargs="+",
        action="extend",
        choices=names,
        metavar="NAME",
        help=f"any of {', '.join(names)}; by default, all",
    )
    arguments = parser.parse_args()
    binary = arguments.binary.resolve()
    for program in (binary, TERRAFORM):
        if not (program.is_file() and os.access(program, os.X_OK)):
            parser.error(f"{program} is not a program; `make bench` sets up all that it needs")

    print("The product's own process, in one run each. Simulated AWS has no latency or rate limit.")
    print(f"Idle is the same job at size 0. {SET}\n")
    print(_ROW.format("job", "sizes", "", "idle", "usual", "ten times", "ratio", "above idle"))
    with Simulator() as aws:
        for job in JOBS:
            if job.name in (arguments.only or names):
                try:
                    costs = [_cost(aws, binary, job, job.usual_size * by) for by in (0, 1, 10)]
                except (BenchmarkError, subprocess.TimeoutExpired) as error:
                    sys.exit(f"error: {job.name}: {error}")
                _print_job(job, costs)


def _cost(aws: Simulator, binary: Path, job: Job, size: int) -> Cost:
    aws.reset()
    with tempfile.TemporaryDirectory() as folder:
        return job.run(Rig(aws, binary, Path(folder)), size)


def _print_job(job: Job, costs: list[Cost]) -> None:
    heading = (job.name, f"{job.usual_size}, {job.usual_size * 10} {job.unit}")
    for label, (field, decimals, noise) in _MEASURES.items():
        idle, usual, large = values = [getattr(cost, field) for cost in costs]
        ratio = f"{large / usual:.1f}" if usual else "-"
        above_idle = f"{(large - idle) / (usual - idle):.1f}" if usual - idle >= noise else "-"
        figures = (f"{value:.{decimals}f}" for value in values)
        print(_ROW.format(*heading, label, *figures, ratio, above_idle), flush=True)
        heading = ("", "")


if __name__ == "__main__":
    main()
