"""What the simulator's two processes agree on."""

from dataclasses import dataclass, fields
from typing import Literal

ACCOUNT_ID = "123456789012"
OTHER_ACCOUNT_ID = "444455556666"
REGION = "us-east-1"
SECOND_REGION = "eu-west-1"
ENABLED_REGIONS = (REGION, SECOND_REGION)
CONTROL_PATH = "/_simulator/"
#: Calls signed with this key arrange or inspect a test, so they are not delayed, failed or logged.
ARRANGING_KEY = "arranging"

Failure = Literal["internal_error", "unavailable", "proxy_page", "reset"]


@dataclass(frozen=True)
class Settings:
    """How AWS behaves. Times are in seconds; README.md explains each field."""

    latency: float = 0
    rate_limits: bool = False
    page_size: int | None = None
    empty_pages: bool = False
    endless_pages: bool = False
    balancer_interface_linger: float = 1
    detached_nlb_interface_linger: float = 0
    control_plane_interface_linger: float = 0
    instance_shutdown: float = 1
    node_group_deletion: float = 2
    capability_deletion: float = 2
    cluster_deletion: float = 2
    database_deletion: float = 2
    nat_gateway_deletion: float = 2
    endpoint_deletion: float = 2
    leaked_interfaces_per_node: int = 1
    role_session: float | None = None
    has_fargate: bool = True
    missing_services: tuple[str, ...] = ()
    has_managed_resources: bool = True
    lists_compute_while_deleting: bool = True

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, int | float) and value < 0:
                raise ValueError(f"{field.name} must not be negative, but is {value}")
        if self.page_size == 0:
            raise ValueError("page_size must be at least 1, or None for no cap")
