"""Where the product and the programs that scripts/setup_tools.py installed are."""

import os
from pathlib import Path

from scripts.setup_tools import ROOT, cache_directory

FIXTURES = ROOT / "tests" / "fixtures"
TOOLS = cache_directory() / "tools"
AWS_PROVIDER_MIRROR = TOOLS / "mirror"
SEARCH_PATH = os.pathsep.join([str(TOOLS / "bin"), os.environ.get("PATH", os.defpath)])


def product_binary() -> Path:
    built = cache_directory() / "target" / "debug" / "terraform-provider-cleanup"
    binary = Path(os.environ.get("CLEANUP_BINARY") or built).resolve()
    if not binary.is_file():
        raise FileNotFoundError(f"{binary} does not exist: run `make build`")
    return binary


def program(name: str) -> Path:
    """One of the pinned programs."""
    path = TOOLS / "bin" / name
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist: run `scripts/setup_tools.py test`")
    return path
