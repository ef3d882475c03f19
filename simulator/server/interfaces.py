"""Network interfaces, including those that AWS's own services hold."""

from dataclasses import dataclass
from typing import Any

from moto.core.utils import utcnow
from moto.ec2.utils import random_id, random_public_ip

from simulator.marks import Tags, tag_list
from simulator.server.filters import tags_of
from simulator.server.wire import AwsError
from simulator.server.world import World
from simulator.settings import ACCOUNT_ID


@dataclass(frozen=True)
class Service:
    """How an interface looks while a service holds it."""

    interface_type: str
    requester_id: str
    requester_managed: bool
    attachment_owner: str
    attachment_prefix: str


_AWS_ACCOUNT = "210987654321"
_ROLE_ID = "AROAEXAMPLEROLEID0001"

BALANCER = Service("interface", "amazon-elb", True, "amazon-elb", "eni-attach")
NETWORK_BALANCER = Service("network_load_balancer", _AWS_ACCOUNT, True, "amazon-aws", "ela-attach")
CONTROL_PLANE = Service("interface", f"{_ROLE_ID}:AmazonEKS", False, _AWS_ACCOUNT, "eni-attach")
LAMBDA = Service("lambda", f"{_ROLE_ID}:{ACCOUNT_ID}", False, "amazon-aws", "ela-attach")
NAT_GATEWAY = Service("nat_gateway", _AWS_ACCOUNT, True, "amazon-aws", "ela-attach")
DATABASE = Service("interface", "amazon-rds", True, "amazon-rds", "eni-attach")
ENDPOINT = Service("vpc_endpoint", _AWS_ACCOUNT, True, "amazon-aws", "ela-attach")


def managed(interface_type: str) -> Service:
    """The usual look of a requester-managed interface."""
    return Service(interface_type, _AWS_ACCOUNT, True, "amazon-aws", "ela-attach")


def find(ec2: Any, interface_id: str) -> Any:
    if interface_id not in ec2.enis:
        message = f"The networkInterface ID '{interface_id}' does not exist"
        raise AwsError("InvalidNetworkInterfaceID.NotFound", message)
    return ec2.enis[interface_id]


def create(
    ec2: Any, subnet_id: str, group_ids: list[str], description: str, tags: Tags | None = None
) -> Any:
    subnet = ec2.get_subnet(subnet_id)
    address = free_address(subnet)
    return ec2.create_network_interface(
        subnet, address, group_ids=group_ids, description=description, tags=tags
    )


def free_address(subnet: Any) -> str:
    """moto would draw one at random, and so give some out twice."""
    try:
        return str(subnet.get_available_subnet_ip(instance=None))
    except StopIteration:
        message = f"The specified subnet {subnet.id} does not have enough free addresses"
        raise AwsError("InsufficientFreeAddressesInSubnet", message) from None


def hand_to_service(world: World, interface: Any, service: Service, public: bool = False) -> None:
    interface.interface_type = service.interface_type
    interface.requester_id = service.requester_id
    interface.requester_managed = service.requester_managed
    interface.status = "in-use"
    if public:
        interface.public_ip = random_public_ip()
    world.service_attachments[interface.id] = {
        "AttachmentId": random_id(service.attachment_prefix),
        "AttachTime": utcnow(),
        "DeleteOnTermination": service is CONTROL_PLANE,
        "DeviceIndex": 1,
        "InstanceOwnerId": service.attachment_owner,
        "Status": "attached",
    }


def detach(world: World, owner: str) -> None:
    """The interfaces stay the service's own, so that no caller may delete them."""
    for interface in world.interfaces_of.get(owner, []):
        del world.service_attachments[interface.id]
        interface.status = "available"


def release(world: World, owner: str) -> None:
    """Deletes the interfaces that a service made for `owner`."""
    for interface in world.interfaces_of.pop(owner, []):
        world.service_attachments.pop(interface.id, None)
        interface.delete()


def groups_of(interface: Any) -> list[Any]:
    # moto's public `group_set` adds the instance's groups to every one of its interfaces.
    return list(interface._group_set)


def attachment_of(world: World, interface: Any) -> dict[str, Any]:
    if interface.instance is None:
        return world.service_attachments.get(interface.id, {})
    return {
        "AttachmentId": interface.attachment_id,
        "AttachTime": interface.attach_time,
        "DeleteOnTermination": bool(interface.delete_on_termination),
        "DeviceIndex": interface.device_index,
        "InstanceId": interface.instance.id,
        "InstanceOwnerId": interface.owner_id,
        "Status": "attached",
    }


def elastic_ip_of(interface: Any) -> Any:
    return next((each for each in interface.ec2_backend.addresses if each.eni is interface), None)


def describe(world: World, interface: Any) -> dict[str, Any]:
    attachment = attachment_of(world, interface)
    association = None
    if interface.public_ip:
        owner = "amazon-elb" if interface.requester_id == "amazon-elb" else "amazon"
        association = {"PublicIp": interface.public_ip, "IpOwnerId": owner}
        if address := elastic_ip_of(interface):
            association |= {
                "AllocationId": address.allocation_id,
                "AssociationId": address.association_id,
                "IpOwnerId": interface.owner_id,
            }
    return {
        "NetworkInterfaceId": interface.id,
        "Association": association,
        "Attachment": attachment or None,
        "AvailabilityZone": interface.availability_zone,
        "Description": interface.description,
        "Groups": [{"GroupId": each.id, "GroupName": each.name} for each in groups_of(interface)],
        "InterfaceType": interface.interface_type,
        "Ipv6Addresses": [{"Ipv6Address": address} for address in interface.ipv6_addresses],
        "MacAddress": interface.mac_address,
        "Operator": getattr(interface, "operator", {"Managed": False}),
        "OwnerId": interface.owner_id,
        "PrivateIpAddress": interface.private_ip_address,
        "PrivateIpAddresses": interface.private_ip_addresses,
        "RequesterId": interface.requester_id,
        "RequesterManaged": interface.requester_managed,
        "SourceDestCheck": interface.source_dest_check,
        "Status": interface.status,
        "SubnetId": interface.subnet_id,
        "TagSet": tag_list(tags_of(interface)),
        "VpcId": interface.vpc_id,
    }
