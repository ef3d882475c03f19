"""The guard in a real Terraform graph, with hashicorp/aws deleting the cluster beside it.

test_repair.py destroys the same stack with no guard, and fails.
"""

import textwrap
from dataclasses import replace

import pytest

from tests.e2e.support.eks_stack import add_nat_and_database, apply_stack, run_workloads
from tests.e2e.support.hcl import GUARD
from tests.e2e.support.report import Report

pytestmark = pytest.mark.full_stack


def seed_look_alikes(aws):
    """Another VPC, holding leftovers of a namesake of `demo` and of a cluster called `demo-2`."""
    namesake = aws.seed.stack("demo")
    neighbour = replace(namesake, cluster_name="demo-2")
    run_workloads(aws, namesake)
    run_workloads(aws, neighbour)
    # A volume has no VPC, so the namesake's might be this cluster's, and would rightly be named.
    aws.seed.csi_volume(neighbour)
    return aws.remaining()


def printed_lines(diagnostic):
    """As Terraform prints it on a narrow terminal."""
    lines = f"{diagnostic.summary}\n\n{diagnostic.detail}".splitlines()
    return [part for line in lines for part in textwrap.wrap(line, 76) or [""]]


def test_one_destroy_removes_the_stack_and_spares_look_alikes(aws, sandbox, terraform):
    """Terraform's own NAT gateway and database raise no alarm."""
    look_alikes = seed_look_alikes(aws)
    add_nat_and_database(aws, terraform)
    stack = apply_stack(terraform, "beside_cluster", report_path="report.json")
    leftovers = run_workloads(aws, stack)
    before = aws.remaining()
    assert {"nat_gateway", "database"} <= set(before.values())
    sandbox.cleanup("state", "check", "--state", terraform.state_file)
    scan = sandbox.cleanup("scan", "--state", terraform.state_file, "--json", expect=3)

    result = terraform.destroy()

    assert terraform.resources() == {}
    assert aws.remaining() == look_alikes
    removed = terraform.report().ids(outcome="removed")
    kinds = ("load_balancer", "target_group", "security_group")
    assert {each for each in leftovers if before.get(each) in kinds} <= removed
    assert stack.node_security_group_id not in removed

    assert Report(scan.json()).scope["blockers"] == []
    assert len(result.warnings) == 2, result.warning_text
    preview, receipt = sorted(result.warnings, key=lambda warning: warning.summary)
    assert preview.summary.startswith("Preview of the cleanup")
    assert receipt.summary.startswith("Removed")
    assert len(printed_lines(preview)) <= 8, preview.text
    assert "alive" not in preview.text
    assert "state rm" not in preview.text


def test_behind_the_cluster_it_removes_balancers_under_assume_teardown(aws, sandbox, terraform):
    stack = apply_stack(terraform, "behind_cluster", assume_teardown=True)
    run_workloads(aws, stack)
    check = sandbox.cleanup("state", "check", "--state", terraform.state_file, expect=3)
    assert GUARD in check.stdout

    terraform.destroy()

    assert terraform.resources() == {}
    assert aws.remaining() == {}


@pytest.mark.parametrize("cli", ["tofu"])
@pytest.mark.usefixtures("attached_aws")
def test_a_destroy_that_breaks_elsewhere_keeps_the_guard_for_the_retry(aws, terraform):
    stack = apply_stack(terraform, "beside_cluster")
    balancer = aws.seed.controller_balancer(stack)
    aws.faults.deny("DeleteNodegroup", product_only=False)

    broken = terraform.destroy(expect=1, env={"CLEANUP_GUARD_TEARDOWN_WAIT": "3s"})

    assert "DeleteNodegroup" in broken.error_text
    assert {GUARD, "module.vpc.aws_internet_gateway.this"} <= terraform.resources().keys()
    assert aws.calls().by_product().writes() == []
    assert balancer.ids <= aws.remaining().keys()

    aws.faults.clear()
    terraform.destroy()

    assert aws.remaining() == {}
