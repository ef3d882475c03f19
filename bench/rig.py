"""A folder in which the product is metered, whether it is a command or Terraform's plugin."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from bench.measure import BenchmarkError
from scripts.setup_tools import cache_directory
from simulator import Simulator

PRODUCT = "terraform-provider-cleanup"
PROVIDER = "terraform.local/local/cleanup"
TERRAFORM = cache_directory() / "tools" / "bin" / "terraform"
_MIRROR = cache_directory() / "tools" / "mirror"
_METER = Path(__file__).with_name("meter.py")
_TIME_LIMIT = 1200


@dataclass(frozen=True)
class Cost:
    calls: int
    cpu_seconds: float
    megabytes: float


class Rig:
    def __init__(self, aws: Simulator, binary: Path, folder: Path) -> None:
        self.aws = aws
        self.folder = folder
        #: What the last command printed.
        self.output = ""
        self._log = folder / "usage"
        programs = folder / "bin"
        programs.mkdir()
        metered = [sys.executable, "-IS", *map(str, (_METER, self._log, binary))]
        _write_script(programs / PRODUCT, f'exec {shlex.join(metered)} "$@"')
        # A process's usage includes the children that it waits for, so Terraform is made an orphan.
        orphan = f'({shlex.quote(str(TERRAFORM))} "$@" <&3 >&4; echo $?) &'
        _write_script(programs / "terraform", f'exec 3<&0 4>&1\nexit "$( {orphan} )"')
        (folder / ".terraformrc").write_text(
            "provider_installation {\n"
            f'  dev_overrides {{ "{PROVIDER}" = {json.dumps(str(programs))} }}\n'
            f"  filesystem_mirror {{ path = {json.dumps(str(_MIRROR))} }}\n"
            "}\n"
        )
        path = os.pathsep.join([str(programs), os.defpath])
        self._env = aws.environment() | {"HOME": str(folder), "PATH": path}

    def configure(self, **blocks: object) -> None:
        (self.folder / "main.tf.json").write_text(json.dumps(blocks))

    def run(self, *command: str, expect: int = 0) -> Cost:
        """Terraform starts a plugin several times: their CPU is summed, and the top peak taken."""
        self._log.write_text("")
        earlier = len(self.aws.calls().by_product())
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self._env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_TIME_LIMIT,
        )
        self.output = done.stdout
        if done.returncode != expect:
            raise BenchmarkError(
                f"`{shlex.join(command)}` exited with {done.returncode}, not {expect}\n"
                f"{done.stdout[-2000:]}{done.stderr[-2000:]}"
            )
        usages = [line.split() for line in self._log.read_text().splitlines()]
        return Cost(
            calls=len(self.aws.calls().by_product()) - earlier,
            cpu_seconds=sum(float(seconds) for seconds, _ in usages),
            megabytes=max((float(megabytes) for _, megabytes in usages), default=0),
        )


def _write_script(path: Path, body: str) -> None:
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
