"""Who is asking: the holder of a key, known before any of a request's body is read."""

from dataclasses import dataclass
from typing import Annotated

from cachetools import LRUCache
from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from starlette.types import ASGIApp, Receive, Scope, Send

from dreamkin_bot.platforms.events import Origin
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.safety.access import access_of, turned_away
from dreamkin_bot.web.api.errors import ApiError, for_holder
from dreamkin_bot.web.api.key_chat import KeyChat
from dreamkin_memory import ApiKey, DreamkinError, find_api_key

DESCRIPTION = "/openapi.json"
MOST_BYTES = 30_000_000  # a history comes with all its pictures
_CHATS = 1000  # of which the last buttons are kept


@dataclass(frozen=True)
class Holder:
    installation: Installation
    key: ApiKey
    secret: str
    chats: LRUCache[tuple[int, str], KeyChat]

    def character(self, model: str | None) -> str:
        """Spell a character's name. One that came with someone's import, or is a server's, is not offered."""
        roster, name = (
            self.installation.roster,
            self.installation.settings.character if model is None else model,
        )
        if (character := roster.find(name)) and not roster.is_hosted(name):
            return character.name
        raise ApiError(
            404,
            f"There is no such character. Choose from {', '.join(roster.names)}.",
            "model_not_found",
            "model",
        )

    def chat(self, model: str | None) -> KeyChat:
        name = self.character(model)
        if (self.key.id, name) not in self.chats:
            self.chats[self.key.id, name] = KeyChat(self.installation, self.key, name)
        return self.chats[self.key.id, name]

    async def require_welcome(self) -> None:
        """Refuse someone who has been blocked. They may still read and erase what is kept of them."""
        origin = Origin(self.key.account, self.key.person.name, self.key.account, invited=True)
        access = await self.installation.store.read(access_of, self.installation.settings.access, origin)
        if not access.welcome:
            raise ApiError(403, turned_away(origin, access), "blocked")


class KeyCheck:
    """Turns away a request with no valid key, or one that says it is too large."""

    def __init__(self, app: ASGIApp, installation: Installation) -> None:
        self._app, self._installation = app, installation
        self._chats = LRUCache[tuple[int, str], KeyChat](_CHATS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["path"] != DESCRIPTION:
            try:
                headers = Request(scope).headers
                scope["holder"] = await self._holder(headers.get("authorization", ""))
                if int(headers.get("content-length", 0)) > MOST_BYTES:
                    raise ApiError(413, f"A request may have {MOST_BYTES // 10**6} MB at most.")
            except DreamkinError as error:
                answer = for_holder(error).response()
        await answer(scope, receive, send)

    async def _holder(self, header: str) -> Holder:
        scheme, _, secret = header.partition(" ")
        key = await self._installation.store.read(find_api_key, secret.strip())
        if key is None or scheme.lower() != "bearer":
            raise ApiError(
                401,
                "That is no valid key. Its operator makes one with: dreamkin key add --user NAME",
                "invalid_api_key",
            )
        return Holder(self._installation, key, secret.strip(), self._chats)


async def _holder(request: Request, _described: Annotated[object, Depends(HTTPBearer())]) -> Holder:
    holder: Holder = request.scope["holder"]
    await holder.installation.follow_changes()
    return holder


Asking = Annotated[Holder, Depends(_holder)]
