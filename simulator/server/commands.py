"""What a test can ask of the server besides AWS's API. Each public method is one command."""

import random
from collections.abc import Iterator
from typing import Any

from moto.autoscaling.models import autoscaling_backends
from moto.core.base_backend import BackendDict
from moto.core.model_instances import reset_model_data
from moto.ec2.models import ec2_backends
from moto.efs.models import efs_backends
from moto.eks.models import eks_backends
from moto.elb.models import elb_backends
from moto.elbv2.models import elbv2_backends
from moto.iam.models import iam_backends
from moto.rds.models import rds_backends
from moto.route53resolver.models import route53resolver_backends

from simulator.calls import Call
from simulator.marks import Tags
from simulator.server import eks, endpoints, groups, instances, interfaces, vpcs
from simulator.server.faults import Aim, Buckets, Faults, Outage, Throttle
from simulator.server.world import World
from simulator.settings import ACCOUNT_ID, ENABLED_REGIONS, REGION, Failure, Settings


class Commands:
    def __init__(self) -> None:
        self.world = World(Settings())
        self.faults = Faults()
        self.buckets = Buckets()
        self.log: list[Call] = []

    def reset(self, settings: dict[str, Any]) -> None:
        self.clear_faults()
        self.world = World(Settings(**settings))
        self.buckets = Buckets()
        self.log = []
        BackendDict.reset()
        reset_model_data()
        self.open_region(REGION)

    def open_region(self, region: str) -> None:
        """Left until a region's first use, since moto is slow to make one."""
        if region in self.world.regions or region not in ENABLED_REGIONS:
            return
        self.world.regions.add(region)
        ec2 = _ec2(region)
        for subnet in ec2.describe_subnets():
            ec2.delete_subnet(subnet.id)
        vpcs.forget(ec2, ec2.delete_vpc(ec2.default_vpc.id))

    def configure(self, settings: dict[str, Any]) -> None:
        self.world.settings = Settings(**settings)

    def calls(self, start: int) -> list[dict[str, Any]]:
        return [vars(call) for call in self.log[start:]]

    def remaining(self, region: str) -> dict[str, str]:
        self.open_region(region)
        return {id_: kind for kind, ids in _ids_by_kind(self.world, region) for id_ in ids}

    def issued_secrets(self) -> list[str]:
        return [
            secret
            for each in self.world.sessions.values()
            for secret in (each.access_key_id, each.secret_access_key, each.session_token)
        ]

    def throttle(self, share: float, seed: int, product_only: bool) -> None:
        self.faults.throttle = Throttle(share, random.Random(seed), product_only)

    def deny(self, action: str, product_only: bool, by_organization: bool) -> None:
        self.faults.denied[Aim(action, product_only)] = by_organization

    def deny_region(self, region: str, product_only: bool) -> None:
        self.faults.denied_regions.append(Aim(region, product_only))

    def fail(
        self,
        action: str,
        how: Failure,
        times: int | None,
        seconds: float | None,
        product_only: bool,
    ) -> None:
        self.faults.outages.append(Outage(Aim(action, product_only), how, times, seconds))

    def slow_clock(self, seconds: float, action: str, product_only: bool) -> None:
        self.faults.clock_lags[Aim(action, product_only)] = seconds

    def list_late(self, object_id: str, seconds: float) -> None:
        self.world.unlisted[object_id] = seconds

    def hang(self, action: str, product_only: bool) -> None:
        self.faults.hung.append(Aim(action, product_only))

    def cut(self, action: str, after: int | str, product_only: bool) -> None:
        self.faults.cuts[Aim(action, product_only)] = after

    def vanish(self, balancer_id: str, product_only: bool) -> None:
        self.faults.vanishing.append(Aim(balancer_id, product_only))

    def clear_faults(self) -> None:
        self.faults.cleared.set()
        self.faults = Faults()
        self.world.unlisted.clear()

    def hand_to_lambda(self, region: str, interface_id: str) -> None:
        interface = interfaces.find(_ec2(region), interface_id)
        interfaces.hand_to_service(self.world, interface, interfaces.LAMBDA)

    def hand_to_service(
        self, region: str, interface_id: str, interface_type: str, has_groups: bool
    ) -> None:
        interface = interfaces.find(_ec2(region), interface_id)
        if not has_groups:
            interface._group_set = []
        interfaces.hand_to_service(self.world, interface, interfaces.managed(interface_type))

    def peer(self, region: str, vpc_id: str, active: bool, outgoing: bool, tags: Tags) -> str:
        return vpcs.peer_with_other_account(_ec2(region), vpc_id, active, outgoing, tags)

    def associate_branch(self, region: str, interface_id: str, instance_id: str) -> None:
        interface = interfaces.find(_ec2(region), interface_id)
        interface.status = "in-use"
        self.world.interfaces_of.setdefault(instance_id, []).append(interface)

    def add_branches(
        self, region: str, instance_id: str, group_id: str, description: str, tags: Tags, count: int
    ) -> list[str]:
        subnet_id = _ec2(region).get_instance(instance_id).subnet_id
        made = [
            interfaces.create(_ec2(region), subnet_id, [group_id], description, tags)
            for _ in range(count)
        ]
        for interface in made:
            interface.interface_type = "branch"
            self.associate_branch(region, interface.id, instance_id)
        return [interface.private_ip_address for interface in made]

    def keep_creating(self, region: str, name: str) -> None:
        eks.keep_creating(self.world, _ec2(region), eks_backends[ACCOUNT_ID][region].clusters[name])

    def fail_node_group(
        self, region: str, cluster: str, name: str, code: str, message: str, resource_ids: list[str]
    ) -> None:
        node_group = eks_backends[ACCOUNT_ID][region].describe_nodegroup(cluster, name)
        eks.fail_deletion(node_group, code, message, resource_ids)

    def fail_volume(self, region: str, volume_id: str) -> None:
        self.world.failed_volumes.add(_ec2(region).get_volume(volume_id).id)

    def set_health(self, region: str, owner: str, target_id: str, health: str) -> None:
        self.world.health[region, owner, target_id] = health

    def hand_to_auto_mode(self, region: str, instance_id: str) -> None:
        instances.hand_to_auto_mode(_ec2(region).get_instance(instance_id))


