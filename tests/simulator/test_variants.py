"""Regions, clusters and objects that are not the usual ones."""


def test_a_region_without_fargate_still_lists_node_groups(aws, stack, refused):
    eks = aws.client("eks")
    aws.seed.cluster(stack)
    aws.configure(has_fargate=False)
    with refused("AccessDeniedException", "not authorized to use this service", 403):
        eks.list_fargate_profiles(clusterName="demo")
    assert eks.list_nodegroups(clusterName="demo")["nodegroups"] == []


def test_a_local_cluster_lists_no_parts(aws, stack, refused):
    eks = aws.client("eks")
    aws.seed.cluster(stack, on_outpost=True)
    assert eks.describe_cluster(name="demo")["cluster"]["outpostConfig"]["outpostArns"]
    for listing in (eks.list_nodegroups, eks.list_fargate_profiles, eks.list_addons):
        with refused("ClientException", "not supported for local EKS clusters"):
            listing(clusterName="demo")


def test_a_hybrid_cluster_names_its_pod_networks(aws, stack):
    aws.seed.cluster(stack, remote_pod_cidrs=["172.16.0.0/16"])
    config = aws.client("eks").describe_cluster(name="demo")["cluster"]["remoteNetworkConfig"]
    assert config["remotePodNetworks"] == [{"cidrs": ["172.16.0.0/16"]}]


def test_a_fargate_profile_holds_its_cluster(aws, stack, refused):
    eks = aws.client("eks")
    aws.seed.cluster(stack)
    eks.create_fargate_profile(
        clusterName="demo",
        fargateProfileName="default",
        podExecutionRoleArn=f"arn:aws:iam::{aws.account_id}:role/pods",
        selectors=[{"namespace": "default"}],
    )
    with refused("ResourceInUseException", "Fargate", 409):
        eks.delete_cluster(name="demo")


def test_a_partition_without_managed_resources_hides_nothing(aws, ec2, stack, refused):
    aws.seed.auto_mode_instance(stack)
    aws.configure(has_managed_resources=False)
    with refused("UnknownParameter", "IncludeManagedResources"):
        ec2.describe_instances(IncludeManagedResources=True)
    assert ec2.describe_instances()["Reservations"]


def test_a_deleted_nlbs_detached_interface_is_not_the_callers(aws, ec2, stack, refused):
    aws.configure(balancer_interface_linger=0, detached_nlb_interface_linger=3600)
    balancer = aws.seed.controller_balancer(stack, kind="network")
    aws.client("elbv2").delete_load_balancer(LoadBalancerArn=balancer.id)
    on_group = {"Name": "group-id", "Values": balancer.security_group_ids[:1]}
    found = ec2.describe_network_interfaces(Filters=[on_group])["NetworkInterfaces"]
    assert [(each["Status"], "Attachment" in each) for each in found] == [("available", False)] * 2
    with refused("AuthFailure", "You do not have permission"):
        ec2.delete_network_interface(NetworkInterfaceId=balancer.interface_ids[0])


def test_a_failed_volume_is_in_the_state_error(aws, ec2, stack):
    failed, sound = aws.seed.csi_volume(stack, failed=True), aws.seed.csi_volume(stack)
    found = {each["VolumeId"]: each for each in ec2.describe_volumes()["Volumes"]}
    assert (found[failed]["State"], found[sound]["State"]) == ("error", "available")
    assert found[failed].keys() == found[sound].keys()
