"""Elastic IPs. One that a balancer or a NAT gateway uses is AWS's until that interface goes."""

from typing import Any

from moto.core.responses import ActionResult

from simulator.server.ec2_listings import Ec2Listings
from simulator.server.wire import AwsError


def unused(ec2: Any, allocation_id: str) -> Any:
    """The address that a new balancer asks for."""
    for address in ec2.addresses:
        if address.allocation_id == allocation_id:
            if address.association_id:
                raise AwsError("ResourceInUse", "The allocation IDs are not available for use")
            return address
    raise AwsError("AllocationIdNotFound", f"Allocation ID '{allocation_id}' not found")


def take_from(interface: Any) -> None:
    ec2 = interface.ec2_backend
    for address in ec2.addresses:
        if address.eni is interface:
            ec2.disassociate_address(association_id=address.association_id)


class ElasticIps(Ec2Listings):
    def disassociate_address(self) -> ActionResult:
        self._refuse_if_a_service_holds_it()
        return super().disassociate_address()

    def release_address(self) -> ActionResult:
        self._refuse_if_a_service_holds_it()
        if (address := self._named_address()) and address.association_id:
            raise AwsError("InvalidIPAddress.InUse", f"Address {address.public_ip} is in use.")
        return super().release_address()

    def _named_address(self) -> Any:
        names = ("AllocationId", "AssociationId", "PublicIp")
        named = {self._get_param(name) for name in names} - {None}
        for address in self.ec2_backend.addresses:
            if named & {address.id, address.association_id, address.public_ip}:
                return address
        return None

    def _refuse_if_a_service_holds_it(self) -> None:
        address = self._named_address()
        if address and address.network_interface_id in self.world.service_attachments:
            message = "You do not have permission to access the specified resource."
            raise AwsError("AuthFailure", message)
