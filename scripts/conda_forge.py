"""Install one conda-forge package, and what it depends on, in a prefix of its own.

setup_tools.py runs this with the Python of its virtual environment, which has py-rattler.
"""

import argparse
import asyncio
import os
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from rattler import Client, Gateway, RepoDataRecord, Subdir, VirtualPackage, install, solve
from rattler.exceptions import GatewayError, InstallerError, IoError, SolverError
from rattler.networking import RetryMiddleware

CHANNEL = "conda-forge"


class UnavailableError(Exception):
    pass


def http_client() -> Client:
    """Unlike the default client, it does not search the user's keyring: the channel is public."""
    try:
        return Client([RetryMiddleware()])
    except ValueError as error:
        hint = "check the CA certificates, SSL_CERT_FILE and the proxy variables"
        raise UnavailableError(f"HTTPS cannot be set up ({error}): {hint}") from error


def has_rosetta() -> bool:
    probe = ["/usr/bin/arch", "-x86_64", "/usr/bin/true"]
    return subprocess.run(probe, capture_output=True, check=False).returncode == 0


async def resolve(package: str, gateway: Gateway) -> tuple[Subdir, list[RepoDataRecord]]:
    """Choose a build: this platform's, or else on Apple silicon the one for Intel."""
    native = Subdir.current()
    # The providers, Terragrunt and etcd are not built for Apple silicon.
    platforms = [native, Subdir("osx-64")] if str(native) == "osx-arm64" else [native]
    refusals = []
    for platform in platforms:
        try:
            records = await solve(
                [CHANNEL],
                [package],
                gateway=gateway,
                platforms=[platform, "noarch"],
                virtual_packages=VirtualPackage.detect(),
            )
        except SolverError as error:
            refusals.append(one_line(error))
            continue
        if platform is not native and not has_rosetta():
            raise UnavailableError("it needs Rosetta: run `softwareupdate --install-rosetta`")
        return platform, records
    raise UnavailableError(f"there is no usable build for {native} ({refusals[0]})")


async def install_package(package: str, prefix: Path, cache: Path) -> None:
    client = http_client()
    platform, records = await resolve(package, Gateway(cache / "repodata", client=client))
    await install(
        records, prefix, cache / "packages", platform=platform, client=client, show_progress=False
    )


def one_line(error: Exception) -> str:
    return " ".join(str(error).split()).replace(" Caused by:", ":")


def leave(code: int) -> NoReturn:
    """Skip Python's shutdown: rattler's threads may still call into it, which crashes it."""
    sys.stderr.flush()
    os._exit(code)


def main() -> NoReturn:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("package", help="such as terraform=1.5.7")
    parser.add_argument("--prefix", type=Path, required=True, help="where to install it")
    parser.add_argument("--cache", type=Path, required=True, help="where to keep downloads")
    arguments = parser.parse_args()
    package = arguments.package
    try:
        asyncio.run(install_package(package, arguments.prefix, arguments.cache))
    except (UnavailableError, GatewayError, InstallerError, IoError, OSError) as error:
        print(f"setup: cannot install {package} from {CHANNEL}: {one_line(error)}", file=sys.stderr)
        leave(1)
    leave(0)


if __name__ == "__main__":
    main()
