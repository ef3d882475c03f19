"""The installer that `make demo` and `make test` start with."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"

# rattler's threads now and then crash a Python that shuts down. Here every shutdown crashes.
CRASHES_AT_SHUTDOWN = """
import atexit, os, conda_forge

async def install_package(*arguments):
    {install}

atexit.register(os.abort)
conda_forge.install_package = install_package
conda_forge.main()
"""


@pytest.mark.parametrize(
    ("install", "code", "said"),
    [
        ("pass", 0, ""),
        (
            "raise OSError('the disk is full')",
            1,
            "setup: cannot install perl=5 from conda-forge: the disk is full\n",
        ),
    ],
)
def test_the_installer_tells_how_it_ended_whatever_a_shutdown_would_do(
    tmp_path, install, code, said
):
    script = CRASHES_AT_SHUTDOWN.format(install=install)
    done = subprocess.run(
        [sys.executable, "-B", "-c", script, "--prefix=prefix", "--cache=cache", "perl=5"],
        cwd=tmp_path,
        env={"PYTHONPATH": str(SCRIPTS)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr) == (code, said)
