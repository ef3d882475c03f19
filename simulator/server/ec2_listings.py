"""EC2's listings, with AWS's rules for ids, filters, hidden resources and pages."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from operator import attrgetter, itemgetter
from typing import Any

from moto.core.responses import ActionResult
from moto.ec2.responses import EC2Response
from moto.utilities.utils import get_partition

from simulator.marks import tag_list
from simulator.server import endpoints, filters, groups, instances, interfaces, nat_gateways, paging
from simulator.server.ec2_xml import PlainResult
from simulator.server.filters import Attribute
from simulator.server.wire import AwsError
from simulator.server.world import World
from simulator.settings import ENABLED_REGIONS


@dataclass(frozen=True)
class Kind:
    """How one action lists. `filters` has those of AWS's that are simulated, besides tags."""

    ids_parameter: str | None
    not_found_code: str
    filters: Mapping[str, Attribute]
    page_sizes: range = range(5, 1001)
    names_parameter: str | None = None
    name: Callable[[Any], str] = attrgetter("name")
    filters_parameter: str = "Filters"


def _fields(**fields: str) -> dict[str, Attribute]:
    return {name.replace("_", "-"): attrgetter(field) for name, field in fields.items()}


def _while_placed(read: Attribute) -> Attribute:
    return lambda instance: None if instance.state == "terminated" else read(instance)


