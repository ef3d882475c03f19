"""Seeing it coming: the destroy plan's warning, and the data source `cleanup_leftovers`."""

import pytest

from tests.e2e.support.hcl import GUARD, block, selectors

LEFTOVERS = "data.cleanup_leftovers.eks"


def read_leftovers(terraform, stack, **arguments):
    terraform.configure(block('data "cleanup_leftovers" "eks"', **selectors(stack), **arguments))
    terraform.apply()
    return terraform.resources()[LEFTOVERS]


def test_the_destroy_plan_counts_what_will_go_and_what_needs_also_remove(
    aws, stack, terraform, apply_guard
):
    apply_guard()
    aws.seed.cni_interface(stack)
    instance = aws.seed.karpenter_instance(stack)

    (warning,) = terraform.plan("-destroy").warnings

    assert "planning: 1 network interface" in warning.text
    assert instance in warning.text
    assert "also_remove" in warning.text.lower()
    assert aws.calls().writes() == []


def test_only_a_plan_that_keeps_the_cluster_says_how_to_drop_the_guard(
    aws, stack, terraform, apply_guard
):
    apply_guard()
    aws.seed.live_cluster(stack)
    aws.seed.classic_balancer(stack)

    (warning,) = terraform.plan("-destroy").warnings

    assert "planning: 1 load balancer" in warning.text
    assert "CLEANUP_GUARD_MODE" not in warning.text

    terraform.configure()
    (warning,) = (each for each in terraform.plan().warnings if "guard of live" in each.summary)

    assert "`moved`" in warning.text
    assert "CLEANUP_GUARD_MODE=off" in warning.text


@pytest.mark.parametrize("fault", ["deny", "hang"])
def test_a_preview_that_cannot_be_made_does_not_fail_the_plan(aws, terraform, apply_guard, fault):
    apply_guard()
    getattr(aws.faults, fault)("DescribeNetworkInterfaces")

    plan = terraform.plan("-destroy")

    assert plan.changes == {GUARD: "delete"}
    assert len(plan.warnings) == 1


@pytest.mark.parametrize("cli", ["terraform-1.3", "terraform-1.5", "terraform", "tofu"])
def test_the_data_source_returns_verdicts_and_writes_nothing(aws, stack, terraform):
    leaked = aws.seed.cni_interface(stack)
    volume = aws.seed.csi_volume(stack)

    leftovers = read_leftovers(terraform, stack)

    assert (leftovers["phase"], leftovers["account_id"]) == ("gone", aws.account_id)
    assert leftovers["removable_ids"] == [leaked]
    objects = {each["id"]: each for each in leftovers["objects"]}
    assert objects[leaked].keys() == {"kind", "id", "verdict", "reason", "evidence", "held_by"}
    assert (objects[leaked]["kind"], objects[leaked]["verdict"]) == ("network_interface", "remove")
    assert objects[leaked]["evidence"]
    assert (objects[volume]["kind"], objects[volume]["verdict"]) == ("volume", "keep")
    assert aws.calls().writes() == []


def test_the_data_source_takes_the_guards_selectors(aws, stack, terraform):
    kept = aws.seed.cni_interface(stack)
    volume = aws.seed.csi_volume(stack)

    leftovers = read_leftovers(terraform, stack, keep_ids=[kept], also_remove=["volumes"])

    assert leftovers["removable_ids"] == [volume]


def test_the_data_source_gives_a_live_clusters_real_phase(aws, stack, terraform):
    aws.seed.live_cluster(stack)

    assert read_leftovers(terraform, stack)["phase"] == "alive"


def test_the_data_source_obeys_the_timeout_variable(aws, stack, terraform):
    terraform.configure(block('data "cleanup_leftovers" "eks"', **selectors(stack)))
    aws.faults.hang("DescribeNetworkInterfaces")

    plan = terraform.plan(env={"CLEANUP_GUARD_TIMEOUT": "2s"}, expect=1)

    # In its default of five minutes it would give up on the call, and say so or make it again.
    assert "timed out" in plan.error_text
    assert "no reply in time" not in plan.error_text
    asked = [call.params for call in aws.calls().named("DescribeNetworkInterfaces")]
    assert [params for params in asked if asked.count(params) > 1] == []
