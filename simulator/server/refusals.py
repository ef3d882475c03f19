"""The errors that any action can meet, in each service's own words."""

from datetime import UTC, datetime

from simulator.calls import Call
from simulator.server.wire import AwsError, Reply
from simulator.settings import ACCOUNT_ID

#: What moto's GetCallerIdentity answers for a key that it has not issued.
PRINCIPAL = f"arn:aws:sts::{ACCOUNT_ID}:user/moto"
#: How far a signature's time may be from AWS's, in seconds.
CLOCK_TOLERANCE = 15 * 60

_PROXY_PAGE = b"""<!DOCTYPE html>
<html><head><meta charset="utf-8"><title>403 Forbidden</title></head>
<body><h1>Forbidden</h1><p>The proxy did not allow this request.<br></p><hr></body></html>
"""


def throttled(call: Call) -> AwsError:
    if call.service == "ec2":
        return AwsError("RequestLimitExceeded", "Request limit exceeded.", 503)
    if call.service == "eks":
        return AwsError("TooManyRequestsException", "Too Many Requests", 429)
    return AwsError("Throttling", "Rate exceeded")


def denied(call: Call, by_organization: bool) -> AwsError:
    prefix = "elasticloadbalancing" if call.service.startswith("elb") else call.service
    action = f"{prefix}:{call.action}"
    cause = f"because no identity-based policy allows the {action} action"
    if by_organization:
        cause = f"on resource: {_resource(call)} with an explicit deny in a service control policy"
    message = f"User: {PRINCIPAL} is not authorized to perform: {action} {cause}"
    if call.service == "ec2":
        message = f"You are not authorized to perform this operation. {message}"
        if by_organization:
            message += f". Encoded authorization failure message: {'g4oZPBqZ4Bni8dE5' * 40}"
        return AwsError("UnauthorizedOperation", message, 403)
    code = "AccessDeniedException" if call.service == "eks" else "AccessDenied"
    return AwsError(code, message, 403)


def internal_error(call: Call) -> AwsError:
    if call.service == "ec2":
        return AwsError("InternalError", "An internal error has occurred", 500)
    code = "ServerException" if call.service == "eks" else "InternalFailure"
    message = "The request processing has failed because of an unknown error, exception or failure."
    return AwsError(code, message, 500)


def unavailable(call: Call) -> AwsError:
    if call.service == "ec2":
        message = "The server is overloaded and can't handle the request."
        return AwsError("Unavailable", message, 503)
    code = "ServiceUnavailableException" if call.service == "eks" else "ServiceUnavailable"
    return AwsError(code, "The request has failed due to a temporary failure of the server.", 503)


def proxy_page() -> Reply:
    return Reply(403, {"Content-Type": "text/html"}, _PROXY_PAGE)


def session_expired(call: Call) -> AwsError:
    if call.service == "ec2":
        return _request_expired()
    code = "ExpiredTokenException" if call.service == "eks" else "ExpiredToken"
    return AwsError(code, "The security token included in the request is expired", 403)


def signature_expired(call: Call, signed_at: float, now: float) -> AwsError:
    if call.service == "ec2":
        return _request_expired()
    message = (
        f"Signature expired: {_stamp(signed_at)} is now earlier than "
        f"{_stamp(now - CLOCK_TOLERANCE)} ({_stamp(now)} - 15 min.)"
    )
    code = "InvalidSignatureException" if call.service == "eks" else "SignatureDoesNotMatch"
    return AwsError(code, message, 403)


def _request_expired() -> AwsError:
    return AwsError("RequestExpired", "Request has expired.")


def _stamp(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y%m%dT%H%M%SZ")


def _resource(call: Call) -> str:
    for name, kind in (("NetworkInterfaceId", "network-interface"), ("GroupId", "security-group")):
        if name in call.params:
            return f"arn:aws:ec2:{call.region}:{ACCOUNT_ID}:{kind}/{call.params[name]}"
    return next((value for value in call.params.values() if value.startswith("arn:")), "*")
