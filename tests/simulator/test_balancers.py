"""Load balancers of both APIs, their interfaces, target groups and tags."""

import re
from datetime import UTC, datetime, timedelta

import pytest


@pytest.fixture(params=["classic", "application", "network"])
def balancer(request, aws, stack):
    if request.param == "classic":
        return aws.seed.classic_balancer(stack)
    return aws.seed.controller_balancer(stack, request.param)


def delete(aws, balancer):
    if balancer.id == balancer.name:
        aws.client("elb").delete_load_balancer(LoadBalancerName=balancer.id)
    else:
        aws.client("elbv2").delete_load_balancer(LoadBalancerArn=balancer.id)


def test_interfaces_outlive_a_balancer_and_hold_the_gateway(aws, ec2, stack, balancer, refused):
    delete(aws, balancer)
    delete(aws, balancer)
    assert balancer.ids - aws.remaining().keys() == {balancer.id}
    found = ec2.describe_network_interfaces()["NetworkInterfaces"]
    assert [(each["Status"], each["RequesterManaged"]) for each in found] == [("in-use", True)] * 2
    with refused("DependencyViolation", "mapped public address"):
        ec2.detach_internet_gateway(InternetGatewayId=stack.internet_gateway_id, VpcId=stack.vpc_id)


def test_interfaces_go_in_the_end(aws, ec2, stack, balancer):
    aws.configure(balancer_interface_linger=0.1)
    delete(aws, balancer)
    aws.wait_until_gone(*balancer.interface_ids)
    assert ec2.describe_network_interfaces()["NetworkInterfaces"] == []
    ec2.detach_internet_gateway(InternetGatewayId=stack.internet_gateway_id, VpcId=stack.vpc_id)


def test_a_protected_balancer_stays(aws, stack, refused):
    balancer = aws.seed.controller_balancer(stack, protected=True)
    found = aws.client("elbv2").describe_load_balancer_attributes(LoadBalancerArn=balancer.id)
    assert {"Key": "deletion_protection.enabled", "Value": "true"} in found["Attributes"]
    with refused("OperationNotPermitted", "deletion protection"):
        delete(aws, balancer)


def test_a_network_balancer_behind_an_endpoint_service_stays(aws, ec2, stack, refused):
    balancer = aws.seed.controller_balancer(stack, "network")
    assert ":loadbalancer/net/" in balancer.id
    aws.seed.endpoint_service(balancer)
    [service] = ec2.describe_vpc_endpoint_service_configurations()["ServiceConfigurations"]
    assert service["NetworkLoadBalancerArns"] == [balancer.id]
    with refused("ResourceInUse", "another service"):
        delete(aws, balancer)


def test_a_target_group_is_held_by_its_balancer(aws, stack, refused):
    elbv2, balancer = aws.client("elbv2"), aws.seed.controller_balancer(stack)
    [arn] = balancer.target_group_arns
    assert elbv2.describe_target_groups()["TargetGroups"][0]["LoadBalancerArns"] == [balancer.id]
    with refused("ResourceInUse"):
        elbv2.delete_target_group(TargetGroupArn=arn)
    delete(aws, balancer)
    assert elbv2.describe_target_groups()["TargetGroups"][0]["LoadBalancerArns"] == []
    elbv2.delete_target_group(TargetGroupArn=arn)
    elbv2.delete_target_group(TargetGroupArn=arn)
    with refused("TargetGroupNotFound"):
        elbv2.describe_tags(ResourceArns=[arn])


def test_a_terminated_instance_is_no_longer_a_target(aws, ec2, stack):
    aws.configure(instance_shutdown=0)
    elb, elbv2, node = aws.client("elb"), aws.client("elbv2"), aws.seed.instance(stack)
    classic = {"LoadBalancerName": aws.seed.classic_balancer(stack).name}
    group = {"TargetGroupArn": aws.seed.controller_target_group(stack)}
    elb.register_instances_with_load_balancer(**classic, Instances=[{"InstanceId": node}])
    elbv2.register_targets(**group, Targets=[{"Id": node}])

    def targets():
        states = elb.describe_instance_health(**classic)["InstanceStates"]
        health = elbv2.describe_target_health(**group)["TargetHealthDescriptions"]
        return [each["InstanceId"] for each in states] + [each["Target"]["Id"] for each in health]

    assert targets() == [node, node]
    ec2.terminate_instances(InstanceIds=[node])
    assert targets() == []


