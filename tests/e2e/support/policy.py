"""The product's IAM policy, set against the calls that it made."""

from collections.abc import Iterable
from typing import Any

from simulator import Call

OPTIONAL_KINDS = ("instances", "launch_templates", "instance_profiles", "volumes", "key_pairs")
EVERY_KIND = [word for kind in OPTIONAL_KINDS for word in ("--also-remove", kind)]
# Apart from the others, since only `reap` and its policy take it.
NETWORK = ["--also-remove", "network"]
#: What `scan --all` and `reap` may list with no filter.
WHOLE_ACCOUNT_LISTINGS = (
    "DescribeAutoScalingGroups",
    "DescribeLaunchTemplates",
    "DescribeVolumes",
    "DescribeVpcs",
)
# Every other service, such as `autoscaling`, has its own name as its prefix.
IAM_PREFIXES = {"elb": "elasticloadbalancing", "elbv2": "elasticloadbalancing"}


def allowed_actions(policy: dict[str, Any]) -> set[str]:
    allowed = (each["Action"] for each in policy["Statement"] if each["Effect"] == "Allow")
    return {action for each in allowed for action in ([each] if isinstance(each, str) else each)}


def needed_actions(calls: Iterable[Call]) -> set[str]:
    """STS is left out: its calls make the identity that the policy is attached to."""
    return {
        f"{IAM_PREFIXES.get(call.service, call.service)}:{call.action}"
        for call in calls
        if call.service != "sts"
    }


def simulated_actions(action: str) -> list[str]:
    """An IAM action, as `aws.faults` names it."""
    prefix, _, name = action.partition(":")
    services = [service for service, shared in IAM_PREFIXES.items() if shared == prefix]
    return [f"{service}:{name}" for service in services or [prefix]]
