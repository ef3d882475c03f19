"""The guard records when its cluster was made, so that it can tell later what is older."""

import time

import pytest

from tests.e2e.support.hcl import GUARD
from tests.e2e.support.network import delete_cluster


@pytest.mark.parametrize("cli", ["terraform-1.3", "terraform", "tofu"])
@pytest.mark.parametrize("cluster_comes_first", [True, False])
def test_a_volume_older_than_a_cluster_that_has_gone_stays(
    aws, stack, terraform, apply_guard, cluster_comes_first
):
    older = aws.seed.csi_volume(stack)
    # AWS dates a volume to the second.
    time.sleep(1.1)
    if cluster_comes_first:
        aws.seed.cluster(stack)
    apply_guard(also_remove=["volumes"])
    if not cluster_comes_first:
        aws.seed.cluster(stack)
        terraform.run("plan", "-detailed-exitcode")
        terraform.apply()
    time.sleep(1.1)
    younger = aws.seed.csi_volume(stack)
    delete_cluster(aws, stack)

    terraform.destroy()

    assert {older, younger} & aws.remaining().keys() == {older}


def test_a_refresh_that_cannot_read_eks_says_nothing_and_changes_nothing(
    aws, stack, terraform, apply_guard
):
    aws.seed.cluster(stack)
    apply_guard()
    stored = terraform.resources()[GUARD]
    aws.faults.deny("DescribeCluster")

    result = terraform.apply()

    assert stored["cluster_created_at"]
    assert (result.warnings, terraform.resources()[GUARD]) == ([], stored)
