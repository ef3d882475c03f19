"""Destroy one simulated EKS stack twice: without the guard, then with it."""

import json
import shutil
import signal
import sys
import tempfile
import textwrap
import time
from collections import Counter
from pathlib import Path

from simulator import Simulator
from tests.e2e.support.diagnostics import TerraformResult
from tests.e2e.support.eks_stack import STACK, Wiring, apply_stack, run_workloads
from tests.e2e.support.process import UnexpectedExit
from tests.e2e.support.programs import SEARCH_PATH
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


def destroy_aloud(terraform: Terraform) -> TerraformResult:
    """Run `destroy`, and print each resource's fate as it comes."""
    process = terraform.start_destroy()
    shown = 0
    running = True
    while running:
        time.sleep(0.5)
        running = process.running
        complete_lines = process.stdout().split("\n")[:-1]
        for line in complete_lines[shown:]:
            event = json.loads(line) if line.startswith("{") else {}
            if event.get("type") in ("apply_complete", "apply_errored"):
                quote(event["@message"])
        shown = len(complete_lines)
    return terraform.finish(process, expect=None)


def use_and_destroy(aws: Simulator, sandbox: Sandbox, wiring: Wiring) -> TerraformResult:
    cli = "terraform" if shutil.which("terraform", path=SEARCH_PATH) else "tofu"
    terraform = Terraform(sandbox, cli, folder=wiring)
    aws.reset()
    say(f"Running `{cli} apply`: a VPC, an EKS cluster and two nodes.")
    stack = apply_stack(terraform, wiring)
    say(
        "Acting as Kubernetes: a Service and an Ingress each get a load balancer, and the VPC CNI "
        "leaks a network interface. Terraform hears of none of them."
    )
    run_workloads(aws, stack)
    say(f"Running `{cli} destroy`.")
    result = destroy_aloud(terraform)
    for diagnostic in result.diagnostics:
        print()
        quote(textwrap.fill(f"{diagnostic.severity.title()}: {diagnostic.summary}", 76))
        if diagnostic.detail:
            quote(diagnostic.detail)
    print()
    say(f"Exit code {result.returncode}. Left in AWS: {inventory(aws)}.")
    return result


def show(aws: Simulator, sandbox: Sandbox) -> None:
    heading("1. Without the guard")
    say("Delete timeouts are cut to seconds. By default Terraform retries for up to 20 minutes.")
    result = use_and_destroy(aws, sandbox, "no_guard")
    if "DependencyViolation" not in result.error_text:
        sys.exit("demo: this destroy should have failed with DependencyViolation")

    heading("2. The same stack, with the guard")
    wiring = (STACK / "wirings" / "beside_cluster.tf").read_text()
    quote(wiring[wiring.index("resource ") :])
    result = use_and_destroy(aws, sandbox, "beside_cluster")
    if result.returncode != 0 or aws.remaining():
        sys.exit("demo: this destroy should have succeeded, and left nothing")


def main() -> None:
    # Leave through the `with` blocks, which end the simulator and Terraform.
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))

    say("Starting a simulated AWS on this machine. No account is used, and no network.")
    with tempfile.TemporaryDirectory(prefix="cleanup-demo-") as folder, Simulator() as aws:
        root = Path(folder)
        with Sandbox(root, aws.environment(), root / "plugins") as sandbox:
            try:
                sandbox.install_product()
                show(aws, sandbox)
            except (UnexpectedExit, FileNotFoundError) as error:
                sys.exit(f"demo: {error}")


if __name__ == "__main__":
    main()
