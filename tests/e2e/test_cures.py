"""Each `aws` command that the product prints is run as printed, and frees what it claims to."""

import re
import shlex

import pytest

from scripts.setup_tools import ROOT
from tests.e2e.support.aws_cli import AwsCli, aws_commands
from tests.e2e.support.network import (
    delete_network,
    node_security_group_is_held,
    subnet_is_held,
    vpc_is_held,
)
from tests.e2e.support.report import Report
from tests.e2e.support.states import saved_state, write_state

SHARED = {"kubernetes.io/cluster/demo": "shared"}
# A string that is a command, and a flag that the code may add to it at once.
TEMPLATE = re.compile(
    r'"(aws [a-z0-9-]+ [^"]+|[a-z0-9-]+ [a-z]+-[a-z-]+ --[^"]+)"(?:\)\s*\.flag\("([a-z-]+)")?'
)


@pytest.fixture(scope="module")
def aws_cli(shared_sandbox):
    with AwsCli(shared_sandbox) as aws_cli:
        yield aws_cli


@pytest.fixture(autouse=True)
def no_delays(aws):
    aws.configure(
        balancer_interface_linger=0,
        instance_shutdown=0,
        node_group_deletion=0,
        capability_deletion=0,
    )


@pytest.fixture
def state(stack):
    """The VPC, its subnets, its gateway and the node security group."""
    return saved_state("failed-destroy.tfstate", stack)


@pytest.fixture
def sweep(sandbox, state):
    def run(*flags, expect):
        path = write_state(sandbox.root / "terraform.tfstate", state)
        arguments = ["sweep", "--yes", "--json", "--timeout", "20s", "--state", path, *flags]
        return Report(sandbox.cleanup(*arguments, expect=expect).json())

    return run


def cures(report, *ids):
    """The commands that these blockers give, each once. Each blocker must give one."""
    assert set(ids) - report.blockers.keys() == set(), "not named as blockers"
    steps = {each: report.blockers[each]["next_step"] or "" for each in ids}
    assert {each: step for each, step in steps.items() if not aws_commands(step)} == {}
    return list(dict.fromkeys(cure for step in steps.values() for cure in aws_commands(step)))


def run_cures(aws_cli, report, *ids):
    return [aws_cli.run(cure).action for cure in cures(report, *ids)]


def errors(report):
    return {each for each, blocker in report.blockers.items() if blocker["severity"] == "error"}


def test_what_holds_a_vpc_with_no_interface_goes_by_its_cure(aws, stack, sweep, aws_cli):
    seed = aws.seed
    vpn_gateway = seed.vpn_gateway(stack)
    holders = {
        seed.route_table(stack): "ec2:DeleteRouteTable",
        seed.network_acl(stack): "ec2:DeleteNetworkAcl",
        seed.egress_only_gateway(stack): "ec2:DeleteEgressOnlyInternetGateway",
        seed.carrier_gateway(stack): "ec2:DeleteCarrierGateway",
        vpn_gateway: "ec2:DetachVpnGateway",
        seed.peering(stack): "ec2:RejectVpcPeeringConnection",
        seed.gateway_endpoint(stack): "ec2:DeleteVpcEndpoints",
    }
    neighbour = seed.stack("other")
    for make in (seed.network_acl, seed.egress_only_gateway, seed.vpn_gateway, seed.peering):
        make(neighbour)
    before = aws.remaining()

    report = sweep(expect=3)

    assert errors(report) == report.blockers.keys() == holders.keys()
    assert aws.calls().writes() == []
    assert run_cures(aws_cli, report, *holders) == list(holders.values())
    assert before.keys() - aws.remaining().keys() == holders.keys() - {vpn_gateway}
    assert sweep(expect=0).blockers == {}
    delete_network(aws, stack)


def test_what_state_has_lost_goes_by_its_cure(aws, stack, state, sweep, aws_cli):
    state["resources"] = [each for each in state["resources"] if each["type"] == "aws_vpc"]
    table = aws.seed.route_table(stack, stack.subnet_ids[0])
    lost = [stack.node_security_group_id, *stack.subnet_ids, stack.internet_gateway_id, table]
    assert vpc_is_held(aws, stack)

    report = sweep(expect=3)

    assert errors(report) == set(lost)
    assert run_cures(aws_cli, report, *lost) == [
        "ec2:DeleteSecurityGroup",
        "ec2:DeleteSubnet",
        "ec2:DeleteSubnet",
        "ec2:DetachInternetGateway",
        "ec2:DeleteRouteTable",
    ]
    assert sweep(expect=0).blockers == {}
    assert not vpc_is_held(aws, stack)


def test_a_peering_that_goes_with_the_vpc_is_only_a_warning(aws, stack, sweep, aws_cli):
    peerings = [aws.seed.peering(stack, active=True)]
    peerings.append(aws.seed.peering(stack, active=True, outgoing=True))
    # Only the other account could reject this one.
    request = aws.seed.peering(stack, outgoing=True)

    report = sweep(expect=0)

    assert errors(report) == set()
    peerings += report.blockers.keys() & {request}
    assert set(run_cures(aws_cli, report, *peerings)) == {"ec2:DeleteVpcPeeringConnection"}
    assert not aws.remaining().keys() & peerings


