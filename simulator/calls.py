"""The log of calls, and the questions that tests ask of it."""

from collections.abc import Callable
from dataclasses import dataclass

from simulator.settings import REGION

PRODUCT = "terraform-provider-cleanup"
THROTTLING_CODES = {"RequestLimitExceeded", "Throttling", "TooManyRequestsException"}

# SDKs leave an empty list out of the request, and these calls then describe the whole region.
_NEED_A_SELECTOR = {
    "DescribeAddresses",
    "DescribeAutoScalingGroups",
    "DescribeCarrierGateways",
    "DescribeInstances",
    "DescribeInternetGateways",
    "DescribeNatGateways",
    "DescribeNetworkAcls",
    "DescribeNetworkInterfaces",
    "DescribeRouteTables",
    "DescribeSecurityGroupRules",
    "DescribeSecurityGroups",
    "DescribeSubnets",
    "DescribeTags",
    "DescribeVpcEndpoints",
    "DescribeVpcs",
    "DescribeVpnGateways",
}
_SELECT_NOTHING = {
    "Action",
    "IncludeInstances",
    "IncludeManagedResources",
    "MaxRecords",
    "MaxResults",
    "NextToken",
    "Version",
}
# How EC2 and Auto Scaling spell a filter, and its first value.
_FIRST_VALUES = {"Filter.": "Value.1", "Filters.member.": "Values.member.1"}


@dataclass
class Call:
    """One request. Its status is 0 until it is answered."""

    time: float
    service: str
    action: str
    params: dict[str, str]
    access_key: str
    user_agent: str
    #: The one that it was signed for.
    region: str = REGION
    status: int = 0
    error_code: str | None = None
    #: None unless AWS itself has answered.
    request_id: str | None = None

    @property
    def is_by_product(self) -> bool:
        return PRODUCT in self.user_agent

    @property
    def is_write(self) -> bool:
        return not self.action.startswith(("Describe", "List", "Get"))

    @property
    def asks_for_everything(self) -> bool:
        """Whether it has no selector at all, not even an empty one."""
        return self.params.keys() <= _SELECT_NOTHING and all(map(str.strip, self.params.values()))

    @property
    def is_unbounded(self) -> bool:
        """Whether an empty list or a blank value may have widened this call."""
        for prefix, first_value in _FIRST_VALUES.items():
            names = [key for key in self.params if key.startswith(prefix) and key.endswith("Name")]
            if any(key.removesuffix("Name") + first_value not in self.params for key in names):
                return True
        if any(not value.strip() for value in self.params.values()):
            return True
        selectors = self.params.keys() - _SELECT_NOTHING
        if self.action.startswith("Revoke"):
            selectors.discard("GroupId")
        removes = self.action.startswith(("Delete", "Detach", "Release", "Revoke", "Terminate"))
        return not selectors and (removes or self.action in _NEED_A_SELECTOR)

    def is_named(self, action: str) -> bool:
        """Whether this is `Action`, `service:Action`, `service:*` or `*`."""
        return action in (self.action, f"{self.service}:{self.action}", f"{self.service}:*", "*")


class CallLog(list[Call]):
    """Calls in order of arrival."""

    def by_product(self) -> "CallLog":
        return self._where(lambda call: call.is_by_product)

    def in_region(self, region: str) -> "CallLog":
        return self._where(lambda call: call.region == region)

    def writes(self) -> "CallLog":
        return self._where(lambda call: call.is_write)

    def named(self, *actions: str) -> "CallLog":
        return self._where(lambda call: any(map(call.is_named, actions)))

    def throttled(self) -> "CallLog":
        return self._where(lambda call: call.error_code in THROTTLING_CODES)

    def unbounded(self) -> "CallLog":
        return self._where(lambda call: call.is_unbounded)

    def _where(self, keep: Callable[[Call], bool]) -> "CallLog":
        return CallLog(filter(keep, self))
