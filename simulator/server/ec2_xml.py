"""Writes EC2's XML from plain dicts, many times faster than moto does from its models."""

from datetime import datetime
from typing import Any
from xml.sax.saxutils import escape

from moto.core.common_types import TYPE_RESPONSE
from moto.core.responses import ActionContext, ActionResult

_NAMESPACE = "http://ec2.amazonaws.com/doc/2016-11-15/"


class PlainResult(ActionResult):
    """A result keyed as in the API model, which supplies the element names. None is left out."""

    def execute_result(self, context: ActionContext) -> TYPE_RESPONSE:
        root = f"{context.operation_model.name}Response"
        content = _content(context.operation_model.output_shape, self.result)
        body = (
            f'<?xml version="1.0" encoding="UTF-8"?>\n<{root} xmlns="{_NAMESPACE}">'
            f"<requestId></requestId>{content}</{root}>"
        )
        return 200, {"Content-Type": "text/xml;charset=UTF-8"}, body


def _content(shape: Any, value: Any) -> str:
    if isinstance(value, str):
        return escape(value)
    if isinstance(value, dict):
        members = shape.members
        return "".join(
            [_element(members[key], item) for key, item in value.items() if item is not None]
        )
    if isinstance(value, list):
        return "".join([_element(shape.member, item) for item in value])
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%S.000Z")
    return str(value).lower()


def _element(shape: Any, value: Any) -> str:
    name = shape.serialization["name"]
    return f"<{name}>{_content(shape, value)}</{name}>"
