"""Both load balancing APIs: balancers have interfaces, which outlive them."""

import random
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from moto.core.responses import ActionResult, BaseResponse, EmptyResult
from moto.ec2.models import ec2_backends
from moto.elb.models import elb_backends
from moto.elb.responses import ELBResponse
from moto.elbv2.models import elbv2_backends
from moto.elbv2.responses import ELBV2Response

from simulator.server import elastic_ips, interfaces, paging
from simulator.server.wire import AwsError
from simulator.server.world import World

_BATCH_LIMIT = 20
_HEALTH_REASONS = {
    "initial": "Elb.InitialHealthChecking",
    "unhealthy": "Target.Timeout",
    "draining": "Target.DeregistrationInProgress",
    "unused": "Target.NotInUse",
    "unavailable": "Target.HealthCheckDisabled",
}


def remove_balancer(world: World, balancer_id: str, account: str, region: str) -> None:
    """Deletes a balancer of either API, by name or ARN. One that is gone is no error."""
    backends = elbv2_backends if balancer_id.startswith("arn:") else elb_backends
    balancer = backends[account][region].load_balancers.pop(balancer_id, None)
    if balancer is not None:
        # Moved aside, since a new classic balancer may take the name at once.
        lingering = f"{balancer_id} {balancer.created_time}"
        world.interfaces_of[lingering] = world.interfaces_of.pop(f"ELB {region} {balancer_id}")
        linger = world.settings.balancer_interface_linger
        is_network = ":loadbalancer/net/" in balancer_id
        detached = world.settings.detached_nlb_interface_linger if is_network else 0
        world.timeline.after(linger, lambda: _release_interfaces(world, lingering, detached))


def _release_interfaces(world: World, owner: str, detached_for: float) -> None:
    for interface in world.interfaces_of.get(owner, []):
        elastic_ips.take_from(interface)
    interfaces.detach(world, owner)
    world.timeline.after(detached_for, lambda: interfaces.release(world, owner))


class _Balancers(BaseResponse):
    world: World

    @property
    def _ec2(self) -> Any:
        return ec2_backends[self.current_account][self.region]

    def _add_interfaces(
        self, balancer: Any, balancer_id: str, subnet_ids: list[str], service: interfaces.Service
    ) -> None:
        description = f"ELB {balancer_id.rpartition(':loadbalancer/')[2]}"
        made = [
            interfaces.create(self._ec2, subnet_id, balancer.security_groups, description)
            for subnet_id in subnet_ids
        ]
        for interface in made:
            interfaces.hand_to_service(
                self.world, interface, service, balancer.scheme != "internal"
            )
            if service is interfaces.NETWORK_BALANCER and not balancer.security_groups:
                interface._group_set = []
        self.world.interfaces_of[f"ELB {self.region} {balancer_id}"] = made

    def _dns_name(self, balancer: Any) -> str:
        """That of a classic or application balancer."""
        prefix = "internal-" if balancer.scheme == "internal" else ""
        number = random.randrange(10**8, 2**31)
        return f"{prefix}{balancer.name}-{number}.{self.region}.elb.amazonaws.com"

    def _health(self, owner: str, target_id: str) -> str:
        return self.world.health.get((self.region, owner, target_id), "healthy")

    def _batch(self, parameter: str, required: bool = False) -> list[str]:
        batch = list(self._get_param(parameter) or [])
        if len(batch) > _BATCH_LIMIT or (required and not batch):
            message = f"{parameter} must have 1 to {_BATCH_LIMIT} members, but has {len(batch)}"
            raise AwsError("ValidationError", message)
        return batch

    def _page(self, result_key: str, items: Iterable[Any], key: str) -> ActionResult:
        size = paging.checked_size(self._get_param("PageSize"), range(1, 401), "ValidationError")
        marker = self._get_param("Marker")
        found, marker = paging.page(
            self.world.settings, items, attrgetter(key), size, marker, "ValidationError"
        )
        return ActionResult({result_key: found, "NextMarker": marker})


class Elb(_Balancers, ELBResponse):
    def __init__(self, world: World) -> None:
        ELBResponse.__init__(self)
        self.world = world

    def create_load_balancer(self) -> ActionResult:
        super().create_load_balancer()
        balancer = self.elb_backend.get_load_balancer(self._get_param("LoadBalancerName"))
        self._add_interfaces(balancer, balancer.name, balancer.subnets, interfaces.BALANCER)
        balancer.dns_name = self._dns_name(balancer)
        return ActionResult({"DNSName": balancer.dns_name})

    def describe_instance_health(self) -> ActionResult:
        name = self._get_param("LoadBalancerName")
        result = super().describe_instance_health()
        fields: Any = result.result
        for each in fields["InstanceStates"]:
            if self._health(name, each["InstanceId"]) != "healthy":
                each.update(State="OutOfService", ReasonCode="Instance")
        return result

    def describe_load_balancers(self) -> ActionResult:
        names = self._get_param("LoadBalancerNames", [])
        found = self.elb_backend.describe_load_balancers(names)
        if names:
            return ActionResult({"LoadBalancerDescriptions": found})
        return self._page("LoadBalancerDescriptions", found, "name")

    def describe_tags(self) -> ActionResult:
        self._batch("LoadBalancerNames", required=True)
        return super().describe_tags()

    def delete_load_balancer(self) -> ActionResult:
        name = self._get_param("LoadBalancerName")
        remove_balancer(self.world, name, self.current_account, self.region)
        return EmptyResult()


