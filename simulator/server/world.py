"""The state that moto has no place for."""

import heapq
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from simulator.settings import Settings


class Timeline:
    """Things that AWS does later. They happen, in order, when the next request looks."""

    def __init__(self) -> None:
        self._now = time.monotonic()
        self._order = itertools.count()
        self._events: list[tuple[float, int, Callable[[], None]]] = []

    def after(self, seconds: float, event: Callable[[], None]) -> None:
        heapq.heappush(self._events, (self._now + seconds, next(self._order), event))

    def catch_up(self) -> None:
        present = time.monotonic()
        while self._events and self._events[0][0] <= present:
            # An event's own follow-ups count from when it was due, however late it is noticed.
            self._now, _, event = heapq.heappop(self._events)
            event()
        self._now = present


@dataclass
class World:
    settings: Settings
    timeline: Timeline = field(default_factory=Timeline)
    #: Those in use, which have lost moto's default VPC.
    regions: set[str] = field(default_factory=set)
    #: Attachments that name no instance, by interface id.
    service_attachments: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: Interfaces that go with a balancer, cluster, database or the like, by ARN, DNS name or id.
    interfaces_of: dict[str, list[Any]] = field(default_factory=dict)
    #: A node group's instances, by its ARN.
    nodes_of: dict[str, list[Any]] = field(default_factory=dict)
    #: A cluster's capabilities, by its ARN and then by name.
    capabilities: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)
    #: Managed instances' capacity providers: ECS's by their cluster's ARN, Lambda's by their own.
    ecs_capacity: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    lambda_capacity: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: A function's `CapacityProviderConfig`, by region and name.
    function_capacity: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)
    #: What health checks say, by region, target group's ARN or classic balancer's name, and target.
    health: dict[tuple[str, str, str], str] = field(default_factory=dict)
    #: Roles' sessions, by access key.
    sessions: dict[str, Any] = field(default_factory=dict)
    #: For how long each of these ids stays out of EC2's listings, once its kind is first listed.
    unlisted: dict[str, float] = field(default_factory=dict)
    #: Volumes in the state `error`.
    failed_volumes: set[str] = field(default_factory=set)
