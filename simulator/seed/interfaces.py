"""Interfaces of the VPC CNI, the VPC resource controller, EC2 and Lambda."""

import secrets
import uuid
from collections.abc import Sequence
from typing import Literal

from simulator.marks import Tags, cni_cluster_tags, cni_description, cni_node_tags, owned_by
from simulator.seed.network import NetworkSeeder, Stack, merged, tagged

_BRANCH_DESCRIPTION = "aws-k8s-branch-eni"


def _unknown_id(prefix: str) -> str:
    return f"{prefix}-0{secrets.token_hex(8)}"


def _resource_controller_tags(stack: Stack, instance_id: str | None) -> Tags:
    return owned_by(stack.cluster_name) | {
        "eks:eni:owner": "eks-vpc-resource-controller",
        "node.k8s.amazonaws.com/instance_id": instance_id or _unknown_id("i"),
    }


def _branch_tags(stack: Stack, instance_id: str | None) -> Tags:
    return _resource_controller_tags(stack, instance_id) | {
        "vpcresources.k8s.aws/vlan-id": "1",
        "vpcresources.k8s.aws/trunk-eni-id": _unknown_id("eni"),
    }


class InterfaceSeeder(NetworkSeeder):
    def cni_interface(
        self,
        stack: Stack,
        instance_id: str | None = None,
        groups: Sequence[str] | None = None,
        subnet_id: str | None = None,
        marks: Literal["all", "no_cluster", "none"] = "all",
        age: float = 3600,
        attached: bool = False,
        tags: Tags | None = None,
    ) -> str:
        node_id = instance_id or _unknown_id("i")
        own_tags = {
            "all": cni_node_tags(node_id, age) | cni_cluster_tags(stack.cluster_name),
            "no_cluster": cni_node_tags(node_id, age),
            "none": {},
        }[marks]
        interface_id = self._interface(
            stack, cni_description(node_id), merged(own_tags, tags), groups, subnet_id
        )
        if attached:
            self._attach(interface_id, node_id)
        return interface_id

    def primary_interface(self, stack: Stack, tags: Tags | None = None) -> str:
        return self._interface(stack, "", tags)

    def trunk_interface(
        self, stack: Stack, instance_id: str | None = None, tags: Tags | None = None
    ) -> str:
        tags = merged(_resource_controller_tags(stack, instance_id), tags)
        interface_id = self._interface(stack, "aws-k8s-trunk-eni", tags, InterfaceType="trunk")
        if instance_id:
            self._attach(interface_id, instance_id)
        return interface_id

    def branch_interface(
        self, stack: Stack, instance_id: str | None = None, tags: Tags | None = None
    ) -> str:
        tags = merged(_branch_tags(stack, instance_id), tags)
        interface_id = self._interface(stack, _BRANCH_DESCRIPTION, tags, InterfaceType="branch")
        if instance_id:
            self._send("associate_branch", interface_id=interface_id, instance_id=instance_id)
        return interface_id

    def pod_addresses(self, stack: Stack, instance_id: str, count: int) -> list[str]:
        """Makes their branch interfaces in one command, since there may be thousands."""
        addresses = self._send(
            "add_branches",
            instance_id=instance_id,
            group_id=stack.node_security_group_id,
            description=_BRANCH_DESCRIPTION,
            tags=_branch_tags(stack, instance_id),
            count=count,
        )
        return list(addresses)

    def lambda_interface(
        self, stack: Stack, function: str = "thumbnails", tags: Tags | None = None
    ) -> str:
        interface_id = self._interface(stack, f"AWS Lambda VPC ENI-{function}-{uuid.uuid4()}", tags)
        self._send("hand_to_lambda", interface_id=interface_id)
        return interface_id

    def service_interface(
        self,
        stack: Stack,
        description: str,
        interface_type: str = "interface",
        groups: Sequence[str] | None = None,
        tags: Tags | None = None,
    ) -> str:
        """For a service that is not simulated, so nothing ever removes it."""
        interface_id = self._interface(stack, description, tags, groups)
        self._send(
            "hand_to_service",
            interface_id=interface_id,
            interface_type=interface_type,
            has_groups=groups is None or bool(groups),
        )
        return interface_id

    def _interface(
        self,
        stack: Stack,
        description: str,
        tags: Tags | None,
        groups: Sequence[str] | None = None,
        subnet_id: str | None = None,
        **options: str,
    ) -> str:
        made = self._ec2.create_network_interface(
            SubnetId=subnet_id or stack.subnet_ids[0],
            Groups=list(groups or [stack.node_security_group_id]),
            Description=description,
            TagSpecifications=tagged("network-interface", tags),
            **options,
        )
        return str(made["NetworkInterface"]["NetworkInterfaceId"])

    def _attach(self, interface_id: str, instance_id: str) -> None:
        attached = self._ec2.describe_network_interfaces(
            Filters=[{"Name": "attachment.instance-id", "Values": [instance_id]}]
        )
        self._ec2.attach_network_interface(
            NetworkInterfaceId=interface_id,
            InstanceId=instance_id,
            DeviceIndex=len(attached["NetworkInterfaces"]),
        )
