"""VPC endpoints. One that was deleted stays listed, and holds nothing."""

from typing import Any

from simulator.marks import tag_list
from simulator.server.filters import tags_of


def not_deleted(ec2: Any) -> list[Any]:
    return [endpoint for endpoint in ec2.vpc_end_points.values() if endpoint.state != "deleted"]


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
