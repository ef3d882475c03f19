"""EKS: clusters and node groups have their EC2 objects, and take time to go."""

import random
import uuid
from collections.abc import Iterable
from typing import Any

from moto.core.responses import ActionResult
from moto.core.utils import utcnow
from moto.ec2.models import ec2_backends
from moto.eks.responses import EKSResponse

from simulator import marks
from simulator.server import groups, instances, interfaces, paging
from simulator.server.filters import tags_of
from simulator.server.wire import AwsError
from simulator.server.world import World

_CLUSTER_GROUP_DESCRIPTION = (
    "EKS created security group applied to ENI that is attached to EKS Control Plane master "
    "nodes, as well as any managed workloads."
)
_REMOTE_ACCESS_DESCRIPTION = "Security group for all nodes in the nodeGroup to allow SSH access"


def keep_creating(world: World, ec2: Any, cluster: Any) -> None:
    """Takes a new cluster back to before EKS has made anything for it."""
    cluster.status = "CREATING"
    cluster.endpoint, cluster.identity, cluster.certificate_authority = None, None, {}
    interfaces.release(world, cluster.arn)
    groups.delete_unless_held(ec2, cluster.resources_vpc_config.pop("clusterSecurityGroupId"))


def fail_deletion(node_group: Any, code: str, message: str, resource_ids: list[str]) -> None:
    node_group.status = "DELETE_FAILED"
    issue = {"code": code, "message": message, "resourceIds": resource_ids}
    node_group.health = {"issues": [issue]}


