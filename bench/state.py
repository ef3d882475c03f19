"""Measures how fast, and in how much memory, the product reads a 100 MB Terraform state."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SAMPLE = Path(__file__).parent.parent / "tests" / "fixtures" / "states" / "stack.tfstate"
_SIZE = 100_000_000
# The sample has a cluster and no guard.
_NO_GUARD = 3


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.state", description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="the product's release binary")
    binary = parser.parse_args().binary
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.tfstate"
        copies = write_large_state(path, _SIZE)
        seconds, megabytes = _read(binary, path)
        print(
            f"state of {path.stat().st_size / 1e6:.0f} MB, {copies:,} resources: "
            f"{seconds:.2f} s (target 3 s), {megabytes:.0f} MB at peak (target 150 MB)"
        )


def write_large_state(path: Path, size: int) -> int:
    """Pad the sample with copies of its own resources, each with a new address and id."""
    state = json.loads(SAMPLE.read_text())
    resources = state.pop("resources")
    padding = [each for each in resources if each["type"] != "aws_eks_cluster"]
    copies = 0
    with path.open("w") as file:
        file.write(f'{json.dumps(state)[:-1]}, "resources": {json.dumps(resources)[:-1]}')
        while file.tell() < size:
            original = padding[copies % len(padding)]
            instance = original["instances"][0]
            attributes = {**instance["attributes"], "id": f"copy-{copies:017x}", "tags": None}
            instances = [{**instance, "attributes": {**attributes, "tags_all": None}}]
            copy = {**original, "module": f"module.copy_{copies}", "instances": instances}
            file.write(",\n" + json.dumps(copy, indent=2))
            copies += 1
        file.write("]}")
    return copies


def _read(binary: Path, state: Path) -> tuple[float, float]:
    started = time.monotonic()
    command = [str(binary), "state", "check", "--state", str(state)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != _NO_GUARD:
        sys.exit(f"error: `state check` exited with {process.returncode}, not {_NO_GUARD}")
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


if __name__ == "__main__":
    main()
