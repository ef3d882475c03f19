"""What goes and what stays, over the wire. The cluster is gone.

A scenario first shows that AWS refuses to delete a group or subnet, as it would for Terraform.
"""

from dataclasses import replace

from tests.e2e.support.hcl import GUARD, Block
from tests.e2e.support.network import delete_network, node_security_group_is_held, subnet_is_held


def test_each_controllers_leftovers_are_removed_across_pages(aws, stack, terraform, apply_guard):
    apply_guard()
    for marks in ("all", "no_cluster", "none"):
        aws.seed.cni_interface(stack, marks=marks)
    aws.seed.primary_interface(stack)
    aws.seed.trunk_interface(stack)
    aws.seed.branch_interface(stack)
    aws.seed.classic_balancer(stack)
    aws.seed.controller_balancer(stack, name="default/shop")
    aws.seed.controller_balancer(stack, kind="network", name="default/queue")
    aws.seed.controller_groups(stack, name="default/old")
    aws.seed.controller_target_group(stack, name="default/old")
    aws.configure(page_size=2, empty_pages=True, rate_limits=True)
    assert node_security_group_is_held(aws, stack)

    terraform.destroy()

    delete_network(aws, stack)
    assert aws.remaining() == {}


def test_look_alikes_in_the_same_vpc_survive(aws, stack, terraform, apply_guard):
    apply_guard()
    owned_by_neighbour = {"kubernetes.io/cluster/demo-2": "owned"}
    its_nodes = aws.seed.security_group(stack, "demo-2-node", tags=owned_by_neighbour)
    neighbour = replace(stack, cluster_name="demo-2", node_security_group_id=its_nodes)
    aws.seed.cni_interface(neighbour)
    aws.seed.classic_balancer(neighbour, service="default/theirs")
    aws.seed.controller_balancer(neighbour, name="default/theirs")
    shared = {"kubernetes.io/cluster/demo": "shared", "KubernetesCluster": "demo"}
    aws.seed.security_group(stack, "k8s-elb-shared", tags=shared)
    aws.seed.security_group(stack, "workers", tags={"kubernetes.io/cluster/demo": "owned"})
    users_own = aws.seed.security_group(stack, "office")
    volume = aws.seed.csi_volume(stack)
    bystanders = aws.remaining()
    aws.seed.classic_balancer(stack, extra_groups=[users_own])
    aws.seed.cni_interface(stack)
    assert node_security_group_is_held(aws, stack)

    terraform.destroy()

    assert aws.remaining() == bystanders
    assert terraform.report().objects[volume]["verdict"] == "keep"
    assert not node_security_group_is_held(aws, stack)


def test_a_balancer_that_vanishes_mid_listing_hides_no_other(aws, stack, terraform, apply_guard):
    apply_guard()
    balancers = [aws.seed.classic_balancer(stack, service=f"default/web-{n}") for n in range(45)]
    assert subnet_is_held(aws, stack)
    terraform.plan("-destroy")
    vanishing = balancers.pop(22)
    aws.faults.vanish(vanishing.id)

    terraform.apply_plan()

    assert any(call.error_code for call in aws.calls().named("DescribeTags"))
    removed = terraform.report().ids(kind="load_balancer", outcome="removed")
    assert removed - {vanishing.id} == {each.id for each in balancers}
    delete_network(aws, stack)


def test_a_karpenter_instance_is_terminated_and_then_its_leaks_are_removed(
    aws, stack, terraform, apply_guard
):
    apply_guard(also_remove=["instances"])
    instance = aws.seed.karpenter_instance(stack, leaks=2)
    assert node_security_group_is_held(aws, stack)

    terraform.destroy()

    assert terraform.report().ids(kind="instance", outcome="removed") == {instance}
    assert len(terraform.report().ids(kind="network_interface", outcome="removed")) >= 2
    assert aws.calls().writes()[0].action == "TerminateInstances"
    delete_network(aws, stack)


def test_a_named_profile_is_removed_and_its_role_stays(aws, terraform, apply_guard):
    named = aws.seed.instance_profile("demo-worker-profile")
    other = aws.seed.instance_profile("demo-worker-profile-2")
    apply_guard(instance_profile_names=[named, "demo-bootstrap-profile"])

    terraform.destroy()

    assert named not in aws.remaining()
    assert other in aws.remaining()
    assert aws.client("iam").get_role(RoleName=named)["Role"]["RoleName"] == named


