"""What scripts/package.py packs is what the registries want, and installs as the guide says."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile

import pytest

from scripts.package import ADDRESS, PREFIX, ROOT, VERSION
from tests.e2e.support.hcl import REQUIRED_PROVIDERS, guard
from tests.e2e.support.release import LOCK_BLOCK, pack_product

PASSPHRASE = "throw-away"
CHECKSUMS = f"{PREFIX}_SHA256SUMS"
SIGNATURE = f"{CHECKSUMS}.sig"
LINUX = "x86_64-unknown-linux-musl"
WINDOWS = "aarch64-pc-windows-msvc"


def run(*command, expect=0, env=None, cwd=None):
    env = {**os.environ, **(env or {})}
    done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == expect, done.stdout + done.stderr
    return done


def package(out, *arguments, **options):
    script = ROOT / "scripts" / "package.py"
    return run(sys.executable, script, "--out", out, *arguments, **options)


def package_stand_in(out, target, *arguments, **options):
    """Any small file will do where the binary is never run."""
    return package(out, "--binary", ROOT / "Cargo.toml", "--target", target, *arguments, **options)


@pytest.fixture(scope="session")
def keys():
    """The environment of a keyring with the keys `rsa` and `ed25519`."""
    # The agent's socket is in here, and a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="gpg-") as home:
        env = {"GNUPGHOME": home, "GPG_PASSPHRASE": PASSPHRASE}
        unattended = "--batch", "--pinentry-mode", "loopback", "--passphrase", PASSPHRASE
        try:
            for algorithm in ("rsa", "ed25519"):
                run("gpg", *unattended, "--quick-generate-key", algorithm, algorithm, env=env)
            yield env
        finally:
            run("gpgconf", "--homedir", home, "--kill", "gpg-agent")


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    pack_product(folder)
    return folder


def hashes_in(lock_file):
    return set(re.findall(r'"((?:h1|zh):.*)"', lock_file.read_text()))


def fill_mirror(mirror, release, address=ADDRESS):
    (mirror / address).mkdir(parents=True)
    for archive in release.glob("*.zip"):
        shutil.copy(archive, mirror / address)


@pytest.fixture
def mirror(sandbox, release):
    """The sandbox's only source of providers."""
    folder = sandbox.root / "mirror"
    fill_mirror(folder, release)
    config = sandbox.root / "mirror.tfrc"
    config.write_text(f'provider_installation {{\n  filesystem_mirror {{ path = "{folder}" }}\n}}')
    sandbox.env["TF_CLI_CONFIG_FILE"] = str(config)
    return folder


@pytest.mark.parametrize("cli", ["terraform-1.3", "terraform-1.5", "terraform", "tofu"])
def test_the_packed_zip_passes_init_apply_and_destroy(aws, stack, mirror, terraform):
    leaked = aws.seed.cni_interface(stack)
    terraform.configure(guard(stack))
    terraform.apply()

    terraform.destroy()

    assert leaked not in aws.remaining()
    assert terraform.resources() == {}


def test_a_zip_beside_the_configuration_needs_no_cli_settings(stack, release, terraform):
    fill_mirror(terraform.directory / "terraform.d" / "plugins", release)
    del terraform.sandbox.env["TF_CLI_CONFIG_FILE"]
    terraform.configure(guard(stack))
    assert terraform.validate().json()["valid"]


def test_a_lock_file_can_cover_other_platforms(stack, mirror, terraform):
    package_stand_in(mirror / ADDRESS, WINDOWS)
    terraform.configure(guard(stack))

    terraform.run("providers", "lock", f"-fs-mirror={mirror}", "-platform=windows_arm64", ADDRESS)

    assert (terraform.directory / ".terraform.lock.hcl").read_text().count('"h1:') == 2


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_the_lock_block_has_each_hash_that_terraform_computes(tmp_path, terraform):
    mirror = tmp_path / "mirror"
    folder = mirror / ADDRESS
    package_stand_in(folder, LINUX)
    package_stand_in(folder, WINDOWS)
    (terraform.directory / "main.tf").write_text(REQUIRED_PROVIDERS)
    platforms = "-platform=linux_amd64", "-platform=windows_arm64"

    terraform.run("providers", "lock", f"-fs-mirror={mirror}", *platforms, ADDRESS)

    computed = hashes_in(terraform.directory / ".terraform.lock.hcl")
    zips = {f"zh:{hashlib.sha256(z.read_bytes()).hexdigest()}" for z in folder.glob("*.zip")}
    assert len(computed) == len(zips) == 2
    assert computed | zips <= hashes_in(folder / LOCK_BLOCK)


