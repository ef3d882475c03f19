"""The real AWS CLI, for the `aws` commands that the product prints."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from .sandbox import Sandbox

_WORKER = Path(__file__).with_name("aws_cli_worker.py")
_COMMAND = re.compile(r"\baws [a-z0-9-]+ [a-z]+-.*?(?= Or: | Then: |$)", re.MULTILINE)


def aws_commands(text: str) -> list[str]:
    """Each `aws` command in printed text or in a blocker's `next_step`."""
    return _COMMAND.findall(text)


@dataclass(frozen=True)
class AwsCall:
    #: Such as `ec2:DeleteSubnet`.
    action: str
    parameters: dict[str, Any]
    stdout: str

    def json(self) -> Any:
        return json.loads(self.stdout)


class AwsCli:
    """Has the sandbox's environment, so its only endpoint is the simulator."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._worker = subprocess.Popen(
            [sys.executable, "-P", _WORKER],
            cwd=sandbox.home,
            env=sandbox.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.kill()
        self._worker.communicate()

    def run(self, command: str) -> AwsCall:
        """Run a command as if pasted into a shell. It must succeed."""
        return self._ask(command, sends=True)

    def check(self, command: str) -> AwsCall:
        """Like `run`, but stop once the CLI has checked it against the API's model."""
        return self._ask(command, sends=False)

    def _ask(self, command: str, sends: bool) -> AwsCall:
        program, *arguments = self._words(command)
        assert program == "aws", f"not a command of the AWS CLI: {command}"
        assert self._worker.stdin
        assert self._worker.stdout
        request = json.dumps({"arguments": arguments, "sends": sends})
        print(request, file=self._worker.stdin, flush=True)
        line = self._worker.stdout.readline()
        assert line, "the AWS CLI has ended: see its standard error"
        answer = json.loads(line)
        assert answer["code"] == 0, f"{command}\n{answer['stderr'][:2000]}"
        return AwsCall(answer["action"], answer["parameters"], answer["stdout"])

    def _words(self, command: str) -> list[str]:
        """`failglob` refuses an unquoted `[`, `?` or `*`, as zsh does."""
        split = subprocess.run(
            ["bash", "-O", "failglob", "-c", f"printf '%s\\0' {command}"],
            cwd=self._sandbox.home,
            env=self._sandbox.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert split.returncode == 0, f"{command}\n{split.stderr}"
        return split.stdout.split("\0")[:-1]
