"""Hints: how one part tells another that SQL holds work for it. Any may be lost, late or repeated."""

import asyncio
from enum import StrEnum
from typing import Protocol

from dreamkin_bot.work.crew import Crew
from dreamkin_bot.work.settings import WorkSettings


class Errand(StrEnum):
    ATTEND = "attend"  # to a place
    DREAM = "dream"  # for the minds of a circle


def delivery_to(platform: str) -> str:
    """The errand of sending what waits for a place. Each platform may have its gateway in another process."""
    return f"deliver:{platform}"


class Hints(Protocol):
    def send(self, errand: str, subject: int) -> None:
        """This neither waits nor fails."""

    def serve(self, errand: str, crew: Crew) -> None:
        """From now on, this process takes such errands."""

    async def run(self) -> None:
        """Carry hints until cancelled."""

    @property
    def trouble(self) -> str | None:
        """Why hints are not reaching other processes, if they should be."""


class LocalHints:
    """A hint for a role that this process does not play is dropped. The other's sweep will find the work."""

    trouble = None

    def __init__(self) -> None:
        self._crews: dict[str, Crew] = {}

    def send(self, errand: str, subject: int) -> None:
        if errand in self._crews:
            self._crews[errand].add(subject)

    def serve(self, errand: str, crew: Crew) -> None:
        self._crews[errand] = crew

    async def run(self) -> None:
        await asyncio.Event().wait()


def hints_for(settings: WorkSettings) -> Hints:
    if settings.redis_url is None:
        return LocalHints()
    from dreamkin_bot.work.streams import StreamHints

    return StreamHints(settings.redis_url.get_secret_value(), LocalHints())