_VPCS = Kind(
    "VpcIds",
    "InvalidVpcID.NotFound",
    _fields(vpc_id="id", cidr="cidr_block", state="state")
    | dict.fromkeys(("is-default", "isDefault"), lambda vpc: str(vpc.is_default).lower()),
)
_SUBNETS = Kind(
    "SubnetIds",
    "InvalidSubnetID.NotFound",
    _fields(subnet_id="id", vpc_id="vpc_id", cidr_block="cidr_block", state="state")
    | _fields(availability_zone="availability_zone"),
)
_ROUTE_TABLES = Kind(
    "RouteTableIds",
    "InvalidRouteTableID.NotFound",
    _fields(route_table_id="id", vpc_id="vpc_id")
    | {
        "association.main": lambda table: str(table.main_association_id is not None).lower(),
        "association.subnet-id": lambda table: list(table._associations.values()),
        "association.route-table-association-id": lambda table: [
            each for each in (*table._associations, table.main_association_id) if each
        ],
    },
    page_sizes=range(5, 101),
)
_GATEWAYS = Kind(
    "InternetGatewayIds",
    "InvalidInternetGatewayID.NotFound",
    _fields(internet_gateway_id="id")
    | {"attachment.vpc-id": lambda gateway: gateway.vpc.id if gateway.vpc else None},
)
_NAT_GATEWAYS = Kind(
    "NatGatewayIds",
    "NatGatewayNotFound",
    _fields(nat_gateway_id="id", vpc_id="vpc_id", subnet_id="subnet_id", state="state"),
    filters_parameter="Filter",
)
_ADDRESSES = Kind(
    "AllocationIds",
    "InvalidAllocationID.NotFound",
    _fields(allocation_id="id", association_id="association_id", public_ip="public_ip")
    | _fields(private_ip_address="private_ip_address", domain="domain")
    | {
        "instance-id": lambda address: address.instance_id or None,
        "network-interface-id": lambda address: address.network_interface_id or None,
    },
    names_parameter="PublicIps",
    name=attrgetter("public_ip"),
)
_NETWORK_ACLS = Kind(
    "NetworkAclIds",
    "InvalidNetworkAclID.NotFound",
    _fields(network_acl_id="id", vpc_id="vpc_id", owner_id="owner_id")
    | {
        "default": lambda acl: str(acl.default).lower(),
        "association.association-id": lambda acl: [each.id for each in acl.associations],
        "association.network-acl-id": lambda acl: [acl.id for _ in acl.associations],
        "association.subnet-id": lambda acl: [each.subnet_id for each in acl.associations],
    },
)
_EGRESS_ONLY_GATEWAYS = Kind(
    "EgressOnlyInternetGatewayIds",
    "InvalidEgressOnlyInternetGatewayId.NotFound",
    {},
    page_sizes=range(5, 256),
)
_CARRIER_GATEWAYS = Kind(
    "CarrierGatewayIds",
    "InvalidCarrierGatewayID.NotFound",
    _fields(carrier_gateway_id="id", vpc_id="vpc_id", state="state", owner_id="owner_id"),
)
_VPN_GATEWAYS = Kind(
    "VpnGatewayIds",
    "InvalidVpnGatewayID.NotFound",
    _fields(vpn_gateway_id="id", state="state", type="type")
    | {
        "attachment.state": lambda gateway: [each.state for each in gateway.vpc_attachments],
        "attachment.vpc-id": lambda gateway: [each.vpc_id for each in gateway.vpc_attachments],
    },
)
_PEERINGS = Kind(
    "VpcPeeringConnectionIds",
    "InvalidVpcPeeringConnectionID.NotFound",
    _fields(vpc_peering_connection_id="id")
    | _fields(status_code="_status.code", status_message="_status.message")
    | {
        f"{side}-vpc-info.{name}": attrgetter(f"{vpc}.{field}")
        for side, vpc in (("requester", "vpc"), ("accepter", "peer_vpc"))
        for name, field in (
            ("vpc-id", "id"),
            ("owner-id", "owner_id"),
            ("cidr-block", "cidr_block"),
        )
    },
)
_GROUP_ASSOCIATIONS = Kind(
    None,
    "",
    _fields(group_id="group_id", vpc_id="vpc_id", state="state")
    | _fields(group_owner_id="owner_id", vpc_owner_id="owner_id"),
)
_INTERFACES = Kind(
    "NetworkInterfaceIds",
    "InvalidNetworkInterfaceID.NotFound",
    _fields(network_interface_id="id", vpc_id="vpc_id", subnet_id="subnet_id", status="status")
    | _fields(description="description", interface_type="interface_type", owner_id="owner_id")
    | _fields(requester_id="requester_id", private_ip_address="private_ip_address")
    | {
        "group-id": lambda each: [group.id for group in interfaces.groups_of(each)],
        "attachment.attachment-id": attrgetter("attachment_id"),
        "attachment.instance-id": lambda each: each.instance.id if each.instance else None,
        "addresses.private-ip-address": lambda each: [
            address["PrivateIpAddress"] for address in each.private_ip_addresses
        ],
    },
)
_INSTANCES = Kind(
    "InstanceIds",
    "InvalidInstanceID.NotFound",
    _fields(instance_id="id", instance_state_name="state", key_name="key_name")
    | {
        "vpc-id": _while_placed(attrgetter("vpc_id")),
        "subnet-id": _while_placed(attrgetter("subnet_id")),
        "private-ip-address": _while_placed(attrgetter("private_ip")),
        "instance.group-id": _while_placed(lambda each: [g.id for g in each.security_groups]),
        "iam-instance-profile.arn": _while_placed(
            lambda each: (each.iam_instance_profile or {}).get("Arn")
        ),
    },
)
_GROUPS = Kind(
    "GroupIds",
    "InvalidGroup.NotFound",
    _fields(group_id="id", group_name="name", vpc_id="vpc_id")
    | _fields(description="description", owner_id="owner_id")
    | {
        "ip-permission.group-id": lambda group: groups.named_by(group.ingress_rules),
        "egress.ip-permission.group-id": lambda group: groups.named_by(group.egress_rules),
    },
    names_parameter="GroupNames",
)
_RULES = Kind(
    "SecurityGroupRuleIds",
    "InvalidSecurityGroupRuleId.NotFound",
    _fields(security_group_rule_id="id", group_id="group_id"),
)
_TEMPLATES = Kind(
    "LaunchTemplateIds",
    "InvalidLaunchTemplateId.NotFound",
    _fields(launch_template_name="name"),
    page_sizes=range(1, 201),
)
_VOLUMES = Kind(
    "VolumeIds",
    "InvalidVolume.NotFound",
    _fields(volume_id="id", status="status")
    | {"attachment.instance-id": lambda each: each.attachment and each.attachment.instance.id},
)
_KEY_PAIRS = Kind(
    "KeyPairIds",
    "InvalidKeyPair.NotFound",
    _fields(key_pair_id="id", key_name="key_name"),
    names_parameter="KeyNames",
    name=attrgetter("key_name"),
)
_ENDPOINTS = Kind(
    "VpcEndpointIds",
    "InvalidVpcEndpointId.NotFound",
    _fields(vpc_endpoint_id="id", vpc_id="vpc_id", service_name="service_name")
    | _fields(vpc_endpoint_state="state", vpc_endpoint_type="vpc_endpoint_type"),
    page_sizes=range(1, 1001),
)
_ENDPOINT_SERVICES = Kind(
    "ServiceIds",
    "InvalidVpcEndpointServiceId.NotFound",
    _fields(service_id="id", service_name="service_name", service_state="service_state"),
)
_REGION_FILTERS = {
    "endpoint": itemgetter("Endpoint"),
    "opt-in-status": itemgetter("OptInStatus"),
    "region-name": itemgetter("RegionName"),
}


class _FailedVolume:
    """moto works a volume's state out from its attachment alone."""

    state = status = "error"

    def __init__(self, volume: Any) -> None:
        self._volume = volume

    def __getattr__(self, name: str) -> Any:
        return getattr(self._volume, name)


