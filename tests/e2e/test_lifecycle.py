"""Validate, plan, create, update and delete of `cleanup_guard`."""

import json
import re

import pytest

from tests.e2e.support.hcl import GUARD, Block, Expression, block, guard
from tests.e2e.support.network import delete_network, node_security_group_is_held
from tests.e2e.support.states import saved_state, write_state

on_every_cli = pytest.mark.parametrize(
    "cli", ["terraform-1.3", "terraform-1.5", "terraform", "tofu"]
)

# The attribute that the error must point at, and the arguments that cause it.
BAD_VALUES = [
    ("vpc_id", {"vpc_id": ""}),
    ("vpc_id", {"vpc_id": "subnet-0123456789abcdef0"}),
    ("cluster_name", {"cluster_name": ""}),
    ("cluster_name", {"cluster_name": "  "}),
    ("security_group_ids", {"security_group_ids": ["demo-node"]}),
    ("cluster_aliases", {"cluster_aliases": [""]}),
    ("mode", {"mode": "dry-run"}),
    ("also_remove", {"also_remove": ["buckets"]}),
    ("keep_ids", {"keep_ids": [""]}),
    ("keep_tags", {"keep_tags": {"": "yes"}}),
    ("owner_tags", {"owner_tags": [{}]}),
    ("owner_tags", {"owner_tags": [{"run": ""}]}),
    ("instance_profile_names", {"instance_profile_names": [""]}),
    ("max_deletions", {"max_deletions": -1}),
    ("on_failure", {"on_failure": "ignore"}),
    ("teardown_wait", {"teardown_wait": "soon"}),
    ("delete", {"timeouts": Block(delete="soon")}),
]


def unknown_until_apply(text):
    return Expression(f'"{text}${{substr(uuid(), 0, 0)}}"')


@on_every_cli
def test_create_update_and_destroy(aws, stack, terraform):
    leaked = aws.seed.cni_interface(stack)
    terraform.configure(guard(stack))

    assert terraform.validate().diagnostics == []
    assert terraform.plan().changes == {GUARD: "create"}
    assert aws.calls() == []

    assert terraform.apply_plan().diagnostics == []
    stored = terraform.resources()[GUARD]
    assert stored["cluster_name"] == "demo"
    assert (stored["account_id"], stored["region"]) == (aws.account_id, aws.region)
    assert "demo" in stored["id"] or stack.vpc_id in stored["id"]

    calls_to_create = len(aws.calls())
    assert terraform.plan().changes == {}
    terraform.configure(guard(stack, teardown_wait="5m", keep_tags={"team": "payments"}))
    assert terraform.plan().changes == {GUARD: "update"}
    of_refreshes = {call.action for call in aws.calls()[calls_to_create:]}
    assert of_refreshes == {"GetCallerIdentity", "DescribeCluster"}

    terraform.apply_plan()
    assert terraform.resources()[GUARD]["keep_tags"] == {"team": "payments"}

    (preview,) = terraform.plan("-destroy").warnings
    assert "planning: 1 network interface" in preview.text
    assert aws.calls().writes() == []
    assert node_security_group_is_held(aws, stack)

    (summary,) = terraform.apply_plan().diagnostics
    assert summary.severity == "warning"
    assert leaked in summary.text
    assert terraform.resources() == {}
    delete_network(aws, stack)


@on_every_cli
def test_values_may_be_unknown_until_apply(aws, stack, terraform):
    terraform.configure(
        block('provider "cleanup"', region=unknown_until_apply(aws.region)),
        guard(
            stack,
            vpc_id=unknown_until_apply(stack.vpc_id),
            security_group_ids=[unknown_until_apply(stack.node_security_group_id), None],
            mode=unknown_until_apply("delete"),
            keep_tags={"team": unknown_until_apply("payments")},
            timeouts=Block(delete=unknown_until_apply("10m")),
        ),
    )
    leaked = aws.seed.cni_interface(stack)

    assert terraform.plan().diagnostics == []
    terraform.apply_plan()
    stored = terraform.resources()[GUARD]
    assert (stored["vpc_id"], stored["cluster_name"]) == (stack.vpc_id, "demo")

    terraform.destroy()
    assert leaked not in aws.remaining()


