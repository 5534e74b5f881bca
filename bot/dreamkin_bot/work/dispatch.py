"""Attends to places concurrently and to each in order, as tasks in this process."""

import asyncio
import logging
from collections.abc import Awaitable, Mapping, Sequence
from datetime import datetime

from sqlalchemy import Connection

from dreamkin_bot.commands import SIGNATURES
from dreamkin_bot.commands.desk import Desk
from dreamkin_bot.companion import Companion
from dreamkin_bot.groups import belonging, venues
from dreamkin_bot.platforms import Incoming, Invocation, Origin, Response, Venue
from dreamkin_bot.revisions import latest_logged
from dreamkin_bot.work import backlog, outbox
from dreamkin_bot.work.catching_up import bookmarks
from dreamkin_memory.errors import CapReachedError, DreamkinError
from dreamkin_memory.ids import PlaceId
from dreamkin_memory.people import Address
from dreamkin_memory.places import Place, find_place

CANNOT_ANSWER = "I can't answer just now: something is down on my side. I have your message, and will reply."
OUT_OF_WORDS = (
    "I've talked as much as I'm allowed to for now. I have your message, and will reply when I can."
)
CANNOT_OBEY = "That didn't work, because of a fault on my side. Please try again later."
_REFUSALS_KEPT = 10_000
_LONGEST_BURST = 5  # waits; someone who never stops typing is answered all the same

logger = logging.getLogger(__name__)


class Dispatcher:
    """The core as Discord and Telegram see it. Causes go to the operator's log, never to the chat."""

    commands = SIGNATURES

    def __init__(self, companion: Companion) -> None:
        self.platforms = companion.platforms
        self._companion = companion
        self._installation = companion.installation
        self._tasks: dict[PlaceId, asyncio.Task[None]] = {}
        self._stirred: set[PlaceId] = set()
        self._desk = Desk(self._installation, self.platforms)
        self._refused: dict[Address, None] = {}  # the places that have been told, oldest first

    async def hear(self, incoming: Incoming) -> str | None:
        heard = await self._companion.hear(incoming)
        if heard.place and heard.awaited:
            self._stir(heard.place)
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
        await self._companion.revise(incoming)

    async def retract(self, place: Address, outside_ids: Sequence[str]) -> None:
        await self._companion.retract(place, outside_ids)

    async def survey(self, changed: Mapping[Address, Venue]) -> None:
        await self._installation.store.write(venues.survey, changed)

    async def part(self, account: Address, server: Address) -> None:
        await self._installation.store.write(belonging.part, account, server)

    async def relocate(self, old: Address, new: Address) -> None:
        await self._installation.store.write(venues.relocate, old, new)

    async def logged(self, place: Address) -> list[str]:
        return await self._installation.store.read(latest_logged, place)

    async def bookmarks(self, platform: str) -> dict[Address, datetime]:
        return await self._installation.store.read(bookmarks, platform, self._installation.clock())

    async def sweep(self) -> None:
        """Take up what an earlier run left undone, and what has waited out a failure."""
        store, now = self._installation.store, self._installation.clock()
        for place in await store.read(backlog.places_with_work, list(self.platforms), now):
            if place.id not in self._tasks:
                self._stir(place)

    async def settle(self) -> None:
        """Wait until no place is being attended to."""
        while self._tasks:
            await asyncio.wait(list(self._tasks.values()))

    async def stop(self) -> None:
        """What is interrupted is still in SQL, for the next run's first sweep."""
        tasks = [*self._tasks.values(), *self._companion.looking]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _respond(self, origin: Origin, command: Awaitable[Response]) -> Response:
        store = self._installation.store
        try:
            response = await command
            place = await store.read(find_place, origin.place)
            owed = await store.read(backlog.next_to_speak, place.id) if place else None
            if owed:  # the command may have asked for a reply
                self._stir(owed.place)
        except Exception as error:  # whatever went wrong, the person must not be left waiting
            foreseen = isinstance(error, DreamkinError)
            logger.error("A command in %s failed. %s", origin.place, error, exc_info=not foreseen)
            return Response(CANNOT_OBEY, public=True)
        return response

    def _stir(self, place: Place) -> None:
        self._stirred.add(place.id)
        if place.id not in self._tasks:
            self._tasks[place.id] = asyncio.create_task(self._drain(place))

    async def _drain(self, place: Place) -> None:
        try:
            while place.id in self._stirred:
                await self._wait_out_burst(place.id)
                await self._attend(place)
        finally:
            del self._tasks[place.id]

    async def _wait_out_burst(self, place: PlaceId) -> None:
        for _ in range(_LONGEST_BURST):
            self._stirred.discard(place)
            await asyncio.sleep(self._installation.settings.reply.burst_seconds)
            if place not in self._stirred:
                break
        self._stirred.discard(place)

    async def _attend(self, place: Place) -> None:
        store, clock = self._installation.store, self._installation.clock
        platform = self.platforms[place.address.platform]

        def postpone(db: Connection, notice: str) -> None:
            if backlog.postpone(db, place.id, clock()) == 1:
                outbox.post_notice(db, place.id, notice)

        try:
            await self._companion.attend(place, platform)
        except Exception as error:  # whatever went wrong, the place must back off and the others go on
            foreseen = isinstance(error, DreamkinError)
            logger.error("Cannot answer in %s. %s", place.address, error, exc_info=not foreseen)
            await store.write(postpone, OUT_OF_WORDS if isinstance(error, CapReachedError) else CANNOT_ANSWER)
            await outbox.deliver(self._installation, platform, place)
