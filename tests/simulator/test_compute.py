"""Instances, instance profiles, node groups and clusters on their way out."""

from datetime import UTC, datetime, timedelta

NODE_GROUP = {"clusterName": "demo", "nodegroupName": "default"}


def instance(ec2, instance_id):
    return ec2.describe_instances(InstanceIds=[instance_id])["Reservations"][0]["Instances"][0]


def interfaces(ec2, **options):
    return ec2.describe_network_interfaces(**options)["NetworkInterfaces"]


def test_an_instance_holds_its_group_while_shutting_down(aws, ec2, stack, refused):
    node = aws.seed.instance(stack)
    [change] = ec2.terminate_instances(InstanceIds=[node])["TerminatingInstances"]
    assert change["PreviousState"]["Name"] == "running"
    assert instance(ec2, node)["State"]["Name"] == "shutting-down"
    assert instance(ec2, node)["VpcId"] == stack.vpc_id
    with refused("DependencyViolation"):
        ec2.delete_security_group(GroupId=stack.node_security_group_id)


def test_a_terminated_instance_loses_its_vpc_and_leaves_its_interfaces(aws, ec2, stack):
    aws.configure(instance_shutdown=0)
    node = aws.seed.karpenter_instance(stack)
    trunk, branch = aws.seed.trunk_interface(stack, node), aws.seed.branch_interface(stack, node)
    [associated] = interfaces(ec2, NetworkInterfaceIds=[branch])
    assert (associated["Status"], associated.get("Attachment")) == ("in-use", None)
    [attached] = interfaces(ec2, NetworkInterfaceIds=[trunk])
    assert (attached["InterfaceType"], attached["Attachment"]["InstanceId"]) == ("trunk", node)

    ec2.terminate_instances(InstanceIds=[node])
    ended = instance(ec2, node)
    assert (ended["State"]["Name"], ended.get("VpcId")) == ("terminated", None)
    assert {"Key": "karpenter.sh/nodepool", "Value": "default"} in ended["Tags"]
    in_vpc = ec2.describe_instances(Filters=[{"Name": "vpc-id", "Values": [stack.vpc_id]}])
    assert in_vpc["Reservations"] == []
    assert {each["Description"]: each["Status"] for each in interfaces(ec2)} == dict.fromkeys(
        (f"aws-K8S-{node}", "aws-k8s-trunk-eni", "aws-k8s-branch-eni"), "available"
    )
    [again] = ec2.terminate_instances(InstanceIds=[node])["TerminatingInstances"]
    assert again["CurrentState"]["Name"] == "terminated"


def test_a_protected_or_unknown_instance_fails_the_batch(aws, ec2, stack, refused):
    plain, protected = aws.seed.instance(stack), aws.seed.instance(stack, protected=True)
    found = ec2.describe_instance_attribute(InstanceId=protected, Attribute="disableApiTermination")
    assert found["DisableApiTermination"] == {"Value": True}
    with refused("OperationNotPermitted", "disableApiTermination"):
        ec2.terminate_instances(InstanceIds=[plain, protected])
    with refused("InvalidInstanceID.NotFound"):
        ec2.terminate_instances(InstanceIds=[plain, "i-0123456789abcdef0"])
    with refused("InvalidParameterCombination"):
        ec2.terminate_instances(InstanceIds=[])
    assert instance(ec2, plain)["State"]["Name"] == "running"


def test_managed_resources_are_hidden_unless_asked_for(aws, ec2, stack, refused):
    node = aws.seed.auto_mode_instance(stack)
    for describe, key in (
        (ec2.describe_instances, "Reservations"),
        (ec2.describe_network_interfaces, "NetworkInterfaces"),
        (ec2.describe_volumes, "Volumes"),
    ):
        assert describe()[key] == []
        assert len(describe(IncludeManagedResources=True)[key]) == 1
    assert instance(ec2, node)["Operator"]["Principal"] == "eks.amazonaws.com"
    with refused("UnauthorizedOperation", status=403):
        ec2.terminate_instances(InstanceIds=[node])


