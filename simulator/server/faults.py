"""Calls that fail on the way to their service, or back: rate limits and injected faults."""

import random
import threading
import time
from dataclasses import dataclass, field

from simulator.calls import Call
from simulator.limits import Limit, limits_of
from simulator.server.wire import AwsError, Reply
from simulator.settings import ACCOUNT_ID

#: What moto's GetCallerIdentity answers for a key that it has not issued.
PRINCIPAL = f"arn:aws:sts::{ACCOUNT_ID}:user/moto"


class Buckets:
    def __init__(self) -> None:
        self._levels: dict[Limit, tuple[float, float]] = {}

    def admit(self, call: Call) -> bool:
        """Takes a token from each of the call's buckets, or from none."""
        now = time.monotonic()
        tokens = {limit: self._tokens(limit, now) for limit in limits_of(call)}
        if any(count < 1 for count in tokens.values()):
            return False
        self._levels.update({limit: (count - 1, now) for limit, count in tokens.items()})
        return True

    def _tokens(self, limit: Limit, now: float) -> float:
        count, since = self._levels.get(limit, (limit.burst, now))
        return min(limit.burst, count + (now - since) * limit.per_second)


@dataclass(frozen=True)
class Aim:
    """An action or a balancer, and whose calls to it go wrong."""

    target: str
    product_only: bool

    def covers_caller(self, call: Call) -> bool:
        return call.is_by_product or not self.product_only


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
    denied: list[Aim] = field(default_factory=list)
    hung: list[Aim] = field(default_factory=list)
    cuts: dict[Aim, int | str] = field(default_factory=dict)
    vanishing: list[Aim] = field(default_factory=list)
    cleared: threading.Event = field(default_factory=threading.Event)

    def hangs(self, call: Call) -> bool:
        return _any_strikes(self.hung, call)

    def refuse(self, call: Call) -> None:
        if self.throttle and self.throttle.strikes(call):
            raise throttled(call)
        if _any_strikes(self.denied, call):
            raise _denied(call)

    def cut(self, call: Call, reply: Reply) -> Reply:
        """As much of a successful reply as gets through."""
        after = next((at for aim, at in self.cuts.items() if _any_strikes([aim], call)), None)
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


def throttled(call: Call) -> AwsError:
    if call.service == "ec2":
        return AwsError("RequestLimitExceeded", "Request limit exceeded.", 503)
    if call.service == "eks":
        return AwsError("TooManyRequestsException", "Too Many Requests", 429)
    return AwsError("Throttling", "Rate exceeded")


def _any_strikes(aims: list[Aim], call: Call) -> bool:
    return any(call.is_named(aim.target) and aim.covers_caller(call) for aim in aims)


def _denied(call: Call) -> AwsError:
    prefix = "elasticloadbalancing" if call.service.startswith("elb") else call.service
    action = f"{prefix}:{call.action}"
    message = (
        f"User: {PRINCIPAL} is not authorized to perform: {action} "
        f"because no identity-based policy allows the {action} action"
    )
    if call.service == "ec2":
        message = f"You are not authorized to perform this operation. {message}"
        return AwsError("UnauthorizedOperation", message, 403)
    code = "AccessDeniedException" if call.service == "eks" else "AccessDenied"
    return AwsError(code, message, 403)
