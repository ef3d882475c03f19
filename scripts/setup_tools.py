"""Install what the Makefile's targets need, in a cache outside the checkout.

    venv/                       the packages in requirements.txt
    conda/                      conda-forge's index, and the packages downloaded from it
    tools/bin/                  Terraform, OpenTofu, Terragrunt, a Kubernetes control plane, GnuPG
                                and the linters, from conda-forge
    tools/mirror/               hashicorp/aws, as a filesystem mirror
    tools/mirror-kubernetes/    hashicorp/kubernetes, for the tests that ask for it

Only what is missing is installed, and runs that overlap take turns.
"""

import argparse
import fcntl
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Program:
    name: str
    package: str
    executable: str


@dataclass(frozen=True)
class Provider:
    name: str
    version: str
    mirror: str


# Where Terraform and OpenTofu each take `hashicorp/aws` to be. Here they only name folders.
REGISTRIES = ("registry.terraform.io", "registry.opentofu.org")
AWS_PROVIDER = Provider("aws", "6.46.0", "mirror")
KUBERNETES_PROVIDER = Provider("kubernetes", "3.1.0", "mirror-kubernetes")
PROVIDERS = {"demo": [AWS_PROVIDER], "test": [AWS_PROVIDER, KUBERNETES_PROVIDER]}

GNUPG = "gnupg=2.5.18"
KUBERNETES = "kubernetes-server=1.34.3"
TERRAFORM = Program("terraform", "terraform=1.15.5", "terraform")
PROGRAMS = {
    "demo": [TERRAFORM],
    "test": [
        TERRAFORM,
        Program("terraform-1.5", "terraform=1.5.7", "terraform"),
        Program("terraform-1.3", "terraform=1.3.9", "terraform"),
        Program("tofu", "opentofu=1.11.5", "tofu"),
        Program("terragrunt", "terragrunt=1.0.6", "terragrunt"),
        Program("etcd", "etcd=3.4.16", "etcd"),
        Program("kube-apiserver", KUBERNETES, "kube-apiserver"),
        Program("kube-controller-manager", KUBERNETES, "kube-controller-manager"),
        Program("gpg", GNUPG, "gpg"),
        Program("gpgconf", GNUPG, "gpgconf"),
        Program("shasum", "perl=5.32.1", "shasum"),
    ],
    "lint": [
        TERRAFORM,
        Program("actionlint", "actionlint=1.7.12", "actionlint"),
        Program("cargo-deny", "cargo-deny=0.19.0", "cargo-deny"),
        Program("shellcheck", "shellcheck=0.11.0", "shellcheck"),
    ],
    "docs": [TERRAFORM],
    "bench": [],
}


def cache_directory() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("CLEANUP_CACHE") or base / "terraform-provider-cleanup").resolve()


def say(message: str) -> None:
    print(f"setup: {message}", file=sys.stderr, flush=True)


def pip_install(venv: Path, requirements: Path) -> None:
    log = venv / "pip.log"
    command = [str(venv / "bin" / "python"), "-m", "pip", "install", "--no-compile", "--no-input"]
    with log.open("w") as output:
        done = subprocess.run([*command, "-r", requirements], stdout=output, stderr=output)
    if done.returncode == 0:
        return
    said = log.read_text(errors="replace")
    cause = ["it failed", *re.findall(r"^ERROR: (.*)", said, re.MULTILINE)][-1]
    # pip ends in "No matching distribution" when it is offline too.
    hint = "; is the network up?" if "after connection broken" in said else ""
    sys.exit(f"setup: pip cannot install {requirements.name}: {cause}{hint} (see {log})")


def install_python_packages(venv: Path, requirements: Path) -> None:
    wanted = requirements.read_text()
    installed = venv / "requirements.installed"
    python = venv / "bin" / "python"
    if python.exists() and installed.exists() and installed.read_text() == wanted:
        return
    say(f"installing {requirements.relative_to(ROOT)} in {venv}")
    if not (python.exists() and (venv / "bin" / "pip").exists()):
        created = subprocess.run([sys.executable, "-m", "venv", "--clear", venv])
        if created.returncode != 0:
            sys.exit(f"setup: {sys.executable} cannot make a virtual environment in {venv}")
    pip_install(venv, requirements)
    installed.write_text(wanted)


def install_conda_package(cache: Path, package: str) -> Path:
    """Each package has its own prefix, since three of them are versions of one program."""
    prefix = cache / "tools" / package.replace("=", "-")
    installed = prefix / ".installed"
    if not installed.exists():
        say(f"installing {package} from conda-forge")
        shutil.rmtree(prefix, ignore_errors=True)
        installer = [cache / "venv" / "bin" / "python", ROOT / "scripts" / "conda_forge.py"]
        folders = [f"--prefix={prefix}", f"--cache={cache / 'conda'}"]
        code = subprocess.run([*installer, *folders, package], check=False).returncode
        if code < 0:
            sys.exit(f"setup: cannot install {package}: the installer got signal {-code}")
        if code > 0:
            sys.exit(code)  # It has said why.
        installed.touch()
    return prefix


def link_program(cache: Path, program: Program) -> None:
    target = install_conda_package(cache, program.package) / "bin" / program.executable
    if not target.exists():
        sys.exit(f"setup: {program.package} lacks {target}")
    link = cache / "tools" / "bin" / program.name
    if link.resolve() != target.resolve():
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(target)


def mirror_provider(cache: Path, provider: Provider) -> None:
    """Mirror a launcher, since Terraform checksums a provider on every command: 1.3 GB for aws."""
    name = f"terraform-provider-{provider.name}"
    package = f"{name}={provider.version}"
    plugins = install_conda_package(cache, package) / "plugins"
    binaries = list(plugins.glob(f"*/hashicorp/{provider.name}/*/*/{name}*"))
    if not binaries:
        sys.exit(f"setup: {package} has no provider in {plugins}")
    mirror = cache / "tools" / provider.mirror
    for binary in binaries:
        script = f'#!/bin/sh\nexec {shlex.quote(str(binary))} "$@"\n'
        platforms = [binary.parent.name]
        if platforms == ["darwin_amd64"]:
            platforms.append("darwin_arm64")  # A native Terraform can start it under Rosetta.
        for host, platform in product(REGISTRIES, platforms):
            release = mirror / host / "hashicorp" / provider.name / provider.version
            launcher = release / platform / binary.name
            if not (os.access(launcher, os.X_OK) and launcher.read_text() == script):
                launcher.parent.mkdir(parents=True, exist_ok=True)
                launcher.write_text(script)
                launcher.chmod(0o755)


def set_up(cache: Path, target: str) -> None:
    if target == "bench":
        install_python_packages(cache / "bench-venv", ROOT / "bench" / "requirements.txt")
        return
    install_python_packages(cache / "venv", ROOT / "requirements.txt")
    for program in PROGRAMS[target]:
        link_program(cache, program)
    for provider in PROVIDERS.get(target, []):
        mirror_provider(cache, provider)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("targets", nargs="+", choices=PROGRAMS, help="what to prepare for")
    targets = parser.parse_args().targets
    cache = cache_directory()
    (cache / "tools").mkdir(parents=True, exist_ok=True)
    with (cache / "setup.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for target in targets:
            set_up(cache, target)


if __name__ == "__main__":
    main()
