"""STS: a role's session ends, and its key is refused from then on."""

from datetime import timedelta
from typing import Any

from moto.core.responses import ActionResult
from moto.core.utils import utcnow
from moto.sts.responses import TokenResponse

from simulator.server.world import World


class Sts(TokenResponse):
    def __init__(self, world: World) -> None:
        super().__init__()
        self.world = world

    def assume_role(self) -> ActionResult:
        result = super().assume_role()
        fields: Any = result.result
        session = fields["Credentials"]
        if (seconds := self.world.settings.role_session) is not None:
            session.expiration = utcnow() + timedelta(seconds=seconds)
        self.world.sessions[session.access_key_id] = session
        return result


def has_expired(world: World, access_key: str) -> bool:
    session = world.sessions.get(access_key)
    return session is not None and session.expiration <= utcnow()
