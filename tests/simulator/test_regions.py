"""Two regions behind one endpoint, and the listings that span an account."""

from contextlib import suppress

import pytest
from botocore.exceptions import ClientError


@pytest.fixture
def there(aws):
    return aws.second_region


def test_a_region_starts_empty_after_each_reset(aws, there):
    assert aws.client("ec2", region=there).describe_vpcs()["Vpcs"] == []
    aws.seed_in(there).stack()

    aws.reset()

    assert aws.remaining(there) == {}


def test_objects_and_names_are_a_regions_own(aws, ec2, stack, there, refused):
    aws.seed.cluster(stack)
    here = aws.remaining()
    seed, eks = aws.seed_in(there), aws.client("eks", region=there)
    namesake = seed.stack(stack.cluster_name)
    seed.cluster(namesake)

    assert aws.remaining(there).keys() & here.keys() == {stack.cluster_name}
    with refused("InvalidVpcID.NotFound"):
        ec2.describe_vpcs(VpcIds=[namesake.vpc_id])

    aws.configure(cluster_deletion=0)
    eks.delete_cluster(name=stack.cluster_name)
    aws.wait_until_gone(stack.cluster_name, region=there)
    assert aws.remaining() == here


def test_every_kind_can_be_seeded_in_the_second_region(aws, there):
    seed = aws.seed_in(there)
    stack = seed.stack()
    _, nodes = seed.live_cluster(stack)
    [node] = nodes.instance_ids
    balancer = seed.classic_balancer(stack)
    seed.instance_target(balancer, node, "unhealthy")
    seed.pod_addresses(stack, node, 1)
    profile = seed.karpenter_instance_profile(stack)
    made = {
        *seed.controller_balancer(stack).ids,
        seed.auto_mode_instance(stack),
        seed.branch_interface(stack, node),
        seed.csi_volume(stack, failed=True),
        seed.guardduty_endpoint(stack).id,
        seed.kops_scaling_group(stack),
        seed.lambda_interface(stack),
    }

    assert made <= aws.remaining(there).keys()
    assert aws.remaining() == {profile: "instance_profile"}
    assert there in balancer.dns_name
    health = aws.client("elb", region=there).describe_instance_health(LoadBalancerName=balancer.id)
    assert [each["State"] for each in health["InstanceStates"]] == ["OutOfService"]


def test_a_region_that_is_not_enabled_cannot_be_seeded(aws):
    with pytest.raises(ValueError, match="af-south-1"):
        aws.seed_in("af-south-1")


def test_each_region_has_its_own_buckets(aws, product, there):
    clients = [product("ec2"), product("ec2", there)]
    aws.configure(rate_limits=True)
    # This bucket holds 4 tokens, and takes over three seconds to gain one.
    for client in clients:
        for _ in range(8):
            with suppress(ClientError):
                client.delete_vpc_endpoints(VpcEndpointIds=["vpce-0123456789abcdef0"])

    for region in (aws.region, there):
        calls = aws.calls().in_region(region)
        assert [call.status for call in calls[:4]] == [200] * 4
        assert calls.throttled()


def test_a_denied_region_refuses_all_but_the_global_services(aws, product, there, refused):
    aws.faults.deny_region(there)

    with refused("UnauthorizedOperation", "service control policy", 403):
        product("ec2", there).describe_vpcs()
    with refused("AccessDeniedException", "service control policy", 403):
        product("eks", there).list_clusters()
    product("sts", there).get_caller_identity()
    product("ec2").describe_vpcs()
    aws.client("ec2", access_key="terraform", region=there).describe_vpcs()


def test_only_enabled_regions_are_listed_unless_all_are_asked_for(aws, ec2, there):
    def listed(**parameters):
        found = ec2.describe_regions(**parameters)["Regions"]
        return {region["RegionName"]: region["OptInStatus"] for region in found}

    assert listed() == dict.fromkeys((aws.region, there), "opt-in-not-required")
    assert listed(AllRegions=False) == listed()
    assert listed(Filters=[{"Name": "region-name", "Values": ["eu-*"]}]).keys() == {there}
    everything = listed(AllRegions=True)
    assert everything["af-south-1"] == "not-opted-in"
    assert "cn-north-1" not in everything


def test_a_regions_clusters_are_listed_in_pages(aws, product, there, refused):
    aws.seed.cluster(aws.seed.stack("a"))
    aws.seed.cluster(aws.seed.stack("b"))
    aws.seed.creating_cluster(aws.seed.stack("c"))
    aws.configure(page_size=2, empty_pages=True)
    eks = product("eks")

    pages = eks.get_paginator("list_clusters").paginate(include=["all"], maxResults=100)

    assert [page["clusters"] for page in pages] == [[], ["a", "b"], [], ["c"]]
    elsewhere = product("eks", there).get_paginator("list_clusters").paginate()
    assert elsewhere.build_full_result()["clusters"] == []
    with refused("InvalidParameterException"):
        eks.list_clusters(include=["ALL"])
    with refused("InvalidParameterException"):
        eks.list_clusters(maxResults=101)


@pytest.mark.parametrize(
    ("action", "key", "name"),
    [
        ("describe_vpcs", "Vpcs", "vpc-id"),
        ("describe_subnets", "Subnets", "vpc-id"),
        ("describe_security_groups", "SecurityGroups", "vpc-id"),
        ("describe_network_interfaces", "NetworkInterfaces", "vpc-id"),
        ("describe_instances", "Reservations", "vpc-id"),
        ("describe_vpc_endpoints", "VpcEndpoints", "vpc-id"),
        ("describe_internet_gateways", "InternetGateways", "attachment.vpc-id"),
    ],
)
def test_one_filter_can_name_200_vpcs(aws, ec2, action, key, name):
    def listed(*vpc_ids):
        found = getattr(ec2, action)(Filters=[{"Name": name, "Values": list(vpc_ids)}])
        return set(map(repr, found[key]))

    first, second, _ = stacks = [aws.seed.stack(name) for name in "abc"]
    for stack in stacks:
        aws.seed.instance(stack)
        aws.seed.gateway_endpoint(stack)
    absent = [f"vpc-{number:017x}" for number in range(198)]

    merged = listed(first.vpc_id, *absent, second.vpc_id)

    assert merged
    assert merged == listed(first.vpc_id) | listed(second.vpc_id)


def test_the_log_tells_no_selector_from_an_empty_one(aws, product):
    ec2 = product("ec2")
    ec2.describe_vpcs(MaxResults=1000)
    ec2.describe_vpcs(Filters=[{"Name": "vpc-id"}])
    ec2.describe_vpcs(NextToken="")

    assert [call.asks_for_everything for call in aws.calls().unbounded()] == [True, False, False]
