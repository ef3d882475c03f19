"""What `state prune` may forget, and the copy that it saves first."""

import json
import os
import signal
import stat

import pytest

from tests.e2e.support.destroying import wait_until
from tests.e2e.support.http_backend import HttpBackend
from tests.e2e.support.programs import product_binary
from tests.e2e.support.states import add_resource, saved_state
from tests.e2e.support.wrappers import chatty, wrap

CLUSTER = "module.eks.aws_eks_cluster.this"


@pytest.fixture
def backend(stack, terraform):
    """A remote state that still has the cluster, which is gone."""
    with HttpBackend() as server:
        terraform.configure(server.configuration)
        server.state = saved_state("stack.tfstate", stack)
        yield server


@pytest.fixture
def prune(sandbox, terraform):
    def run(*flags, **options):
        command = ["state", "prune", "--yes", *flags]
        return sandbox.cleanup(*command, cwd=terraform.directory, **options)

    return run


def add_release(state, name, dependencies, alias=None):
    return add_resource(state, "helm_release", "helm", name, alias, dependencies, id=name)


def releases(state):
    found = (each for each in state["resources"] if each["type"] == "helm_release")
    return {f"helm_release.{each['name']}" for each in found}


def test_the_pulled_state_is_saved_before_anything_is_forgotten(terraform, backend, prune):
    release = add_release(backend.state, "ingress", [CLUSTER])
    pulled, files = backend.state, set(terraform.directory.iterdir())
    saved_in_time = {}
    backend.before_write = lambda: saved_in_time.update(
        {path: path.read_text() for path in set(terraform.directory.iterdir()) - files}
    )

    result = prune()

    assert releases(backend.state) == set()
    assert len(saved_in_time) == 1
    [(copy, text)] = saved_in_time.items()
    assert copy.name in result.output
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    saved = json.loads(text)
    assert releases(saved) == {release}
    assert (saved["lineage"], saved["serial"]) == (pulled["lineage"], pulled["serial"])
    assert len(saved["resources"]) == len(pulled["resources"])


def test_the_json_names_the_saved_state(terraform, backend, prune):
    release = add_release(backend.state, "ingress", [CLUSTER])

    copy = terraform.directory / prune("--json").json()["backup"]

    assert copy.parent.samefile(terraform.directory)
    assert releases(json.loads(copy.read_text())) == {release}


def test_a_copy_saved_through_a_wrapper_can_be_pushed_back(terraform, backend, prune):
    release = add_release(backend.state, "ingress", [CLUSTER])
    wrap(terraform, chatty())

    copy = prune("--json").json()["backup"]

    assert releases(backend.state) == set()
    terraform.run("state", "push", "-force", copy)
    assert releases(backend.state) == {release}


def test_a_sigterm_during_state_rm_leaves_no_child(sandbox, terraform, backend):
    add_release(backend.state, "ingress", [CLUSTER])
    stall = "trap 'touch stopped; exit 1' TERM; echo $$ > pid; for _ in $(seq 60); do sleep 1; done"
    wrap(terraform, f'case "$*" in *"state rm"*) {stall}; exit; esac; real "$@"')
    pid_file = terraform.directory / "pid"
    process = sandbox.start([product_binary(), "state", "prune", "--yes"], cwd=terraform.directory)
    wait_until(process, lambda: pid_file.exists() and pid_file.read_text())

    process.terminate()
    result = process.wait(expect=None)

    # The signal ends the child, if there still is one.
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid_file.read_text()), signal.SIGKILL)
    assert (terraform.directory / "stopped").exists(), "the child was left to end by itself"
    assert result.returncode != 0


def test_a_second_providers_entries_stay(backend, prune):
    first = add_release(backend.state, "ingress", [CLUSTER])
    # It tells a hub of the cluster, and so depends on a cluster that it is not in.
    dependent = add_release(backend.state, "agent", [CLUSTER], alias="second")
    elsewhere = add_release(backend.state, "hub", ["module.vpc.aws_vpc.this"], alias="second")

    result = prune("--json", expect=None)

    assert releases(backend.state) == {dependent, elsewhere}
    outcomes = {entry["address"]: entry["outcome"] for entry in result.json()["entries"]}
    assert outcomes == {first: "forgotten", dependent: "kept", elsewhere: "kept"}
    assert result.returncode == 3
