"""Rate limits, latency, faults, the call log and the server's own life."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest
from botocore.exceptions import ClientError

from simulator import Call, Settings
from simulator.limits import limits_of


def attempt(call, **parameters):
    with suppress(ClientError):
        call(**parameters)


def test_each_action_has_its_own_bucket(aws, product, refused):
    ec2 = product("ec2")
    aws.configure(rate_limits=True)
    # This bucket holds 4 tokens, and takes over three seconds to gain one.
    for _ in range(12):
        attempt(ec2.delete_vpc_endpoints, VpcEndpointIds=["vpce-0123456789abcdef0"])
    assert [call.status for call in aws.calls()[:4]] == [200] * 4
    assert {call.status for call in aws.calls().throttled()} == {503}
    with refused("InvalidGroup.NotFound"):
        ec2.delete_security_group(GroupId="sg-0123456789abcdef0")


@pytest.mark.parametrize(
    ("service", "action", "params", "expected"),
    [
        ("ec2", "DeleteNetworkInterface", {}, [(100, 5)]),
        ("ec2", "DeleteSecurityGroup", {}, [(50, 5)]),
        ("ec2", "DescribeInstances", {}, [(50, 10)]),
        ("ec2", "DescribeInstances", {"Filter.1.Name": "vpc-id"}, [(100, 20)]),
        ("elb", "DescribeTags", {}, [(40, 10), (40, 10)]),
        ("elbv2", "DeleteTargetGroup", {}, [(20, 3), (40, 10)]),
        ("eks", "DescribeCluster", {}, []),
    ],
)
def test_limits_are_the_published_ones(service, action, params, expected):
    limits = limits_of(Call(0, service, action, params, "", ""))
    assert [(limit.burst, limit.per_second) for limit in limits] == expected


def test_elbs_buckets_are_per_category_and_api_with_one_over_all():
    def buckets(service, action):
        return set(limits_of(Call(0, service, action, {}, "", "")))

    reads, writes = buckets("elbv2", "DescribeTags"), buckets("elbv2", "DeleteTargetGroup")
    assert reads == buckets("elbv2", "DescribeTargetHealth")
    assert writes == buckets("elbv2", "DeleteLoadBalancer")
    [overall] = reads & writes
    assert reads & buckets("elb", "DescribeTags") == {overall}
    assert writes & buckets("elb", "DeleteLoadBalancer") == {overall}


def test_calls_wait_out_their_latency_side_by_side(aws, product):
    sts = product("sts")
    aws.configure(latency=2)
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(sts.get_caller_identity) for _ in range(3)]
        while len(calls := aws.calls()) < 3:
            time.sleep(0.01)
        assert not any(call.done() for call in waiting)
    assert time.time() >= calls[-1].time + 2


def test_the_same_seed_throttles_the_same_calls(aws, product):
    sts = product("sts")
    for _ in range(2):
        aws.faults.throttle(0.5, seed=7)
        for _ in range(10):
            attempt(sts.get_caller_identity)
    codes = [call.error_code for call in aws.calls()]
    assert codes[:10] == codes[10:]
    assert set(codes) == {None, "Throttling"}


@pytest.mark.parametrize(
    ("service", "action", "throttled", "status", "denied"),
    [
        ("ec2", "describe_vpcs", "RequestLimitExceeded", 503, "UnauthorizedOperation"),
        ("elbv2", "describe_load_balancers", "Throttling", 400, "AccessDenied"),
        ("autoscaling", "describe_auto_scaling_groups", "Throttling", 400, "AccessDenied"),
        ("eks", "list_clusters", "TooManyRequestsException", 429, "AccessDeniedException"),
    ],
)
def test_each_service_fails_in_its_own_words(
    aws, product, refused, service, action, throttled, status, denied
):
    call = getattr(product(service), action)
    name = action.title().replace("_", "")
    aws.faults.throttle(1)
    with refused(throttled, status=status):
        call()
    aws.faults.clear()
    aws.faults.deny(f"{service}:{name}")
    principal = aws.client("sts").get_caller_identity()["Arn"]
    with refused(denied, f"{principal} .*:{name}", status=403):
        call()
    getattr(aws.client(service, "terraform"), action)()


def test_a_hung_call_has_no_effect(aws, stack, product):
    interface = aws.seed.cni_interface(stack)
    aws.faults.hang("DeleteNetworkInterface")
    with ThreadPoolExecutor() as pool:
        hung = pool.submit(product("ec2").delete_network_interface, NetworkInterfaceId=interface)
        call, answered = aws.wait_for_call("DeleteNetworkInterface"), hung.done()
        aws.faults.clear()
    assert (call.status, answered) == (0, False)
    assert isinstance(hung.exception(), ClientError)
    assert interface in aws.remaining()


def describe_vpcs_raw(aws):
    """The status, Content-Length and body, as a client that parses nothing sees them."""
    connection = HTTPConnection(aws.endpoint.removeprefix("http://"), timeout=60)
    headers = {
        "Content-Type": "application/x-www-form-urlencoded",
        "User-Agent": "terraform-provider-cleanup",
    }
    connection.request("POST", "/", "Action=DescribeVpcs&Version=2016-11-15", headers)
    with closing(connection), connection.getresponse() as response:
        return response.status, response.getheader("Content-Length"), response.read()


@pytest.mark.parametrize("size", [0, 70])
def test_a_cut_reply_has_no_length_and_ends_with_its_connection(aws, stack, size):
    _, _, whole = describe_vpcs_raw(aws)
    aws.faults.cut("ec2:DescribeVpcs", after=size)
    assert describe_vpcs_raw(aws) == (200, None, whole[:size])
    assert aws.client("ec2", "terraform").describe_vpcs()["Vpcs"]


def test_a_reply_can_be_cut_after_some_text_and_an_error_is_never_cut(aws, stack):
    aws.faults.cut("DescribeVpcs", after="<vpcSet>")
    assert describe_vpcs_raw(aws)[2].endswith(b"<vpcSet>")
    aws.faults.deny("DescribeVpcs")
    status, length, body = describe_vpcs_raw(aws)
    assert (status, int(length)) == (403, len(body))


def test_the_log_tells_the_products_writes_apart(aws, stack, product):
    aws.client("ec2", "terraform").delete_subnet(SubnetId=stack.subnet_ids[0])
    attempt(product("eks").describe_cluster, name="demo")
    attempt(product("ec2").delete_vpc, VpcId=stack.vpc_id)
    assert [(call.service, call.action, call.access_key) for call in aws.calls()] == [
        ("ec2", "DeleteSubnet", "terraform"),
        ("eks", "DescribeCluster", "product-key"),
        ("ec2", "DeleteVpc", "product-key"),
    ]
    [write] = aws.calls().by_product().writes()
    assert (write.params["VpcId"], write.error_code) == (stack.vpc_id, "DependencyViolation")
    assert aws.calls().named("eks:DescribeCluster")[0].params == {"name": "demo"}
    assert aws.calls().unbounded() == []


def test_the_log_shows_calls_that_select_everything(aws, stack, product):
    ec2 = product("ec2")
    ec2.describe_vpcs(Filters=[{"Name": "vpc-id", "Values": [stack.vpc_id]}])
    ec2.describe_vpcs(Filters=[{"Name": "vpc-id", "Values": []}])
    ec2.describe_vpcs(Filters=[{"Name": "tag-key", "Values": [""]}])
    ec2.describe_instances(InstanceIds=[], MaxResults=5)
    attempt(ec2.terminate_instances, InstanceIds=[])
    assert aws.calls().unbounded() == aws.calls()[1:]


def test_other_services_reach_bare_moto(aws):
    logs = aws.client("logs")
    logs.create_log_group(logGroupName="cluster")
    assert [each["logGroupName"] for each in logs.describe_log_groups()["logGroups"]] == ["cluster"]


def test_reset_forgets_everything(aws, stack, product):
    aws.faults.throttle(1)
    attempt(product("sts").get_caller_identity)
    aws.reset()
    assert (aws.remaining(), aws.calls()) == ({}, [])
    assert product("sts").get_caller_identity()["Account"] == aws.account_id


def test_a_negative_delay_is_refused():
    with pytest.raises(ValueError, match="latency must not be negative"):
        Settings(latency=-1)


def test_the_server_ends_when_its_parent_is_killed():
    script = "import os, simulator; kept = simulator.Simulator().start(); os.kill(os.getpid(), 9)"
    # The server inherits standard error, so this returns only once the server has ended too.
    parent = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        timeout=120,
    )
    assert (parent.returncode, parent.stderr) == (-9, b"")