def test_a_profile_is_held_by_its_role_but_not_by_its_instance(aws, ec2, stack, refused):
    iam, name = aws.client("iam"), aws.seed.karpenter_instance_profile(stack)
    node = aws.seed.karpenter_instance(stack, profile=name)
    aws.seed.instance_profile("elsewhere")
    [listed] = iam.list_instance_profiles(PathPrefix="/karpenter/")["InstanceProfiles"]
    assert (listed["Roles"][0]["RoleName"], listed.get("Tags")) == (name, None)
    tags = iam.list_instance_profile_tags(InstanceProfileName=name)["Tags"]
    assert {"Key": "topology.kubernetes.io/region", "Value": aws.region} in tags
    by_profile = [{"Name": "iam-instance-profile.arn", "Values": [listed["Arn"]]}]
    [users] = ec2.describe_instances(Filters=by_profile)["Reservations"]
    assert users["Instances"][0]["InstanceId"] == node

    with refused("DeleteConflict", status=409):
        iam.delete_instance_profile(InstanceProfileName=name)
    iam.remove_role_from_instance_profile(InstanceProfileName=name, RoleName=name)
    with refused("NoSuchEntity", status=404):
        iam.remove_role_from_instance_profile(InstanceProfileName=name, RoleName=name)
    iam.delete_instance_profile(InstanceProfileName=name)
    with refused("NoSuchEntity", status=404):
        iam.get_instance_profile(InstanceProfileName=name)


def test_managed_policies_exist(aws):
    iam, role = aws.client("iam"), aws.seed.instance_profile("node")
    iam.attach_role_policy(RoleName=role, PolicyArn="arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy")
    [attached] = iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"]
    assert attached["PolicyName"] == "AmazonEKS_CNI_Policy"


def test_a_node_group_passes_through_deleting_and_holds_its_cluster(aws, ec2, stack, refused):
    eks, (_, group) = aws.client("eks"), aws.seed.live_cluster(stack)
    node = instance(ec2, group.instance_ids[0])
    assert [each["GroupId"] for each in node["SecurityGroups"]] == [stack.node_security_group_id]
    assert {"Key": "eks:cluster-name", "Value": "demo"} in node["Tags"]

    eks.delete_nodegroup(**NODE_GROUP)
    assert eks.describe_nodegroup(**NODE_GROUP)["nodegroup"]["status"] == "DELETING"
    assert eks.list_nodegroups(clusterName="demo")["nodegroups"] == ["default"]
    assert instance(ec2, node["InstanceId"])["State"]["Name"] == "shutting-down"
    with refused("ResourceInUseException", status=409):
        eks.delete_cluster(name="demo")


def test_a_leaked_interface_fails_the_deletion_of_a_group_with_remote_access(aws, ec2, stack):
    aws.configure(instance_shutdown=0, node_group_deletion=0)
    eks = aws.client("eks")
    aws.seed.cluster(stack)
    group = aws.seed.node_group(stack, remote_access=True)
    eks.delete_nodegroup(**NODE_GROUP)
    failed = eks.describe_nodegroup(**NODE_GROUP)["nodegroup"]
    assert failed["status"] == "DELETE_FAILED"
    assert failed["health"]["issues"][0]["resourceIds"] == [group.remote_access_group_id]

    [leaked] = interfaces(ec2, Filters=[{"Name": "status", "Values": ["available"]}])
    ec2.delete_network_interface(NetworkInterfaceId=leaked["NetworkInterfaceId"])
    eks.delete_nodegroup(**NODE_GROUP)
    assert not aws.remaining().keys() & {"demo/default", group.remote_access_group_id}


def test_a_cluster_passes_through_deleting(aws, stack):
    eks = aws.client("eks")
    aws.seed.cluster(stack)
    eks.delete_cluster(name="demo")
    cluster = eks.describe_cluster(name="demo")["cluster"]
    assert (cluster["status"], cluster["resourcesVpcConfig"]["vpcId"]) == ("DELETING", stack.vpc_id)
    assert eks.list_addons(clusterName="demo")["addons"] == []


