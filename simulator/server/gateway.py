"""The path of a request: log, latency, faults, rate limits, and then its service."""

import json
import threading
import time
import traceback
import uuid
from collections.abc import Callable
from email.utils import formatdate
from functools import cache
from typing import Any

from moto.core.responses import BaseResponse
from werkzeug.test import run_wsgi_app

from simulator.calls import Call
from simulator.server import refusals, sts
from simulator.server.autoscaling import AutoScaling
from simulator.server.capacity_providers import Ecs, Lambda
from simulator.server.commands import Commands
from simulator.server.ec2 import Ec2
from simulator.server.efs import Efs
from simulator.server.eks import Eks
from simulator.server.elb import Elb, Elbv2, remove_balancer
from simulator.server.iam import Iam
from simulator.server.rds import Rds
from simulator.server.resolver import Resolver
from simulator.server.wire import AwsError, HttpRequest, Reply
from simulator.server.world import World
from simulator.settings import ACCOUNT_ID, ARRANGING_KEY, CONTROL_PATH, Failure

_SERVICES: dict[str, Callable[[World], BaseResponse]] = {
    "autoscaling": AutoScaling,
    "ec2": Ec2,
    "ecs": Ecs,
    "eks": Eks,
    "elasticfilesystem": Efs,
    "elb": Elb,
    "elbv2": Elbv2,
    "iam": Iam,
    "lambda": Lambda,
    "rds": Rds,
    "route53resolver": Resolver,
    "sts": sts.Sts,
}
_HEADERS_SET_BY_SERVER = {"status", "date", "content-length"}


class Gateway:
    def __init__(self) -> None:
        # moto is not thread-safe. No waiting happens under this lock.
        self._lock = threading.Lock()
        self._state = Commands()

    def answer(self, request: HttpRequest) -> Reply | None:
        """None if the connection is to be reset."""
        try:
            if request.target.startswith(CONTROL_PATH):
                return self._command(request)
            return self._call(request)
        except Exception as error:
            traceback.print_exc()
            # Not a 500, which SDKs would retry for minutes.
            reply = AwsError("SimulatorFailure", repr(error)).as_reply("unknown")
            return reply.with_request_id(str(uuid.uuid4()))

    def _command(self, request: HttpRequest) -> Reply:
        command = getattr(self._state, request.target.removeprefix(CONTROL_PATH))
        with self._lock:
            self._state.world.timeline.catch_up()
            result = command(**json.loads(request.body))
            return Reply(200, {}, json.dumps(result).encode())

    def _call(self, request: HttpRequest) -> Reply | None:
        call = request.as_call()
        if call.access_key == ARRANGING_KEY:
            return self._serve(request, call, admit=lambda: None)

        world, faults = self._state.world, self._state.faults
        self._state.log.append(call)
        if faults.hangs(call):
            faults.cleared.wait()
            return _failed(call, "unavailable")
        with self._lock:
            if failure := faults.take_failure(call):
                return _failed(call, failure)
        # The call takes effect halfway, and the server's own work counts towards the latency.
        latency = world.settings.latency
        due = time.monotonic() + latency
        time.sleep(latency / 2)
        reply = self._serve(request, call, admit=lambda: self._admit(request, call))
        reply.headers["Date"] = formatdate(faults.aws_time(call), usegmt=True)
        time.sleep(max(0.0, due - time.monotonic()))
        return faults.cut(call, reply)

    def _serve(self, request: HttpRequest, call: Call, admit: Callable[[], None]) -> Reply:
        with self._lock:
            try:
                self._state.world.timeline.catch_up()
                self._state.open_region(call.region)
                admit()
                return _answered(call, self._dispatch(request, call.service))
            except AwsError as error:
                return _refused(call, error)

    def _admit(self, request: HttpRequest, call: Call) -> None:
        world, faults = self._state.world, self._state.faults
        if sts.has_expired(world, call.access_key):
            raise refusals.session_expired(call)
        faults.refuse(call, request.signed_at)
        if world.settings.rate_limits and not self._state.buckets.admit(call):
            raise refusals.throttled(call)
        for balancer_id in faults.take_vanishing(call):
            remove_balancer(world, balancer_id, ACCOUNT_ID, call.region)

    def _dispatch(self, request: HttpRequest, service: str) -> Reply:
        if service not in _SERVICES:
            chunks, line, fields = run_wsgi_app(_bare_moto(), request.for_moto.environ)
            return _reply(int(line.split()[0]), dict(fields), b"".join(chunks))
        try:
            reply = _reply(*_SERVICES[service](self._state.world)._dispatch(request.for_moto))
        except NotImplementedError as error:
            raise AwsError("InvalidAction", str(error)) from error
        if reply.status >= 400:
            raise AwsError.from_reply(reply)
        return reply


def _answered(call: Call, reply: Reply) -> Reply:
    call.status, call.request_id = reply.status, str(uuid.uuid4())
    return reply.with_request_id(call.request_id)


def _refused(call: Call, error: AwsError) -> Reply:
    call.error_code = error.code
    return _answered(call, error.as_reply(call.service))


def _failed(call: Call, how: Failure) -> Reply | None:
    match how:
        case "internal_error":
            return _refused(call, refusals.internal_error(call))
        case "unavailable":
            return _refused(call, refusals.unavailable(call))
        case "proxy_page":
            page = refusals.proxy_page()
            call.status = page.status
            return page
        case "reset":
            return None


def _reply(status: int, headers: dict[str, Any], body: str | bytes) -> Reply:
    kept = {
        name: str(value)
        for name, value in headers.items()
        if name.lower() not in _HEADERS_SET_BY_SERVER
    }
    return Reply(status, kept, body.encode() if isinstance(body, str) else body)


@cache
def _bare_moto() -> Any:
    """For services with no rules of their own here, such as the EKS module's KMS and logs."""
    from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app

    return DomainDispatcherApplication(create_backend_app)
