"""`reap --also-remove network`, and what outlives a VPC."""

from dataclasses import dataclass

import pytest

from simulator import Stack
from tests.e2e.support.eks_stack import add_routed_nat, apply_stack, run_workloads
from tests.e2e.support.network import delete_cluster, delete_network
from tests.e2e.support.policy import NETWORK, WHOLE_ACCOUNT_LISTINGS
from tests.e2e.support.programs import product_binary

CI = {"Purpose": "ci"}
ANY_AGE = ["--older-than", "0s"]
CI_NETWORKS = [*ANY_AGE, "--vpc-tag", "Purpose=ci", *NETWORK]


@pytest.fixture
def whole_listings():
    return WHOLE_ACCOUNT_LISTINGS


@pytest.fixture(autouse=True)
def short_waits(aws):
    """Long enough that the product's next call still meets each of them."""
    aws.configure(nat_gateway_deletion=0.5, endpoint_deletion=0.5, balancer_interface_linger=0.5)


@dataclass
class Network:
    stack: Stack
    nat_gateway: str


def dead_network(aws, name, tags=None):
    """A routed VPC whose cluster is gone. Its address has only the NAT gateway's `Name`."""
    seed = aws.seed
    stack = seed.stack(name, tags)
    nat = seed.nat_gateway(stack, {"Name": name}, seed.elastic_ip({"Name": name}))
    seed.route_table(stack, stack.subnet_ids[0])
    return Network(stack, nat.id)


def networks(result):
    return {network["vpc_id"]: network for network in result.json()["networks"]}


def written(aws):
    return {value for call in aws.calls().by_product().writes() for value in call.params.values()}


def removed(entry):
    return {found["id"] for found in entry["objects"] if found["outcome"] == "removed"}


@pytest.mark.full_stack
def test_one_reap_removes_the_network_of_a_stack_whose_state_is_lost(aws, sandbox, terraform):
    aws.configure(instance_shutdown=0, node_group_deletion=0, cluster_deletion=0)
    neighbour = dead_network(aws, "data-team", {"Purpose": "data"})
    run_workloads(aws, neighbour.stack)
    others = aws.remaining()
    add_routed_nat(terraform, default_tags=CI)
    stack = apply_stack(terraform, "no_guard")
    run_workloads(aws, stack)
    delete_cluster(aws, stack)
    made = terraform.resources()
    terraform.state_file.unlink()

    result = sandbox.cleanup("reap", "--yes", *CI_NETWORKS, "--json")

    # Terraform's launch template is in no network, and has no cluster's mark.
    template = made["module.eks.aws_launch_template.node"]["id"]
    assert aws.remaining() == others | {template: "launch_template"}
    assert written(aws) & others.keys() == set()
    network = networks(result)[stack.vpc_id]
    assert (network["result"], network["cluster_names"]) == ("reaped", ["demo"])
    assert network["nat_gateways"] == [made["module.vpc.aws_nat_gateway.this[0]"]["id"]]


def test_a_chosen_network_goes_whole_under_its_own_policy(aws, sandbox, allow_only):
    """An address that was made elsewhere stays, and so does a network that was not chosen."""
    seed = aws.seed
    untagged = dead_network(aws, "data-team")
    seed.cni_interface(untagged.stack)
    allow_listed = seed.elastic_ip({"Name": "known-to-the-bank"})
    others = aws.remaining()
    chosen = dead_network(aws, "pr-7", CI)
    stack = chosen.stack
    nat_gateways = {
        chosen.nat_gateway,
        seed.nat_gateway(stack, {"Name": "pr-7-b"}, seed.elastic_ip(CI)).id,
        seed.nat_gateway(stack, {"Name": "pr-7-c"}, allow_listed).id,
    }
    seed.network_acl(stack, stack.subnet_ids[1])
    seed.egress_only_gateway(stack)
    seed.gateway_endpoint(stack)
    seed.guardduty_endpoint(stack)
    seed.rule(stack.node_security_group_id, seed.security_group(stack, "pr-7-cluster"))
    parts = {
        part
        for part, kind in aws.remaining().items()
        if part not in others and kind not in ("network_interface", "security_group_rule")
    }
    run_workloads(aws, stack)
    allow_only(sandbox.cleanup("iam-policy", "--all", *NETWORK).json())

    result = sandbox.cleanup("reap", "--yes", *CI_NETWORKS, "--json")

    assert aws.remaining() == others
    assert written(aws) & others.keys() == set()
    assert [call for call in aws.calls() if call.status == 403] == []
    network = networks(result)[stack.vpc_id]
    assert (network["result"], network["region"]) == ("reaped", aws.region)
    assert (network["cluster_names"], set(network["nat_gateways"])) == (["pr-7"], nat_gateways)
    assert network["monthly_cost_usd"] >= 3 * 32.85
    assert parts <= removed(network)
    assert allow_listed in result.stderr


