"""Takes the platforms' events, and holds this process's share of the work that they make."""

import asyncio
from collections.abc import Awaitable, Collection, Mapping, Sequence
from datetime import datetime

from dreamkin_bot.commands import SIGNATURES
from dreamkin_bot.commands.desk import Desk
from dreamkin_bot.companion import Companion
from dreamkin_bot.groups import belonging, venues
from dreamkin_bot.platforms import Incoming, Invocation, Origin, Response, Venue
from dreamkin_bot.revisions import latest_logged
from dreamkin_bot.work import backlog
from dreamkin_bot.work.catching_up import bookmarks
from dreamkin_bot.work.failures import insist, report
from dreamkin_bot.work.gateway import Gateway
from dreamkin_bot.work.hints import hints_for
from dreamkin_bot.work.roles import Role
from dreamkin_bot.work.worker import Worker
from dreamkin_memory.people import Address
from dreamkin_memory.places import find_place

CANNOT_HEAR = "I couldn't take that message, because of a fault on my side. Please send it again later."
CANNOT_OBEY = "That didn't work, because of a fault on my side. Please try again later."
_REFUSALS_KEPT = 10_000


class Dispatcher:
    """The core as Discord and Telegram see it. Causes go to the operator's log, never to the chat.

    An event waits for a database that is away, since Discord will not send it again.
    """

    commands = SIGNATURES

    def __init__(self, companion: Companion, roles: Collection[Role] = tuple(Role)) -> None:
        self.platforms, self.roles = companion.platforms, frozenset(roles)
        self._companion = companion
        self._installation = companion.installation
        self.hints = hints_for(self._installation.settings.work)
        self.gateway = Gateway(companion, self.hints)
        self._parts: list[Worker | Gateway] = [Worker(companion, self.hints)] if Role.WORKER in roles else []
        self._parts += [self.gateway] if Role.GATEWAY in roles else []
        self._desk = Desk(self._installation, self.platforms)
        self._refused: dict[Address, None] = {}  # the places that have been told, oldest first

    async def hear(self, incoming: Incoming) -> str | None:
        try:
            heard = await insist(lambda: self._companion.hear(incoming))
        except Exception as error:  # noqa: BLE001 (it would be delivered again for ever, and hold up all others)
            report("hearing", f"A message in {incoming.origin.place} could not be taken.", error)
            return CANNOT_HEAR if incoming.summons or incoming.origin.venue is None else None
        self.gateway.take_up(heard)
        if heard.refusal is None or incoming.origin.place in self._refused:
            return None
        self._refused[incoming.origin.place] = None
        if len(self._refused) > _REFUSALS_KEPT:
            del self._refused[next(iter(self._refused))]
        return heard.refusal

    async def obey(self, invocation: Invocation) -> Response:
        return await self._respond(invocation.origin, self._desk.obey(invocation))

    async def press(self, origin: Origin, token: str, text: str | None = None) -> Response:
        return await self._respond(origin, self._desk.press(origin, token, text))

    async def suggest(self, invocation: Invocation, option: str) -> list[str]:
        return await self._desk.suggest(invocation, option)

    async def revise(self, incoming: Incoming) -> None:
        await insist(lambda: self._companion.revise(incoming))

    async def retract(self, place: Address, outside_ids: Sequence[str]) -> None:
        await insist(lambda: self._companion.retract(place, outside_ids))

    async def survey(self, changed: Mapping[Address, Venue]) -> None:
        await insist(lambda: self._installation.store.write(venues.survey, changed))

    async def part(self, account: Address, server: Address) -> None:
        await insist(lambda: self._installation.store.write(belonging.part, account, server))

    async def relocate(self, old: Address, new: Address) -> None:
        await insist(lambda: self._installation.store.write(venues.relocate, old, new))

    async def logged(self, place: Address) -> list[str]:
        return await self._installation.store.read(latest_logged, place)

    async def bookmarks(self, platform: str) -> dict[Address, datetime]:
        return await self._installation.store.read(bookmarks, platform, self._installation.clock())

    async def sweep(self) -> None:
        """Take up what a hint did not reach: what an earlier run left, and what has waited out a failure."""
        for part in self._parts:
            await part.sweep()

    async def settle(self) -> None:
        """Wait until this process has nothing in hand."""
        while busy := [crew for part in self._parts for crew in part.crews if crew.busy]:
            await busy[0].settle()

    async def finish(self) -> None:
        """Start no further reply, but see through those that are being written, and send them."""
        for part in self._parts:
            await part.finish()

    async def stop(self) -> None:
        """What is interrupted is still in SQL, for the next sweep."""
        await asyncio.gather(*(part.stop() for part in self._parts))

    async def _respond(self, origin: Origin, command: Awaitable[Response]) -> Response:
        store = self._installation.store
        try:
            response = await command
            place = await store.read(find_place, origin.place)
            owed = await store.read(backlog.next_to_speak, place.id) if place else None
            if owed:  # the command may have asked for a reply
                self.gateway.stir(owed.place, owed.speaker.name, vouch=True)
        except Exception as error:  # noqa: BLE001 (whatever went wrong, the person must not be left waiting)
            report("command", f"A command in {origin.place} failed.", error)
            return Response(CANNOT_OBEY, public=True)
        return response