def test_tags_come_twenty_at_a_time_and_a_vanished_balancer_fails_all(
    aws, balancer, product, refused
):
    classic = balancer.id == balancer.name
    client = product("elb" if classic else "elbv2")
    parameter = "LoadBalancerNames" if classic else "ResourceArns"
    assert client.describe_tags(**{parameter: [balancer.id] * 20})["TagDescriptions"][0]["Tags"]
    for count in (0, 21):
        with refused("ValidationError"):
            client.describe_tags(**{parameter: [balancer.id] * count})

    aws.faults.vanish(balancer.id)
    client.describe_load_balancers()
    assert balancer.id in aws.remaining()
    with refused("LoadBalancerNotFound"):
        client.describe_tags(**{parameter: [balancer.id]})
    assert balancer.id not in aws.remaining()


def test_a_balancer_has_a_dns_name_and_a_creation_time(aws, balancer):
    if balancer.id == balancer.name:
        [found] = aws.client("elb").describe_load_balancers()["LoadBalancerDescriptions"]
    else:
        [found] = aws.client("elbv2").describe_load_balancers()["LoadBalancers"]
    is_network = found.get("Type") == "network"
    rest = r"[0-9a-f]{16}\.elb\.us-east-1" if is_network else r"\d{9,10}\.us-east-1\.elb"
    assert re.fullmatch(rf"{balancer.name}-{rest}\.amazonaws\.com", found["DNSName"])
    assert found["DNSName"] == balancer.dns_name
    assert timedelta(0) <= datetime.now(UTC) - found["CreatedTime"] < timedelta(minutes=5)


def test_target_groups_are_listed_by_balancer(aws, stack, refused):
    elbv2 = aws.client("elbv2")
    web, bare = (aws.seed.controller_balancer(stack, name=name) for name in ("a/web", "a/bare"))
    [listener] = elbv2.describe_listeners(LoadBalancerArn=bare.id)["Listeners"]
    elbv2.delete_listener(ListenerArn=listener["ListenerArn"])

    def groups_of(balancer):
        found = elbv2.describe_target_groups(LoadBalancerArn=balancer.id)["TargetGroups"]
        return [group["TargetGroupArn"] for group in found]

    assert (groups_of(web), groups_of(bare)) == (web.target_group_arns, [])
    delete(aws, web)
    with refused("LoadBalancerNotFound"):
        groups_of(web)


def test_targets_have_the_health_that_they_were_given(aws, stack):
    seed, node = aws.seed, aws.seed.instance(stack)
    classic, by_node = seed.classic_balancer(stack), seed.controller_balancer(stack)
    by_pod = seed.controller_balancer(stack, name="default/pods", target_type="ip")
    seed.instance_target(classic, node, "unhealthy")
    seed.instance_target(by_node, node, "initial")
    seed.address_target(by_pod, "10.0.1.1")
    seed.address_target(by_pod, "10.0.1.2", "unhealthy")

    def health(balancer):
        [arn] = balancer.target_group_arns
        found = aws.client("elbv2").describe_target_health(TargetGroupArn=arn)
        return {e["Target"]["Id"]: e["TargetHealth"] for e in found["TargetHealthDescriptions"]}

    assert health(by_node) == {node: {"State": "initial", "Reason": "Elb.InitialHealthChecking"}}
    assert health(by_pod) == {
        "10.0.1.1": {"State": "healthy"},
        "10.0.1.2": {"State": "unhealthy", "Reason": "Target.Timeout"},
    }
    states = aws.client("elb").describe_instance_health(LoadBalancerName=classic.name)
    assert [each["State"] for each in states["InstanceStates"]] == ["OutOfService"]
    with pytest.raises(ValueError, match='target_type="ip"'):
        seed.address_target(by_node, "10.0.1.1")


def test_the_controllers_rule_has_its_description_in_both_listings(aws, ec2, stack):
    rule_ids = aws.seed.controller_balancer(stack).rule_ids
    [rule] = ec2.describe_security_group_rules(SecurityGroupRuleIds=rule_ids)["SecurityGroupRules"]
    [group] = ec2.describe_security_groups(GroupIds=[rule["GroupId"]])["SecurityGroups"]
    [pair] = group["IpPermissions"][0]["UserIdGroupPairs"]
    assert rule["Description"] == pair["Description"] == "elbv2.k8s.aws/targetGroupBinding=shared"
