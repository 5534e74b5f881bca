"""Attends to places concurrently and to each in order, as tasks in this process."""

import asyncio
import logging
from contextvars import Context

from sqlalchemy import Connection

from dreamkin_bot.commands import SIGNATURES
from dreamkin_bot.companion import Companion
from dreamkin_bot.platforms import Incoming, Invocation, Platform
from dreamkin_bot.work import backlog, outbox
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.ids import PlaceId
from dreamkin_memory.places import Place

CANNOT_ANSWER = "I can't answer just now: something is down on my side. I have your message, and will reply."
CANNOT_OBEY = "That didn't work, because of a fault on my side. Please try again later."
_LONGEST_BURST = 5  # waits; someone who never stops typing is answered all the same

logger = logging.getLogger(__name__)


class Dispatcher:
    """The core as Discord and Telegram see it. Causes go to the operator's log, never to the chat."""

    commands = SIGNATURES

    def __init__(self, companion: Companion) -> None:
        self.platforms: dict[str, Platform] = {}
        self._companion = companion
        self._installation = companion.installation
        self._tasks: dict[PlaceId, asyncio.Task[None]] = {}
        self._stirred: set[PlaceId] = set()

    async def hear(self, incoming: Incoming) -> None:
        self._stir(await self._companion.hear(incoming))

    async def obey(self, invocation: Invocation) -> str:
        try:
            return await self._companion.obey(invocation)
        except DreamkinError as error:
            logger.error("/%s failed. %s", invocation.command, error)
            return CANNOT_OBEY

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
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _stir(self, place: Place) -> None:
        self._stirred.add(place.id)
        if place.id not in self._tasks:
            # The task outlives the event that started it, so it takes none of that event's context.
            self._tasks[place.id] = asyncio.create_task(self._drain(place), context=Context())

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

        def postpone(db: Connection) -> None:
            if backlog.postpone(db, place.id, clock()) == 1:
                outbox.post_notice(db, place.id, CANNOT_ANSWER)

        try:
            await self._companion.attend(place, platform)
        except Exception as error:  # whatever went wrong, the place must back off and the others go on
            foreseen = isinstance(error, DreamkinError)
            logger.error("Cannot answer in %s. %s", place.address, error, exc_info=not foreseen)
            await store.write(postpone)
            await outbox.deliver(store, platform, place, clock)
