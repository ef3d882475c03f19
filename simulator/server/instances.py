"""Instances: they take time to end, and leave behind the interfaces not marked to go with them."""

from typing import Any

from moto.ec2.models.instances import InstanceState
from moto.elb.models import elb_backends
from moto.elbv2.models import elbv2_backends

from simulator.marks import tag_list
from simulator.server.filters import tags_of
from simulator.server.world import World

_AUTO_MODE = {"Managed": True, "Principal": "eks.amazonaws.com", "HiddenByDefault": True}


def not_terminated(ec2: Any) -> list[Any]:
    return [instance for instance in ec2.all_instances() if instance.state != "terminated"]


def settle_primary_interface(instance: Any, delete_on_termination: bool = True) -> None:
    """Gives a new primary interface AWS's defaults, which are not moto's."""
    primary = instance.nics[0]
    primary.delete_on_termination = delete_on_termination
    primary.description = ""


def hand_to_auto_mode(instance: Any) -> None:
    ec2 = instance.ec2_backend
    volumes = [ec2.get_volume(device.volume_id) for _, device in instance.get_block_device_mapping]
    for resource in (instance, *instance.nics.values(), *volumes):
        resource.operator = _AUTO_MODE


def is_managed(resource: Any) -> bool:
    return getattr(resource, "operator", None) is _AUTO_MODE


def protection_of(instance: Any) -> str | None:
    """The attribute that refuses its termination. Stop protection does that too."""
    if instance.disable_api_termination:
        return "disableApiTermination"
    return "disableApiStop" if instance.disable_api_stop else None


def shut_down(world: World, instance: Any) -> None:
    if instance.state not in ("shutting-down", "terminated"):
        instance._state = InstanceState("shutting-down", 32)
        world.timeline.after(world.settings.instance_shutdown, lambda: _terminate(world, instance))


def _terminate(world: World, instance: Any) -> None:
    instance.terminate()
    for interface in list(instance.nics.values()):
        if not interface.delete_on_termination:
            instance.detach_eni(interface)
    for branch in world.interfaces_of.pop(instance.id, []):
        branch.status = "available"

    account, region = instance.owner_id, instance.ec2_backend.region_name
    elbv2_backends[account][region].notify_terminate_instances([instance.id])
    for balancer in elb_backends[account][region].load_balancers.values():
        if instance.id in balancer.instance_sparse_ids:
            balancer.instance_sparse_ids.remove(instance.id)


def describe(instance: Any) -> Any:
    """A terminated instance keeps its tags, but has no place in a network any more."""
    if instance.state != "terminated":
        return instance
    return {
        "InstanceId": instance.id,
        "ImageId": instance.image_id,
        "InstanceType": instance.instance_type,
        "KeyName": instance.key_name,
        "LaunchTime": instance.launch_time,
        "NetworkInterfaces": [],
        "Operator": getattr(instance, "operator", None),
        "Placement": instance.placement,
        "SecurityGroups": [],
        "State": instance.instance_state,
        "Tags": tag_list(tags_of(instance)),
    }