def test_owner_tags_remove_one_test_rig_of_two(aws, stack, terraform, apply_guard):
    def seed_rig(run):
        tags = {"run": run}
        group = aws.seed.security_group(stack, f"rig-{run}", tags=tags)
        aws.seed.instance(stack, groups=[group], tags=tags)
        aws.seed.key_pair(f"rig-{run}", tags=tags)

    seed_rig("410")
    bystanders = aws.remaining()
    seed_rig("41")
    apply_guard(
        security_group_ids=None,
        owner_tags=[{"run": "41"}],
        also_remove=["instances", "key_pairs"],
        assume_teardown=True,
    )

    terraform.destroy()

    assert aws.remaining() == bystanders


def test_a_wildcard_selects_nothing(aws, stack, terraform, apply_guard):
    aws.seed.instance(stack, tags={"run": "41"})
    aws.seed.key_pair("rig", tags={"run": "41"})
    apply_guard(
        security_group_ids=None,
        owner_tags=[{"run": "*"}, {"r?n": "41"}],
        also_remove=["instances", "key_pairs"],
        assume_teardown=True,
    )

    terraform.destroy()

    assert aws.calls().writes() == []


def test_a_protected_balancer_is_kept_and_named(aws, stack, terraform, apply_guard):
    apply_guard()
    protected = aws.seed.controller_balancer(stack, "network", "shop/checkout", protected=True)
    the_rest = {aws.seed.cni_interface(stack), aws.seed.classic_balancer(stack).id}

    error = terraform.destroy(expect=1).error_text

    assert "shop/checkout" in error
    assert "protection" in error
    assert protected.ids <= aws.remaining().keys()
    assert the_rest.isdisjoint(aws.remaining())
    assert aws.calls().named("ModifyLoadBalancerAttributes") == []
    assert GUARD in terraform.resources()
    assert protected.id not in terraform.report().ids(outcome="removed")
    assert protected.id in terraform.report().objects


def test_a_balancer_behind_an_endpoint_service_is_kept_and_named(
    aws, stack, terraform, apply_guard
):
    apply_guard()
    balancer = aws.seed.controller_balancer(stack, kind="network")
    service = aws.seed.endpoint_service(balancer)

    assert service in terraform.destroy(expect=1).error_text
    assert balancer.id in aws.remaining()


def test_a_karpenter_instance_needs_also_remove(aws, stack, terraform, apply_guard):
    apply_guard()
    instance = aws.seed.karpenter_instance(stack)

    error = terraform.destroy(expect=1).error_text

    for words in (instance, "CLEANUP_GUARD_ALSO_REMOVE=instances"):
        assert words in error
    assert instance in aws.remaining()


def test_a_foreign_interface_is_a_warning_that_names_its_owner(aws, stack, terraform, apply_guard):
    apply_guard()
    interface = aws.seed.lambda_interface(stack, function="thumbnails")
    terraform.plan("-destroy")

    assert "thumbnails" in terraform.apply_plan().warning_text
    assert interface in aws.remaining()


def test_everything_goes_with_a_third_of_all_calls_throttled(aws, stack, terraform, apply_guard):
    apply_guard()
    for _ in range(40):
        aws.seed.cni_interface(stack)
    for number in range(4):
        aws.seed.classic_balancer(stack, service=f"default/web-{number}")
    for number in range(4):
        aws.seed.controller_balancer(stack, name=f"default/shop-{number}")
    assert node_security_group_is_held(aws, stack)
    aws.faults.throttle(1 / 3)

    terraform.destroy()

    assert len(aws.calls().throttled()) > len(aws.calls()) / 5
    delete_network(aws, stack)
    assert aws.remaining() == {}


def test_a_hidden_auto_mode_instance_is_seen_and_left_to_eks(aws, stack, terraform, apply_guard):
    apply_guard(also_remove=["instances"], timeouts=Block(delete="12s"))
    hidden = aws.seed.auto_mode_instance(stack)

    result = terraform.destroy(expect=1)

    assert hidden in result.error_text
    assert terraform.report().objects[hidden]["verdict"] == "wait"
    assert hidden in aws.remaining()


def test_kinds_with_no_vpc_go_when_asked_and_a_neighbours_stay(aws, stack, terraform, apply_guard):
    apply_guard(also_remove=["launch_templates", "instance_profiles", "volumes"])
    seeds = (
        aws.seed.karpenter_launch_template,
        aws.seed.karpenter_instance_profile,
        aws.seed.csi_volume,
    )
    theirs = {seed(replace(stack, cluster_name="demo-2")) for seed in seeds}
    ours = {seed(stack) for seed in seeds}
    assert ours | theirs <= aws.remaining().keys()

    terraform.destroy()

    assert (ours | theirs) & aws.remaining().keys() == theirs