@on_every_cli
def test_a_bad_value_is_refused_on_its_attribute(aws, stack, terraform):
    cases = {f"bad_{number}": case for number, case in enumerate(BAD_VALUES)}
    terraform.configure(*(guard(stack, label, **values) for label, (_, values) in cases.items()))

    errors = terraform.validate(expect=1).errors

    assert {(error.block, error.attribute) for error in errors} == {
        (f'resource "cleanup_guard" "{label}"', attribute)
        for label, (attribute, _) in cases.items()
    }
    advice = {error.attribute: error.text for error in errors}
    assert "report" in advice["mode"]
    assert "launch_templates" in advice["also_remove"]
    assert "continue" in advice["on_failure"]
    assert aws.calls() == []


@on_every_cli
def test_a_failed_delete_keeps_the_guard_and_the_next_one_finishes(
    aws, stack, terraform, apply_guard
):
    leaked = aws.seed.cni_interface(stack)
    apply_guard()
    aws.faults.deny("DeleteNetworkInterface")

    denied = terraform.destroy(expect=1)

    assert "DeleteNetworkInterface" in denied.error_text
    assert aws.account_id in denied.error_text
    assert GUARD in terraform.resources()

    aws.faults.clear()
    terraform.destroy()
    assert leaked not in aws.remaining()


def test_a_destroy_with_nothing_to_remove_is_silent(aws, terraform, apply_guard):
    apply_guard()
    terraform.plan("-destroy")

    assert terraform.apply_plan().diagnostics == []
    assert terraform.resources() == {}
    assert aws.calls().writes() == []


def test_create_refuses_a_vpc_that_does_not_exist(stack, terraform):
    terraform.configure(guard(stack, vpc_id="vpc-0123456789abcdef0"))

    assert "vpc-0123456789abcdef0" in terraform.apply(expect=1).error_text
    assert terraform.resources() == {}


def test_create_refuses_a_group_that_does_not_exist(stack, terraform):
    terraform.configure(guard(stack, security_group_ids=["sg-0123456789abcdef0"]))

    assert "sg-0123456789abcdef0" in terraform.apply(expect=1).error_text
    assert terraform.resources() == {}


def test_create_refuses_a_mistyped_name_and_gives_the_real_one(stack, terraform):
    terraform.configure(guard(stack, cluster_name="dmeo"))

    assert "demo" in terraform.apply(expect=1).error_text
    assert terraform.resources() == {}


def test_create_refuses_a_guard_that_names_no_cluster(aws, stack, terraform):
    untagged = aws.seed.security_group(stack, "plain")
    terraform.configure(guard(stack, security_group_ids=[untagged]))

    assert "cluster_name" in terraform.apply(expect=1).error_text
    assert terraform.resources() == {}


def test_create_warns_of_a_read_that_is_denied(aws, terraform, apply_guard):
    aws.faults.deny("DescribeTargetGroups")

    assert "DescribeTargetGroups" in apply_guard().warning_text
    assert GUARD in terraform.resources()


def test_create_warns_when_the_cluster_was_made_just_before(aws, stack, apply_guard):
    aws.seed.live_cluster(stack)

    (warning,) = apply_guard(cluster_name="demo").warnings

    assert "demo" in warning.text


def test_a_new_vpc_is_an_update_that_says_how_to_sweep_the_old_one(
    aws, stack, terraform, apply_guard
):
    leaked = aws.seed.cni_interface(stack)
    apply_guard()
    other = aws.seed.stack("other")
    terraform.configure(guard(other))

    plan = terraform.plan()
    terraform.apply_plan()

    assert plan.changes == {GUARD: "update"}
    assert re.search(rf"sweep.*{stack.vpc_id}", plan.warning_text, re.DOTALL)
    assert terraform.resources()[GUARD]["cluster_name"] == "other"
    assert leaked in aws.remaining()


