"""Clusters, their nodes, and what Karpenter and the EBS driver make for them."""

import json
import random
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from simulator.marks import Tags, owned_by, tag_list
from simulator.seed.interfaces import InterfaceSeeder
from simulator.seed.network import Stack, merged, tagged
from simulator.settings import ACCOUNT_ID

_IMAGE_ID = "ami-0123456789abcdef0"
_TRUST_POLICY = {
    "Version": "2012-10-17",
    "Statement": [
        {
            "Effect": "Allow",
            "Principal": {"Service": "ec2.amazonaws.com"},
            "Action": "sts:AssumeRole",
        }
    ],
}


@dataclass(frozen=True)
class Cluster:
    name: str
    security_group_id: str


@dataclass(frozen=True)
class NodeGroup:
    name: str
    instance_ids: list[str]
    remote_access_group_id: str | None


def _node_class_tags(stack: Stack) -> Tags:
    return owned_by(stack.cluster_name) | {
        "eks:eks-cluster-name": stack.cluster_name,
        "karpenter.k8s.aws/ec2nodeclass": "default",
    }


def _node_pool_tags(stack: Stack) -> Tags:
    return _node_class_tags(stack) | {"karpenter.sh/nodepool": "default"}


def _kops_tags(stack: Stack, instance_group: str) -> Tags:
    return owned_by(stack.cluster_name) | {
        "KubernetesCluster": stack.cluster_name,
        "Name": f"{instance_group}.{stack.cluster_name}",
        "k8s.io/role/node": "1",
        "kops.k8s.io/instancegroup": instance_group,
    }


