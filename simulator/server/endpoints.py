"""VPC endpoints. One that was deleted stays listed, and holds nothing."""

from typing import Any

from simulator.marks import tag_list
from simulator.server import interfaces
from simulator.server.filters import tags_of
from simulator.server.world import World


def not_deleted(ec2: Any) -> list[Any]:
    return [endpoint for endpoint in ec2.vpc_end_points.values() if endpoint.state != "deleted"]


def delete(world: World, endpoint: Any) -> None:
    """One with interfaces keeps them for as long as it is `deleting`."""
    if endpoint.state in ("deleting", "deleted"):
        return
    ec2 = endpoint.ec2_backend
    if endpoint.vpc_endpoint_type == "Gateway":
        ec2.delete_vpc_endpoints([endpoint.id])
        return
    endpoint.state = "deleting"

    def end() -> None:
        endpoint.state = "deleted"
        interfaces.release(world, endpoint.id)

    world.timeline.after(world.settings.endpoint_deletion, end)


def forget_route_table(ec2: Any, table_id: str) -> None:
    for endpoint in not_deleted(ec2):
        endpoint.route_table_ids = [each for each in endpoint.route_table_ids if each != table_id]


def describe(endpoint: Any) -> dict[str, Any]:
    exists = endpoint.state != "deleted"
    return {
        "VpcEndpointId": endpoint.id,
        "CreationTimestamp": endpoint.creation_timestamp,
        "Groups": endpoint.groups if exists else [],
        "NetworkInterfaceIds": endpoint.network_interface_ids if exists else [],
        "OwnerId": endpoint.owner_id,
        "PolicyDocument": endpoint.policy_document,
        "PrivateDnsEnabled": endpoint.private_dns_enabled,
        "RequesterManaged": False,
        "RouteTableIds": endpoint.route_table_ids if exists else [],
        "ServiceName": endpoint.service_name,
        "State": endpoint.state,
        "SubnetIds": endpoint.subnet_ids if exists else [],
        "Tags": tag_list(tags_of(endpoint)),
        "VpcEndpointType": endpoint.vpc_endpoint_type,
        "VpcId": endpoint.vpc_id,
    }
