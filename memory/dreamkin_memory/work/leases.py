"""Leases: rows that say which process may do a piece of work. Each lasts as long as its holder does.

A commit checks its lease in the same transaction, so a process that was frozen and has been replaced changes
nothing. A killed process's leases pass on when they run out, or sooner to a process that shares its data
folder, which can tell from a lock file that it has ended.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, bindparam, exists, select, text

from dreamkin_memory.base.errors import DreamkinError, StoreError
from dreamkin_memory.base.failures import retry_until_stored
from dreamkin_memory.base.types import CircleId, PlaceId
from dreamkin_memory.store.rows import drop_rows, find_row
from dreamkin_memory.store.scopes import Scope
from dreamkin_memory.store.tables.operations import leases
from dreamkin_memory.store.transactions import Fenced, Store
from dreamkin_memory.work.heartbeat import Heartbeat

PLACE_LEASE, SUMMARY_LEASE, DREAM_LEASE, SCHEDULER_LEASE = "place", "summary", "dream", "scheduler"
_GATEWAY = "gateway:"

# A holder that has been given up for dead has no row, and so can take nothing.
_TAKE = text("""
    INSERT INTO leases (kind, subject, holder) SELECT :kind, :subject, id FROM holders WHERE id = :holder
    ON CONFLICT (kind, subject) DO UPDATE SET holder = excluded.holder WHERE leases.holder = excluded.holder
    RETURNING holder
""").bindparams(*(bindparam(column.name, type_=column.type) for column in leases.c))

POLL_SECONDS = 0.2

logger = logging.getLogger(__name__)


class LeaseLostError(DreamkinError):
    def __init__(self, work: str = "this work") -> None:
        super().__init__(
            f"Another process has taken over {work}, because this one was silent for too long. "
            "If that happens often, raise work.lease_seconds."
        )


@dataclass(frozen=True)
class Lease:
    """The right of one process to do one piece of work.

    Its methods run inside the caller's own transaction, which is what fences a commit.
    """

    kind: str
    subject: int
    holder: str

    def take(self, db: Connection) -> bool:
        return db.execute(_TAKE, vars(self)).first() is not None

    def is_held(self, db: Connection) -> bool:
        return find_row(db, leases, **vars(self)) is not None

    def check(self, db: Connection) -> None:
        if not self.is_held(db):
            raise LeaseLostError

    def release(self, db: Connection) -> None:
        """Give the lease back, or raise `LeaseLostError` if it is no longer held."""
        if not drop_rows(db, leases, **vars(self)):
            raise LeaseLostError


def gateway_lease(platform: str) -> str:
    """Name the lease of a platform's gateway.

    Places are known by their platform, so even a second token may not have a second gateway.
    """
    return _GATEWAY + platform


def served_platforms(db: Connection) -> list[str]:
    kinds = db.scalars(select(leases.c.kind).where(leases.c.kind.startswith(_GATEWAY)))
    return [kind.removeprefix(_GATEWAY) for kind in kinds]


def is_leased(kind: str, subject: ColumnElement[int]) -> ColumnElement[bool]:
    return exists().where(leases.c.kind == kind, leases.c.subject == subject)


class Leases:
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
        """A store for a circle's dreams or a place's summary, or none if another process has that lease.

        Its every commit checks the lease.
        """
        async with self.lease(kind, subject) as lease:
            scope = Scope.circle(CircleId(subject)) if kind == DREAM_LEASE else Scope.place(PlaceId(subject))
            near = self._store.within(scope)
            if lease is not None and await near.write(lease.take):
                yield Fenced(near, lease.check)
                await near.write(lease.release)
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
                if lease is not None and await retry_until_stored(partial(self._store.write, lease.take)):
                    logger.info("This process is %s.", title)
                    return await self._while_held(lease, title, asyncio.create_task(work(lease)))
            if not told:
                logger.warning("Another process is %s. This one will take over when that one stops.", title)
            told = True
            await asyncio.sleep(min(self._heartbeat.interval, 1))

    async def hold_numbered(
        self,
        kind: str,
        choose: Callable[[Connection], int],
        work: Callable[[Lease], Coroutine[None, None, None]],
    ) -> None:
        """Work under one of several leases of a kind. If that is lost, choose another."""
        while True:
            number = await retry_until_stored(partial(self._store.read, choose))
            async with self.lease(kind, number) as lease:
                if lease is not None and await retry_until_stored(partial(self._store.write, lease.take)):
                    with suppress(LeaseLostError):
                        return await self._while_held(lease, kind, asyncio.create_task(work(lease)))
            await asyncio.sleep(POLL_SECONDS)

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
        """Try to take a lost lease again. It may have lapsed with nobody waiting for it."""
        await asyncio.to_thread(self._heartbeat.beat)
        return await self._store.write(lease.take)

    def close(self) -> None:
        self._heartbeat.stop()


def roles_led_by(db: Connection, holder: str) -> list[str]:
    """List the gateways, and the scheduler, whose leases a process holds."""
    return sorted(db.scalars(select(leases.c.kind).filter_by(holder=holder, subject=0)))
