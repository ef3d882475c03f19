"""Success means that nothing unknown to Terraform still holds what it is about to delete."""

from dataclasses import replace

import pytest

from tests.e2e.support.hcl import GUARD
from tests.e2e.support.network import (
    delete_cluster,
    delete_network,
    delete_subnets_and_gateway,
    node_security_group_is_held,
    subnet_is_held,
    vpc_is_held,
)
from tests.e2e.support.report import Report
from tests.e2e.support.states import saved_state, write_state

BLOCKER_KEYS = {"kind", "id", "severity", "maker", "holds", "rule_ids", "next_step"}


@pytest.fixture
def in_folder(sandbox, terraform):
    """Run the command line where Terraform's state is."""
    return lambda *words, **options: sandbox.cleanup(*words, cwd=terraform.directory, **options)


@pytest.fixture
def state_with_node_group(stack, terraform):
    write_state(terraform.state_file, saved_state("failed-destroy.tfstate", stack))


@pytest.fixture
def state_of_network_alone(stack, terraform):
    """The VPC, its subnets and its gateway. Nothing in it says what the cluster was called."""
    state = saved_state("failed-destroy.tfstate", stack)
    state["resources"] = [each for each in state["resources"] if each["module"] == "module.vpc"]
    for resource in state["resources"]:
        for instance in resource["instances"]:
            instance["attributes"].update(tags={}, tags_all={})
    write_state(terraform.state_file, state)


@pytest.fixture
def stranded_node(aws, stack):
    """A Karpenter node that outlived its cluster on EKS's own group, which no guard names."""
    group = aws.seed.cluster(stack).security_group_id
    instance = aws.seed.karpenter_instance(replace(stack, node_security_group_id=group))
    delete_cluster(aws, stack)
    assert group in aws.remaining()
    assert subnet_is_held(aws, stack)
    return instance


@pytest.fixture
def endpoint_in_empty_vpc(aws, stack):
    endpoint = aws.seed.gateway_endpoint(stack)
    assert not node_security_group_is_held(aws, stack)
    delete_subnets_and_gateway(aws, stack)
    assert vpc_is_held(aws, stack)
    return endpoint


def assert_blocked_by_node(report, instance):
    blocker = report.blockers[instance]
    assert blocker.keys() >= BLOCKER_KEYS
    assert (blocker["kind"], blocker["severity"]) == ("instance", "error")
    assert blocker["maker"] == "Karpenter"
    assert blocker["holds"]
    assert blocker["next_step"]


def assert_blocked_by_rule(report, database, stack):
    blocker = report.blockers[database.id]
    assert blocker.keys() >= BLOCKER_KEYS
    assert (blocker["kind"], blocker["maker"]) == ("security_group", "Crossplane")
    assert blocker["rule_ids"] == [database.rule_id]
    assert stack.node_security_group_id in blocker["holds"]
    assert blocker["next_step"]


def test_a_node_on_an_unguarded_group_fails_the_guard_until_it_may_go(
    aws, stack, terraform, apply_guard, stranded_node
):
    apply_guard()

    assert stranded_node in terraform.destroy(expect=1).error_text
    assert GUARD in terraform.resources()
    assert stranded_node in aws.remaining()
    assert_blocked_by_node(terraform.report(), stranded_node)

    terraform.destroy(env={"CLEANUP_GUARD_ALSO_REMOVE": "instances"})

    assert terraform.report().blockers == {}
    delete_network(aws, stack)
    assert aws.remaining() == {}


@pytest.mark.usefixtures("state_with_node_group")
def test_a_node_on_an_unguarded_group_fails_a_sweep_until_it_may_go(
    aws, stack, in_folder, stranded_node
):
    assert stranded_node in in_folder("sweep", "--yes", expect=3).output
    report = Report(in_folder("sweep", "--yes", "--json", expect=3).json())
    assert stranded_node in aws.remaining()
    assert_blocked_by_node(report, stranded_node)

    in_folder("sweep", "--yes", "--also-remove", "instances")

    delete_network(aws, stack)
    assert aws.remaining() == {}


