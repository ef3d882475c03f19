"""Child processes, each in its own process group, as a shell would start them."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Only a hang reaches this. It is no measure of speed.
PATIENCE = 900.0


class UnexpectedExit(AssertionError):
    pass


@dataclass(frozen=True)
class Result:
    command: str
    returncode: int
    stdout: str
    stderr: str

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    def json(self) -> Any:
        return json.loads(self.stdout)


class Process:
    """Output goes to files, so that it can be read at any time and outlives a failed test."""

    def __init__(
        self,
        command: Sequence[str | Path],
        *,
        cwd: Path,
        env: Mapping[str, str],
        stdin: str | int | None,
        log_prefix: Path,
    ) -> None:
        words = [str(word) for word in command]
        self.command = shlex.join(words)
        self._stdout = log_prefix.with_suffix(".stdout")
        self._stderr = log_prefix.with_suffix(".stderr")
        typed = log_prefix.with_suffix(".stdin")
        typed.write_text(stdin if isinstance(stdin, str) else "")
        with typed.open() as text, self._stdout.open("w") as out, self._stderr.open("w") as err:
            self._child = subprocess.Popen(
                words,
                cwd=cwd,
                env=env,
                stdin=stdin if isinstance(stdin, int) else text,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def stdout(self) -> str:
        return self._stdout.read_text(errors="replace")

    def stderr(self) -> str:
        return self._stderr.read_text(errors="replace")

    def interrupt(self) -> None:
        """Press Ctrl-C, which a terminal sends to the whole group."""
        os.killpg(self._child.pid, signal.SIGINT)

    def terminate(self) -> None:
        """As a container's runtime does: to the one process, and not to its group."""
        self._child.send_signal(signal.SIGTERM)

    def wait_for_output(self, text: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while True:
            last_look = not self.running or time.monotonic() > deadline
            if text in self.stdout() + self.stderr():
                return
            if last_look:
                raise UnexpectedExit(self._describe(f"never printed {text!r}"))
            time.sleep(0.1)

    def wait(self, expect: int | None = 0) -> Result:
        """Wait for the exit code `expect`, or for any if it is None."""
        try:
            code = self._child.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            self.kill()
            raise UnexpectedExit(self._describe(f"still ran after {PATIENCE:.0f} s")) from None
        if expect not in (None, code):
            raise UnexpectedExit(self._describe(f"exited with {code}, not {expect}"))
        return Result(self.command, code, self.stdout(), self.stderr())

    def kill(self) -> None:
        # Once the leader has been reaped, its id may be another process's.
        if self.running:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._child.pid, signal.SIGKILL)
            self._child.wait()

    def _describe(self, what: str) -> str:
        return f"`{self.command}` {what}\n{self.stdout()[-8000:]}\n{self.stderr()[-8000:]}"
