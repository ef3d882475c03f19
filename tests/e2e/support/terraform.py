"""Terraform or OpenTofu, run in one folder of a sandbox."""

import json
from pathlib import Path
from typing import Any

from .diagnostics import TerraformResult
from .hcl import REQUIRED_PROVIDERS
from .process import Process
from .programs import program
from .report import Report
from .sandbox import Overrides, Sandbox

UNATTENDED = ("-json", "-input=false", "-auto-approve")
SAVED_PLAN = "saved.tfplan"


class Terraform:
    def __init__(self, sandbox: Sandbox, cli: str = "terraform", folder: str = "work") -> None:
        self.sandbox = sandbox
        self.binary = program(cli)
        self.directory = sandbox.root / folder
        self.directory.mkdir(exist_ok=True)

    def configure(self, *blocks: str) -> None:
        """Make these blocks the whole configuration, with the cleanup provider installed."""
        (self.directory / "main.tf").write_text("\n".join([REQUIRED_PROVIDERS, *blocks]))
        if not (self.directory / ".terraform").exists():
            self.init()

    def start(self, *arguments: str | Path, env: Overrides | None = None) -> Process:
        return self.sandbox.start([self.binary, *arguments], cwd=self.directory, env=env)

    def start_destroy(self, *arguments: str, env: Overrides | None = None) -> Process:
        return self.start("destroy", *UNATTENDED, *arguments, env=env)

    @staticmethod
    def finish(process: Process, expect: int | None = 0) -> TerraformResult:
        return TerraformResult(**vars(process.wait(expect)))

    def run(
        self, *arguments: str | Path, expect: int | None = 0, env: Overrides | None = None
    ) -> TerraformResult:
        return self.finish(self.start(*arguments, env=env), expect)

    def init(self, *arguments: str, **options: Any) -> TerraformResult:
        return self.run("init", "-input=false", "-no-color", *arguments, **options)

    def validate(self, **options: Any) -> TerraformResult:
        return self.run("validate", "-json", **options)

    def plan(self, *arguments: str, **options: Any) -> TerraformResult:
        """Plan, and save the plan for `apply_plan`."""
        saved = f"-out={SAVED_PLAN}"
        return self.run("plan", "-json", "-input=false", saved, *arguments, **options)

    def apply_plan(self, **options: Any) -> TerraformResult:
        """Apply the saved plan. The diagnostics are the apply's alone."""
        return self.run("apply", "-json", "-input=false", SAVED_PLAN, **options)

    def apply(self, *arguments: str, **options: Any) -> TerraformResult:
        return self.run("apply", *UNATTENDED, *arguments, **options)

    def destroy(self, *arguments: str, **options: Any) -> TerraformResult:
        return self.run("destroy", *UNATTENDED, *arguments, **options)

    @property
    def state_file(self) -> Path:
        return self.directory / "terraform.tfstate"

    def outputs(self) -> dict[str, Any]:
        return {name: output["value"] for name, output in self._state().get("outputs", {}).items()}

    def resources(self) -> dict[str, dict[str, Any]]:
        """The attributes of each address in state."""
        found = {}
        for resource in self._state().get("resources", []):
            mode = "data" if resource["mode"] == "data" else None
            parts = (resource.get("module"), mode, resource["type"], resource["name"])
            for instance in resource["instances"]:
                index = f"[{json.dumps(instance['index_key'])}]" if "index_key" in instance else ""
                found[".".join(filter(None, parts)) + index] = instance["attributes"]
        return found

    def report(self) -> Report:
        return Report(json.loads((self.directory / "report.json").read_text()))

    def _state(self) -> dict[str, Any]:
        text = self.state_file.read_text() if self.state_file.exists() else ""
        return dict(json.loads(text or "{}"))
