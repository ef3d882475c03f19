"""Pack a release as the Terraform and OpenTofu registries want it.

    terraform-provider-cleanup_VERSION_OS_ARCH.zip
    terraform-provider-cleanup_VERSION_manifest.json
    terraform-provider-cleanup_VERSION_SHA256SUMS        of the manifest and this version's zips
    terraform-provider-cleanup_VERSION_SHA256SUMS.sig    with --sign
    terraform-provider-cleanup_VERSION_lock.hcl          the block for .terraform.lock.hcl

Zips of other platforms that are already in the folder stay. The checksums and the block cover them.
"""

import argparse
import base64
import hashlib
import json
import os
import re
import shlex
import shutil
import stat
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NAME = "terraform-provider-cleanup"
VERSION: str = tomllib.loads((ROOT / "Cargo.toml").read_text("utf-8"))["package"]["version"]
PREFIX = f"{NAME}_{VERSION}"
ADDRESS = "terraform.local/local/cleanup"

GO_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
GO_SYSTEMS = ("linux", "darwin", "windows")
# OpenPGP's numbers for RSA, sign-only RSA and DSA. The Terraform registry refuses other keys.
ACCEPTED_KEY_ALGORITHMS = ("1", "3", "17")


class PackagingError(Exception):
    pass


def output_of(*command: str | Path, stdin: str = "") -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=ROOT, input=stdin.encode(), stdout=subprocess.PIPE)
    if done.returncode != 0:
        raise PackagingError(f"this command failed: {shlex.join(words)}")
    return done.stdout.decode()


def host_target() -> str:
    return output_of("rustc", "--print", "host-tuple").strip()


def go_platform(target: str) -> str:
    """The registries' name for a Rust target, such as linux_amd64."""
    architecture, *rest = target.split("-")
    system = next((system for system in GO_SYSTEMS if system in rest), None)
    if system is None or architecture not in GO_ARCHITECTURES:
        raise PackagingError(f"`{target}` is not Linux, macOS or Windows on x86_64 or aarch64")
    return f"{system}_{GO_ARCHITECTURES[architecture]}"


def build(target: str | None) -> Path:
    command = ["cargo", "build", "--locked", "--release"]
    command += ["--target", target] if target else []
    lines = output_of(*command, "--message-format=json-render-diagnostics").splitlines()
    for message in map(json.loads, lines):
        if message.get("executable") and message["target"]["name"] == NAME:
            return Path(message["executable"])
    raise PackagingError(f"cargo built no executable named {NAME}")


def pack(
    binary: Path, platform: str, folder: Path, compression: int = zipfile.ZIP_DEFLATED
) -> None:
    suffix = ".exe" if platform.startswith("windows") else ""
    members = [(f"{NAME}_v{VERSION}{suffix}", binary, 0o755), ("LICENSE", ROOT / "LICENSE", 0o644)]
    archive_path = folder / f"{PREFIX}_{platform}.zip"
    # A later run would take a half-written zip for a release.
    partial = archive_path.with_suffix(".partial")
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            for name, source, mode in members:
                # With ZipInfo's fixed date, the same binary always gives the same checksum.
                entry = zipfile.ZipInfo(name)
                entry.compress_type = compression
                entry.create_system = 3  # Unix, without which the mode is ignored
                entry.external_attr = (stat.S_IFREG | mode) << 16
                with source.open("rb") as content, archive.open(entry, "w") as packed:
                    shutil.copyfileobj(content, packed)
        partial.replace(archive_path)
    finally:
        partial.unlink(missing_ok=True)


def archives_in(folder: Path) -> list[Path]:
    archives = sorted(folder.glob(f"{PREFIX}_*.zip"))
    if not archives:
        raise PackagingError(f"{folder} holds no zip of version {VERSION}")
    return archives


