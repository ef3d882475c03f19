"""Outages, lapsed sessions, wrong clocks, and the request id that each reply carries."""

import time
from contextlib import closing
from http.client import HTTPConnection

import pytest
from botocore.exceptions import ClientError

READS = [
    ("ec2", "describe_vpcs"),
    ("ec2", "describe_network_interfaces"),
    ("elb", "describe_load_balancers"),
    ("elbv2", "describe_load_balancers"),
    ("eks", "list_clusters"),
    ("sts", "get_caller_identity"),
]


def raw_call(aws):
    connection = HTTPConnection(aws.endpoint.removeprefix("http://"), timeout=60)
    headers = {
        "Content-Type": "application/x-www-form-urlencoded",
        "User-Agent": "terraform-provider-cleanup",
    }
    connection.request("POST", "/", "Action=DescribeVpcs&Version=2016-11-15", headers)
    with closing(connection), connection.getresponse() as response:
        return response.status, response.getheader("x-amzn-RequestId"), response.read().decode()


@pytest.mark.parametrize(("service", "action"), READS)
def test_the_log_has_each_replys_request_id(aws, product, service, action):
    call = getattr(product(service), action)
    aws.faults.fail("*", times=1)
    with pytest.raises(ClientError) as caught:
        call()
    replies = [each["ResponseMetadata"] for each in (caught.value.response, call())]
    logged = [(call.status, call.request_id) for call in aws.calls()]
    assert [(each["HTTPStatusCode"], each["RequestId"]) for each in replies] == logged
    assert logged[0][1] != logged[1][1]


def test_failures_follow_one_another_and_only_aws_gives_a_request_id(aws):
    for how in ("reset", "proxy_page", "unavailable"):
        aws.faults.fail("ec2:*", how, times=1)
    with pytest.raises(ConnectionResetError, match="reset by peer"):
        raw_call(aws)
    status, request_id, body = raw_call(aws)
    assert (status, request_id, body[:15]) == (403, None, "<!DOCTYPE html>")
    for expected in (503, 200):
        status, request_id, body = raw_call(aws)
        assert status == expected
        assert f">{request_id}<" in body


def test_an_outage_counts_from_its_first_call(aws):
    aws.faults.fail("*", seconds=0.1)
    time.sleep(0.2)
    assert raw_call(aws)[0] == 500
    time.sleep(0.2)
    assert raw_call(aws)[0] == 200


def test_a_slow_clock_is_refused_past_fifteen_minutes(aws, product, refused):
    aws.faults.slow_clock(10 * 60)
    product("sts").get_caller_identity()
    aws.faults.slow_clock(20 * 60)
    with refused("SignatureDoesNotMatch", "Signature expired", 403):
        product("sts").get_caller_identity()
    with refused("RequestExpired"):
        product("ec2").describe_vpcs()


def test_a_lapsed_sessions_key_is_refused(aws, refused):
    def assume():
        role = {"RoleArn": f"arn:aws:iam::{aws.account_id}:role/deploy", "RoleSessionName": "ci"}
        return aws.client("sts").assume_role(**role)["Credentials"]

    lasting = assume()
    aws.configure(role_session=0)
    lapsed = assume()
    aws.client("sts", lasting["AccessKeyId"]).get_caller_identity()
    with refused("ExpiredToken", status=403):
        aws.client("sts", lapsed["AccessKeyId"]).get_caller_identity()
    assert {lasting["SessionToken"], lapsed["SecretAccessKey"]} <= set(aws.issued_secrets())


def test_an_endless_listing_repeats_no_item_and_no_token(aws, ec2, stack):
    aws.configure(endless_pages=True)
    pages = [ec2.describe_vpcs(MaxResults=5)]
    for _ in range(2):
        pages.append(ec2.describe_vpcs(MaxResults=5, NextToken=pages[-1]["NextToken"]))
    assert [len(page["Vpcs"]) for page in pages] == [1, 0, 0]
    assert len({page["NextToken"] for page in pages}) == 3


def test_an_object_can_be_listed_late(aws, ec2, stack, refused):
    aws.faults.list_late(stack.vpc_id, seconds=0.1)
    time.sleep(0.2)
    with refused("InvalidVpcID.NotFound"):
        ec2.describe_vpcs(VpcIds=[stack.vpc_id])
    time.sleep(0.2)
    assert ec2.describe_vpcs(VpcIds=[stack.vpc_id])["Vpcs"]
