"""Where the product and the programs that scripts/setup_tools.py installed are."""

import os
import shutil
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
    """Find a program by name. `system` is the user's own Terraform, or 1.5 if they have none."""
    if name == "system":
        own = shutil.which("terraform")
        return Path(own) if own else program("terraform-1.5")
    found = shutil.which(name, path=SEARCH_PATH)
    if found is None:
        raise FileNotFoundError(f"`{name}` is not installed: run `scripts/setup_tools.py test`")
    return Path(found)
