"""Measures the product beside Cloud Custodian and an AWS CLI script, against the simulator."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from typing import TypeVar

from bench import cpu, measure, tools
from bench.scenarios import FLEET, INGRESSES, LARGE, NOTHING_LEFT, SETTINGS, SMALL, Scenario
from simulator import Simulator

Choice = TypeVar("Choice")

_SCENARIOS = {scenario.name: scenario for scenario in (SMALL, LARGE, INGRESSES, FLEET)}
_PEERS = {tool.name: tool for tool in (tools.custodian(), tools.script())}
# The product alone: its start, its size and the CPU time of a scan.
_FIGURES = "figures"
_NAMES = ["product", *_PEERS, *_SCENARIOS, _FIGURES]
_ROW = "{:<9} {:<10} {:>8} {:>7} {:>6} {:>5} {:>6} {:>10}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.wire", description=__doc__)
    parser.add_argument("--binary", type=Path, metavar="PATH", help="the product's release binary")
    parser.add_argument(
        "--only",
        nargs="+",
        action="extend",
        default=[],
        choices=_NAMES,
        metavar="NAME",
        help=f"any of {', '.join(_NAMES)}; with no tool or no scenario named, all of them run",
    )
    arguments = parser.parse_args()
    binary = arguments.binary.resolve() if arguments.binary else None

    chosen_tools = []
    for tool in _chosen({"product": binary and tools.product(binary), **_PEERS}, arguments.only):
        if tool is None:
            parser.error("--binary is needed, unless --only names peers alone")
        if not (tool.program.is_file() and os.access(tool.program, os.X_OK)):
            parser.error(f"{tool.program} is not a program; `make bench` sets up all that it needs")
        chosen_tools.append(tool)

    parts = _chosen({name: name for name in (*_SCENARIOS, _FIGURES)}, arguments.only)
    try:
        with Simulator() as aws:
            if scenarios := [_SCENARIOS[name] for name in parts if name != _FIGURES]:
                _print_sweeps(aws, scenarios, chosen_tools)
            if _FIGURES in parts and chosen_tools[0].name == "product":
                _print_product_figures(aws, chosen_tools[0])
    except (measure.BenchmarkError, subprocess.TimeoutExpired) as error:
        sys.exit(f"error: {error}")


def _chosen(options: dict[str, Choice], only: list[str]) -> list[Choice]:
    return [option for name, option in options.items() if name in only] or list(options.values())


def _print_sweeps(aws: Simulator, scenarios: list[Scenario], chosen: list[tools.Tool]) -> None:
    print(
        f"Simulated AWS: {SETTINGS.latency * 1000:.0f} ms a call, published rate limits, "
        f"interfaces outlive their balancer by {SETTINGS.balancer_interface_linger} s."
    )
    for scenario in scenarios:
        fleet = f"{scenario.clusters} clusters, each in its own VPC with "
        print(
            f"{scenario.name}: {fleet if scenario.clusters > 1 else ''}"
            f"{scenario.interfaces} interfaces, {scenario.classic_balancers} "
            f"classic and {scenario.application_balancers} application balancers, "
            f"target groups for each of those: {scenario.target_groups_each}"
        )
    print()
    print(_ROW.format("scenario", "tool", "time", "floor", "ratio", "runs", "calls", "throttled"))
    for scenario in scenarios:
        floor = scenario.floor(SETTINGS)
        for tool in chosen:
            if tool.name in scenario.without:
                continue
            result = measure.sweep(aws, scenario, tool)
            times = (f"{result.seconds:.1f} s", f"{floor:.1f} s", f"{result.seconds / floor:.2f}")
            counts = (result.runs, result.calls, f"{result.throttled / result.calls:.1%}")
            print(_ROW.format(scenario.name, tool.name, *times, *counts), flush=True)


def _print_product_figures(aws: Simulator, product: tools.Tool) -> None:
    print()
    print(f"nothing left        {measure.sweep(aws, NOTHING_LEFT, product).seconds:.2f} s")
    print(f"start to handshake  {measure.handshake(aws, product.program) * 1000:.1f} ms (median)")
    print(f"binary size         {product.program.stat().st_size / 1e6:.1f} MB")
    print("CPU time of a scan, by pods that each have an interface and are a healthy target:")
    seconds = []
    for balancers in (1, 10):
        seconds.append(cpu.scan_seconds(aws, product.program, balancers))
        print(f"  {balancers * cpu.PODS_PER_BALANCER:<17} {seconds[-1] * 1000:.0f} ms (median)")
    print(f"  ratio             {seconds[1] / seconds[0]:.1f}")


if __name__ == "__main__":
    main()
