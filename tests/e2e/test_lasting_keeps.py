"""The tag that makes a keep last, through each API that writes one."""

import json

import pytest

from tests.e2e.support.hcl import guard
from tests.e2e.support.policy import EVERY_KIND
from tests.e2e.support.printed import warnings
from tests.e2e.support.sweeps import sweep_arguments

KEEP_TAG = "cleanup-guard/keep"


def test_what_a_guard_kept_survives_a_later_sweep(aws, stack, sandbox, terraform, apply_guard):
    seeds = [
        aws.seed.cni_interface,
        aws.seed.controller_target_group,
        aws.seed.karpenter_instance_profile,
        lambda stack: aws.seed.classic_balancer(stack, service=f"a/{len(aws.remaining())}").id,
    ]
    kept = [seed(stack) for seed in seeds]
    apply_guard(keep_ids=kept)

    result = terraform.destroy()

    assert set(kept) == terraform.report().ids(keep_tag="added")
    assert KEEP_TAG in result.warning_text
    look_alikes = {seed(stack) for seed in seeds}
    sandbox.cleanup(*sweep_arguments(stack), *EVERY_KIND)
    assert (set(kept) | look_alikes) & aws.remaining().keys() == set(kept)


def test_a_denied_tag_is_a_warning_and_the_rest_goes(aws, stack, sandbox):
    kept, leaked = aws.seed.cni_interface(stack), aws.seed.cni_interface(stack)
    aws.faults.deny("CreateTags")

    result = sandbox.cleanup(*sweep_arguments(stack), "--keep-id", kept)

    assert {kept, leaked} & aws.remaining().keys() == {kept}
    assert [text for text in warnings(result) if "ec2:CreateTags" in text and kept in text]
    assert len(aws.calls().by_product().named("CreateTags")) == 1


def test_the_policy_allows_that_one_key_and_a_read_only_one_none(sandbox):
    statements = sandbox.cleanup("iam-policy", *EVERY_KIND).json()["Statement"]
    writes = {"ec2:CreateTags", "elasticloadbalancing:AddTags", "iam:TagInstanceProfile"}

    [tagging] = [each for each in statements if writes & set(each["Action"])]

    assert set(tagging["Action"]) == writes
    assert tagging["Condition"]["ForAllValues:StringEquals"] == {"aws:TagKeys": [KEEP_TAG]}
    read_only = json.dumps(sandbox.cleanup("iam-policy", "--read-only").json())
    assert not [action for action in writes if action in read_only]


def test_a_kept_root_volume_keeps_its_instance(aws, stack, sandbox):
    kept, other = aws.seed.karpenter_instance(stack), aws.seed.karpenter_instance(stack)
    [listed] = aws.client("ec2").describe_instances(InstanceIds=[kept])["Reservations"]
    [root] = listed["Instances"][0]["BlockDeviceMappings"]
    assert root["Ebs"]["DeleteOnTermination"]

    sandbox.cleanup(*sweep_arguments(stack), *EVERY_KIND, "--keep-id", root["Ebs"]["VolumeId"])

    assert {kept, other} & aws.remaining().keys() == {kept}


@pytest.mark.parametrize("cli", ["terraform", "tofu"])
def test_flags_do_not_lift_the_keep_of_this_directorys_guard(aws, stack, sandbox, terraform, cli):
    kept, leaked = aws.seed.cni_interface(stack), aws.seed.cni_interface(stack)
    terraform.configure(guard(stack, keep_ids=[kept]))
    sweep = [*sweep_arguments(stack), "--tf-binary", cli]
    # Before the apply there is no state, which is no error.
    sandbox.cleanup(*sweep, "--max-deletions", "0", cwd=terraform.directory, expect=3)
    terraform.apply()

    sandbox.cleanup(*sweep, cwd=terraform.directory)

    assert {kept, leaked} & aws.remaining().keys() == {kept}
