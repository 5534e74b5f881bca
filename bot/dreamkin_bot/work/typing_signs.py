"""Shows, in each place where a reply is on its way, that a character is typing."""

import asyncio
from collections.abc import Mapping

from dreamkin_bot.platforms import Platform
from dreamkin_memory.ids import PlaceId
from dreamkin_memory.people import Address


class TypingSigns:
    def __init__(self, platforms: Mapping[str, Platform]) -> None:
        self._platforms = platforms
        self._tasks: dict[PlaceId, asyncio.Task[None]] = {}

    @property
    def shown(self) -> set[PlaceId]:
        return set(self._tasks)

    def show(self, place: PlaceId, address: Address, speaker: str) -> None:
        async def keep_up(platform: Platform) -> None:
            async with platform.typing(address, speaker):
                await asyncio.Event().wait()

        if place not in self._tasks and address.platform in self._platforms:
            self._tasks[place] = asyncio.create_task(keep_up(self._platforms[address.platform]))

    def hide(self, place: PlaceId) -> None:
        if task := self._tasks.pop(place, None):
            task.cancel()