class Eks(EKSResponse):
    def __init__(self, world: World) -> None:
        super().__init__()
        self.world = world

    @property
    def _ec2(self) -> Any:
        return ec2_backends[self.current_account][self.region]

    def _cluster(self) -> Any:
        return self.eks_backend.describe_cluster(self._get_param("name"))

    def _cluster_in_region(self) -> Any:
        cluster = self._cluster()
        if cluster.outpost_config:
            message = "This operation is not supported for local EKS clusters"
            raise AwsError("ClientException", message)
        return cluster

    def _cluster_with_compute(self) -> Any:
        cluster = self._cluster_in_region()
        if cluster.status == "DELETING" and not self.world.settings.lists_compute_while_deleting:
            raise AwsError("ClientException", f"Cluster {cluster.name} is being deleted")
        return cluster

    def _node_group(self) -> Any:
        return self.eks_backend.describe_nodegroup(
            self._get_param("name"), self._get_param("nodegroupName")
        )

    def _capabilities(self) -> dict[str, dict[str, Any]]:
        return self.world.capabilities.setdefault(self._cluster_in_region().arn, {})

    def _capability(self) -> dict[str, Any]:
        name, capabilities = self._get_param("capabilityName"), self._capabilities()
        if name not in capabilities:
            raise AwsError(
                "ResourceNotFoundException", f"No capability found for name: {name}", 404
            )
        return capabilities[name]

    def create_cluster(self) -> ActionResult:
        subnet_ids = self._get_param("resourcesVpcConfig")["subnetIds"]
        vpc_id = self._ec2.get_subnet(subnet_ids[0]).vpc_id
        result = super().create_cluster()
        cluster = self._cluster()
        cluster.deletion_protection = self._get_param("deletionProtection", False)
        cluster.outpost_config = self._get_param("outpostConfig")

        name = f"eks-cluster-sg-{cluster.name}-{random.randrange(10**8, 10**9)}"
        tags = {"Name": name, "aws:eks:cluster-name": cluster.name} | marks.owned_by(cluster.name)
        group = self._ec2.create_security_group(name, _CLUSTER_GROUP_DESCRIPTION, vpc_id, tags)
        self._ec2.authorize_security_group_ingress(
            group.id, "-1", None, None, [], source_groups=[{"GroupId": group.id}]
        )
        config = cluster.resources_vpc_config
        config.update(vpcId=vpc_id, clusterSecurityGroupId=group.id)

        group_ids = [group.id, *config.get("securityGroupIds", [])]
        self.world.interfaces_of[cluster.arn] = made = [
            interfaces.create(self._ec2, subnet_id, group_ids, f"Amazon EKS {cluster.name}")
            for subnet_id in subnet_ids[:2]
        ]
        for interface in made:
            interfaces.hand_to_service(self.world, interface, interfaces.CONTROL_PLANE)
        return result

    def update_cluster_config(self) -> ActionResult:
        if (protected := self._get_param("deletionProtection")) is not None:
            self._cluster().deletion_protection = protected
        return super().update_cluster_config()

    def delete_cluster(self) -> ActionResult:
        cluster = self._cluster()
        if cluster.deletion_protection:
            message = f"Cluster {cluster.name} cannot be deleted while deletion protection is on"
            raise AwsError("InvalidRequestException", message)
        if cluster.nodegroups or cluster.fargate_profiles:
            attached = "nodegroups" if cluster.nodegroups else "Fargate profiles"
            raise AwsError("ResourceInUseException", f"Cluster has {attached} attached", 409)
        if self.world.capabilities.get(cluster.arn):
            raise AwsError("ResourceInUseException", "Cluster has capabilities attached", 409)
        if cluster.status != "DELETING":
            cluster.status = "DELETING"
            for instance in filter(instances.is_managed, self._ec2.all_instances()):
                if tags_of(instance).get("eks:eks-cluster-name") == cluster.name:
                    instances.shut_down(self.world, instance)
            duration = self.world.settings.cluster_deletion
            self.world.timeline.after(duration, lambda: self._end_cluster(cluster))
        return ActionResult({"cluster": cluster})

    def _end_cluster(self, cluster: Any) -> None:
        self.eks_backend.delete_cluster(cluster.name)
        group_id = cluster.resources_vpc_config.get("clusterSecurityGroupId")
        if group_id is None:
            return
        # Moved aside, since a new cluster may take the name at once.
        self.world.interfaces_of[group_id] = self.world.interfaces_of.pop(cluster.arn)

        def release() -> None:
            interfaces.release(self.world, group_id)
            groups.delete_unless_held(self._ec2, group_id)

        self.world.timeline.after(self.world.settings.control_plane_interface_linger, release)

    def create_nodegroup(self) -> ActionResult:
        result = super().create_nodegroup()
        node_group, config = self._node_group(), self._cluster().resources_vpc_config
        group_ids = self._template_groups(node_group) or [config["clusterSecurityGroupId"]]

        # moto invents remote access, and a group id for it, where none was asked for.
        node_group.remote_access = self._get_param("remoteAccess")
        del node_group.resources["remoteAccessSecurityGroup"]
        if node_group.remote_access:
            group = self._ec2.create_security_group(
                f"eks-remoteAccess-{uuid.uuid4()}",
                _REMOTE_ACCESS_DESCRIPTION,
                config["vpcId"],
                dict.fromkeys(("eks", "eks:nodegroup-name"), node_group.nodegroup_name),
            )
            node_group.resources["remoteAccessSecurityGroup"] = group.id
            group_ids.append(group.id)

        subnets = node_group.subnets
        self.world.nodes_of[node_group.arn] = [
            self._launch_node(node_group, subnets[index % len(subnets)], group_ids)
            for index in range(node_group.scaling_config["desiredSize"])
        ]
        return result

    def _template_groups(self, node_group: Any) -> list[str]:
        if not node_group.launch_template:
            return []
        template = self._ec2.get_launch_template(node_group.launch_template["id"])
        version = node_group.launch_template.setdefault(
            "version", str(template.default_version_number)
        )
        data = template.get_version(version).data
        primary: dict[str, Any] = next(iter(data.get("NetworkInterfaces", [])), {})
        return list(data.get("SecurityGroupIds") or primary.get("Groups", []))

    def _launch_node(self, node_group: Any, subnet_id: str, group_ids: list[str]) -> Any:
        cluster_name = node_group.cluster_name
        tags = marks.owned_by(cluster_name) | {
            "aws:autoscaling:groupName": node_group.resources["autoScalingGroups"][0]["name"],
            "aws:eks:cluster-name": cluster_name,
            "eks:cluster-name": cluster_name,
            "eks:nodegroup-name": node_group.nodegroup_name,
            "k8s.io/cluster-autoscaler/enabled": "true",
            f"k8s.io/cluster-autoscaler/{cluster_name}": "owned",
        }
        [node] = self._ec2.run_instances(
            "ami-0123456789abcdef0",
            1,
            None,
            [],
            is_instance_type_default=True,
            region_name=self.region,
            subnet_id=subnet_id,
            security_group_ids=group_ids,
            associate_public_ip=None,
            tags={"instance": tags},
        ).instances
        instances.settle_primary_interface(node)

        # The CNI never got to mark these for deletion with the node.
        cni_tags = marks.cni_node_tags(node.id) | marks.cni_cluster_tags(cluster_name)
        for index in range(self.world.settings.leaked_interfaces_per_node):
            description = marks.cni_description(node.id)
            interface = interfaces.create(self._ec2, subnet_id, group_ids, description, cni_tags)
            node.attach_eni(interface, index + 1)
        return node

    def delete_nodegroup(self) -> ActionResult:
        node_group, settings = self._node_group(), self.world.settings
        if node_group.status != "DELETING":
            node_group.status = "DELETING"
            for node in self.world.nodes_of.pop(node_group.arn, []):
                instances.shut_down(self.world, node)
            duration = settings.instance_shutdown + settings.node_group_deletion
            self.world.timeline.after(duration, lambda: self._end_node_group(node_group))
        return ActionResult({"nodegroup": node_group})

    def _end_node_group(self, node_group: Any) -> None:
        group_id = node_group.resources.get("remoteAccessSecurityGroup")
        if group_id is None or groups.delete_unless_held(self._ec2, group_id):
            self.eks_backend.delete_nodegroup(node_group.cluster_name, node_group.nodegroup_name)
            return
        message = "DependencyViolation - resource has a dependent object"
        fail_deletion(node_group, "Ec2SecurityGroupDeletionFailure", message, [group_id])

    def create_capability(self) -> ActionResult:
        cluster, capabilities = self._cluster(), self._capabilities()
        name, kind = self._get_param("capabilityName"), self._get_param("type")
        if name in capabilities or any(each["type"] == kind for each in capabilities.values()):
            message = f"Cluster {cluster.name} already has a capability of this name or type"
            raise AwsError("ResourceInUseException", message, 409)
        in_cluster = cluster.arn.replace(":cluster/", ":capability/")
        capabilities[name] = {
            "arn": f"{in_cluster}/{kind.lower()}/{name}/{uuid.uuid4()}",
            "capabilityName": name,
            "clusterName": cluster.name,
            "createdAt": utcnow(),
            "deletePropagationPolicy": self._get_param("deletePropagationPolicy"),
            "health": {"issues": []},
            "modifiedAt": utcnow(),
            "roleArn": self._get_param("roleArn"),
            "status": "ACTIVE",
            "tags": self._get_param("tags", {}),
            "type": kind,
            "version": "1.0.0-eks-1",
        }
        return ActionResult({"capability": capabilities[name]})

    def describe_capability(self) -> ActionResult:
        return ActionResult({"capability": self._capability()})

    def delete_capability(self) -> ActionResult:
        capability, capabilities = self._capability(), self._capabilities()
        if capability["status"] != "DELETING":
            capability["status"] = "DELETING"

            def end() -> None:
                del capabilities[capability["capabilityName"]]

            self.world.timeline.after(self.world.settings.capability_deletion, end)
        return ActionResult({"capability": capability})

    def list_capabilities(self) -> ActionResult:
        capabilities = self._capabilities()
        names, token = self._names_in_page(capabilities)
        found = [capabilities[name] for name in names]
        return ActionResult({"capabilities": found, "nextToken": token})

    def list_clusters(self) -> ActionResult:
        if any(value != "all" for value in self.querystring.get("include", []) if value):
            raise AwsError("InvalidParameterException", "The only value of include is 'all'.")
        return self._page("clusters", self.eks_backend.clusters)

    def list_nodegroups(self) -> ActionResult:
        return self._page("nodegroups", self._cluster_with_compute().nodegroups)

    def list_fargate_profiles(self) -> ActionResult:
        if not self.world.settings.has_fargate:
            message = f"Account {self.current_account} is not authorized to use this service"
            raise AwsError("AccessDeniedException", message, 403)
        return self._page("fargateProfileNames", self._cluster_with_compute().fargate_profiles)

    def list_addons(self) -> ActionResult:
        self._cluster_in_region()
        return self._page("addons", [])

    def describe_addon(self) -> ActionResult:
        name, cluster = self._get_param("addonName"), self._cluster()
        message = f"No addon: {name} found in cluster: {cluster.name}"
        raise AwsError("ResourceNotFoundException", message, 404)

    def _page(self, result_key: str, names: Iterable[str]) -> ActionResult:
        found, token = self._names_in_page(names)
        return ActionResult({result_key: found, "nextToken": token})

    def _names_in_page(self, names: Iterable[str]) -> tuple[list[str], str | None]:
        invalid = "InvalidParameterException"
        size = paging.checked_size(self._get_int_param("maxResults"), range(1, 101), invalid)
        token = self._get_param("nextToken")
        return paging.page(self.world.settings, names, str, size, token, invalid)