def test_a_guard_moves_to_a_registry_address_unchanged(stack, release, mirror, terraform):
    published = "registry.terraform.io/example/cleanup"
    fill_mirror(mirror, release, published)
    terraform.configure(guard(stack))
    terraform.apply()
    main = terraform.directory / "main.tf"
    main.write_text(main.read_text().replace(ADDRESS, published))

    terraform.run("state", "replace-provider", "-auto-approve", ADDRESS, published)
    terraform.init()

    assert terraform.plan("-detailed-exitcode", expect=None).returncode == 0


def test_checksums_and_signature_cover_every_zip_and_the_manifest(tmp_path, keys):
    package_stand_in(tmp_path, LINUX)
    package_stand_in(tmp_path, WINDOWS)
    (tmp_path / "terraform-provider-cleanup_0.0.1_linux_amd64.zip").write_text("an old release")

    package(tmp_path, "--collect", "--sign", "rsa", env=keys)

    checked = run("shasum", "--algorithm", "256", "--check", CHECKSUMS, cwd=tmp_path)
    names = ["linux_amd64.zip", "manifest.json", "windows_arm64.zip"]
    assert checked.stdout.splitlines() == [f"{PREFIX}_{name}: OK" for name in names]
    run("gpg", "--verify", SIGNATURE, CHECKSUMS, env=keys, cwd=tmp_path)
    assert not (tmp_path / SIGNATURE).read_bytes().startswith(b"-----BEGIN")
    manifest = json.loads((tmp_path / f"{PREFIX}_manifest.json").read_text())
    assert manifest == {"version": 1, "metadata": {"protocol_versions": ["6.0"]}}


@pytest.mark.parametrize(
    ("target", "platform", "suffix"),
    [("aarch64-apple-darwin", "darwin_arm64", ""), (WINDOWS, "windows_arm64", ".exe")],
)
def test_a_zip_holds_the_executable_under_its_versioned_name(tmp_path, target, platform, suffix):
    package_stand_in(tmp_path, target)
    with zipfile.ZipFile(tmp_path / f"{PREFIX}_{platform}.zip") as archive:
        modes = {entry.filename: entry.external_attr >> 16 & 0o777 for entry in archive.infolist()}
    assert modes == {f"terraform-provider-cleanup_v{VERSION}{suffix}": 0o755, "LICENSE": 0o644}


def test_a_signature_does_not_outlive_its_checksums(tmp_path, keys):
    package_stand_in(tmp_path, LINUX, "--sign", "rsa", env=keys)
    package_stand_in(tmp_path, WINDOWS)
    assert not (tmp_path / SIGNATURE).exists()


def test_a_key_that_the_registry_refuses_signs_nothing(tmp_path, keys):
    result = package_stand_in(tmp_path, LINUX, "--sign", "ed25519", env=keys, expect=1)
    assert "only RSA and DSA" in result.stderr
    assert not (tmp_path / SIGNATURE).exists()


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["--collect"], 1, "holds no zip"),
        (["--collect", "--sign", ""], 2, "--sign needs a key"),
        (["--target", "riscv64gc-unknown-linux-gnu"], 1, "is not Linux, macOS or Windows on"),
        (["--binary", "missing", "--target", LINUX], 1, "No such file"),
    ],
)
def test_bad_input_is_named_and_leaves_no_file(tmp_path, arguments, code, cause):
    assert cause in package(tmp_path, *arguments, expect=code).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_zip_is_named_and_gets_no_checksum(tmp_path):
    damaged = tmp_path / f"{PREFIX}_linux_amd64.zip"
    damaged.write_text("half a download")

    assert f"cannot read {damaged}" in package(tmp_path, "--collect", expect=1).stderr
    assert list(tmp_path.iterdir()) == [damaged]
