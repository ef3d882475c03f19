"""Requests, replies and errors as AWS's protocols carry them."""

import json
import re
import time
from dataclasses import dataclass
from datetime import datetime
from email.message import Message
from functools import cached_property
from html import unescape
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

from moto.core.request import Request
from moto.core.routing import get_service_router

from simulator.calls import Call
from simulator.settings import REGION

# Both ELB APIs sign with one name, and some STS calls are not signed at all.
_SERVICE_BY_VERSION = {
    "2016-11-15": "ec2",
    "2012-06-01": "elb",
    "2015-12-01": "elbv2",
    "2011-01-01": "autoscaling",
    "2010-05-08": "iam",
    "2011-06-15": "sts",
}
#: Those that name the action in the path.
_REST_SERVICES = {"batch", "eks", "lambda", "ram", "scheduler", "vpc-lattice"}
_JSON_SERVICES = {
    "codebuild",
    "ecs",
    "elasticfilesystem",
    "events",
    "route53resolver",
    *_REST_SERVICES,
}
_CREDENTIAL = re.compile(r"Credential=(?P<key>[^/]*)/[^/]*/(?P<region>[^/]*)/(?P<service>[^/]*)/")
_REQUEST_ID = re.compile(rb"<(requestId|RequestId|RequestID)>[^<]*")


@dataclass
class HttpRequest:
    method: str
    target: str
    headers: Message
    body: bytes

    @cached_property
    def for_moto(self) -> Request:
        url = f"http://{self.headers.get('Host', '127.0.0.1')}{self.target}"
        return Request.from_primitives(self.method, url, self.headers, self.body)

    @property
    def signed_at(self) -> float | None:
        stamp = self.headers.get("X-Amz-Date")
        return datetime.fromisoformat(stamp).timestamp() if stamp else None

    def as_call(self) -> Call:
        credential = _CREDENTIAL.search(self.headers.get("Authorization", ""))
        params = dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))
        if self.headers.get_content_type() == "application/x-www-form-urlencoded":
            params.update(parse_qsl(self.body.decode(), keep_blank_values=True))
        signed_for = credential["service"] if credential else "unknown"
        service = _SERVICE_BY_VERSION.get(params.get("Version", ""), signed_for)
        action = params.get("Action") or self.headers.get("X-Amz-Target", "").rpartition(".")[2]
        if service in _REST_SERVICES:
            operation, in_path = get_service_router(service).match(self.for_moto)
            action = operation.name
            fields = in_path | json.loads(self.body or "{}")
            params.update({name: str(value) for name, value in fields.items()})
        return Call(
            time=time.time(),
            service=service,
            action=action,
            params=params,
            access_key=credential["key"] if credential else "",
            user_agent=self.headers.get("User-Agent", ""),
            region=credential["region"] if credential else REGION,
        )


@dataclass
class Reply:
    status: int
    headers: dict[str, str]
    body: bytes
    #: Sent with no Content-Length, so that only the closing of the connection ends the body.
    is_cut: bool = False

    def with_request_id(self, request_id: str) -> "Reply":
        """In the header, and in the body's element if the protocol has one."""
        headers = {
            name: value
            for name, value in self.headers.items()
            if name.lower() != "x-amzn-requestid"
        }
        body = _REQUEST_ID.sub(rb"<\1>" + request_id.encode(), self.body)
        return Reply(self.status, headers | {"x-amzn-RequestId": request_id}, body)


class AwsError(Exception):
    """A refusal, in no particular protocol."""

    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message
        self.status = status

    @classmethod
    def from_reply(cls, reply: Reply) -> "AwsError":
        """Reads one of moto's errors, some of which come in envelopes that SDKs cannot open."""
        text = reply.body.decode()
        if text.startswith("{"):
            fields = json.loads(text)
            headers = {name.lower(): value for name, value in reply.headers.items()}
            code = headers.get("x-amzn-errortype") or fields.get("__type", "Unknown")
            return cls(code, fields.get("message") or fields.get("Message", ""), reply.status)
        return cls(_element(text, "Code") or "Unknown", _element(text, "Message"), reply.status)

    def as_reply(self, service: str) -> Reply:
        """Its request id is left blank, for `Reply.with_request_id`."""
        headers = {"Content-Type": "text/xml"}
        error = f"<Code>{self.code}</Code><Message>{escape(self.message)}</Message>"
        if service in _JSON_SERVICES:
            headers |= {"Content-Type": "application/json", "x-amzn-ErrorType": self.code}
            body = json.dumps({"message": self.message})
        elif service == "ec2":
            body = (
                f"<Response><Errors><Error>{error}</Error></Errors>"
                "<RequestID></RequestID></Response>"
            )
        else:
            party = "Receiver" if self.status >= 500 else "Sender"
            body = (
                f"<ErrorResponse><Error><Type>{party}</Type>{error}</Error>"
                "<RequestId></RequestId></ErrorResponse>"
            )
        return Reply(self.status, headers, body.encode())


def _element(xml: str, name: str) -> str:
    found = re.search(f"<{name}>(.*?)</{name}>", xml, re.DOTALL)
    return unescape(found[1]) if found else ""