def test_a_cluster_takes_its_interfaces_and_group_with_it(aws, stack, refused):
    aws.configure(cluster_deletion=0)
    eks, before = aws.client("eks"), aws.remaining()
    aws.seed.cluster(stack)
    eks.delete_cluster(name="demo")
    assert aws.remaining() == before
    with refused("ResourceNotFoundException", "No cluster found for name: demo", status=404):
        eks.describe_cluster(name="demo")
    for listing in (eks.list_nodegroups, eks.list_fargate_profiles, eks.list_addons):
        with refused("ResourceNotFoundException", status=404):
            listing(clusterName="demo")


def test_a_held_cluster_group_is_left_behind(aws, stack):
    aws.configure(cluster_deletion=0)
    group = aws.seed.cluster(stack).security_group_id
    aws.seed.cni_interface(stack, groups=[group])
    aws.client("eks").delete_cluster(name="demo")
    assert aws.remaining().keys() & {"demo", group} == {group}


def test_control_plane_interfaces_can_outlive_the_cluster(aws, ec2, stack):
    aws.configure(cluster_deletion=0, control_plane_interface_linger=3600)
    aws.seed.cluster(stack)
    aws.client("eks").delete_cluster(name="demo")
    assert "demo" not in aws.remaining()
    first, _ = interfaces(ec2)
    assert (first["Description"], first["RequesterManaged"]) == ("Amazon EKS demo", False)
    assert "InstanceId" not in first["Attachment"]
    assert first["Attachment"]["InstanceOwnerId"] != aws.account_id


def test_a_protected_cluster_stays_until_its_protection_is_lifted(aws, stack, refused):
    eks = aws.client("eks")
    aws.seed.cluster(stack, protected=True)
    assert eks.describe_cluster(name="demo")["cluster"]["deletionProtection"] is True
    with refused("InvalidRequestException", "deletion protection"):
        eks.delete_cluster(name="demo")

    eks.update_cluster_config(name="demo", deletionProtection=False)
    deleting = eks.delete_cluster(name="demo")["cluster"]
    assert (deleting["status"], deleting["deletionProtection"]) == ("DELETING", False)


def test_clusters_and_volumes_say_when_they_were_made(aws, ec2, stack):
    start = datetime.now(UTC) - timedelta(seconds=1)
    aws.seed.cluster(stack)
    aws.seed.csi_volume(stack)
    cluster = aws.client("eks").describe_cluster(name="demo")["cluster"]
    [volume] = ec2.describe_volumes()["Volumes"]
    assert start <= cluster["createdAt"] <= datetime.now(UTC)
    assert start <= volume["CreateTime"] <= datetime.now(UTC)


def test_a_creating_cluster_has_only_its_vpc_to_show(aws, stack, refused):
    before, eks = aws.remaining(), aws.client("eks")
    name = aws.seed.creating_cluster(stack)

    cluster = eks.describe_cluster(name=name)["cluster"]
    assert (cluster["status"], cluster["resourcesVpcConfig"]["vpcId"]) == ("CREATING", stack.vpc_id)
    assert "endpoint" not in cluster
    assert "clusterSecurityGroupId" not in cluster["resourcesVpcConfig"]
    assert aws.remaining() == before | {name: "cluster"}
    with refused("InvalidRequestException", "not in ACTIVE status"):
        aws.seed.node_group(stack, remote_access=True)

    aws.configure(cluster_deletion=0)
    eks.delete_cluster(name=name)
    assert aws.remaining() == before


def test_a_stopped_instance_holds_its_group_and_serves_nothing(aws, ec2, stack, refused):
    node, balancer = aws.seed.kops_instance(stack, stopped=True), aws.seed.classic_balancer(stack)
    aws.seed.instance_target(balancer, node)

    found = ec2.describe_instances(Filters=[{"Name": "vpc-id", "Values": [stack.vpc_id]}])
    [instance] = found["Reservations"][0]["Instances"]
    assert instance["State"] == {"Code": 80, "Name": "stopped"}
    assert [each["Status"] for each in instance["NetworkInterfaces"]] == ["in-use"]
    health = aws.client("elb").describe_instance_health(LoadBalancerName=balancer.name)
    assert [each["State"] for each in health["InstanceStates"]] == ["OutOfService"]
    with refused("DependencyViolation"):
        ec2.delete_security_group(GroupId=stack.node_security_group_id)
