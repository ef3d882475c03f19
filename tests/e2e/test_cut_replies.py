"""A reply that stops short is a failed look, and never an empty list."""

import pytest

from simulator.marks import owned_by

FEW_RETRIES = {"AWS_MAX_ATTEMPTS": "2"}


def live_member(aws, stack):
    """EKS does not know the cluster, so its instance alone shows that it lives."""
    aws.seed.instance(stack, tags=owned_by(stack.cluster_name))
    aws.seed.classic_balancer(stack)
    return []


def balancer_kept_by_its_tag(aws, stack):
    balancer = aws.seed.controller_balancer(stack)
    keep = {"Key": "cleanup-guard/keep", "Value": "true"}
    aws.client("elbv2").add_tags(ResourceArns=[balancer.id], Tags=[keep])
    return []


def classic_balancer_kept_by_its_tag(aws, stack):
    balancer = aws.seed.classic_balancer(stack)
    keep = {"Key": "cleanup-guard/keep", "Value": "true"}
    aws.client("elb").add_tags(LoadBalancerNames=[balancer.name], Tags=[keep])
    return []


def balancer_serving_a_stranger(aws, stack):
    stranger = aws.seed.instance(stack, groups=[aws.seed.security_group(stack, "legacy")])
    aws.seed.instance_target(aws.seed.controller_balancer(stack), stranger)
    return []


def node_group_at_zero(aws, stack):
    """Only the node group outweighs `--assume-teardown`."""
    aws.seed.cluster(stack)
    aws.seed.node_group(stack, size=0)
    aws.seed.controller_balancer(stack)
    return ["--assume-teardown"]


CUTS = [
    (live_member, "ec2:DescribeInstances", 70),
    (live_member, "ec2:DescribeInstances", "<reservationSet>"),
    (live_member, "ec2:DescribeInstances", "<instancesSet><it"),
    (live_member, "ec2:DescribeInstances", 0),
    # These two end after the marks, and before the tag that keeps the balancer.
    (classic_balancer_kept_by_its_tag, "elb:DescribeTags", "default/web</Value></member>"),
    (balancer_kept_by_its_tag, "elbv2:DescribeTags", "LoadBalancer</Value></member>"),
    (balancer_kept_by_its_tag, "elbv2:DescribeTags", 0),
    (balancer_serving_a_stranger, "elbv2:DescribeTargetHealth", "<TargetHealthDescriptions>"),
    (balancer_serving_a_stranger, "elbv2:DescribeTargetHealth", 0),
    (node_group_at_zero, "eks:ListNodegroups", 0),
]


@pytest.fixture(params=CUTS, ids=[f"{action}-{after}" for _, action, after in CUTS])
def scope(request, aws, stack):
    """The flags for a cluster where one reply, which is cut, is all that forbids a removal."""
    seed, action, after = request.param
    flags = seed(aws, stack)
    aws.faults.cut(action, after)
    yield ["--vpc-id", stack.vpc_id, "--cluster-name", stack.cluster_name, *flags]
    assert aws.calls().named(action), "the reply was never asked for"


def test_scan_fails(sandbox, scope):
    sandbox.cleanup("scan", *scope, env=FEW_RETRIES, expect=1)


def test_sweep_writes_nothing(aws, sandbox, scope):
    result = sandbox.cleanup(
        "sweep", "--yes", "--timeout", "5s", *scope, env=FEW_RETRIES, expect=None
    )

    assert aws.calls().writes() == []
    assert result.returncode in (1, 3)
