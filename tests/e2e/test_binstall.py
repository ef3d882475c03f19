"""The settings for cargo-binstall in Cargo.toml name the files that scripts/package.py writes."""

import re
import tomllib
import zipfile

import pytest
import yaml

from scripts.package import ROOT, VERSION, go_platform, pack

PACKAGE = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]
SETTINGS = PACKAGE["metadata"]["binstall"]
REPOSITORY = "https://example.com/repository"


def render(template, target):
    variables = {
        "repo": REPOSITORY,
        "name": PACKAGE["name"],
        "bin": PACKAGE["name"],
        "version": PACKAGE["version"],
        "binary-ext": ".exe" if "windows" in target else "",
    }
    return re.sub(r"\{ (\S+) \}", lambda match: variables[match[1]], template)


@pytest.mark.parametrize("target", SETTINGS["overrides"])
def test_each_target_names_its_zip_and_the_binary_in_it(tmp_path, target):
    settings = SETTINGS | SETTINGS["overrides"][target]

    pack(ROOT / "Cargo.toml", go_platform(target), tmp_path)

    [packed] = tmp_path.iterdir()
    published = f"{REPOSITORY}/releases/download/v{VERSION}/{packed.name}"
    assert render(settings["pkg-url"], target) == published
    assert settings["pkg-fmt"] == "zip"
    with zipfile.ZipFile(packed) as archive:
        assert render(settings["bin-dir"], target) in archive.namelist()


def test_every_released_target_has_settings():
    workflow = yaml.safe_load((ROOT / ".github" / "workflows" / "release.yml").read_text())
    builds = workflow["jobs"]["build"]["strategy"]["matrix"]["include"]

    assert {build["target"] for build in builds} <= SETTINGS["overrides"].keys()
