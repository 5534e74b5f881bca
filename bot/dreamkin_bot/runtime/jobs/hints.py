"""Hints: how one part tells another that SQL holds work for it. Any may be lost, late or repeated."""

import asyncio
from enum import StrEnum
from typing import Protocol

from dreamkin_bot.runtime.jobs.keyed_queue import KeyedQueue


class JobKind(StrEnum):
    ANSWER = "attend"  # in a place; the value names a Redis stream, which older processes may still fill
    DREAM = "dream"  # for the minds of a circle


def answer_by(worker: int | None) -> str:
    """The job of answering in a place, for one worker or for whichever has room."""
    return JobKind.ANSWER if worker is None else f"{JobKind.ANSWER}:{worker}"


def delivery_to(platform: str) -> str:
    """The job of sending what waits for a place. Each platform may have its gateway in another process."""
    return f"deliver:{platform}"


class Hints(Protocol):
    def send(self, job: str, subject: int) -> None:
        """Say that a place or a circle has work. This neither waits nor fails."""

    def serve(self, job: str, queue: KeyedQueue) -> None:
        """Take jobs of one kind in this process from now on."""

    def leave(self, job: str) -> None:
        """Take no more of them."""

    async def run(self) -> None:
        """Carry hints until cancelled."""

    @property
    def trouble(self) -> str | None:
        """Why hints are not reaching other processes, if they should be."""


class LocalHints:
    """A hint for a role that this process does not play is dropped. The other's sweep will find the work."""

    trouble = None

    def __init__(self) -> None:
        self._queues: dict[str, KeyedQueue] = {}

    def send(self, job: str, subject: int) -> None:
        if job in self._queues:
            self._queues[job].add(subject)

    def serve(self, job: str, queue: KeyedQueue) -> None:
        self._queues[job] = queue

    def leave(self, job: str) -> None:
        del self._queues[job]

    async def run(self) -> None:
        await asyncio.Event().wait()