class Elbv2(_Balancers, ELBV2Response):
    def __init__(self, world: World) -> None:
        ELBV2Response.__init__(self)
        self.world = world

    def create_load_balancer(self) -> ActionResult:
        addresses = {
            mapping["SubnetId"]: elastic_ips.unused(self._ec2, mapping["AllocationId"])
            for mapping in self._get_param("SubnetMappings", [])
            if "AllocationId" in mapping
        }
        result = super().create_load_balancer()
        backend = self.elbv2_backend
        balancer = next(reversed(backend.load_balancers.values()))
        service = interfaces.BALANCER
        balancer.dns_name = self._dns_name(balancer)
        if balancer.type == "network":
            service = interfaces.NETWORK_BALANCER
            # moto gives every balancer an application balancer's ARN.
            del backend.load_balancers[balancer.arn]
            balancer.arn = balancer.arn.replace(":loadbalancer/app/", ":loadbalancer/net/")
            backend.load_balancers[balancer.arn] = balancer
            suffix = balancer.arn.rpartition("/")[2]
            balancer.dns_name = f"{balancer.name}-{suffix}.elb.{self.region}.amazonaws.com"
            backend.tagging_service.tag_resource(balancer.arn, self._get_param("Tags"))
        subnet_ids = [subnet.id for subnet in balancer.subnets]
        self._add_interfaces(balancer, balancer.arn, subnet_ids, service)
        for interface in self.world.interfaces_of[f"ELB {self.region} {balancer.arn}"]:
            if address := addresses.get(interface.subnet_id):
                self._ec2.associate_address(eni=interface, allocation_id=address.allocation_id)
        return result

    def describe_load_balancers(self) -> ActionResult:
        arns, names = self._batch("LoadBalancerArns"), self._get_param("Names", [])
        everything = self.elbv2_backend.describe_load_balancers(None, None)
        if not arns and not names:
            return self._page("LoadBalancers", everything, "arn")
        found = [each for each in everything if each.arn in arns or each.name in names]
        if len(found) < len({*arns, *names}):
            raise AwsError("LoadBalancerNotFound", "One or more load balancers not found")
        return ActionResult({"LoadBalancers": found})

    def describe_target_groups(self) -> ActionResult:
        self._update_users_of_target_groups()
        if self._get_param("TargetGroupArns") or self._get_param("Names"):
            return super().describe_target_groups()
        found = list(self.elbv2_backend.target_groups.values())
        if arn := self._get_param("LoadBalancerArn"):
            self.elbv2_backend._get_resource_by_arn(arn)
            found = [group for group in found if arn in group.load_balancer_arns]
        return self._page("TargetGroups", found, "arn")

    def describe_target_health(self) -> ActionResult:
        arn = self._get_param("TargetGroupArn")
        found = self.elbv2_backend.describe_target_health(arn, self._get_param("Targets", []))
        for each in found:
            if each.status == "healthy":
                each.status = self._health(arn, each.instance_id)
                each.reason = _HEALTH_REASONS.get(each.status)
        return ActionResult({"TargetHealthDescriptions": found})

    def describe_tags(self) -> ActionResult:
        for arn in self._batch("ResourceArns", required=True):
            self.elbv2_backend._get_resource_by_arn(arn)
        return super().describe_tags()

    def delete_load_balancer(self) -> ActionResult:
        arn = self._get_param("LoadBalancerArn")
        balancer = self.elbv2_backend.load_balancers.get(arn)
        refusal = f"Load balancer '{arn}' cannot be deleted because"
        if balancer and balancer.attrs["deletion_protection.enabled"] == "true":
            raise AwsError("OperationNotPermitted", f"{refusal} deletion protection is enabled")
        services = self._ec2.configurations.values()
        if any(arn in service.network_load_balancer_arns for service in services):
            message = f"{refusal} it is currently associated with another service"
            raise AwsError("ResourceInUse", message)
        remove_balancer(self.world, arn, self.current_account, self.region)
        return EmptyResult()

    def delete_target_group(self) -> ActionResult:
        self._update_users_of_target_groups()
        arn = self._get_param("TargetGroupArn")
        group = self.elbv2_backend.target_groups.get(arn)
        if group and group.load_balancer_arns:
            message = f"Target group '{arn}' is currently in use by a listener or a rule"
            raise AwsError("ResourceInUse", message)
        self.elbv2_backend.target_groups.pop(arn, None)
        return EmptyResult()

    def _update_users_of_target_groups(self) -> None:
        """moto never forgets a balancer that once used a group."""
        backend = self.elbv2_backend
        uses = {
            (group_arn, balancer.arn)
            for balancer in backend.load_balancers.values()
            for listener in balancer.listeners.values()
            for rule in listener.rules.values()
            for action in rule.actions
            for group_arn in backend._get_target_group_arns_from(action.data)
        }
        users: dict[str, list[str]] = {}
        for group_arn, balancer_arn in sorted(uses):
            users.setdefault(group_arn, []).append(balancer_arn)
        for group in backend.target_groups.values():
            group.load_balancer_arns = users.get(group.arn, [])
