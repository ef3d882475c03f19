"""Runs AWS CLI commands, one for each line of JSON on standard input, and answers in kind.

The CLI takes a second to start, so one serves every test. It has a process of its own because it
brings its own botocore, which cannot share one with the simulator's.
"""

import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from awscli.clidriver import create_clidriver


class Accepted(BaseException):
    """Ends a command once its parameters are valid. The CLI would catch an `Exception`."""


class Worker:
    def __init__(self) -> None:
        self._sends = False
        self._call: dict[str, Any] = {}
        self._endpoint = os.environ["AWS_ENDPOINT_URL"]
        self._models = create_clidriver().session.get_component("data_loader")

    def run(self, arguments: list[str], sends: bool) -> dict[str, Any]:
        self._sends, self._call = sends, {"action": "", "parameters": {}}
        # A driver keeps hooks from its last command, so only the loaded models are shared.
        driver = create_clidriver()
        driver.session.register_component("data_loader", self._models)
        driver.session.register("provide-client-params", self._record)
        driver.session.register("before-call", self._admit)
        stdout, stderr = io.StringIO(), io.StringIO()
        with redirect_stdout(stdout), redirect_stderr(stderr):
            try:
                # For RDS and a few others, the CLI heeds this flag and not the variable.
                code = driver.main(["--endpoint-url", self._endpoint, *arguments])
            except Accepted:
                code = 0
            except SystemExit as refusal:
                code = refusal.code
        return {"code": code, "stdout": stdout.getvalue(), "stderr": stderr.getvalue()} | self._call

    def _record(self, params: dict[str, Any], model: Any, **_: object) -> None:
        action = f"{model.service_model.service_name}:{model.name}"
        self._call = {"action": action, "parameters": dict(params)}

    def _admit(self, params: dict[str, Any], **_: object) -> None:
        if not self._sends:
            raise Accepted
        if not params["url"].startswith(f"{self._endpoint}/"):
            raise ValueError(f"{params['url']} is not the simulator")


if __name__ == "__main__":
    worker = Worker()
    for line in sys.stdin:
        print(json.dumps(worker.run(**json.loads(line))), flush=True)
