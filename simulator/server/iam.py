"""IAM's instance profiles, and AWS's managed policies on demand."""

import json
from collections.abc import Callable, Iterable
from functools import cache
from operator import attrgetter, itemgetter
from typing import Any

from moto.core.common_types import TYPE_RESPONSE
from moto.core.responses import ActionResult
from moto.iam.aws_managed_policies import aws_managed_policies_data
from moto.iam.models import AWSManagedPolicy
from moto.iam.responses import IamResponse

from simulator.server import paging
from simulator.server.wire import AwsError
from simulator.server.world import World


@cache
def _managed_policies() -> dict[str, Any]:
    return dict(json.loads(aws_managed_policies_data))


class Iam(IamResponse):
    def __init__(self, world: World) -> None:
        super().__init__()
        self.world = world

    def call_action(self) -> TYPE_RESPONSE:
        """Loads a managed policy when it is first named. moto would load all at every reset."""
        arn = self._get_param("PolicyArn", "")
        name = arn.rpartition("/")[2]
        known = self.backend.managed_policies
        if ":iam::aws:policy/" in arn and arn not in known and name in _managed_policies():
            data = _managed_policies()[name]
            known[arn] = AWSManagedPolicy.from_data(name, self.current_account, self.region, data)
        return super().call_action()

    def list_instance_profiles(self) -> ActionResult:
        prefix = self._get_param("PathPrefix", "/")
        # AWS's listing has no tags, which cost one more call for each profile.
        described = [
            {
                "Arn": profile.arn,
                "CreateDate": profile.create_date,
                "InstanceProfileId": profile.id,
                "InstanceProfileName": profile.name,
                "Path": profile.path,
                "Roles": profile.roles,
            }
            for profile in self.backend.get_instance_profiles()
            if profile.path.startswith(prefix)
        ]
        return self._page("InstanceProfiles", described, itemgetter("InstanceProfileName"))

    def list_instance_profile_tags(self) -> ActionResult:
        return self._page("Tags", self._profile().tags, itemgetter("Key"))

    def remove_role_from_instance_profile(self) -> ActionResult:
        profile, role_name = self._profile(), self._get_param("RoleName")
        if role_name not in map(attrgetter("name"), profile.roles):
            message = f"Role {role_name} in Instance Profile {profile.name} cannot be found."
            raise AwsError("NoSuchEntity", message, 404)
        return super().remove_role_from_instance_profile()

    def _profile(self) -> Any:
        return self.backend.get_instance_profile(self._get_param("InstanceProfileName"))

    def _page(
        self, result_key: str, items: Iterable[Any], key: Callable[[Any], str]
    ) -> ActionResult:
        invalid = "ValidationError"
        size = paging.checked_size(self._get_param("MaxItems", 100), range(1, 1001), invalid)
        marker = self._get_param("Marker")
        found, marker = paging.page(self.world.settings, items, key, size, marker, invalid)
        return ActionResult({result_key: found, "IsTruncated": bool(marker), "Marker": marker})
