"""Calls that fail on the way to their service, or back: rate limits and injected faults."""

import random
import threading
import time
from dataclasses import dataclass, field

from simulator.calls import Call
from simulator.limits import Limit, limits_of
from simulator.server import refusals
from simulator.server.wire import Reply
from simulator.settings import Failure

# A policy on `aws:RequestedRegion` leaves the global services out.
_EXEMPT_FROM_REGION_DENIAL = ("iam", "sts")


class Buckets:
    def __init__(self) -> None:
        self._levels: dict[tuple[str, Limit], tuple[float, float]] = {}

    def admit(self, call: Call) -> bool:
        """Takes a token from each of the call's buckets, or from none."""
        now = time.monotonic()
        buckets = [(call.region, limit) for limit in limits_of(call)]
        tokens = {bucket: self._tokens(*bucket, now) for bucket in buckets}
        if any(count < 1 for count in tokens.values()):
            return False
        self._levels.update({bucket: (count - 1, now) for bucket, count in tokens.items()})
        return True

    def _tokens(self, region: str, limit: Limit, now: float) -> float:
        count, since = self._levels.get((region, limit), (limit.burst, now))
        return min(limit.burst, count + (now - since) * limit.per_second)


@dataclass(frozen=True)
class Aim:
    """An action, a balancer or a region, and whose calls to it go wrong."""

    target: str
    product_only: bool

    def covers_caller(self, call: Call) -> bool:
        return call.is_by_product or not self.product_only

    def strikes(self, call: Call) -> bool:
        return call.is_named(self.target) and self.covers_caller(call)


@dataclass
class Outage:
    """Lasts for some calls, for some seconds from its first call, or for good."""

    aim: Aim
    how: Failure
    times: int | None
    seconds: float | None
    began: float | None = None

    def take(self, call: Call) -> bool:
        if self.times == 0 or not self.aim.strikes(call):
            return False
        now = time.monotonic()
        if self.began is None:
            self.began = now
        if self.times is not None:
            self.times -= 1
        return self.seconds is None or now - self.began < self.seconds


@dataclass
class Throttle:
    share: float
    dice: random.Random
    product_only: bool

    def strikes(self, call: Call) -> bool:
        return (call.is_by_product or not self.product_only) and self.dice.random() < self.share


@dataclass
class Faults:
    throttle: Throttle | None = None
    #: Whether it is a service control policy that denies.
    denied: dict[Aim, bool] = field(default_factory=dict)
    denied_regions: list[Aim] = field(default_factory=list)
    outages: list[Outage] = field(default_factory=list)
    clock_lags: dict[Aim, float] = field(default_factory=dict)
    hung: list[Aim] = field(default_factory=list)
    cuts: dict[Aim, int | str] = field(default_factory=dict)
    vanishing: list[Aim] = field(default_factory=list)
    cleared: threading.Event = field(default_factory=threading.Event)

    def hangs(self, call: Call) -> bool:
        return any(aim.strikes(call) for aim in self.hung)

    def take_failure(self, call: Call) -> Failure | None:
        """Of the outages that cover a call, the first that is not over."""
        return next((outage.how for outage in self.outages if outage.take(call)), None)

    def aws_time(self, call: Call) -> float:
        """The caller's clock is the machine's, so it is AWS's that runs ahead."""
        lags = (lag for aim, lag in self.clock_lags.items() if aim.strikes(call))
        return call.time + next(lags, 0)

    def refuse(self, call: Call, signed_at: float | None) -> None:
        now = self.aws_time(call)
        if signed_at is not None and now - signed_at > refusals.CLOCK_TOLERANCE:
            raise refusals.signature_expired(call, signed_at, now)
        if self.throttle and self.throttle.strikes(call):
            raise refusals.throttled(call)
        for aim, by_organization in self.denied.items():
            if aim.strikes(call):
                raise refusals.denied(call, by_organization)
        if call.service not in _EXEMPT_FROM_REGION_DENIAL and any(
            aim.target == call.region and aim.covers_caller(call) for aim in self.denied_regions
        ):
            raise refusals.denied(call, by_organization=True)

    def cut(self, call: Call, reply: Reply) -> Reply:
        """As much of a successful reply as gets through."""
        after = next((at for aim, at in self.cuts.items() if aim.strikes(call)), None)
        if after is None or reply.status >= 300:
            return reply
        if isinstance(after, str):
            start, mark, _ = reply.body.partition(after.encode())
            after = len(start + mark)
        return Reply(reply.status, reply.headers, reply.body[:after], is_cut=True)

    def take_vanishing(self, call: Call) -> list[str]:
        """The balancers that must be gone before this call is answered."""
        if call.action != "DescribeTags":
            return []
        named = call.params.values()
        due = [aim for aim in self.vanishing if aim.target in named and aim.covers_caller(call)]
        self.vanishing = [aim for aim in self.vanishing if aim not in due]
        return [aim.target for aim in due]
