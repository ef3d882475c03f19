"""NAT gateways. One that was deleted stays listed, with the addresses that it had."""

from typing import Any

from moto.core.utils import utcnow

from simulator.marks import tag_list
from simulator.server import interfaces
from simulator.server.filters import tags_of
from simulator.server.world import World


def describe(gateway: Any) -> dict[str, Any]:
    return {
        "NatGatewayId": gateway.id,
        "ConnectivityType": gateway.connectivity_type,
        "CreateTime": gateway._created_at,
        "DeleteTime": getattr(gateway, "delete_time", None),
        "NatGatewayAddresses": [
            {
                "AllocationId": address.get("allocationId"),
                "AssociationId": address.get("associationId"),
                "IsPrimary": True,
                "NetworkInterfaceId": address["networkInterfaceId"],
                "PrivateIp": address["privateIp"],
                "PublicIp": address.get("publicIp"),
                "Status": "succeeded",
            }
            for address in gateway.address_set
        ],
        "State": gateway.state,
        "SubnetId": gateway.subnet_id,
        "Tags": tag_list(tags_of(gateway)),
        "VpcId": gateway.vpc_id,
    }


def delete(world: World, gateway: Any) -> None:
    """It keeps its interface, and that its address, for as long as it is `deleting`."""
    if gateway.state != "available":
        return
    gateway.state, gateway.delete_time = "deleting", utcnow()

    def end() -> None:
        gateway.state = "deleted"
        if address := interfaces.elastic_ip_of(gateway._eni):
            gateway.ec2_backend.disassociate_address(association_id=address.association_id)
        interfaces.release(world, gateway.id)

    world.timeline.after(world.settings.nat_gateway_deletion, end)