class Ec2Listings(EC2Response):
    def __init__(self, world: World) -> None:
        super().__init__()
        self.world = world

    def describe_regions(self) -> ActionResult:
        self.error_on_dryrun()
        names = self._get_param("RegionNames")
        if not names and not self._get_param("AllRegions"):
            names = ENABLED_REGIONS
        described = [
            {
                "RegionName": region.name,
                "Endpoint": region.endpoint,
                "OptInStatus": (
                    "opt-in-not-required" if region.name in ENABLED_REGIONS else "not-opted-in"
                ),
            }
            for region in self.ec2_backend.describe_regions(names)
            if get_partition(region.name) == self.partition
        ]
        found = filters.select(described, self._get_param("Filters", []), _REGION_FILTERS)
        return PlainResult({"Regions": found})

    def describe_vpcs(self) -> ActionResult:
        found, token = self._list(_VPCS, self.ec2_backend.vpcs.values())
        return ActionResult({"Vpcs": found, "NextToken": token})

    def describe_subnets(self) -> ActionResult:
        found, token = self._list(_SUBNETS, self.ec2_backend.describe_subnets())
        return ActionResult({"Subnets": found, "NextToken": token})

    def describe_route_tables(self) -> ActionResult:
        found, token = self._list(_ROUTE_TABLES, self.ec2_backend.route_tables.values())
        return ActionResult({"RouteTables": found, "NextToken": token})

    def describe_internet_gateways(self) -> ActionResult:
        found, token = self._list(_GATEWAYS, self.ec2_backend.internet_gateways.values())
        return ActionResult({"InternetGateways": found, "NextToken": token})

    def describe_nat_gateways(self) -> ActionResult:
        found, token = self._list(_NAT_GATEWAYS, self.ec2_backend.nat_gateways.values())
        described = [nat_gateways.describe(gateway) for gateway in found]
        return PlainResult({"NatGateways": described, "NextToken": token})

    def describe_addresses(self) -> ActionResult:
        """moto gives a free address an empty interface id, where AWS gives none."""
        found, _ = self._list(_ADDRESSES, self.ec2_backend.addresses)
        described = [
            {
                "AllocationId": address.allocation_id,
                "AssociationId": address.association_id,
                "Domain": address.domain,
                "InstanceId": address.instance_id or None,
                "NetworkBorderGroup": self.region,
                "NetworkInterfaceId": address.network_interface_id or None,
                "NetworkInterfaceOwnerId": address.network_interface_owner_id,
                "PrivateIpAddress": address.private_ip_address,
                "PublicIp": address.public_ip,
                "PublicIpv4Pool": "amazon",
                "Tags": tag_list(filters.tags_of(address)) or None,
            }
            for address in found
        ]
        return PlainResult({"Addresses": described})

    def describe_network_acls(self) -> ActionResult:
        found, token = self._list(_NETWORK_ACLS, self.ec2_backend.network_acls.values())
        return ActionResult({"NetworkAcls": found, "NextToken": token})

    def describe_egress_only_internet_gateways(self) -> ActionResult:
        gateways = self.ec2_backend.egress_only_internet_gateways.values()
        found, token = self._list(_EGRESS_ONLY_GATEWAYS, gateways)
        return ActionResult({"EgressOnlyInternetGateways": found, "NextToken": token})

    def describe_carrier_gateways(self) -> ActionResult:
        found, token = self._list(_CARRIER_GATEWAYS, self.ec2_backend.carrier_gateways.values())
        return ActionResult({"CarrierGateways": found, "NextToken": token})

    def describe_vpn_gateways(self) -> ActionResult:
        found, _ = self._list(_VPN_GATEWAYS, self.ec2_backend.vpn_gateways.values())
        return ActionResult({"VpnGateways": found})

    def describe_vpc_peering_connections(self) -> ActionResult:
        found, token = self._list(_PEERINGS, self.ec2_backend.vpc_pcxs.values())
        return ActionResult({"VpcPeeringConnections": found, "NextToken": token})

    def describe_security_group_vpc_associations(self) -> ActionResult:
        found, token = self._list(_GROUP_ASSOCIATIONS, groups.every_association(self.ec2_backend))
        described = [groups.describe_association(each) for each in found]
        return PlainResult({"SecurityGroupVpcAssociations": described, "NextToken": token})

    def describe_network_interfaces(self) -> ActionResult:
        found, token = self._list(_INTERFACES, self.ec2_backend.enis.values())
        described = [interfaces.describe(self.world, interface) for interface in found]
        return PlainResult({"NetworkInterfaces": described, "NextToken": token})

    def describe_instances(self) -> ActionResult:
        found, token = self._list(_INSTANCES, self.ec2_backend.all_instances())
        reservations = [
            {"ReservationId": each.id, "OwnerId": each.owner_id, "Instances": shown}
            for each in self.ec2_backend.reservations.values()
            if (shown := [instances.describe(one) for one in each.instances if one in found])
        ]
        return ActionResult({"Reservations": reservations, "NextToken": token})

    def describe_security_groups(self) -> ActionResult:
        found, token = self._list(_GROUPS, groups.every(self.ec2_backend))
        described = [groups.describe(group) for group in found]
        return PlainResult({"SecurityGroups": described, "NextToken": token})

    def describe_security_group_rules(self) -> ActionResult:
        found, token = self._list(_RULES, groups.every_rule(self.ec2_backend))
        described = [groups.describe_rule(rule) for rule in found]
        return PlainResult({"SecurityGroupRules": described, "NextToken": token})

    def describe_launch_templates(self) -> ActionResult:
        names = self._get_param("LaunchTemplateNames")
        found, token = self._list(_TEMPLATES, self.ec2_backend.describe_launch_templates(names))
        described = [
            {
                "LaunchTemplateId": template.id,
                "LaunchTemplateName": template.name,
                "CreateTime": template.create_time,
                "DefaultVersionNumber": template.default_version_number,
                "LatestVersionNumber": template.latest_version_number,
                "Tags": tag_list(filters.tags_of(template)),
            }
            for template in found
        ]
        return PlainResult({"LaunchTemplates": described, "NextToken": token})

    def describe_volumes(self) -> ActionResult:
        volumes = [
            _FailedVolume(volume) if volume.id in self.world.failed_volumes else volume
            for volume in self.ec2_backend.volumes.values()
        ]
        found, token = self._list(_VOLUMES, volumes)
        return ActionResult({"Volumes": found, "NextToken": token})

    def describe_key_pairs(self) -> ActionResult:
        found, _ = self._list(_KEY_PAIRS, self.ec2_backend.key_pairs.values())
        return ActionResult({"KeyPairs": found})

    def describe_vpc_endpoints(self) -> ActionResult:
        """Unlike the other listings, it cuts a page size that is too large, and does not refuse."""
        if size := self._get_param("MaxResults"):
            self.params["MaxResults"] = min(size, _ENDPOINTS.page_sizes[-1])
        found, token = self._list(_ENDPOINTS, self.ec2_backend.vpc_end_points.values())
        described = [endpoints.describe(endpoint) for endpoint in found]
        return PlainResult({"VpcEndpoints": described, "NextToken": token})

    def describe_vpc_endpoint_service_configurations(self) -> ActionResult:
        found, token = self._list(_ENDPOINT_SERVICES, self.ec2_backend.configurations.values())
        return ActionResult({"ServiceConfigurations": found, "NextToken": token})

    def _list(self, kind: Kind, items: Iterable[Any]) -> tuple[list[Any], str | None]:
        self.error_on_dryrun()
        asks_for_managed = self.querystring.get("IncludeManagedResources")
        has_managed = self.world.settings.has_managed_resources
        if asks_for_managed and not has_managed:
            message = "The parameter IncludeManagedResources is not recognized"
            raise AwsError("UnknownParameter", message)
        items = [item for item in items if self._has_propagated(item.id)]
        ids = kind.ids_parameter and self._get_param(kind.ids_parameter)
        size = self._get_param("MaxResults")
        if ids and size is not None:
            message = f"The parameter {kind.ids_parameter} cannot be used with MaxResults"
            raise AwsError("InvalidParameterCombination", message)

        if ids:
            items = pick(items, attrgetter("id"), ids, kind.not_found_code)
        elif has_managed and asks_for_managed != ["true"]:
            items = [item for item in items if not instances.is_managed(item)]
        if kind.names_parameter and (names := self._get_param(kind.names_parameter)):
            items = pick(items, kind.name, names, kind.not_found_code)
        found = filters.select(items, self._get_param(kind.filters_parameter, []), kind.filters)

        token = self._get_param("NextToken")
        if size is None and token is None:
            return found, None
        size = paging.checked_size(size, kind.page_sizes, "InvalidParameterValue")
        settings = self.world.settings
        return paging.page(settings, found, attrgetter("id"), size, token, "InvalidPaginationToken")

    def _has_propagated(self, object_id: str) -> bool:
        unlisted = self.world.unlisted
        if object_id in unlisted:
            self.world.timeline.after(unlisted[object_id], partial(_forget, unlisted, object_id))
        return object_id not in unlisted


def _forget(unlisted: dict[str, float], object_id: str) -> None:
    unlisted.pop(object_id, None)


def pick(
    items: Iterable[Any], key: Callable[[Any], str], wanted: list[str], not_found_code: str
) -> list[Any]:
    """The wanted items. One that is missing fails the whole call."""
    picked = [item for item in items if key(item) in wanted]
    if missing := sorted(set(wanted) - set(map(key, picked))):
        raise AwsError(not_found_code, f"The ID '{', '.join(missing)}' does not exist")
    return picked
