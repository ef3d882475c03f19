"""Releases for this machine, packed by scripts/package.py."""

import platform
import zipfile
from pathlib import Path

from scripts import package

from .programs import product_binary

LOCK_BLOCK = f"{package.PREFIX}_lock.hcl"
HOST_PLATFORM = package.go_platform(
    f"{platform.machine().replace('arm64', 'aarch64')}-{platform.system().lower()}"
)


def pack_product(folder: Path) -> None:
    """Without compression, which takes seconds for a debug binary."""
    package.pack(product_binary(), HOST_PLATFORM, folder, zipfile.ZIP_STORED)
