"""The guard's arguments, and the variables that override them for one run."""

import pytest

from tests.e2e.support.hcl import GUARD, Block
from tests.e2e.support.network import delete_network, node_security_group_is_held


@pytest.fixture(params=["argument", "variable"])
def destroy_with(request, terraform, apply_guard):
    """Destroy with one control set: in the configuration, or else in the environment."""

    def destroy(argument, variable, expect=0):
        if request.param == "argument":
            apply_guard(**argument)
            return terraform.destroy(expect=expect)
        apply_guard()
        name, value = variable.split("=")
        result = terraform.destroy(expect=expect, env={name: value})
        assert name in result.warning_text
        return result

    return destroy


def test_report_mode_lists_and_writes_nothing(aws, stack, terraform, destroy_with):
    leaked = aws.seed.cni_interface(stack)

    result = destroy_with({"mode": "report"}, "CLEANUP_GUARD_MODE=report")

    assert leaked in result.warning_text
    assert terraform.report().ids(verdict="remove") == {leaked}
    assert terraform.resources() == {}
    assert aws.calls().writes() == []


def test_report_mode_does_not_wait_for_a_live_cluster(aws, stack, terraform, apply_guard):
    apply_guard(mode="report")
    aws.seed.live_cluster(stack)
    balancer = aws.seed.classic_balancer(stack)

    terraform.destroy()

    assert terraform.report().objects[balancer.id]["verdict"] == "remove"
    assert aws.calls().writes() == []


@pytest.mark.parametrize(
    ("arguments", "env"),
    [({"mode": "off"}, {}), ({}, {"CLEANUP_GUARD_MODE": "off"})],
    ids=["argument", "variable"],
)
def test_off_mode_makes_no_call(aws, stack, terraform, apply_guard, arguments, env):
    aws.seed.cni_interface(stack)
    apply_guard(**arguments)
    calls_to_create = len(aws.calls())

    terraform.destroy(env=env)

    assert terraform.resources() == {}
    assert len(aws.calls()) == calls_to_create


def test_also_remove_turns_on_one_kind(aws, stack, destroy_with):
    volume = aws.seed.csi_volume(stack)
    template = aws.seed.karpenter_launch_template(stack)

    destroy_with({"also_remove": ["volume"]}, "CLEANUP_GUARD_ALSO_REMOVE=volumes")

    assert volume not in aws.remaining()
    assert template in aws.remaining()


def test_an_alias_claims_what_a_controller_made_under_another_name(aws, stack, destroy_with):
    tags = {"elbv2.k8s.aws/cluster": "demo-old"}
    renamed = aws.seed.controller_target_group(stack, tags=tags)

    destroy_with({"cluster_aliases": ["demo-old"]}, "CLEANUP_GUARD_CLUSTER_ALIASES=demo-old")

    assert renamed not in aws.remaining()


def test_max_deletions_fails_before_anything_is_removed(aws, stack, terraform, destroy_with):
    for _ in range(3):
        aws.seed.cni_interface(stack)

    result = destroy_with({"max_deletions": 2}, "CLEANUP_GUARD_MAX_DELETIONS=2", expect=1)

    assert "max_deletions" in result.error_text.lower()
    assert GUARD in terraform.resources()
    assert aws.calls().writes() == []


def test_on_failure_continue_turns_the_error_into_a_warning(aws, stack, terraform, destroy_with):
    protected = aws.seed.controller_balancer(stack, protected=True)

    result = destroy_with({"on_failure": "continue"}, "CLEANUP_GUARD_ON_FAILURE=continue")

    assert "protection" in result.warning_text
    assert terraform.resources() == {}
    assert protected.id in aws.remaining()


def test_the_timeout_ends_a_wait_and_names_what_was_awaited(aws, stack, terraform, destroy_with):
    aws.configure(balancer_interface_linger=3600)
    balancer = aws.seed.classic_balancer(stack)

    result = destroy_with({"timeouts": Block(delete="10s")}, "CLEANUP_GUARD_TIMEOUT=10s", expect=1)

    assert any(each in result.error_text for each in balancer.ids)
    assert GUARD in terraform.resources()


def test_every_way_to_keep_an_object_keeps_it(aws, stack, terraform, apply_guard):
    stored, added, leaked = (aws.seed.cni_interface(stack) for _ in range(3))
    by_tags = aws.seed.cni_interface(stack, tags={"team": "payments"})
    by_keep_tag = aws.seed.cni_interface(stack, tags={"cleanup-guard/keep": "true"})
    apply_guard(keep_ids=[stored], keep_tags={"team": "payments"})

    terraform.destroy(env={"CLEANUP_GUARD_KEEP_IDS": added})

    assert {stored, added, by_tags, by_keep_tag} <= aws.remaining().keys()
    assert leaked not in aws.remaining()


@pytest.mark.parametrize("variable", ["MODE", "ALSO_REMOVE", "MAX_DELETIONS", "TIMEOUT"])
def test_a_bad_override_stops_the_delete(aws, stack, terraform, apply_guard, variable):
    aws.seed.cni_interface(stack)
    apply_guard()

    result = terraform.destroy(expect=1, env={f"CLEANUP_GUARD_{variable}": "whatever"})

    assert f"CLEANUP_GUARD_{variable}" in result.error_text
    assert aws.calls().writes() == []


def test_the_report_has_the_documented_keys(aws, stack, terraform, apply_guard):
    leaked = aws.seed.cni_interface(stack)
    balancer = aws.seed.classic_balancer(stack)
    apply_guard()
    assert node_security_group_is_held(aws, stack)

    terraform.destroy()

    report = terraform.report()
    assert report.document["format_version"] == 1
    scope = {"account_id": aws.account_id, "region": aws.region, "vpc_id": stack.vpc_id}
    assert {**scope, "cluster_name": "demo", "phase": "gone"}.items() <= report.scope.items()
    entry = report.objects[leaked]
    expected = {"kind": "network_interface", "verdict": "remove", "outcome": "removed"}
    assert {**expected, "held_by": []}.items() <= entry.items()
    assert entry["reason"]
    assert entry["evidence"]

    # A revoked rule is recorded with both of its groups, so that it can be put back.
    (rule_id,), (source_group,) = balancer.rule_ids, balancer.security_group_ids
    assert stack.node_security_group_id in str(report.objects[rule_id])
    assert source_group in str(report.objects[rule_id])
    delete_network(aws, stack)
