"""This process as a holder of leases: the ways in which work takes one, and gives it back."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from dreamkin_bot.work.failures import insist
from dreamkin_bot.work.heartbeat import Heartbeat
from dreamkin_bot.work.leases import Lease, LeaseLostError
from dreamkin_memory.errors import StoreError
from dreamkin_memory.store import Store
from dreamkin_memory.store.fenced import Fenced

POLL_SECONDS = 0.2

logger = logging.getLogger(__name__)


class Holder:
    def __init__(self, store: Store, folder: Path, seconds: float) -> None:
        self._store = store
        self._in_use: set[tuple[str, int]] = set()
        self._heartbeat = Heartbeat(store, folder, seconds, lambda: self._in_use)
        self.id = self._heartbeat.id

    @property
    def trouble(self) -> str | None:
        """Why its leases could not last be renewed."""
        return self._heartbeat.trouble

    async def start(self) -> None:
        if not self._heartbeat.started:
            await asyncio.to_thread(self._heartbeat.start)

    @asynccontextmanager
    async def lease(self, kind: str, subject: int) -> AsyncIterator[Lease | None]:
        """A lease to take and release in the caller's own transactions, or none if it is in use here.

        If the work ends without releasing it, the next heartbeat does.
        """
        await self.start()
        if (kind, subject) in self._in_use:
            yield None
            return
        self._in_use.add((kind, subject))
        try:
            yield Lease(kind, subject, self.id)
        except BaseException:
            self._heartbeat.hurry()
            raise
        finally:
            self._in_use.remove((kind, subject))

    @asynccontextmanager
    async def holding(self, kind: str, subject: int) -> AsyncIterator[Store | None]:
        """A store whose every commit checks the lease, or none if another has it."""
        async with self.lease(kind, subject) as lease:
            if lease is not None and await self._store.write(lease.take):
                yield Fenced(self._store, lease.check)
                await self._store.write(lease.release)
            else:
                yield None

    @asynccontextmanager
    async def awaiting(self, kind: str, subject: int) -> AsyncIterator[Store]:
        """The same, once whoever has it has finished."""
        while True:
            async with self.holding(kind, subject) as store:
                if store:
                    yield store
                    return
            await asyncio.sleep(POLL_SECONDS)

    async def lead(self, kind: str, title: str, work: Callable[[Lease], Coroutine[None, None, None]]) -> None:
        """Wait to be the only one of a kind, and work until that ends. Raise `LeaseLostError` if it does."""
        told = False
        while True:
            async with self.lease(kind, 0) as lease:
                if lease is not None and await insist(partial(self._store.write, lease.take)):
                    logger.info("This process is %s.", title)
                    return await self._while_held(lease, title, asyncio.create_task(work(lease)))
            if not told:
                logger.warning("Another process is %s. This one will take over when that one stops.", title)
            told = True
            await asyncio.sleep(min(self._heartbeat.interval, 1))

    async def _while_held(self, lease: Lease, title: str, working: asyncio.Task[None]) -> None:
        try:
            while not (await asyncio.wait([working], timeout=self._heartbeat.interval))[0]:
                with suppress(StoreError):  # while the database is away, nobody else can take it either
                    if not (await self._store.read(lease.is_held) or await self._take_back(lease)):
                        raise LeaseLostError(f"as {title}")
            working.result()
        finally:
            working.cancel()
            await asyncio.gather(working, return_exceptions=True)

    async def _take_back(self, lease: Lease) -> bool:
        """It may have lapsed with nobody waiting for it."""
        await asyncio.to_thread(self._heartbeat.beat)
        return await self._store.write(lease.take)

    def close(self) -> None:
        self._heartbeat.stop()