def test_the_guard_warns_of_another_tools_rule_and_names_the_tool(
    aws, stack, terraform, apply_guard
):
    apply_guard()
    database = aws.seed.crossplane_database_group(stack)
    before = aws.remaining()
    terraform.plan("-destroy")

    result = terraform.apply_plan()

    assert terraform.resources() == {}
    assert aws.remaining() == before
    assert aws.calls().writes() == []
    (warning,) = (each for each in result.warnings if database.rule_id in each.text)
    assert "Crossplane" in warning.text
    assert_blocked_by_rule(terraform.report(), database, stack)
    assert terraform.report().blockers[database.id]["severity"] == "warning"


@pytest.mark.usefixtures("state_with_node_group")
def test_a_sweep_is_not_clear_while_another_tools_rule_holds_a_group_in_state(
    aws, stack, in_folder
):
    database = aws.seed.crossplane_database_group(stack)
    assert node_security_group_is_held(aws, stack)

    printed = in_folder("sweep", "--yes", expect=3).output
    report = Report(in_folder("sweep", "--yes", "--json", expect=3).json())

    assert database.rule_id in printed
    assert "Crossplane" in printed
    assert_blocked_by_rule(report, database, stack)
    assert aws.calls().writes() == []


@pytest.mark.usefixtures("state_of_network_alone")
def test_a_state_that_names_no_cluster_is_enough_to_clear_its_vpc(aws, stack, in_folder):
    balancer = aws.seed.controller_balancer(stack)
    assert not node_security_group_is_held(aws, stack)
    assert subnet_is_held(aws, stack)

    report = Report(in_folder("scan", "--json", expect=3).json())
    assert (report.scope["vpc_id"], report.scope["cluster_name"]) == (stack.vpc_id, "demo")
    assert balancer.id in report.ids(verdict="remove")
    assert aws.calls().writes() == []

    in_folder("sweep", "--yes")

    delete_subnets_and_gateway(aws, stack)
    assert not vpc_is_held(aws, stack)
    assert aws.remaining() == {}


@pytest.mark.usefixtures("state_of_network_alone")
def test_a_state_that_names_no_cluster_does_no_harm_to_a_live_one(aws, stack, in_folder):
    aws.seed.live_cluster(stack)
    aws.seed.controller_balancer(stack)

    result = in_folder("sweep", "--yes", expect=3)

    assert "demo" in result.output
    assert aws.calls().writes() == []


@pytest.mark.usefixtures("state_of_network_alone")
def test_a_group_that_state_lost_is_freed_and_kept_with_its_delete_command(aws, stack, in_folder):
    """hashicorp/aws drops a group from state if it is interrupted while it retries the delete."""
    network = aws.remaining()
    aws.seed.cni_interface(stack)
    aws.seed.cni_interface(stack, marks="no_cluster")
    assert node_security_group_is_held(aws, stack)

    result = in_folder("sweep", "--yes", expect=3)

    assert aws.remaining() == network
    command = f"aws ec2 delete-security-group --group-id {stack.node_security_group_id}"
    assert command in result.output
    delete_network(aws, stack)


def test_explain_names_a_gateway_endpoint_and_what_it_did_not_look_at(
    aws, stack, sandbox, endpoint_in_empty_vpc
):
    result = sandbox.cleanup("explain", stack.vpc_id)

    assert endpoint_in_empty_vpc in result.stdout
    assert "Lattice" in result.output
    assert aws.calls().writes() == []


@pytest.mark.usefixtures("endpoint_in_empty_vpc")
def test_explain_says_when_it_may_not_list_endpoints(aws, stack, sandbox):
    aws.faults.deny("DescribeVpcEndpoints")

    result = sandbox.cleanup("explain", stack.vpc_id)

    assert result.stderr.count("denied: ec2:DescribeVpcEndpoints") == 1


@pytest.mark.usefixtures("state_of_network_alone")
def test_a_route_table_outside_state_is_named_and_the_main_one_is_not(aws, stack, in_folder):
    ec2 = aws.client("ec2")
    ec2.delete_security_group(GroupId=stack.node_security_group_id)
    stray = ec2.create_route_table(VpcId=stack.vpc_id)["RouteTable"]["RouteTableId"]
    ec2.associate_route_table(RouteTableId=stray, SubnetId=stack.subnet_ids[0])

    report = Report(in_folder("sweep", "--yes", "--json", expect=3).json())

    assert report.blockers.keys() == {stray}
    assert report.objects[stray]["held_by"] == [stack.subnet_ids[0]]
    assert stray in in_folder("explain", stack.vpc_id).stdout