def test_delete_refuses_another_account(aws, stack, terraform, apply_guard):
    aws.seed.cni_interface(stack)
    apply_guard()
    role = "arn:aws:iam::210987654321:role/deploy"
    keys = aws.client("sts").assume_role(RoleArn=role, RoleSessionName="other")["Credentials"]
    other_account = {
        "AWS_ACCESS_KEY_ID": keys["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": keys["SecretAccessKey"],
        "AWS_SESSION_TOKEN": keys["SessionToken"],
    }

    refusal = terraform.destroy(expect=1, env=other_account).error_text

    assert aws.account_id in refusal
    assert "210987654321" in refusal
    assert GUARD in terraform.resources()
    assert aws.calls().writes() == []


def test_delete_refuses_another_region(aws, stack, terraform, apply_guard):
    aws.seed.cni_interface(stack)
    apply_guard()
    terraform.configure(block('provider "cleanup"', region="eu-west-1"), guard(stack))

    refusal = terraform.destroy(expect=1).error_text

    assert aws.region in refusal
    assert "eu-west-1" in refusal
    assert GUARD in terraform.resources()
    assert aws.calls().writes() == []


def test_delete_succeeds_when_the_vpc_is_already_gone(aws, stack, terraform, apply_guard):
    volume = aws.seed.csi_volume(stack)
    apply_guard(also_remove=["volumes"])
    delete_network(aws, stack)

    terraform.destroy()

    assert terraform.resources() == {}
    assert volume not in aws.remaining()


def test_import_is_refused_with_the_advice_to_apply(stack, terraform):
    terraform.configure(guard(stack))

    refusal = terraform.run("import", "-no-color", GUARD, stack.vpc_id, expect=1)

    assert "apply" in refusal.stderr.lower()
    assert terraform.resources() == {}


@pytest.mark.parametrize("cli", ["terraform-1.3", "terraform"])
def test_a_guard_stored_at_schema_version_0_is_read_and_destroyed(aws, stack, terraform):
    leaked = aws.seed.cni_interface(stack)
    write_state(terraform.state_file, saved_state("guard-schema-0.tfstate", stack))
    terraform.configure(guard(stack, report_path=None))

    assert terraform.plan().changes == {}
    terraform.destroy()

    assert terraform.resources() == {}
    assert leaked not in aws.remaining()


def test_a_stored_guard_that_lacks_newer_attributes_gets_their_defaults(aws, stack, terraform):
    leaked = aws.seed.cni_interface(stack)
    state = saved_state("guard-schema-0.tfstate", stack)
    (stored,) = state["resources"][0]["instances"]
    oldest = ("id", "account_id", "region", "vpc_id", "cluster_name", "security_group_ids")
    stored["attributes"] = {name: stored["attributes"][name] for name in oldest}
    write_state(terraform.state_file, state)
    terraform.configure()

    terraform.destroy()

    assert leaked not in aws.remaining()


def test_the_log_names_what_is_removed_and_holds_no_credentials(aws, stack, terraform, apply_guard):
    leaked = aws.seed.cni_interface(stack)
    apply_guard()
    log = terraform.directory / "terraform.log"
    secrets = {"AWS_SECRET_ACCESS_KEY": "planted-key", "AWS_SESSION_TOKEN": "planted-token"}

    result = terraform.destroy(env={"TF_LOG": "json", "TF_LOG_PATH": str(log), **secrets})

    records = [json.loads(line) for line in log.read_text().splitlines() if line.startswith("{")]
    ours = [each for each in records if "terraform-provider-cleanup" in each.get("@module", "")]
    assert any(each["@level"] == "info" and leaked in json.dumps(each) for each in ours)
    report = json.dumps(terraform.report().document)
    assert "planted-" not in log.read_text() + result.output + report
