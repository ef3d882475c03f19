"""The part that Terraform makes: VPC, subnets, gateway and security groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from simulator.control import Control
from simulator.marks import Tags, owned_by, tag_list


@dataclass(frozen=True)
class Stack:
    cluster_name: str
    vpc_id: str
    subnet_ids: Sequence[str]
    node_security_group_id: str
    internet_gateway_id: str | None = None


def tagged(resource_type: str, *tag_sets: Tags | None) -> list[dict[str, Any]]:
    """EC2's TagSpecifications."""
    tags = merged(*tag_sets)
    return [{"ResourceType": resource_type, "Tags": tag_list(tags)}] if tags else []


def merged(*tag_sets: Tags | None) -> Tags:
    return {key: value for tags in tag_sets for key, value in (tags or {}).items()}


class NetworkSeeder:
    def __init__(self, client: Callable[[str], Any], control: Control, region: str) -> None:
        self._client = client
        self._control = control
        self._region = region

    def _send(self, command: str, **arguments: Any) -> Any:
        return self._control.send(command, region=self._region, **arguments)

    @property
    def _ec2(self) -> Any:
        return self._client("ec2")

    def stack(self, cluster_name: str = "demo", tags: Tags | None = None) -> Stack:
        ec2 = self._ec2
        vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16", TagSpecifications=tagged("vpc", tags))
        vpc_id = vpc["Vpc"]["VpcId"]
        subnet_ids = [
            ec2.create_subnet(VpcId=vpc_id, CidrBlock=block, AvailabilityZone=self._region + zone)[
                "Subnet"
            ]["SubnetId"]
            for zone, block in (("a", "10.0.0.0/20"), ("b", "10.0.16.0/20"))
        ]
        gateway_id = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
        ec2.attach_internet_gateway(InternetGatewayId=gateway_id, VpcId=vpc_id)
        name = f"{cluster_name}-node"
        group_tags = merged({"Name": name}, owned_by(cluster_name), tags)
        group_id = self._group(vpc_id, name, "EKS node shared security group", group_tags)
        return Stack(cluster_name, vpc_id, subnet_ids, group_id, gateway_id)

    def security_group(self, stack: Stack, name: str, tags: Tags | None = None) -> str:
        return self._group(stack.vpc_id, name, "Managed by Terraform", tags)

    def rule(
        self, group_id: str, source_group_id: str, egress: bool = False, tags: Tags | None = None
    ) -> str:
        direction = "egress" if egress else "ingress"
        made = getattr(self._ec2, f"authorize_security_group_{direction}")(
            GroupId=group_id,
            IpPermissions=[
                {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": source_group_id}]}
            ],
            TagSpecifications=tagged("security-group-rule", tags),
        )
        return str(made["SecurityGroupRules"][0]["SecurityGroupRuleId"])

    def _group(self, vpc_id: str, name: str, description: str, tags: Tags | None) -> str:
        made = self._ec2.create_security_group(
            VpcId=vpc_id,
            GroupName=name,
            Description=description,
            TagSpecifications=tagged("security-group", tags),
        )
        return str(made["GroupId"])
