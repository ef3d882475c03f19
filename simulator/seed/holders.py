"""What is made in a network by hand or by another tool, and holds it."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from simulator.marks import Tags, tag_list
from simulator.seed.network import NetworkSeeder, Stack, tagged
from simulator.settings import ACCOUNT_ID


@dataclass(frozen=True)
class Holder:
    """An object that holds subnets, and perhaps groups, through interfaces."""

    id: str
    interface_ids: list[str]


@dataclass(frozen=True)
class MountTarget(Holder):
    file_system_id: str


class HolderSeeder(NetworkSeeder):
    def route_table(
        self, stack: Stack, subnet_id: str | None = None, tags: Tags | None = None
    ) -> str:
        made = self._ec2.create_route_table(
            VpcId=stack.vpc_id, TagSpecifications=tagged("route-table", tags)
        )
        table_id = str(made["RouteTable"]["RouteTableId"])
        if subnet_id:
            self._ec2.associate_route_table(RouteTableId=table_id, SubnetId=subnet_id)
        return table_id

    def network_acl(
        self, stack: Stack, subnet_id: str | None = None, tags: Tags | None = None
    ) -> str:
        made = self._ec2.create_network_acl(
            VpcId=stack.vpc_id, TagSpecifications=tagged("network-acl", tags)
        )
        acl_id = str(made["NetworkAcl"]["NetworkAclId"])
        if subnet_id:
            [former] = self._ec2.describe_network_acls(
                Filters=[{"Name": "association.subnet-id", "Values": [subnet_id]}]
            )["NetworkAcls"]
            [link] = (each for each in former["Associations"] if each["SubnetId"] == subnet_id)
            self._ec2.replace_network_acl_association(
                AssociationId=link["NetworkAclAssociationId"], NetworkAclId=acl_id
            )
        return acl_id

    def egress_only_gateway(self, stack: Stack, tags: Tags | None = None) -> str:
        made = self._ec2.create_egress_only_internet_gateway(
            VpcId=stack.vpc_id, TagSpecifications=tagged("egress-only-internet-gateway", tags)
        )
        return str(made["EgressOnlyInternetGateway"]["EgressOnlyInternetGatewayId"])

    def carrier_gateway(self, stack: Stack, tags: Tags | None = None) -> str:
        made = self._ec2.create_carrier_gateway(
            VpcId=stack.vpc_id, TagSpecifications=tagged("carrier-gateway", tags)
        )
        return str(made["CarrierGateway"]["CarrierGatewayId"])

    def vpn_gateway(self, stack: Stack, tags: Tags | None = None) -> str:
        made = self._ec2.create_vpn_gateway(
            Type="ipsec.1", AmazonSideAsn=64512, TagSpecifications=tagged("vpn-gateway", tags)
        )
        gateway_id = str(made["VpnGateway"]["VpnGatewayId"])
        self._ec2.attach_vpn_gateway(VpnGatewayId=gateway_id, VpcId=stack.vpc_id)
        return gateway_id

    def peering(
        self, stack: Stack, active: bool = False, outgoing: bool = False, tags: Tags | None = None
    ) -> str:
        return str(
            self._send(
                "peer", vpc_id=stack.vpc_id, active=active, outgoing=outgoing, tags=tags or {}
            )
        )

    def group_association(self, group_id: str, vpc_id: str) -> str:
        self._ec2.associate_security_group_vpc(GroupId=group_id, VpcId=vpc_id)
        return f"{group_id}/{vpc_id}"

    def elastic_ip(self, tags: Tags | None = None) -> str:
        made = self._ec2.allocate_address(
            Domain="vpc", TagSpecifications=tagged("elastic-ip", tags)
        )
        return str(made["AllocationId"])

    def nat_gateway(
        self, stack: Stack, tags: Tags | None = None, allocation_id: str | None = None
    ) -> Holder:
        kind = {"AllocationId": allocation_id} if allocation_id else {"ConnectivityType": "private"}
        made = self._ec2.create_nat_gateway(
            SubnetId=stack.subnet_ids[0], TagSpecifications=tagged("natgateway", tags), **kind
        )
        return self._holder(made["NatGateway"]["NatGatewayId"])

    def transit_attachment(self, stack: Stack, tags: Tags | None = None) -> Holder:
        gateway = self._ec2.create_transit_gateway()["TransitGateway"]
        made = self._ec2.create_transit_gateway_vpc_attachment(
            TransitGatewayId=gateway["TransitGatewayId"],
            VpcId=stack.vpc_id,
            SubnetIds=list(stack.subnet_ids),
            TagSpecifications=tagged("transit-gateway-attachment", tags),
        )
        return self._holder(made["TransitGatewayVpcAttachment"]["TransitGatewayAttachmentId"])

    def mount_target(
        self, stack: Stack, groups: Sequence[str] | None = None, tags: Tags | None = None
    ) -> MountTarget:
        efs = self._client("efs")
        file_system_id = efs.create_file_system(Tags=tag_list(tags or {}))["FileSystemId"]
        made = efs.create_mount_target(
            FileSystemId=file_system_id,
            SubnetId=stack.subnet_ids[0],
            SecurityGroups=list(groups or [stack.node_security_group_id]),
        )
        return MountTarget(made["MountTargetId"], [made["NetworkInterfaceId"]], file_system_id)

    def resolver_endpoint(
        self, stack: Stack, groups: Sequence[str] | None = None, tags: Tags | None = None
    ) -> Holder:
        made = self._client("route53resolver").create_resolver_endpoint(
            CreatorRequestId=str(uuid.uuid4()),
            Name="inbound",
            Direction="INBOUND",
            SecurityGroupIds=list(groups or [stack.node_security_group_id]),
            IpAddresses=[{"SubnetId": subnet_id} for subnet_id in stack.subnet_ids],
            Tags=tag_list(tags or {}),
        )
        return self._holder(made["ResolverEndpoint"]["Id"])

    def database(self, stack: Stack, name: str = "orders", tags: Tags | None = None) -> Holder:
        rds = self._client("rds")
        rds.create_db_subnet_group(
            DBSubnetGroupName=name, DBSubnetGroupDescription=name, SubnetIds=stack.subnet_ids
        )
        others = self._interfaces_described("RDSNetworkInterface")
        rds.create_db_instance(
            DBInstanceIdentifier=name,
            DBInstanceClass="db.t4g.micro",
            Engine="postgres",
            DBSubnetGroupName=name,
            Tags=tag_list(tags or {}),
        )
        every = self._interfaces_described("RDSNetworkInterface")
        return Holder(name, [each for each in every if each not in others])

    def firewall_endpoint(self, stack: Stack, tags: Tags | None = None) -> Holder:
        """Network Firewall's endpoint, without the firewall."""
        firewall = f"arn:aws:network-firewall:{self._region}:{ACCOUNT_ID}:firewall/egress"
        own_tags = {"AWSNetworkFirewallManaged": "true", "Firewall": firewall}
        made = self._ec2.create_vpc_endpoint(
            VpcId=stack.vpc_id,
            VpcEndpointType="GatewayLoadBalancer",
            ServiceName=f"com.amazonaws.vpce.{self._region}.vpce-svc-0123456789abcdef0",
            SubnetIds=[stack.subnet_ids[0]],
            TagSpecifications=tagged("vpc-endpoint", own_tags, tags),
        )
        return self._holder(made["VpcEndpoint"]["VpcEndpointId"])

    def _holder(self, holder_id: str) -> Holder:
        return Holder(holder_id, self._interfaces_described(f"*{holder_id}*"))

    def _interfaces_described(self, pattern: str) -> list[str]:
        found = self._ec2.describe_network_interfaces(
            Filters=[{"Name": "description", "Values": [pattern]}]
        )
        return [each["NetworkInterfaceId"] for each in found["NetworkInterfaces"]]
