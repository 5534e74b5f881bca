"""Carries unfinished replies from the worker that writes them to the gateway that shows them."""

import asyncio
from collections.abc import Callable, Mapping

from dreamkin_bot.chat.streaming import PartialReply, Reader
from dreamkin_bot.platforms.adapter import Platform
from dreamkin_memory import Place


class PartialFeed:
    """Within one process. Where the gateway is in another, nobody reads along, and replies arrive whole."""

    def __init__(self, platforms: Mapping[str, Platform], take: Callable[[PartialReply], None]) -> None:
        self._platforms, self._take = platforms, take

    def reader_in(self, place: Place) -> Reader | None:
        platform = self._platforms.get(place.address.platform)
        return Reader(self._take) if platform and platform.capabilities.streams else None

    async def run(self) -> None:
        """Carry replies until cancelled."""
        await asyncio.Event().wait()
