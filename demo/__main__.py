"""Destroy one simulated EKS stack twice: without the guard, then with it."""

import argparse
import json
import signal
import sys
import tempfile
import textwrap
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from demo.picture import Ending, draw
from simulator import Simulator
from tests.e2e.support.eks_stack import STACK, Wiring, apply_stack, run_workloads
from tests.e2e.support.process import Process, UnexpectedExit
from tests.e2e.support.sandbox import Sandbox
from tests.e2e.support.terraform import Terraform


def heading(text: str) -> None:
    print(f"\n{text}\n{'=' * len(text)}", flush=True)


def say(text: str) -> None:
    print(textwrap.fill(text, 80), flush=True)


def quote(text: str) -> None:
    print(textwrap.indent(text.rstrip(), "    "), flush=True)


def inventory(aws: Simulator) -> str:
    counts = Counter(kind.replace("_", " ") for kind in aws.remaining().values())
    return ", ".join(f"{kind} ({count})" for kind, count in sorted(counts.items())) or "nothing"


@dataclass
class Teardown:
    """One stack, in a simulated AWS of its own."""

    aws: Simulator
    terraform: Terraform
    destroy: Process

    def narrate(self) -> Ending:
        """Print each resource's fate as it comes, then how the destroy ended."""
        shown = 0
        running = True
        while running:
            time.sleep(0.5)
            running = self.destroy.running
            complete_lines = self.destroy.stdout().split("\n")[:-1]
            for line in complete_lines[shown:]:
                if line.startswith("{") and is_news(event := json.loads(line)):
                    quote(event["@message"])
            shown = len(complete_lines)

        result = self.terraform.finish(self.destroy, expect=None)
        for diagnostic in result.diagnostics:
            print()
            quote(textwrap.fill(f"{diagnostic.severity.title()}: {diagnostic.summary}", 76))
            if diagnostic.detail:
                quote(diagnostic.detail)
        print()
        verdict = f"Exit code {result.returncode}. Left in AWS: {inventory(self.aws)}."
        say(verdict)
        return Ending(result, verdict)


def is_news(event: dict[str, Any]) -> bool:
    if event["type"] == "apply_progress":
        return bool(event["hook"]["elapsed_seconds"] % 30 < 10)
    return event["type"] in ("apply_complete", "apply_errored")


def start_teardown(running: ExitStack, wiring: Wiring) -> Teardown:
    root = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="cleanup-demo-")))
    aws = running.enter_context(Simulator())
    sandbox = running.enter_context(Sandbox(root, aws.environment(), root / "plugins"))
    sandbox.install_product()
    terraform = Terraform(sandbox)

    quote("terraform apply: a VPC, an EKS cluster and two nodes")
    stack = apply_stack(terraform, wiring)
    quote("Kubernetes: two load balancers and a leaked interface, unknown to Terraform")
    run_workloads(aws, stack)
    quote("terraform destroy: started")
    return Teardown(aws, terraform, terraform.start_destroy())


def show(running: ExitStack) -> tuple[Ending, Ending]:
    say(
        "One stack is made and destroyed twice, each time in a simulated AWS on this machine. "
        "It takes about three minutes, mostly in hashicorp/aws's own waits, so the two destroys "
        "run side by side."
    )
    print("\nWithout the guard:")
    unguarded = start_teardown(running, "no_guard")
    print("With the guard:")
    guarded = start_teardown(running, "beside_cluster")

    heading("1. Destroying without the guard")
    say("Delete timeouts are cut short here. By default Terraform retries for up to 20 minutes.")
    before = unguarded.narrate()
    if "DependencyViolation" not in before.result.error_text:
        sys.exit("demo: this destroy should have failed with DependencyViolation")

    heading("2. Destroying the same stack with the guard")
    wiring = (STACK / "wirings" / "beside_cluster.tf").read_text()
    quote(wiring[wiring.index("resource ") :])
    print()
    after = guarded.narrate()
    if after.result.returncode != 0 or guarded.aws.remaining():
        sys.exit("demo: this destroy should have succeeded, and left nothing")
    return before, after


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m demo", description=__doc__)
    parser.add_argument("--picture", type=Path, metavar="SVG", help="also draw both endings here")
    picture = parser.parse_args().picture
    if picture and not picture.parent.is_dir():
        parser.error(f"{picture.parent} is not a folder")

    # Leave through the `with` block, which ends the simulators and Terraform.
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))

    with ExitStack() as running:
        try:
            endings = show(running)
            if picture:
                picture.write_text(draw(*endings), "utf-8", newline="\n")
                print(f"\nWrote {picture}")
        except (UnexpectedExit, OSError) as error:
            sys.exit(f"demo: {error}")


if __name__ == "__main__":
    main()