def test_a_rule_that_names_its_own_group_keeps_no_network(aws, sandbox):
    """As in the public EKS module: the node group names itself, and two groups name each other."""
    stack = dead_network(aws, "pr-7", CI).stack
    nodes, cluster = stack.node_security_group_id, aws.seed.security_group(stack, "pr-7-cluster")
    for group, source in ((nodes, nodes), (nodes, cluster), (cluster, nodes)):
        aws.seed.rule(group, source)

    sandbox.cleanup("reap", "--yes", *CI_NETWORKS)

    assert aws.remaining() == {}


def test_a_network_with_a_database_or_a_peering_stays_whole(aws, sandbox):
    with_database, peered = dead_network(aws, "pr-8", CI), dead_network(aws, "pr-9", CI)
    [database_interface] = aws.seed.database(with_database.stack).interface_ids
    peering = aws.seed.peering(peered.stack, active=True)
    before = aws.remaining()

    result = sandbox.cleanup("reap", "--yes", *CI_NETWORKS, "--json", expect=3)

    assert aws.remaining() == before
    assert aws.calls().by_product().writes() == []
    for network, tenant in ((with_database, database_interface), (peered, peering)):
        listed = networks(result)[network.stack.vpc_id]
        assert (listed["result"], listed["nat_gateways"]) == ("kept", [network.nat_gateway])
        assert tenant in " ".join(listed["reasons"])


def test_a_network_that_another_service_is_set_to_use_stays_whole(aws, sandbox):
    seed = aws.seed
    users = (
        seed.shared_subnet,
        seed.lattice_association,
        seed.idle_function,
        seed.idle_function_capacity,
        seed.idle_batch_environment,
        seed.idle_build_project,
        seed.idle_ecs_service,
        seed.idle_ecs_capacity,
        seed.task_of_rule,
        seed.scheduled_task,
        seed.scheduled_run_task_call,
    )
    stacks = [seed.stack(f"pr-{index}", CI) for index in range(len(users))]
    names = [use(stack) for use, stack in zip(users, stacks, strict=True)]
    before = aws.remaining()
    dead_network(aws, "unused", CI)

    result = sandbox.cleanup("reap", "--yes", *CI_NETWORKS, "--json", expect=3)

    assert aws.remaining() == before
    for stack, name in zip(stacks, names, strict=True):
        [reason] = networks(result)[stack.vpc_id]["reasons"]
        assert name in reason


@pytest.mark.parametrize("service", ["vpc-lattice", "codebuild"])
@pytest.mark.parametrize("is_offered", [True, False])
def test_an_unreachable_service_keeps_a_network_only_where_it_is_offered(
    aws, sandbox, service, is_offered
):
    aws.configure(missing_services=[] if is_offered else [service])
    aws.faults.fail(f"{service}:*", "reset")
    stack = dead_network(aws, "pr-7", CI).stack
    one_try = {"AWS_MAX_ATTEMPTS": "1"}

    result = sandbox.cleanup("reap", "--yes", *CI_NETWORKS, env=one_try, expect=int(is_offered))

    assert (stack.vpc_id in aws.remaining()) == is_offered
    assert (f"{service}:List" in result.stderr) == is_offered


def test_a_saved_plan_finishes_a_removal_that_was_killed(aws, sandbox):
    network = dead_network(aws, "pr-7", CI)
    gateway, plan = network.stack.internet_gateway_id, sandbox.root / "plan.json"
    planned = sandbox.cleanup("reap", *CI_NETWORKS, "--out", plan, "--json")
    assert networks(planned)[network.stack.vpc_id]["result"] == "planned"
    assert aws.calls().writes() == []
    apply = ["reap", "--plan", plan, *NETWORK, "--json"]
    aws.faults.hang("DeleteInternetGateway")
    first = sandbox.start([product_binary(), *apply])
    aws.wait_for_call("DeleteInternetGateway")
    first.kill()
    aws.faults.clear()
    [detached] = aws.client("ec2").describe_internet_gateways()["InternetGateways"]
    assert (detached["InternetGatewayId"], detached["Attachments"]) == (gateway, [])

    result = sandbox.cleanup(*apply)

    assert aws.remaining() == {}
    assert gateway in removed(networks(result)[network.stack.vpc_id])


def test_a_volume_and_a_target_group_are_found_after_their_vpc_has_gone(aws, sandbox, stack):
    left = {aws.seed.csi_volume(stack), aws.seed.controller_target_group(stack)}
    delete_network(aws, stack)
    assert aws.remaining().keys() == left

    [listed] = sandbox.cleanup("scan", "--all", "--json", expect=3).json()["clusters"]
    sandbox.cleanup("reap", "--yes", *ANY_AGE, "--also-remove", "volumes")

    assert (listed["cluster_name"], listed["state"]) == ("demo", "dead")
    assert {found["id"] for found in listed["objects"]} == left
    assert aws.remaining() == {}
