"""Install what `make demo`, `make test` and `make lint` need, in a cache outside the checkout.

    venv/                       the packages in requirements.txt
    tools/bin/                  Terraform, OpenTofu, Terragrunt, a Kubernetes control plane and
                                the linters, from conda-forge
    tools/mirror/               hashicorp/aws, as a filesystem mirror
    tools/mirror-kubernetes/    hashicorp/kubernetes, for the tests that ask for it

Only what is missing is installed, and runs that overlap take turns.
"""

import argparse
import fcntl
import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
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


AWS_PROVIDER = Provider("aws", "6.46.0", "mirror")
KUBERNETES_PROVIDER = Provider("kubernetes", "3.1.0", "mirror-kubernetes")
PROVIDERS = {"demo": [AWS_PROVIDER], "test": [AWS_PROVIDER, KUBERNETES_PROVIDER]}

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


def run(*command: str | Path) -> None:
    words = [str(word) for word in command]
    if subprocess.run(words, stdout=subprocess.DEVNULL, check=False).returncode != 0:
        sys.exit(f"setup: this command failed: {shlex.join(words)}")


def install_python_packages(venv: Path, requirements: Path) -> None:
    wanted = requirements.read_text()
    installed = venv / "requirements.installed"
    python = venv / "bin" / "python"
    if python.exists() and installed.exists() and installed.read_text() == wanted:
        return
    say(f"installing {requirements.relative_to(ROOT)} in {venv}")
    if not (python.exists() and (venv / "bin" / "pip").exists()):
        run(sys.executable, "-m", "venv", "--clear", venv)
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", "-r", requirements)
    installed.write_text(wanted)


def conda_prefix(tools: Path, package: str) -> Path:
    """Each package has its own prefix, since three of them are versions of one program."""
    return tools / package.replace("=", "-")


def install_conda_package(tools: Path, package: str) -> Path:
    prefix = conda_prefix(tools, package)
    installed = prefix / ".installed"
    if not installed.exists():
        say(f"installing {package} from conda-forge")
        shutil.rmtree(prefix, ignore_errors=True)
        channel = ["--override-channels", "--channel", "conda-forge"]
        run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *channel, package)
        installed.touch()
    return prefix


def link_program(tools: Path, program: Program) -> None:
    target = install_conda_package(tools, program.package) / "bin" / program.executable
    link = tools / "bin" / program.name
    if link.resolve() != target.resolve():
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(target)


def download_provider(tools: Path, provider: Provider) -> Path:
    """Fetch a provider from the public registry, with the Terraform or OpenTofu on PATH."""
    folder = tools / f"registry-{provider.name}-{provider.version}"
    if not (folder / ".terraform.lock.hcl").exists():
        source = f"hashicorp/{provider.name}"
        say(f"downloading {source} {provider.version} from the public registry")
        folder.mkdir(exist_ok=True)
        required = {provider.name: {"source": source, "version": provider.version}}
        configuration = {"terraform": {"required_providers": required}}
        (folder / "main.tf.json").write_text(json.dumps(configuration))
        run(shutil.which("terraform") or "tofu", f"-chdir={folder}", "init", "-input=false")
    return folder / ".terraform" / "providers"


def mirror_provider(tools: Path, provider: Provider) -> None:
    """Mirror a launcher, since Terraform checksums a provider on every command: 1.3 GB for aws."""
    name = f"terraform-provider-{provider.name}"
    package = f"{name}={provider.version}"
    if shutil.which("micromamba") or (conda_prefix(tools, package) / ".installed").exists():
        plugins = install_conda_package(tools, package) / "plugins"
    else:
        plugins = download_provider(tools, provider)
    for binary in plugins.glob(f"*/hashicorp/{provider.name}/*/*/{name}*"):
        script = f'#!/bin/sh\nexec {shlex.quote(str(binary))} "$@"\n'
        for host in ("registry.terraform.io", "registry.opentofu.org"):
            launcher = tools.joinpath(provider.mirror, host, *binary.relative_to(plugins).parts[1:])
            if not (os.access(launcher, os.X_OK) and launcher.read_text() == script):
                launcher.parent.mkdir(parents=True, exist_ok=True)
                launcher.write_text(script)
                launcher.chmod(0o755)


def use_programs_on_path(tools: Path, target: str) -> None:
    absent = [p for p in PROGRAMS[target] if not (tools / "bin" / p.name).exists()]
    if not absent:
        return
    say("micromamba is not installed: using the programs on PATH")
    missing = [program for program in absent if not shutil.which(program.name)]
    if target == "demo" and shutil.which("tofu"):
        return
    for program in missing:
        say(f"`{program.name}` ({program.package}) is not on PATH")
    # The tests that need a missing program fail, and the others are still worth running.
    if missing and (target != "test" or TERRAFORM in missing):
        sys.exit("setup: install the missing programs, or install micromamba and run this again")


def set_up(cache: Path, target: str) -> None:
    if target == "bench":
        install_python_packages(cache / "bench-venv", ROOT / "bench" / "requirements.txt")
        return
    install_python_packages(cache / "venv", ROOT / "requirements.txt")
    tools = cache / "tools"
    if shutil.which("micromamba"):
        for program in PROGRAMS[target]:
            link_program(tools, program)
    else:
        use_programs_on_path(tools, target)
    for provider in PROVIDERS.get(target, []):
        mirror_provider(tools, provider)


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
