"""A first `destroy` fails for a reason of its own, and CI runs it again on a fresh checkout."""

import shutil

import pytest

from tests.e2e.support.destroying import destroy, on_destroy
from tests.e2e.support.hcl import GUARD, Expression, block, guard
from tests.e2e.support.http_backend import HttpBackend
from tests.e2e.support.states import add_resource
from tests.e2e.support.sweeps import cluster_flags
from tests.e2e.support.terraform import Terraform

BACKUP = "terraform_data.backup"


@pytest.fixture
def fail_once(aws, sandbox, stack):
    """Apply a guard, and fail to destroy it. Returns a fresh checkout, where the cause is gone.

    The resource that fails is deleted before the guard if `guard_stays`, and otherwise after it.
    """
    # Otherwise the first run's tags would keep everything, whatever the retry knew.
    aws.faults.deny("AddTags")

    def fail(*blocks, guard_stays=False, **restrictions):
        backup_needs, guard_needs = (GUARD, None) if guard_stays else (None, BACKUP)
        configuration = [
            backend.configuration,
            on_destroy("backup", 'test -z "$BACKUP_FAILS"', depends_on=needing(backup_needs)),
            guard(stack, teardown_wait="5s", depends_on=needing(guard_needs), **restrictions),
            *blocks,
        ]
        first = Terraform(sandbox, folder="first")
        first.configure(*configuration)
        first.apply()

        destroy(first, env={"BACKUP_FAILS": "1"}, expect=1)

        left = {f"{each['type']}.{each['name']}" for each in backend.state["resources"]}
        assert left == ({BACKUP, GUARD} if guard_stays else {BACKUP})
        if not guard_stays:
            add_node_security_group(backend.state, stack)
        # The next job has another machine.
        shutil.rmtree(first.directory)
        for folder in (sandbox.home, sandbox.tmp):
            shutil.rmtree(folder)
            folder.mkdir()
        fresh = Terraform(sandbox, folder="fresh")
        fresh.configure(*configuration)
        return fresh

    with HttpBackend() as backend:
        yield fail


def add_node_security_group(state, stack):
    """The retry needs something of the cluster's to delete. Adding it only now saves time."""
    add_resource(state, "aws_security_group", "aws", id=stack.node_security_group_id)
    state["resources"][-1]["instances"][0]["schema_version"] = 1


def leak(aws, stack):
    """A leftover that holds nothing of Terraform's."""
    return aws.seed.controller_target_group(stack)


def needing(address):
    return [Expression(address)] if address else None


@pytest.fixture
def sweep_takes(aws, stack, sandbox):
    """Show that only the restriction saved these: a run that knows nothing of it removes them."""

    def check(*ids):
        assert set(ids) <= aws.remaining().keys()
        sandbox.cleanup("sweep", "--yes", *cluster_flags(stack))
        assert not set(ids) & aws.remaining().keys()

    return check


def test_a_keep_still_holds(aws, stack, fail_once, sweep_takes):
    kept = leak(aws, stack)
    also_kept = leak(aws, stack)
    fresh = fail_once(
        block('variable "keep"', default=[kept]),
        guard_stays=True,
        keep_ids=Expression(f'concat(var.keep, ["{also_kept}"])'),
    )
    leaked = leak(aws, stack)

    destroy(fresh)

    assert leaked not in aws.remaining()
    sweep_takes(kept, also_kept)


def test_a_limit_still_holds(aws, stack, fail_once, sweep_takes):
    fresh = fail_once(guard_stays=True, max_deletions=2)
    leaked = [leak(aws, stack) for _ in range(3)]

    # The exit code is Terraform's, and a guard fails at its limit.
    destroy(fresh, expect=1)

    sweep_takes(*leaked)


@pytest.mark.full_stack
@pytest.mark.usefixtures("attached_aws")
def test_nothing_is_removed_when_a_keep_cannot_be_worked_out(aws, stack, fail_once, sweep_takes):
    """The keep came from a resource that the first run deleted."""
    kept = leak(aws, stack)
    fresh = fail_once(
        block('resource "terraform_data" "pinned"', input=kept, depends_on=needing(BACKUP)),
        keep_ids=[Expression("terraform_data.pinned.output")],
    )
    leaked = leak(aws, stack)

    result = destroy(fresh)

    assert "--keep-id" in result.stderr
    assert fresh.run("state", "list").stdout == ""
    sweep_takes(kept, leaked)
