"""Keeps an app's conversations from getting each other's replies, and from outliving it."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from dreamkin_bot.platforms.events import Origin
from dreamkin_memory import Address, DreamkinError


@dataclass
class _Turn:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    cast: tuple[str, ...] | None = None  # that of whoever holds the lock


class Turns:
    """A place has one cast and one outbox, so the `Chat` objects that share it take turns."""

    def __init__(self) -> None:
        self._places = WeakValueDictionary[Address, _Turn]()
        self._running: set[asyncio.Task[None]] = set()
        self._closed = False

    def require_open(self) -> None:
        if self._closed:
            raise DreamkinError("This app is closed. Use it inside its `async with dreamkin.open()` block.")

    @asynccontextmanager
    async def take(self, origin: Origin, *, alone: bool) -> AsyncIterator[None]:
        """Wait for a place. Unless it must be `alone`, work goes on beside a turn that has the same cast."""
        turn = self._places.setdefault(origin.place, _Turn())
        if not alone and turn.cast == origin.cast:
            yield
            return
        async with turn.lock:
            self.require_open()
            turn.cast = origin.cast
            try:
                yield
            finally:
                turn.cast = None

    def start(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        """Run work in the background, until the app closes at the latest."""
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    async def close(self) -> None:
        self._closed = True
        await asyncio.gather(*map(stop, self._running))


async def stop(task: asyncio.Task[None]) -> None:
    """Cancel a task and wait for it. One that is already clearing up is left to finish."""
    if not task.cancelling():
        task.cancel()
    await asyncio.wait([task])