def test_a_groups_association_with_another_vpc_ends_by_its_cure(aws, stack, sweep, aws_cli):
    other = aws.seed.stack("other")
    aws.seed.group_association(stack.node_security_group_id, other.vpc_id)
    assert node_security_group_is_held(aws, stack)

    report = sweep(expect=3)

    assert run_cures(aws_cli, report, *errors(report)) == ["ec2:DisassociateSecurityGroupVpc"]
    assert sweep(expect=0).blockers == {}
    delete_network(aws, stack)


def test_a_services_interfaces_go_by_its_cure(aws, stack, sweep, aws_cli):
    network = aws.remaining()
    mount_target = aws.seed.mount_target(stack)
    holders = {
        "efs:DeleteMountTarget": mount_target,
        "ec2:DeleteNatGateway": aws.seed.nat_gateway(stack),
        "ec2:DeleteTransitGatewayVpcAttachment": aws.seed.transit_attachment(stack),
        "route53resolver:DeleteResolverEndpoint": aws.seed.resolver_endpoint(stack),
    }
    interfaces = [each for holder in holders.values() for each in holder.interface_ids]
    assert subnet_is_held(aws, stack)

    report = sweep(expect=3)

    assert errors(report) == set(interfaces)
    assert run_cures(aws_cli, report, *interfaces) == list(holders)
    aws.wait_until_gone(*interfaces)
    assert aws.remaining() == network | {mount_target.file_system_id: "file_system"}
    assert sweep(expect=0).blockers == {}
    delete_network(aws, stack)


def test_a_sweep_removes_the_nodes_that_a_cure_has_unprotected(aws, stack, sweep, aws_cli):
    """Every node is in this one test, since a run that finds any waits for seconds."""
    shared = aws.seed.karpenter_instance(stack, leaks=0, tags=SHARED)
    nodes = [
        aws.seed.karpenter_instance(stack, protected=True),
        aws.seed.karpenter_instance(stack, stop_protected=True),
        aws.seed.karpenter_instance(stack, protected=True, stop_protected=True),
    ]

    report = sweep("--also-remove", "instances", expect=3)

    assert report.ids(reason_code="protected") == set(nodes)
    assert aws.calls().writes() == []
    assert run_cures(aws_cli, report, *nodes) == ["ec2:ModifyInstanceAttribute"] * 4
    assert run_cures(aws_cli, report, shared) == ["ec2:TerminateInstances"]
    assert sweep("--also-remove", "instances", expect=0).blockers == {}
    delete_network(aws, stack)
    assert aws.remaining() == {}


def test_what_a_sweep_keeps_goes_or_is_unlocked_by_its_cure(aws, stack, sweep, aws_cli):
    seed = aws.seed
    pods = seed.security_group(stack, "pods")
    doubtful = {
        seed.cni_interface(stack, groups=[pods], marks="none"): "ec2:DeleteNetworkInterface",
        seed.classic_balancer(stack, tags=SHARED).id: "elb:DeleteLoadBalancer",
        seed.controller_balancer(stack, tags=SHARED).id: "elbv2:DeleteLoadBalancer",
    }
    protected = seed.controller_balancer(stack, name="shop/web", protected=True)
    exposed = seed.controller_balancer(stack, "network", "shop/private")
    seed.endpoint_service(exposed)
    locked = {
        protected.id: "elbv2:ModifyLoadBalancerAttributes",
        exposed.id: "ec2:DeleteVpcEndpointServiceConfigurations",
    }

    report = sweep(expect=3)

    assert run_cures(aws_cli, report, *doubtful, *locked) == list((doubtful | locked).values())
    assert aws.remaining().keys() & (doubtful | locked) == locked.keys()
    for balancer in locked:
        aws.client("elbv2").delete_load_balancer(LoadBalancerArn=balancer)


def test_what_holds_a_cluster_goes_by_its_cure(aws, stack, sandbox, aws_cli):
    aws.seed.cluster(stack, protected=True)
    aws.seed.node_group(stack, "by-hand", size=0)
    aws.seed.fargate_profile(stack)
    aws.seed.capability(stack)
    state = write_state(sandbox.root / "terraform.tfstate", saved_state("stack.tfstate", stack))

    printed = sandbox.cleanup("scan", "--state", state, expect=3).output

    assert sorted(aws_cli.run(cure).action for cure in aws_commands(printed)) == [
        "eks:DeleteCapability",
        "eks:DeleteFargateProfile",
        "eks:DeleteNodegroup",
        "eks:UpdateClusterConfig",
    ]
    assert aws.client("eks").delete_cluster(name="demo")["cluster"]["status"] == "DELETING"


