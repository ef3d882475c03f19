"""The product's own CPU time for a scan, on a cluster whose pods are all registered targets."""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from bench.measure import BenchmarkError
from bench.tools import scope_flags
from simulator import Settings, Simulator, Stack

PODS_PER_BALANCER = 300
_RUNS = 5
_LEFTOVERS_FOUND = 3


def scan_seconds(aws: Simulator, binary: Path, balancers: int) -> float:
    """The median of user plus system time. Each pod has an interface of its own, in use."""
    aws.reset(Settings())
    stack = aws.seed.stack()
    aws.seed.cluster(stack)
    arns = set()
    for index, node_id in enumerate(aws.seed.node_group(stack, size=balancers).instance_ids):
        balancer = aws.seed.controller_balancer(stack, name=f"shop/web-{index}", target_type="ip")
        addresses = aws.seed.pod_addresses(stack, node_id, PODS_PER_BALANCER)
        aws.client("elbv2").register_targets(
            TargetGroupArn=balancer.target_group_arns[0],
            Targets=[{"Id": address} for address in addresses],
        )
        arns.add(balancer.id)

    seconds = statistics.median(_scan(aws, binary, stack, arns) for _ in range(_RUNS))
    if len(aws.calls().named("DescribeTargetHealth")) < balancers * _RUNS:
        raise BenchmarkError("the scan did not read every target group's health")
    return seconds


def _scan(aws: Simulator, binary: Path, stack: Stack, balancer_arns: set[str]) -> float:
    command = [str(binary), "scan", "--json", "--timeout", "10m", *scope_flags(stack)]
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+") as output:
        scan = subprocess.Popen(command, env=aws.environment() | {"HOME": home}, stdout=output)
        _, status, usage = os.wait4(scan.pid, 0)
        scan.returncode = os.waitstatus_to_exitcode(status)
        if scan.returncode != _LEFTOVERS_FOUND:
            raise BenchmarkError(f"the scan's exit code was {scan.returncode}")
        output.seek(0)
        [scope] = json.load(output)["scopes"]
    removable = {found["id"] for found in scope["objects"] if found["verdict"] == "remove"}
    if kept := balancer_arns - removable:
        raise BenchmarkError(f"the scan would not remove {sorted(kept)}")
    return usage.ru_utime + usage.ru_stime
