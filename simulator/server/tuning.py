"""Shortcuts through moto that change no answer. The server shares its cores with what it times."""

import functools
import gc
from typing import Any

import moto.core.responses
from moto.core.utils import get_service_model, method_names_from_class
from moto.ec2.models.core import TaggedEC2Resource


def apply() -> None:
    # moto inspects every method of the service on each call, and scans all tags for each object.
    vars(moto.core.responses)["method_names_from_class"] = functools.cache(method_names_from_class)
    TaggedEC2Resource.get_tags = _own_tags  # type: ignore[method-assign]
    # Loaded now, so that no caller's first call pays for it.
    for service in ("autoscaling", "ec2", "eks", "elb", "elbv2", "iam", "sts"):
        get_service_model(service)
    gc.freeze()


def _own_tags(self: Any) -> list[dict[str, str]]:
    tags = self.ec2_backend.tags.get(self.id, {})
    return [{"key": key, "value": value} for key, value in tags.items()]
