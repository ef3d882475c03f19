"""`--report-path` writes through whatever is not a plain file, and leaves it in place."""

import json
import os

import pytest

from tests.e2e.support.programs import product_binary
from tests.e2e.support.report import Report
from tests.e2e.support.sweeps import scope_flags


@pytest.fixture
def leaked(aws, stack):
    return aws.seed.cni_interface(stack)


@pytest.fixture
def path(sandbox):
    return sandbox.home / "report.json"


@pytest.fixture
def scan(stack, path):
    return [product_binary(), "scan", *scope_flags(stack), "--report-path", path]


@pytest.mark.parametrize("dangling", [False, True], ids=["to-a-file", "dangling"])
def test_a_symbolic_link(sandbox, scan, path, leaked, dangling):
    target = sandbox.root / "artifact.json"
    if not dangling:
        target.write_text("an earlier, longer report " * 1000)
    path.symlink_to("../artifact.json")

    sandbox.run(scan, expect=3)

    assert path.is_symlink()
    assert leaked in Report(json.loads(target.read_text())).objects


def test_a_fifo(sandbox, scan, path, leaked):
    os.mkfifo(path)

    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        sandbox.run(scan, expect=3)

        assert path.is_fifo()
        assert leaked in Report(json.load(reader)).objects


def test_standard_output_that_is_a_pipe(sandbox, scan, path, leaked):
    # The same link as /dev/stdout, which a faulty build that ran as root would replace.
    path.symlink_to("/dev/fd/1")

    shell = '"$@" | cat'
    output = sandbox.run(["bash", "-o", "pipefail", "-c", shell, "-", *scan], expect=3).stdout

    assert path.is_symlink()
    start = output.index("{")
    document, end = json.JSONDecoder().raw_decode(output, start)
    assert leaked in Report(document).objects
    assert leaked in output[:start] + output[end:], "the report overwrote the listing"
