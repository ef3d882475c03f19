"""Shell scripts in Terraform's place, as version managers and CI actions put there."""

import os
import shlex

from .terraform import Terraform


def chatty(script: str = 'real "$@"') -> str:
    """With a line on standard output before and after it."""
    return f"echo wrapper: starting\n({script})\ncode=$?\necho wrapper: done\nexit $code"


def wrap(terraform: Terraform, script: str) -> None:
    """From now on the test and the product run `script`, in which `real` is the program."""
    folder = terraform.sandbox.root / "wrappers"
    folder.mkdir()
    path = folder / terraform.binary.name
    real = shlex.quote(str(terraform.binary))
    path.write_text(f'#!/bin/sh\nreal() {{ {real} "$@"; }}\n{script}\n')
    path.chmod(0o755)
    terraform.binary = path
    terraform.sandbox.env["PATH"] = os.pathsep.join([str(folder), terraform.sandbox.env["PATH"]])
