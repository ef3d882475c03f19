"""EC2's writes, refused where AWS refuses them."""

from operator import attrgetter
from typing import Any

from moto.core.responses import ActionResult
from moto.ec2.models.vpcs import AWS_ENDPOINT_SERVICES

from simulator.server import endpoints, groups, instances, interfaces, nat_gateways, vpcs
from simulator.server.ec2_listings import Ec2Listings, pick
from simulator.server.ec2_xml import PlainResult
from simulator.server.elastic_ips import ElasticIps
from simulator.server.wire import AwsError

_NOT_YOURS = "You do not have permission to access the specified resource."


class Ec2(ElasticIps, Ec2Listings):
    def create_network_interface(self) -> ActionResult:
        for group_id in self._get_param("Groups", []):
            groups.find(self.ec2_backend, group_id)
        if not self._get_param("PrivateIpAddress") and not self._get_param("PrivateIpAddresses"):
            subnet = self.ec2_backend.get_subnet(self._required("SubnetId"))
            self.params["PrivateIpAddress"] = interfaces.free_address(subnet)
        interface = _made(super().create_network_interface(), "NetworkInterface")
        interface.interface_type = self._get_param("InterfaceType", "interface")
        return PlainResult({"NetworkInterface": interfaces.describe(self.world, interface)})

    def modify_network_interface_attribute(self) -> ActionResult:
        result = super().modify_network_interface_attribute()
        if attachment := self._get_param("Attachment"):
            interface = interfaces.find(self.ec2_backend, self._required("NetworkInterfaceId"))
            interface.delete_on_termination = attachment["DeleteOnTermination"]
        return result

    def detach_network_interface(self) -> ActionResult:
        attachment_id = self._required("AttachmentId")
        if attachment_id.startswith("ela-attach-"):
            message = "You are not allowed to manage 'ela-attach' attachments."
            raise AwsError("OperationNotPermitted", message)
        held = self.world.service_attachments.values()
        if any(attachment["AttachmentId"] == attachment_id for attachment in held):
            raise AwsError("AuthFailure", _NOT_YOURS)
        for interface in self.ec2_backend.enis.values():
            if interface.attachment_id == attachment_id and interface.device_index == 0:
                raise AwsError(
                    "OperationNotPermitted",
                    "The network interface at device index 0 and networkCard index 0 "
                    "cannot be detached.",
                )
        return super().detach_network_interface()

    def delete_network_interface(self) -> ActionResult:
        self.error_on_dryrun()
        interface = interfaces.find(self.ec2_backend, self._required("NetworkInterfaceId"))
        if interface.status != "available":
            message = f"Network interface '{interface.id}' is currently in use."
            raise AwsError("InvalidParameterValue", message)
        if interface.requester_managed:
            raise AwsError("AuthFailure", _NOT_YOURS)
        interface.delete()
        return ActionResult(None)

    def delete_security_group(self) -> ActionResult:
        self.error_on_dryrun()
        group = groups.find(self.ec2_backend, self._required("GroupId"))
        if group.is_default:
            message = (
                f'the specified group: "{group.id}" name: "default" cannot be deleted by a user'
            )
            raise AwsError("CannotDelete", message)
        if not groups.delete_unless_held(self.ec2_backend, group.id):
            raise AwsError("DependencyViolation", f"resource {group.id} has a dependent object")
        return PlainResult({"Return": True, "GroupId": group.id})

    def associate_security_group_vpc(self) -> ActionResult:
        self.error_on_dryrun()
        group = groups.find(self.ec2_backend, self._required("GroupId"))
        vpc = self.ec2_backend.get_vpc(self._required("VpcId"))
        if group.is_default or group.vpc_id == vpc.id:
            message = f"The security group '{group.id}' cannot be associated with '{vpc.id}'"
            raise AwsError("InvalidParameterValue", message)
        groups.associated_vpc_ids(group).add(vpc.id)
        return PlainResult({"State": "associating"})

    def disassociate_security_group_vpc(self) -> ActionResult:
        self.error_on_dryrun()
        group = groups.find(self.ec2_backend, self._required("GroupId"))
        vpc_id = self._required("VpcId")
        if vpc_id not in groups.associated_vpc_ids(group):
            message = f"The security group '{group.id}' is not associated with '{vpc_id}'"
            raise AwsError("InvalidParameterValue", message)
        there = (each for each in self.ec2_backend.enis.values() if each.vpc_id == vpc_id)
        if any(group in interfaces.groups_of(interface) for interface in there):
            raise AwsError("DependencyViolation", f"resource {group.id} has a dependent object")
        groups.associated_vpc_ids(group).remove(vpc_id)
        return PlainResult({"State": "disassociating"})

    def revoke_security_group_ingress(self) -> ActionResult:
        return self._revoke_by_id("ingress_rules") or super().revoke_security_group_ingress()

    def revoke_security_group_egress(self) -> ActionResult:
        return self._revoke_by_id("egress_rules") or super().revoke_security_group_egress()

    def _revoke_by_id(self, direction: str) -> ActionResult | None:
        rule_ids = self._get_param("SecurityGroupRuleIds")
        if not rule_ids:
            return None
        self.error_on_dryrun()
        group = groups.find(self.ec2_backend, self._required("GroupId"))
        rules = getattr(group, direction)
        revoked = pick(rules, attrgetter("id"), rule_ids, "InvalidSecurityGroupRuleId.NotFound")
        setattr(group, direction, [rule for rule in rules if rule.id not in rule_ids])
        described = [
            groups.describe_rule(rule) | {"ReferencedGroupId": rule.source_group.get("GroupId")}
            for rule in revoked
        ]
        return ActionResult({"Return": True, "RevokedSecurityGroupRules": described})

    def describe_vpc_endpoint_services(self) -> ActionResult:
        """AWS's own services, by name only. moto loads every service to answer this."""
        offered = set(AWS_ENDPOINT_SERVICES) - set(self.world.settings.missing_services)
        names = {f"com.amazonaws.{self.region}.{service}" for service in offered}
        for name, values in self._filters_from_querystring().items():
            if name != "service-name":
                raise NotImplementedError(f"The filter {name} is not simulated")
            names &= set(values)
        return ActionResult({"ServiceNames": sorted(names)})

    def create_subnet(self) -> ActionResult:
        """moto takes a zone's first subnet for the default one, which gives public addresses."""
        result = super().create_subnet()
        subnet = _made(result, "Subnet")
        subnet.default_for_az = subnet.map_public_ip_on_launch = False
        return result

    def delete_subnet(self) -> ActionResult:
        subnet_id = self._required("SubnetId")
        if any(interface.subnet_id == subnet_id for interface in self.ec2_backend.enis.values()):
            message = f"The subnet '{subnet_id}' has dependencies and cannot be deleted."
            raise AwsError("DependencyViolation", message)
        result = super().delete_subnet()
        vpcs.forget_subnet(self.ec2_backend, subnet_id)
        return result

    def detach_internet_gateway(self) -> ActionResult:
        gateway = self.ec2_backend.get_internet_gateway(self._required("InternetGatewayId"))
        vpc_id = self._required("VpcId")
        is_attached = gateway.vpc is not None and gateway.vpc.id == vpc_id
        there = (each for each in self.ec2_backend.enis.values() if each.vpc_id == vpc_id)
        if is_attached and any(each.public_ip for each in there):
            raise AwsError(
                "DependencyViolation",
                f"Network {vpc_id} has some mapped public address(es). "
                "Please unmap those public address(es) before detaching the gateway.",
            )
        return super().detach_internet_gateway()

    def delete_vpc(self) -> ActionResult:
        vpc = self.ec2_backend.get_vpc(self._required("VpcId"))
        if vpcs.is_held(self.ec2_backend, vpc):
            message = f"The vpc '{vpc.id}' has dependencies and cannot be deleted."
            raise AwsError("DependencyViolation", message)
        result = super().delete_vpc()
        vpcs.forget(self.ec2_backend, vpc)
        return result

    def delete_route_table(self) -> ActionResult:
        table = self.ec2_backend.get_route_table(self._required("RouteTableId"))
        if table.main_association_id is not None:
            message = f"The routeTable '{table.id}' has dependencies and cannot be deleted."
            raise AwsError("DependencyViolation", message)
        result = super().delete_route_table()
        endpoints.forget_route_table(self.ec2_backend, table.id)
        return result

    def delete_network_acl(self) -> ActionResult:
        acl = self.ec2_backend.get_network_acl(self._required("NetworkAclId"))
        if acl.default:
            raise AwsError("InvalidParameterValue", f"cannot delete default network ACL {acl.id}")
        return super().delete_network_acl()

    def delete_vpc_peering_connection(self) -> ActionResult:
        ec2 = self.ec2_backend
        peering = ec2.get_vpc_peering_connection(self._required("VpcPeeringConnectionId"))
        if vpcs.awaits_answer(ec2, peering):
            message = f"Only the requester can delete {peering.id} while it is {vpcs.PENDING}"
            raise AwsError("OperationNotPermitted", message)
        if peering.status["Code"] == "rejected":
            message = f"Invalid state transition for {peering.id}, from rejected to deleted"
            raise AwsError("InvalidStateTransition", message)
        return super().delete_vpc_peering_connection()

    def run_instances(self) -> ActionResult:
        result = super().run_instances()
        reservation: Any = result.result
        primary: dict[str, Any] = next(iter(self._get_param("NetworkInterfaces", [])), {})
        interface_tags = self._parse_tag_specification().get("network-interface", {})
        for instance in reservation.instances:
            instance.disable_api_termination = self._get_param("DisableApiTermination", False)
            if "NetworkInterfaceId" not in primary:
                goes_with_instance = primary.get("DeleteOnTermination", True)
                instances.settle_primary_interface(instance, goes_with_instance)
                instance.nics[0].add_tags(interface_tags)
        return result

    def modify_instance_attribute(self) -> ActionResult:
        """moto would store the text "false", which is true."""
        if self._get_param("Attribute") in ("disableApiStop", "disableApiTermination"):
            self.params["Value"] = self._required("Value").lower() == "true"
        return super().modify_instance_attribute()

    def terminate_instances(self) -> ActionResult:
        self.error_on_dryrun()
        ids = self._get_param("InstanceIds")
        if not ids:
            raise AwsError("InvalidParameterCombination", "No instances specified")
        everything = self.ec2_backend.all_instances()
        chosen = pick(everything, attrgetter("id"), ids, "InvalidInstanceID.NotFound")
        if any(map(instances.is_managed, chosen)):
            raise AwsError(
                "UnauthorizedOperation",
                "You are not authorized to perform this operation: ec2:TerminateInstances "
                "meets an explicit deny in a resource-based policy.",
                403,
            )

        # A protected instance saves its own zone. The other zones' instances end despite the error.
        protected = [instance for instance in chosen if instances.protection_of(instance)]
        saved_zones = {instance.availability_zone for instance in protected}
        changes = []
        for instance in chosen:
            if instance.availability_zone not in saved_zones:
                change = {"InstanceId": instance.id, "PreviousState": instance.instance_state}
                instances.shut_down(self.world, instance)
                changes.append(change | {"CurrentState": instance.instance_state})
        if protected:
            raise AwsError(
                "OperationNotPermitted",
                f"The instance '{protected[0].id}' may not be terminated. "
                f"Modify its '{instances.protection_of(protected[0])}' instance attribute "
                "and try again.",
            )
        return ActionResult({"TerminatingInstances": changes})

    def delete_launch_template(self) -> ActionResult:
        if template_id := self._get_param("LaunchTemplateId"):
            templates = self.ec2_backend.launch_templates.values()
            pick(templates, attrgetter("id"), [template_id], "InvalidLaunchTemplateId.NotFound")
        return super().delete_launch_template()

    def delete_key_pair(self) -> ActionResult:
        if key_pair_id := self._get_param("KeyPairId"):
            key_pairs = self.ec2_backend.key_pairs.values()
            [key_pair] = pick(key_pairs, attrgetter("id"), [key_pair_id], "InvalidKeyPair.NotFound")
            self.params["KeyName"] = key_pair.key_name
        return super().delete_key_pair()

    def create_nat_gateway(self) -> ActionResult:
        self.params.setdefault("ConnectivityType", "public")
        result = super().create_nat_gateway()
        gateway = _made(result, "NatGateway")
        gateway._eni.description = f"Interface for NAT Gateway {gateway.id}"
        gateway._eni._group_set = []
        interfaces.hand_to_service(self.world, gateway._eni, interfaces.NAT_GATEWAY)
        self.world.interfaces_of[gateway.id] = [gateway._eni]
        return result

    def delete_nat_gateway(self) -> ActionResult:
        self.error_on_dryrun()
        gateways, gateway_id = self.ec2_backend.nat_gateways, self._required("NatGatewayId")
        [gateway] = pick(gateways.values(), attrgetter("id"), [gateway_id], "NatGatewayNotFound")
        nat_gateways.delete(self.world, gateway)
        return PlainResult({"NatGatewayId": gateway.id})

    def create_transit_gateway_vpc_attachment(self) -> ActionResult:
        result = super().create_transit_gateway_vpc_attachment()
        attachment = _made(result, "TransitGatewayVpcAttachment")
        attachment.add_tags(self._parse_tag_specification().get("transit-gateway-attachment", {}))
        description = f"Network Interface for Transit Gateway Attachment {attachment.id}"
        self.world.interfaces_of[attachment.id] = self._interfaces_without_groups(
            attachment.subnet_ids, description, "transit_gateway"
        )
        return result

    def delete_transit_gateway_vpc_attachment(self) -> ActionResult:
        attachment_id = self._required("TransitGatewayAttachmentId")
        attachments = self.ec2_backend.transit_gateway_attachments.values()
        not_found = "InvalidTransitGatewayAttachmentID.NotFound"
        pick(attachments, attrgetter("id"), [attachment_id], not_found)
        interfaces.release(self.world, attachment_id)
        return super().delete_transit_gateway_vpc_attachment()

    def create_vpc_endpoint(self) -> ActionResult:
        if self.params.setdefault("VpcEndpointType", "Gateway") == "Gateway":
            self.params.setdefault("PrivateDnsEnabled", False)
        result = super().create_vpc_endpoint()
        endpoint = _made(result, "VpcEndpoint")
        if endpoint.vpc_endpoint_type == "GatewayLoadBalancer":
            description = f"VPC Endpoint Interface {endpoint.id}"
            kind = "gateway_load_balancer_endpoint"
            made = self._interfaces_without_groups(endpoint.subnet_ids, description, kind)
            endpoint.network_interface_ids = [interface.id for interface in made]
            self.world.interfaces_of[endpoint.id] = made
            return result
        group_ids = self._get_param("SecurityGroupIds", [])
        for interface_id in endpoint.network_interface_ids or []:
            interface = interfaces.find(self.ec2_backend, interface_id)
            description = f"VPC Endpoint Interface {endpoint.id}"
            self.ec2_backend.modify_network_interface_attribute(
                interface_id, group_ids, description=description
            )
            interfaces.hand_to_service(self.world, interface, interfaces.ENDPOINT)
            self.world.interfaces_of.setdefault(endpoint.id, []).append(interface)
        return result

    def delete_vpc_endpoints(self) -> ActionResult:
        """An id that fails does not fail the call."""
        self.error_on_dryrun()
        unsuccessful = []
        for endpoint_id in self._get_param("VpcEndpointIds", []):
            if endpoint := self.ec2_backend.vpc_end_points.get(endpoint_id):
                endpoints.delete(self.world, endpoint)
            else:
                message = f"The Vpc Endpoint Id '{endpoint_id}' does not exist"
                error = {"Code": "InvalidVpcEndpoint.NotFound", "Message": message}
                unsuccessful.append({"ResourceId": endpoint_id, "Error": error})
        return PlainResult({"Unsuccessful": unsuccessful})

    def _interfaces_without_groups(
        self, subnet_ids: list[str], description: str, interface_type: str
    ) -> list[Any]:
        made = [interfaces.create(self.ec2_backend, each, [], description) for each in subnet_ids]
        for interface in made:
            interface._group_set = []
            interfaces.hand_to_service(self.world, interface, interfaces.managed(interface_type))
        return made

    def _required(self, name: str) -> str:
        if value := self._get_param(name):
            return str(value)
        raise AwsError("MissingParameter", f"The request must contain the parameter {name}")


def _made(result: ActionResult, key: str) -> Any:
    fields: Any = result.result
    return fields[key]
