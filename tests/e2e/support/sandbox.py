"""A home folder and an environment that owe nothing to the machine's own."""

import json
import shlex
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from .process import Process, Result
from .programs import AWS_PROVIDER_MIRROR, SEARCH_PATH, product_binary

Overrides = Mapping[str, str | None]


class Sandbox:
    def __init__(self, root: Path, aws_environment: Mapping[str, str], plugins: Path) -> None:
        self.root = root
        self.plugins = plugins
        self.home = root / "home"
        self.logs = root / "logs"
        self.home.mkdir(parents=True)
        self.logs.mkdir()
        # Plugins put their sockets here, and a socket's path must be short.
        self.tmp = Path(tempfile.mkdtemp(prefix="e2e-"))
        self._processes: list[Process] = []

        cli_config = root / "cli.tfrc"
        cli_config.write_text(_mirrors_only(plugins, AWS_PROVIDER_MIRROR))
        self.env = {
            "PATH": SEARCH_PATH,
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "TF_CLI_CONFIG_FILE": str(cli_config),
            # Terraform and its providers otherwise spend a third of their CPU collecting garbage.
            "GOGC": "400",
            **aws_environment,
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
        shutil.rmtree(self.tmp, ignore_errors=True)

    def start(
        self,
        command: Sequence[str | Path],
        *,
        cwd: Path | None = None,
        env: Overrides | None = None,
        stdin: str | int | None = None,
    ) -> Process:
        """Start a command. A None in `env` unsets; `stdin` is text or a file descriptor."""
        merged = {**self.env, **(env or {})}
        process = Process(
            command,
            cwd=cwd or self.home,
            env={name: value for name, value in merged.items() if value is not None},
            stdin=stdin,
            log_prefix=self.logs / f"{len(self._processes):02}",
        )
        self._processes.append(process)
        return process

    def run(
        self, command: Sequence[str | Path], *, expect: int | None = 0, **options: Any
    ) -> Result:
        return self.start(command, **options).wait(expect)

    def cleanup(self, *arguments: str | Path, **options: Any) -> Result:
        """Run the product's command line."""
        return self.run([product_binary(), *arguments], **options)

    def install_product(self) -> None:
        """Then put a launcher in its place, since Terraform checksums it on every command."""
        self.cleanup("install", "--dir", self.plugins)
        [installed] = self.plugins.glob("*/*/*/*/*/terraform-provider-*")
        binary = installed.rename(self.root / installed.name)
        installed.write_text(f'#!/bin/sh\nexec {shlex.quote(str(binary))} "$@"\n')
        installed.chmod(0o755)


def _mirrors_only(*directories: Path) -> str:
    """With no `direct` method, `init` cannot reach a registry."""
    paths = [json.dumps(str(directory)) for directory in directories]
    mirrors = "".join(f"  filesystem_mirror {{ path = {path} }}\n" for path in paths)
    return f"provider_installation {{\n{mirrors}}}\n"
