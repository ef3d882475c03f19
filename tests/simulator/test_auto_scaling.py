"""Auto Scaling groups, which outlast their instances."""

import pytest


def names(client, *keys):
    found = client.describe_auto_scaling_groups(Filters=[{"Name": "tag-key", "Values": list(keys)}])
    return {group["AutoScalingGroupName"] for group in found["AutoScalingGroups"]}


def test_a_kops_group_sleeps_in_the_stacks_subnets_until_deleted(aws, stack):
    name, client = aws.seed.kops_scaling_group(stack), aws.client("autoscaling")

    [group] = client.describe_auto_scaling_groups()["AutoScalingGroups"]
    assert (group["DesiredCapacity"], group["Instances"]) == (0, [])
    assert group["VPCZoneIdentifier"].split(",") == stack.subnet_ids
    tags = {tag["Key"]: tag["Value"] for tag in group["Tags"]}
    assert (tags["kubernetes.io/cluster/demo"], tags["KubernetesCluster"]) == ("owned", "demo")
    assert aws.remaining()[name] == "auto_scaling_group"

    client.delete_auto_scaling_group(AutoScalingGroupName=name)
    assert name not in aws.remaining()


def test_any_of_a_filters_tag_keys_will_do(aws):
    made = {name: aws.seed.kops_scaling_group(aws.seed.stack(name)) for name in ("a", "ab", "c")}
    keys = [f"kubernetes.io/cluster/{name}" for name in ("a", "c", "x", "y", "z")]

    assert names(aws.client("autoscaling"), *keys) == {made["a"], made["c"]}


def test_pages_of_groups_can_be_short_or_empty(aws, stack):
    for name in "abc":
        aws.seed.kops_scaling_group(stack, name)
    aws.configure(page_size=2, empty_pages=True)

    pages = aws.client("autoscaling").get_paginator("describe_auto_scaling_groups").paginate()

    assert [len(page["AutoScalingGroups"]) for page in pages] == [0, 2, 0, 1]


@pytest.mark.parametrize(
    ("parameters", "code"),
    [
        ({"Filters": [{"Name": "vpc-id", "Values": ["vpc-1"]}]}, "ValidationError"),
        ({"Filters": [{"Name": "tag-key", "Values": list("abcdef")}]}, "ValidationError"),
        ({"MaxRecords": 101}, "ValidationError"),
        ({"NextToken": "made-up"}, "InvalidNextToken"),
    ],
)
def test_bad_listings_of_groups_are_refused(aws, product, refused, parameters, code):
    with refused(code):
        product("autoscaling").describe_auto_scaling_groups(**parameters)


def test_the_log_shows_listings_of_every_group(aws, product, refused):
    client = product("autoscaling")
    names(client, "KubernetesCluster")
    client.describe_auto_scaling_groups()
    client.describe_auto_scaling_groups(MaxRecords=100, IncludeInstances=False)
    client.describe_auto_scaling_groups(Filters=[])
    with refused("ValidationError"):
        client.describe_auto_scaling_groups(Filters=[{"Name": "tag-key"}])

    calls = aws.calls().by_product().named("autoscaling:DescribeAutoScalingGroups")
    assert len(calls) == 5
    assert calls.unbounded() == calls[1:]
