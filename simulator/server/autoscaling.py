"""Auto Scaling's listing of groups. Its other actions are moto's."""

from operator import attrgetter
from typing import Any

from moto.autoscaling.responses import AutoScalingResponse
from moto.core.responses import ActionResult

from simulator.server import paging
from simulator.server.wire import AwsError
from simulator.server.world import World

_MAX_FILTER_VALUES = 5


class AutoScaling(AutoScalingResponse):
    def __init__(self, world: World) -> None:
        super().__init__()
        self.world = world

    def describe_auto_scaling_groups(self) -> ActionResult:
        filters = self._get_param("Filters", [])
        for entry in filters:
            _check(entry)
        names = self._get_param("AutoScalingGroupNames", [])
        groups = self.autoscaling_backend.describe_auto_scaling_groups(names, filters)
        asked = self._get_param("MaxRecords", 50)
        size = paging.checked_size(asked, range(1, 101), "ValidationError")
        token = self._get_param("NextToken")
        found, token = paging.page(
            self.world.settings, groups, attrgetter("name"), size, token, "InvalidNextToken"
        )
        return ActionResult({"AutoScalingGroups": found, "NextToken": token})


def _check(entry: dict[str, Any]) -> None:
    """moto passes over a filter that it does not know, and so lists every group."""
    name = entry.get("Name", "")
    if name not in ("tag-key", "tag-value") and not name.startswith("tag:"):
        raise AwsError("ValidationError", f"Filter type {name} is not correct.")
    if not entry.get("Values"):
        raise AwsError("ValidationError", f"Filter {name} has no values.")
    if len(entry["Values"]) > _MAX_FILTER_VALUES:
        raise AwsError(
            "ValidationError",
            f"The request isn't valid. The number of values specified for the {name} filter type "
            f"exceeds the maximum of {_MAX_FILTER_VALUES} {name}.",
        )
