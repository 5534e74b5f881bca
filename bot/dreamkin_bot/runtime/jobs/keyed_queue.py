"""Runs one kind of job for many subjects: each subject by itself, a bounded number at once, in turn."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from dreamkin_memory import report_failure


class KeyedQueue:
    """A subject that is added while its job runs goes to the back of the queue when that ends."""

    def __init__(
        self,
        kind: str,
        job: Callable[[int], Awaitable[None]],
        size: int,
        after: "KeyedQueue | None" = None,
    ) -> None:
        """Make a queue that starts nothing while the one that it comes `after` has anything waiting."""
        self._kind, self._job, self._size, self._after = kind, job, size, after
        self._behind: KeyedQueue | None = None
        self._queue: dict[int, None] = {}
        self._running: dict[int, asyncio.Task[None]] = {}
        self._again: set[int] = set()
        self._awaited: dict[int, asyncio.Future[bool]] = {}  # the outcome of each subject's next run
        self._changed = asyncio.Event()
        self.closed = False
        if after:
            after._behind = self

    def __contains__(self, subject: int) -> bool:
        return subject in self._running or subject in self._queue

    @property
    def busy(self) -> bool:
        return bool(self._running)

    @property
    def room(self) -> int:
        """How many more it could start now."""
        if self.closed or (self._after and self._after._queue):
            return 0
        return max(self._size - len(self._running) - len(self._queue), 0)

    def add(self, subject: int) -> None:
        if subject in self._running:
            self._again.add(subject)
        elif not self.closed:
            self._queue[subject] = None
            self._start()

    async def run(self, subject: int) -> bool:
        """Add a subject, and wait for its job. Return False if the queue was closed before that was done."""
        if self.closed:
            return False
        outcome = self._awaited.setdefault(subject, asyncio.get_running_loop().create_future())
        self.add(subject)
        return await asyncio.shield(outcome)

    async def wait_for_room(self) -> None:
        while not self.room:
            self._changed.clear()
            await self._changed.wait()

    async def settle(self, seconds: float | None = None) -> None:
        """Wait, for so long at most, until nothing is running."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._running:
                    await asyncio.wait(list(self._running.values()))

    def close(self) -> None:
        """Start nothing more."""
        self.closed = True
        self._queue.clear()
        while self._awaited:
            self._awaited.popitem()[1].set_result(False)

    async def stop(self) -> None:
        self.close()
        for task in self._running.values():
            task.cancel()
        await self.settle()

    def _start(self) -> None:
        while self._queue and len(self._running) < self._size and not (self._after and self._after._queue):
            subject = next(iter(self._queue))
            del self._queue[subject]
            self._running[subject] = asyncio.create_task(self._run(subject))
            self._running[subject].add_done_callback(
                partial(self._end, subject, self._awaited.pop(subject, None))
            )
        self._changed.set()
        if self._behind:
            self._behind._start()

    async def _run(self, subject: int) -> None:
        try:
            await self._job(subject)
        except Exception as error:  # noqa: BLE001 (whatever went wrong, the others must go on)
            report_failure(self._kind, f"A {self._kind} was cut short, and will be taken up again.", error)

    def _end(self, subject: int, outcome: asyncio.Future[bool] | None, task: asyncio.Task[None]) -> None:
        if outcome:
            outcome.set_result(not task.cancelled())
        del self._running[subject]
        if subject in self._again and not self.closed:
            self._queue[subject] = None
        self._again.discard(subject)
        self._start()