def sha256_of(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def write_checksums(folder: Path) -> Path:
    manifest = folder / f"{PREFIX}_manifest.json"
    covered = sorted([*archives_in(folder), manifest])
    shutil.copyfile(ROOT / "terraform-registry-manifest.json", manifest)
    lines = [f"{sha256_of(path)}  {path.name}\n" for path in covered]
    checksums = folder / f"{PREFIX}_SHA256SUMS"
    checksums.write_text("".join(lines), newline="\n")
    return checksums


def folder_hash(sha256_by_name: dict[str, str]) -> str:
    """Terraform's `h1:` hash of a folder that holds these files."""
    listing = "".join(f"{sha256_by_name[name]}  {name}\n" for name in sorted(sha256_by_name))
    return "h1:" + base64.b64encode(hashlib.sha256(listing.encode()).digest()).decode()


def lock_hashes(archive_path: Path) -> set[str]:
    """The hashes of the zip, of the unpacked zip, and of the folder that `install` writes."""
    try:
        with zipfile.ZipFile(archive_path) as archive:
            unpacked = {
                name: hashlib.sha256(archive.read(name)).hexdigest() for name in archive.namelist()
            }
    except zipfile.BadZipFile as error:
        raise PackagingError(f"cannot read {archive_path}: {error}") from error
    # `install` copies the binary without the licence, so its folder has a hash of its own.
    installed = {name: sha256 for name, sha256 in unpacked.items() if name.startswith(NAME)}
    return {f"zh:{sha256_of(archive_path)}", folder_hash(unpacked), folder_hash(installed)}


def write_lock_block(folder: Path) -> Path:
    """Laid out as Terraform writes it, so that `init` has nothing to change."""
    hashes = sorted(set().union(*map(lock_hashes, archives_in(folder))))
    lines = [
        f'provider "{ADDRESS}" {{',
        f'  version = "{VERSION}"',
        "  hashes = [",
        *(f'    "{value}",' for value in hashes),
        "  ]",
        "}",
    ]
    block = folder / f"{PREFIX}_lock.hcl"
    block.write_text("\n".join(lines) + "\n", newline="\n")
    return block


def sign(checksums: Path, signature: Path, key: str) -> None:
    passphrase = os.environ.get("GPG_PASSPHRASE", "")
    command = ["gpg", "--batch", "--no-armor", "--status-fd", "1", "--local-user", key]
    command += ["--pinentry-mode", "loopback", "--passphrase-fd", "0"] if passphrase else []
    status = output_of(
        *command, "--output", signature, "--detach-sign", checksums, stdin=passphrase
    )
    created = re.search(r"SIG_CREATED D (\d+)", status)
    if created is None or created[1] not in ACCEPTED_KEY_ALGORITHMS:
        signature.unlink(missing_ok=True)
        raise PackagingError(f"the Terraform registry accepts only RSA and DSA keys, not `{key}`")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--binary", type=Path, help="pack this binary instead of building one")
    source.add_argument(
        "--collect", action="store_true", help="pack nothing: cover the zips already in the folder"
    )
    parser.add_argument("--target", help="a Rust target (default: this machine's)")
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="default: dist/")
    parser.add_argument(
        "--sign", metavar="KEY", help="sign with this GnuPG key; GPG_PASSPHRASE unlocks it"
    )
    arguments = parser.parse_args()
    if arguments.sign is not None and not arguments.sign.strip():
        parser.error("--sign needs a key's fingerprint or user id")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    folder: Path = arguments.out.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if not arguments.collect:
        platform = go_platform(arguments.target or host_target())
        pack(arguments.binary or build(arguments.target), platform, folder)
    write_lock_block(folder)
    checksums = write_checksums(folder)
    signature = folder / f"{checksums.name}.sig"
    signature.unlink(missing_ok=True)
    if arguments.sign:
        sign(checksums, signature, arguments.sign)
    print(*sorted(folder.glob(f"{PREFIX}_*")), sep="\n")


if __name__ == "__main__":
    try:
        main()
    except (PackagingError, OSError) as error:
        sys.exit(f"error: {error}")
