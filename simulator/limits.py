"""AWS's published token buckets, which the server enforces and the benchmark's floor rests on."""

from dataclasses import dataclass

from simulator.calls import Call


@dataclass(frozen=True)
class Limit:
    """A token bucket. Calls whose limits are equal draw on the same one."""

    name: str
    burst: int
    per_second: float


_EC2_EXCEPTIONS = {
    "DeleteNetworkInterface": (100, 5.0),
    "DeleteVolume": (100, 5.0),
    "ModifyNetworkInterfaceAttribute": (100, 5.0),
    "TerminateInstances": (100, 5.0),
    "DeleteVpcEndpoints": (4, 0.3),
    "ModifyVpcEndpoint": (4, 0.3),
    "DeleteVpcEndpointServiceConfigurations": (10, 1.0),
    "RejectVpcEndpointConnections": (10, 1.0),
    "DescribeSecurityGroupReferences": (20, 5.0),
    "DescribeStaleSecurityGroups": (20, 5.0),
}
_COSTLY_UNFILTERED = {
    "DescribeInstances",
    "DescribeNetworkInterfaces",
    "DescribeSecurityGroups",
    "DescribeVolumes",
}
# AWS does not say whether the two ELB APIs share this one, so the stricter reading holds.
_ELB_OVERALL = Limit("elasticloadbalancing", 40, 10)


def limits_of(call: Call) -> list[Limit]:
    """Every bucket that must have a token. Only EC2 and ELB have any here."""
    if call.service == "ec2":
        return [_ec2_limit(call)]
    if call.service in ("elb", "elbv2"):
        return [_elb_limit(call), _ELB_OVERALL]
    return []


def _ec2_limit(call: Call) -> Limit:
    name = f"ec2:{call.action}"
    if call.action in _EC2_EXCEPTIONS:
        return Limit(name, *_EC2_EXCEPTIONS[call.action])
    if call.is_write:
        return Limit(name, 50, 5)
    narrowed = any(key == "MaxResults" or ".1" in key for key in call.params)
    if call.action in _COSTLY_UNFILTERED and not narrowed:
        return Limit(f"{name} unfiltered", 50, 10)
    return Limit(name, 100, 20)


def _elb_limit(call: Call) -> Limit:
    if not call.is_write:
        return Limit(f"{call.service} reads", 40, 10)
    if call.action.startswith(("Register", "Deregister")):
        return Limit(f"{call.service} registrations", 20, 4)
    if call.action == "CreateLoadBalancer":
        return Limit(f"{call.service} resource-intensive", 10, 0.2)
    return Limit(f"{call.service} writes", 20, 3)
