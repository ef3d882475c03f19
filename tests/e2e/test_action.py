"""The steps of action.yml, run as a runner would, against a release served on loopback."""

import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml

from scripts import package
from scripts.package import NAME, PREFIX, ROOT, VERSION
from tests.e2e.support.hcl import REQUIRED_PROVIDERS
from tests.e2e.support.release import HOST_PLATFORM, pack_product

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
EXPRESSION = re.compile(r"\$\{\{ (\S+) \}\}")
REPOSITORY = f"example/{NAME}"
RELEASE_PATH = f"{REPOSITORY}/releases/download/v{VERSION}"
RUNNER_SYSTEMS = {"linux": "Linux", "darwin": "macOS", "windows": "Windows"}
RUNNER_ARCHITECTURES = {"amd64": "X64", "arm64": "ARM64"}
LINUX = "linux_amd64"
LINUX_ZIP = f"{PREFIX}_{LINUX}.zip"


class Runner:
    """As much of a GitHub runner as a composite action of `run` steps needs."""

    def __init__(self, sandbox, server_url):
        self.sandbox = sandbox
        self.server_url = server_url
        self.action_repository = REPOSITORY
        self.path_file = sandbox.root / "github-path"
        self.output_file = sandbox.root / "github-output"

    def run_action(self, inputs=None, *, platform=LINUX, env=None, expect=0):
        defaults = {name: declared["default"] for name, declared in ACTION["inputs"].items()}
        context = {f"inputs.{name}": text for name, text in (defaults | (inputs or {})).items()}
        context["github.action_repository"] = self.action_repository
        system, architecture = platform.split("_")
        runner_env = {
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_OUTPUT": str(self.output_file),
            "GITHUB_PATH": str(self.path_file),
            "GITHUB_SERVER_URL": self.server_url,
            "RUNNER_ARCH": RUNNER_ARCHITECTURES.get(architecture, architecture),
            "RUNNER_OS": RUNNER_SYSTEMS[system],
            "RUNNER_TEMP": str(self.sandbox.tmp),
            **(env or {}),
        }
        [step] = ACTION["runs"]["steps"]
        assert "${{" not in step["run"], "the shell would run an expression's text"
        step_env = {
            name: EXPRESSION.sub(lambda match: context[match[1]], value)
            for name, value in step["env"].items()
        }
        command = [step["shell"], "-eo", "pipefail", "-c", step["run"]]
        return self.sandbox.run(command, env=runner_env | step_env, expect=expect)

    def refusal(self, inputs=None, **options):
        """The error of a run that must fail before it starts the binary or extends PATH."""
        result = self.run_action(inputs, expect=1, **options)
        assert result.stdout == ""
        assert not self.path_file.exists()
        return result.stderr


@pytest.fixture
def release(tmp_path):
    folder = tmp_path / "site" / RELEASE_PATH
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def runner(sandbox, release, tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield Runner(sandbox, f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


def pack_stand_in(release, platform=LINUX, says="original"):
    script = release / "stand-in"
    script.write_text(f'#!/bin/sh\necho {says} "$@"\n')
    package.pack(script, platform, release)


@pytest.fixture
def small_release(release):
    pack_stand_in(release)
    package.write_checksums(release)
    return release


def test_the_installed_release_is_on_path_and_fits_its_lock_block(runner, release, terraform):
    pack_product(release)
    package.write_checksums(release)
    shutil.copy(package.write_lock_block(release), terraform.directory / ".terraform.lock.hcl")
    (terraform.directory / "main.tf").write_text(REQUIRED_PROVIDERS)

    runner.run_action(platform=HOST_PLATFORM)

    command = Path(runner.path_file.read_text().strip()) / NAME
    assert runner.sandbox.run([command, "--version"]).stdout.startswith(NAME)
    assert runner.output_file.read_text() == f"version={VERSION}\n"
    terraform.init("-lockfile=readonly", env={"TF_CLI_CONFIG_FILE": None})


@pytest.mark.parametrize("platform", ["linux_arm64", "darwin_amd64", "windows_arm64"])
def test_each_runner_gets_its_own_zip(runner, small_release, platform):
    pack_stand_in(small_release, platform, says=platform)
    package.write_checksums(small_release)

    assert runner.run_action(platform=platform).stdout == f"{platform} install\n"


def test_a_zip_that_differs_from_the_checksum_file_is_refused(runner, small_release):
    published = package.sha256_of(small_release / LINUX_ZIP)
    pack_stand_in(small_release, says="replaced")

    assert f"SHA256SUMS says {published}" in runner.refusal()


def test_a_pinned_checksum_refuses_a_release_that_was_replaced_whole(runner, small_release):
    pinned = package.sha256_of(small_release / LINUX_ZIP)
    pack_stand_in(small_release, says="replaced")
    package.write_checksums(small_release)

    assert f"the sha256 input says {pinned}" in runner.refusal({"sha256": pinned})


def test_a_pinned_zip_on_another_server_needs_no_checksum_file(runner, release, tmp_path):
    folder = tmp_path / "site" / "tools"
    folder.mkdir()
    pack_stand_in(folder)
    inputs = {
        "version": f"v{VERSION}",
        "sha256": package.sha256_of(folder / LINUX_ZIP).upper(),
        "download-url": f"{runner.server_url}/tools/",
    }

    assert runner.run_action(inputs).stdout == "original install\n"


@pytest.mark.parametrize(
    ("inputs", "platform", "cause"),
    [
        ({"version": "latest"}, LINUX, "must be an exact version"),
        ({"version": "$(echo 1.2.3)"}, LINUX, "must be an exact version"),
        ({"version": "0.0.1"}, LINUX, f"cannot download {NAME}_0.0.1_SHA256SUMS"),
        ({"sha256": "abc"}, LINUX, "64 hexadecimal digits"),
        ({}, "darwin_arm64", f"does not list {PREFIX}_darwin_arm64.zip"),
        ({}, "linux_X86", "no release for X86"),
    ],
)
def test_bad_input_is_named(runner, small_release, inputs, platform, cause):
    assert cause in runner.refusal(inputs, platform=platform)


def test_an_action_used_by_its_path_asks_for_a_url(runner):
    runner.action_repository = ""

    assert "Give the download-url input" in runner.refusal()


def test_a_wrapped_terraform_is_warned_of(runner, small_release):
    result = runner.run_action(env={"TERRAFORM_CLI_PATH": "/opt/terraform"})

    assert re.search("^::warning::.*terraform_wrapper: false", result.stdout, re.MULTILINE)
