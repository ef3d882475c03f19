"""`scan --all` and `reap`, over an account with two regions."""

import json
from dataclasses import dataclass, replace

import pytest

from simulator.marks import owned_by
from tests.e2e.support.policy import WHOLE_ACCOUNT_LISTINGS, allowed_actions, needed_actions

EVERYWHERE = ["--all-regions", "--older-than", "0s"]


@pytest.fixture
def whole_listings():
    return WHOLE_ACCOUNT_LISTINGS


@dataclass
class Account:
    """What the dead clusters left, and all else, by region."""

    dead: dict
    others: dict
    stacks: dict


def leave_behind(seed, stack):
    balancers = seed.classic_balancer(stack).ids | seed.controller_balancer(stack).ids
    return {seed.cni_interface(stack), *balancers}


def neighbour(seed, stack, name):
    group_id = seed.security_group(stack, f"{name}-node", tags=owned_by(name))
    return replace(stack, cluster_name=name, node_security_group_id=group_id)


@pytest.fixture
def account(aws):
    here, there = aws.seed, aws.seed_in(aws.second_region)

    live = here.stack("prod-eks")
    here.live_cluster(live)
    here.cni_interface(live)
    here.controller_balancer(replace(live, cluster_name="prod"), name="shop/idle")

    kops = there.stack("dev.k8s.local")
    there.kops_instance(kops, stopped=True)
    there.classic_balancer(kops)

    creating = there.stack("new")
    there.creating_cluster(creating)
    there.controller_balancer(creating)

    stacks = {
        "ci-1": here.stack("ci-1"),
        "ci-2": neighbour(here, live, "ci-2"),
        "ci-3": there.stack("ci-3"),
        "ci-4": neighbour(there, kops, "ci-4"),
    }
    others = {region: set(aws.remaining(region)) for region in (aws.region, aws.second_region)}
    dead = {
        name: leave_behind(here if name in ("ci-1", "ci-2") else there, stack)
        for name, stack in stacks.items()
    }
    return Account(dead, others, stacks)


def remaining(aws):
    return {region: set(aws.remaining(region)) for region in (aws.region, aws.second_region)}


def by_name(result, key):
    return {cluster["cluster_name"]: cluster[key] for cluster in result.json()["clusters"]}


def test_dead_clusters_go_in_both_regions_and_live_ones_get_no_write(aws, sandbox, account):
    before = sandbox.cleanup("scan", "--all", "--all-regions", "--json", expect=3)
    read_only = allowed_actions(sandbox.cleanup("iam-policy", "--all", "--read-only").json())
    assert needed_actions(aws.calls().by_product()) <= read_only
    assert by_name(before, "state") == {
        **dict.fromkeys(account.dead, "dead"),
        **dict.fromkeys(["prod-eks", "prod", "dev.k8s.local", "new"], "alive"),
    }

    reaped = sandbox.cleanup("reap", "--yes", *EVERYWHERE, "--json")

    assert remaining(aws) == account.others
    live = set().union(*account.others.values())
    # A revoke names the group that it is in, which is the dead cluster's node group.
    hosts = {stack.node_security_group_id for stack in account.stacks.values()}
    written = {value for call in aws.calls().writes() for value in call.params.values()}
    assert written & live <= hosts
    assert {name for name, it in by_name(reaped, "result").items() if it} == account.dead.keys()
    regions = ["--region", aws.region, "--region", aws.second_region]
    assert sandbox.cleanup("scan", "--all", *regions).stderr == ""


def test_a_plan_spares_what_came_after_it(aws, sandbox, account):
    plan = sandbox.root / "plan.json"
    sandbox.cleanup("reap", *EVERYWHERE, "--out", plan)
    assert aws.calls().writes() == []
    listed = {it["cluster_name"] for it in json.loads(plan.read_text())["clusters"]}
    assert listed == account.dead.keys()
    later = aws.seed.cni_interface(account.stacks["ci-1"])
    aws.seed_in(aws.second_region).creating_cluster(account.stacks["ci-3"])

    result = sandbox.cleanup("reap", "--plan", plan, "--json", expect=3)

    assert remaining(aws) == {
        aws.region: account.others[aws.region] | {later},
        aws.second_region: account.others[aws.second_region] | account.dead["ci-3"] | {"ci-3"},
    }
    results = {name: it for name, it in by_name(result, "result").items() if it}
    assert results == {"ci-1": "left", "ci-2": "reaped", "ci-3": "came_to_life", "ci-4": "reaped"}


def test_a_denied_region_is_named_and_holds_up_no_other(aws, sandbox, account):
    aws.faults.deny_region(aws.second_region)
    summary = sandbox.root / "summary.md"

    result = sandbox.cleanup(
        "reap", "--yes", *EVERYWHERE, expect=1, env={"GITHUB_STEP_SUMMARY": str(summary)}
    )

    assert set(aws.remaining()) == account.others[aws.region]
    assert f"Cannot list the resources of {aws.second_region}" in result.stderr
    assert "service control policy" in result.stderr
    assert "| ci-1 |" in summary.read_text()


def test_by_default_a_cluster_with_a_new_balancer_is_too_young(aws, sandbox, stack):
    leave_behind(aws.seed, stack)
    aws.seed.csi_volume(stack)

    result = sandbox.cleanup("reap", "--yes", "--json")

    assert aws.calls().writes() == []
    assert by_name(result, "result") == {"demo": "too_young"}
    assert by_name(result, "monthly_cost_usd")["demo"] > 18.25 + 16.43