def test_a_service_that_is_not_simulated_gets_a_command_that_the_cli_accepts(
    aws, stack, sweep, aws_cli
):
    seed, vpn = aws.seed, "cvpn-endpoint-0123456789abcdef0"
    expected = {
        seed.lambda_interface(stack, "thumbnails"): (
            "lambda:UpdateFunctionConfiguration",
            {"FunctionName": "thumbnails", "VpcConfig": {"SubnetIds": [], "SecurityGroupIds": []}},
        ),
        seed.service_interface(stack, "", "cloudfront_managed"): ("cloudfront:ListVpcOrigins", {}),
        seed.service_interface(stack, "", "amp_collector"): ("amp:ListScrapers", {}),
        seed.service_interface(stack, "", "ec2_instance_connect_endpoint"): (
            "ec2:DescribeInstanceConnectEndpoints",
            {"Filters": [{"Name": "vpc-id", "Values": [stack.vpc_id]}]},
        ),
        seed.service_interface(stack, f"ClientVPN Endpoint resource. EndpointID: {vpn}"): (
            "ec2:DescribeClientVpnTargetNetworks",
            {"ClientVpnEndpointId": vpn},
        ),
        seed.firewall_endpoint(stack).interface_ids[0]: (
            "network-firewall:ListFirewalls",
            {"VpcIds": [stack.vpc_id]},
        ),
    }

    report = sweep(expect=3)

    calls = [aws_cli.check(cure) for cure in cures(report, *expected)]
    assert [(call.action, call.parameters) for call in calls] == list(expected.values())
    assert "delete-vpc-endpoints" not in str(report.blockers)


def test_the_command_for_a_databases_interface_finds_that_database(aws, stack, sweep, aws_cli):
    database = aws.seed.database(stack, "orders")
    aws.seed.database(aws.seed.stack("other"), "invoices")

    report = sweep(expect=3)

    (command,) = cures(report, *database.interface_ids)
    assert aws_cli.run(command).json() == ["orders"]


def test_the_command_for_a_zone_that_is_not_empty_lists_its_records(aws, sandbox, aws_cli):
    route53 = aws.client("route53")
    made = route53.create_hosted_zone(Name="example.test", CallerReference="demo")
    zone = made["HostedZone"]["Id"].removeprefix("/hostedzone/")
    record = {"Name": "web.example.test.", "Type": "A", "TTL": 60}
    record["ResourceRecords"] = [{"Value": "192.0.2.1"}]
    route53.change_resource_record_sets(
        HostedZoneId=zone,
        ChangeBatch={"Changes": [{"Action": "CREATE", "ResourceRecordSet": record}]},
    )
    log = (
        f"Error: deleting Route53 Hosted Zone ({zone}): operation error Route 53: "
        "DeleteHostedZone, HostedZoneNotEmpty: The specified hosted zone contains non-required "
        "resource record sets and so cannot be deleted.\n"
    )

    printed = sandbox.cleanup("explain", "--log", "-", stdin=log, expect=1).output

    (command,) = aws_commands(printed)
    assert record in aws_cli.run(command).json()["ResourceRecordSets"]


def templates_in_source():
    for path in sorted((ROOT / "src").rglob("*.rs")):
        if {"tests", "tests.rs", "fake_aws"} & set(path.relative_to(ROOT).parts):
            continue
        code, _, _ = path.read_text().partition("#[cfg(test)]\nmod tests {")
        for template, flag in TEMPLATE.findall(code):
            yield f"{template} --{flag} {{value}}" if flag else template


def test_what_an_earlier_run_kept_goes_after_its_cure(aws, stack, sweep, aws_cli):
    shop = aws.seed.controller_balancer(stack, name="default/shop")
    web = aws.seed.classic_balancer(stack, service="default/web")
    sweep("--keep-id", "default/shop", "--keep-id", "default/web", expect=3)
    report = sweep(expect=3)

    run_cures(aws_cli, report, shop.id)
    sweep(expect=3)

    assert {*shop.ids, *web.ids} & aws.remaining().keys() == set(web.ids)
    run_cures(aws_cli, report, web.id)
    sweep(expect=0)
    delete_network(aws, stack)


def test_the_cli_accepts_every_command_in_the_source(aws_cli):
    filled = [re.sub(r"\{\w*\}", "id-0123456789abcdef0", each) for each in templates_in_source()]

    actions = {aws_cli.check(shlex.join(command.split())).action for command in filled}

    assert actions >= {"ec2:DeleteVolume", "eks:UpdateClusterConfig", "efs:DeleteMountTarget"}


@pytest.mark.parametrize(
    "command",
    [
        "aws ec2 delete-subnets --subnet-id subnet-1",
        "aws ec2 detach-vpn-gateway --vpn-gateway-id vgw-1",
        "aws lambda update-function-configuration --function-name f --vpc-config Subnets=a",
        "aws rds describe-db-instances --query DBInstances[*].DBName",
    ],
    ids=["no such call", "a missing flag", "no such field", "an unquoted pattern"],
)
def test_a_wrong_command_would_be_noticed(aws_cli, command):
    with pytest.raises(AssertionError, match=re.escape(command)):
        aws_cli.check(command)