class NodeSeeder(InterfaceSeeder):
    def cluster(
        self,
        stack: Stack,
        tags: Tags | None = None,
        protected: bool = False,
        on_outpost: bool = False,
        remote_pod_cidrs: Sequence[str] = (),
    ) -> Cluster:
        options: dict[str, Any] = {"tags": tags} if tags else {}
        if on_outpost:
            outpost = f"arn:aws:outposts:{self._region}:{ACCOUNT_ID}:outpost/op-0123456789abcdef0"
            options["outpostConfig"] = {
                "outpostArns": [outpost],
                "controlPlaneInstanceType": "m5.large",
            }
        if remote_pod_cidrs:
            options["remoteNetworkConfig"] = {
                "remoteNodeNetworks": [{"cidrs": ["192.168.0.0/24"]}],
                "remotePodNetworks": [{"cidrs": list(remote_pod_cidrs)}],
            }
        made = self._client("eks").create_cluster(
            name=stack.cluster_name,
            roleArn=f"arn:aws:iam::{ACCOUNT_ID}:role/cluster",
            resourcesVpcConfig={"subnetIds": stack.subnet_ids},
            deletionProtection=protected,
            **options,
        )
        config = made["cluster"]["resourcesVpcConfig"]
        return Cluster(stack.cluster_name, config["clusterSecurityGroupId"])

    def creating_cluster(self, stack: Stack, tags: Tags | None = None) -> str:
        """A cluster in its first moments, when EC2 has no trace of it yet."""
        name = self.cluster(stack, tags).name
        self._send("keep_creating", name=name)
        return name

    def node_group(
        self,
        stack: Stack,
        name: str = "default",
        size: int = 1,
        remote_access: bool = False,
        tags: Tags | None = None,
    ) -> NodeGroup:
        """EKS takes a launch template or remote access, never both."""
        options: dict[str, Any] = {"tags": tags} if tags else {}
        if remote_access:
            options["remoteAccess"] = {"ec2SshKey": "operator"}
        else:
            template_id = self._launch_template(stack, f"{name}-{uuid.uuid4()}", None)
            options["launchTemplate"] = {"id": template_id}
        made = self._client("eks").create_nodegroup(
            clusterName=stack.cluster_name,
            nodegroupName=name,
            nodeRole=f"arn:aws:iam::{ACCOUNT_ID}:role/node",
            subnets=stack.subnet_ids,
            scalingConfig={"minSize": 0, "maxSize": max(size, 1), "desiredSize": size},
            **options,
        )
        resources = made["nodegroup"]["resources"]
        scaling_group = resources["autoScalingGroups"][0]["name"]
        found = self._ec2.describe_instances(
            Filters=[{"Name": "tag:aws:autoscaling:groupName", "Values": [scaling_group]}]
        )
        ids = [node["InstanceId"] for each in found["Reservations"] for node in each["Instances"]]
        return NodeGroup(name, ids, resources.get("remoteAccessSecurityGroup"))

    def failed_node_group(
        self,
        stack: Stack,
        name: str = "default",
        code: str = "AccessDenied",
        message: str = "The aws-auth ConfigMap in your cluster is invalid.",
        resource_ids: Sequence[str] = (),
        size: int = 1,
        tags: Tags | None = None,
    ) -> NodeGroup:
        made = self.node_group(stack, name, size, tags=tags)
        self._send(
            "fail_node_group",
            cluster=stack.cluster_name,
            name=name,
            code=code,
            message=message,
            resource_ids=list(resource_ids),
        )
        return made

    def fargate_profile(self, stack: Stack, name: str = "pods", tags: Tags | None = None) -> str:
        self._client("eks").create_fargate_profile(
            clusterName=stack.cluster_name,
            fargateProfileName=name,
            podExecutionRoleArn=f"arn:aws:iam::{ACCOUNT_ID}:role/pods",
            subnets=stack.subnet_ids,
            selectors=[{"namespace": "default"}],
            **({"tags": tags} if tags else {}),
        )
        return name

    def capability(
        self, stack: Stack, name: str = "ack", kind: str = "ACK", tags: Tags | None = None
    ) -> str:
        self._client("eks").create_capability(
            clusterName=stack.cluster_name,
            capabilityName=name,
            type=kind,
            roleArn=f"arn:aws:iam::{ACCOUNT_ID}:role/capability",
            deletePropagationPolicy="RETAIN",
            **({"tags": tags} if tags else {}),
        )
        return name

    def live_cluster(self, stack: Stack, tags: Tags | None = None) -> tuple[Cluster, NodeGroup]:
        return self.cluster(stack, tags), self.node_group(stack, tags=tags)

    def instance(
        self,
        stack: Stack,
        groups: Sequence[str] | None = None,
        protected: bool = False,
        profile: str | None = None,
        tags: Tags | None = None,
        stopped: bool = False,
        stop_protected: bool = False,
    ) -> str:
        made = self._ec2.run_instances(
            ImageId=_IMAGE_ID,
            MinCount=1,
            MaxCount=1,
            SubnetId=stack.subnet_ids[0],
            SecurityGroupIds=list(groups or [stack.node_security_group_id]),
            DisableApiTermination=protected,
            DisableApiStop=stop_protected,
            TagSpecifications=tagged("instance", tags) + tagged("network-interface", tags),
            **({"IamInstanceProfile": {"Name": profile}} if profile else {}),
        )
        instance_id = str(made["Instances"][0]["InstanceId"])
        if stopped:
            self._ec2.stop_instances(InstanceIds=[instance_id])
        return instance_id

    def karpenter_instance(
        self,
        stack: Stack,
        protected: bool = False,
        profile: str | None = None,
        leaks: int = 1,
        tags: Tags | None = None,
        stop_protected: bool = False,
    ) -> str:
        tags = merged(_node_pool_tags(stack), tags)
        instance_id = self.instance(
            stack, protected=protected, profile=profile, tags=tags, stop_protected=stop_protected
        )
        after_launch = {
            "aws:eks:cluster-name": stack.cluster_name,
            "karpenter.sh/nodeclaim": f"default-{instance_id[-5:]}",
        }
        self._ec2.create_tags(Resources=[instance_id], Tags=tag_list(after_launch))
        for _ in range(leaks):
            self.cni_interface(stack, instance_id, attached=True)
        return instance_id

    def karpenter_launch_template(self, stack: Stack, tags: Tags | None = None) -> str:
        name = f"karpenter.k8s.aws/{random.getrandbits(64)}"
        return self._launch_template(stack, name, merged(_node_pool_tags(stack), tags))

    def karpenter_instance_profile(self, stack: Stack, tags: Tags | None = None) -> str:
        own_tags = _node_class_tags(stack) | {"topology.kubernetes.io/region": self._region}
        return self.instance_profile(
            f"{stack.cluster_name}_{random.getrandbits(64)}",
            path=f"/karpenter/{self._region}/{stack.cluster_name}/{uuid.uuid4()}/",
            tags=merged(own_tags, tags),
        )

    def auto_mode_instance(self, stack: Stack, tags: Tags | None = None) -> str:
        own_tags = owned_by(stack.cluster_name) | {
            "eks:eks-cluster-name": stack.cluster_name,
            "eks:kubernetes-node-class-name": "default",
            "eks:kubernetes-node-pool-name": "general-purpose",
        }
        instance_id = self.instance(stack, tags=merged(own_tags, tags))
        self._send("hand_to_auto_mode", instance_id=instance_id)
        return instance_id

    def kops_instance(self, stack: Stack, stopped: bool = False, tags: Tags | None = None) -> str:
        return self.instance(stack, tags=merged(_kops_tags(stack, "nodes"), tags), stopped=stopped)

    def kops_scaling_group(
        self, stack: Stack, name: str = "nodes", tags: Tags | None = None
    ) -> str:
        """An instance group scaled to zero, which is how a kOps cluster sleeps."""
        group_name = f"{name}.{stack.cluster_name}"
        tags = merged(_kops_tags(stack, name), tags)
        template_id = self._launch_template(stack, group_name, tags, ImageId=_IMAGE_ID)
        self._client("autoscaling").create_auto_scaling_group(
            AutoScalingGroupName=group_name,
            LaunchTemplate={"LaunchTemplateId": template_id, "Version": "$Latest"},
            MinSize=0,
            MaxSize=0,
            DesiredCapacity=0,
            VPCZoneIdentifier=",".join(stack.subnet_ids),
            Tags=[{**tag, "PropagateAtLaunch": True} for tag in tag_list(tags)],
        )
        return group_name

    def instance_profile(self, name: str, path: str = "/", tags: Tags | None = None) -> str:
        iam = self._client("iam")
        iam.create_role(RoleName=name, AssumeRolePolicyDocument=json.dumps(_TRUST_POLICY))
        iam.create_instance_profile(InstanceProfileName=name, Path=path, Tags=tag_list(tags or {}))
        iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=name)
        return name

    def key_pair(self, name: str, tags: Tags | None = None) -> str:
        made = self._ec2.create_key_pair(
            KeyName=name, KeyType="ed25519", TagSpecifications=tagged("key-pair", tags)
        )
        return str(made["KeyPairId"])

    def csi_volume(self, stack: Stack, tags: Tags | None = None, failed: bool = False) -> str:
        volume_name = f"pvc-{uuid.uuid4()}"
        own_tags = owned_by(stack.cluster_name) | {
            "CSIVolumeName": volume_name,
            "KubernetesCluster": stack.cluster_name,
            "Name": f"{stack.cluster_name}-dynamic-{volume_name}",
            "ebs.csi.aws.com/cluster": "true",
            "kubernetes.io/created-for/pv/name": volume_name,
            "kubernetes.io/created-for/pvc/name": "data",
            "kubernetes.io/created-for/pvc/namespace": "default",
        }
        made = self._ec2.create_volume(
            AvailabilityZone=f"{self._region}a",
            Size=1,
            TagSpecifications=tagged("volume", own_tags, tags),
        )
        if failed:
            self._send("fail_volume", volume_id=made["VolumeId"])
        return str(made["VolumeId"])

    def _launch_template(self, stack: Stack, name: str, tags: Tags | None, **data: str) -> str:
        made = self._ec2.create_launch_template(
            LaunchTemplateName=name,
            LaunchTemplateData={"SecurityGroupIds": [stack.node_security_group_id], **data},
            TagSpecifications=tagged("launch-template", tags),
        )
        return str(made["LaunchTemplate"]["LaunchTemplateId"])