def _ec2(region: str) -> Any:
    return ec2_backends[ACCOUNT_ID][region]


def _ids_by_kind(world: World, region: str) -> Iterator[tuple[str, list[str]]]:
    ec2 = _ec2(region)
    yield "vpc", list(ec2.vpcs)
    yield "subnet", [subnet.id for subnet in ec2.describe_subnets()]
    yield "internet_gateway", list(ec2.internet_gateways)
    yield "nat_gateway", [each.id for each in ec2.nat_gateways.values() if each.state != "deleted"]
    yield "route_table", [table.id for table in vpcs.route_tables(ec2)]
    yield "network_acl", [acl.id for acl in vpcs.network_acls(ec2)]
    yield "egress_only_gateway", list(ec2.egress_only_internet_gateways)
    yield "carrier_gateway", list(ec2.carrier_gateways)
    yield "vpn_gateway", [each.id for each in ec2.vpn_gateways.values() if each.state != "deleted"]
    yield "peering", [peering.id for peering in vpcs.open_peerings(ec2)]
    yield "transit_attachment", list(ec2.transit_gateway_attachments)
    yield "elastic_ip", [address.allocation_id for address in ec2.addresses]
    yield "vpc_endpoint", [endpoint.id for endpoint in endpoints.not_deleted(ec2)]
    yield "security_group", [group.id for group in groups.every(ec2) if not group.is_default]
    yield "security_group_rule", [rule.id for rule in groups.every_rule(ec2) if rule.source_group]
    yield "group_association", [each.id for each in groups.every_association(ec2)]
    yield "network_interface", list(ec2.enis)
    yield "instance", [instance.id for instance in instances.not_terminated(ec2)]
    yield "launch_template", list(ec2.launch_templates)
    yield "auto_scaling_group", list(autoscaling_backends[ACCOUNT_ID][region].autoscaling_groups)
    yield "volume", list(ec2.volumes)
    yield "key_pair", [key_pair.id for key_pair in ec2.key_pairs.values()]
    yield "load_balancer", list(elb_backends[ACCOUNT_ID][region].load_balancers)
    yield "load_balancer", list(elbv2_backends[ACCOUNT_ID][region].load_balancers)
    yield "target_group", list(elbv2_backends[ACCOUNT_ID][region].target_groups)
    yield "instance_profile", list(iam_backends[ACCOUNT_ID]["aws"].instance_profiles)
    yield "database", list(rds_backends[ACCOUNT_ID][region].databases)
    yield "file_system", list(efs_backends[ACCOUNT_ID][region].file_systems_by_id)
    yield "mount_target", list(efs_backends[ACCOUNT_ID][region].mount_targets_by_id)
    yield "resolver_endpoint", list(route53resolver_backends[ACCOUNT_ID][region].resolver_endpoints)
    for name, cluster in eks_backends[ACCOUNT_ID][region].clusters.items():
        yield "cluster", [name]
        yield "node_group", [f"{name}/{group}" for group in cluster.nodegroups]
        yield "fargate_profile", [f"{name}/{profile}" for profile in cluster.fargate_profiles]
        yield "capability", [f"{name}/{each}" for each in world.capabilities.get(cluster.arn, {})]
