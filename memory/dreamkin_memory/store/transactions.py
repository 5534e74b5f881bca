"""Opens transactions on the database, and runs them off the event loop."""

import asyncio
import logging
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, MutableMapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractAsyncContextManager, AbstractContextManager, contextmanager, nullcontext
from contextvars import copy_context
from copy import copy
from functools import partial
from itertools import islice
from typing import Concatenate, ParamSpec, Protocol, Self, TypeVar, runtime_checkable

from sqlalchemy import Connection as Connection, Engine  # the other packages take the type from here
from sqlalchemy.exc import DBAPIError

from dreamkin_memory.base.errors import StoreError
from dreamkin_memory.base.types import CircleId, MindId
from dreamkin_memory.store.group_commit import Commits
from dreamkin_memory.store.scopes import NeedsSoleTurnError, Scope, ScopedWrites

P = ParamSpec("P")
T = TypeVar("T")

_ERASED = "erased"
_RECHECK = "recheck"
_REINDEX = "reindex"
_TURN_SECONDS = 60
_HELD_UP_SECONDS = 1.0

logger = logging.getLogger(__name__)


class Backend(Protocol):
    """What differs between databases."""

    @property
    def engine(self) -> Engine: ...

    @property
    def in_process(self) -> bool:
        """Whether statements run on this process's own threads, where two at once are slower than in turn."""

    def begin_reading(self, db: Connection) -> None:
        """Start a transaction that sees one moment."""

    def begin_writing(self, db: Connection) -> None:
        """Start a transaction in which what is read stays true until the commit."""

    def begin_writing_aside(self, db: Connection) -> None:
        """Start a transaction that need not wait for other writers, and is sure only of each statement."""

    def explain(self, error: DBAPIError) -> str | None:
        """The cause and the remedy, if the fault is with the database and not with what it was asked."""

    def last_ids(self, db: Connection) -> dict[str, int]:
        """The highest id that each table has ever given, whether or not its row is still there."""

    def skip_ids(self, db: Connection, last: Mapping[str, int]) -> None:
        """Give only ids above these from now on."""

    def scrub(self) -> None:
        """Remove the copies of erased rows that the database keeps for its own purposes."""


@runtime_checkable
class ScopingBackend(Protocol):
    """A database on which writes to different circles can run side by side."""

    @property
    def writers(self) -> int:
        """How many may, in one process."""

    def begin_writing_within(self, db: Connection, scope: Scope) -> None:
        """Start a transaction that raises `NeedsSoleTurnError` when it reaches beyond its scope."""

    def collided(self, error: DBAPIError) -> bool:
        """Whether a write may have failed only because another ran beside it."""


class Store:
    """Opens transactions.

    Functions in this package take a connection and block. `read` and `write` run them off the loop.
    """

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        # Writers queue here, since a database's own lock is polled, or ties up a thread for each that waits.
        self._turn = threading.Lock()
        self._thread = ThreadPoolExecutor(1, "store")
        self._commits = Commits(self._thread, self.writing, self._is_its_fault)
        # For what is kept outside this database. Until a `MemoryService` sets them, nothing can be erased.
        self.recheck: Callable[[Connection], None] = _refuse_to_erase
        self._scope: Scope | None = None
        self._scoped = ScopedWrites(backend.writers) if isinstance(backend, ScopingBackend) else None
        self.reindex: Callable[[Collection[MindId]], None] = lambda minds: None

    @property
    def backend(self) -> Backend:
        return self._backend

    def within(self, scope: Scope) -> Self:
        """A view whose `write` and `queue` run beside other circles' writes, where the database allows.

        Such a write may be undone and run a second time, so it must change nothing outside the database.
        """
        if self._scoped is None:
            return self
        view = copy(self)
        view._scope = scope
        return view

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._connect() as db:
            self._backend.begin_reading(db)
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._in_turn(), self._connect() as db:
            _clear(db.info)
            self._backend.begin_writing(db)
            yield db
            self._recheck_if_asked(db)
            _commit(db)
            erased, stale = db.info.pop(_ERASED, False), db.info.pop(_REINDEX, None)
        if erased:
            self._backend.scrub()
        if stale:
            self.reindex(stale)

    @contextmanager
    def writing_aside(self) -> Iterator[Connection]:
        """Write without queueing.

        For a small, frequent write that is one statement, with its conditions in its own `WHERE`.

        It does not wait its turn, so another writer who relies on its row must read that `FOR UPDATE`.
        """
        with self._in_turn() if self._backend.in_process else nullcontext(), self._connect() as db:
            self._backend.begin_writing_aside(db)
            yield db
            _commit(db)

    async def read(self, work: Callable[Concatenate[Connection, P], T], *a: P.args, **k: P.kwargs) -> T:
        return await asyncio.to_thread(_within, self.reading, work, *a, **k)

    async def read_briefly(
        self, work: Callable[Concatenate[Connection, P], T], *a: P.args, **k: P.kwargs
    ) -> T:
        """Run a short read.

        For a few milliseconds of reading, with no other transaction and no waiting inside it.

        On SQLite it runs between commits, on their thread and connection, whose pages are decrypted. If that
        thread is held up, as by another process's long write, it runs by itself.
        """
        if self._backend.in_process:
            queued = self._thread.submit(_within, self.reading, work, *a, **k)
            waiting = asyncio.wrap_future(queued)
            try:
                await asyncio.wait([waiting], timeout=_HELD_UP_SECONDS)
                if not queued.cancel():
                    return await waiting
            finally:
                waiting.cancel()  # if the caller has gone, asyncio would log the read's error as unseen
        return await self.read(work, *a, **k)

    def briefly(self, work: Callable[Concatenate[Connection, P], T], *a: P.args, **k: P.kwargs) -> T:
        """The same, for a thread that may block."""
        if self._backend.in_process:
            queued = self._thread.submit(_within, self.reading, work, *a, **k)
            wait([queued], _HELD_UP_SECONDS)
            if not queued.cancel():
                return queued.result()
        return _within(self.reading, work, *a, **k)

    async def write(self, work: Callable[Concatenate[Connection, P], T], *a: P.args, **k: P.kwargs) -> T:
        return await self._write(lambda db: work(db, *a, **k), first=False)

    async def write_first(
        self, work: Callable[Concatenate[Connection, P], T], *a: P.args, **k: P.kwargs
    ) -> T:
        """Write ahead of the queue.

        It waits for the write that is under way, but not for those that are queued.
        """
        return await self._write(lambda db: work(db, *a, **k), first=True)

    async def write_aside(
        self, work: Callable[Concatenate[Connection, P], T], *a: P.args, **k: P.kwargs
    ) -> T:
        if self._backend.in_process:
            return await self.write(work, *a, **k)
        return await asyncio.to_thread(_within, self.writing_aside, work, *a, **k)

    def queue(self, work: Callable[[Connection], T], *, first: bool = False) -> Future[T]:
        """Write from any thread, in one commit with whatever else is waiting. To erase, use `write`."""
        if self._scoped and self._scope:
            return self._scoped.submit(self._scope, partial(self._write_within, self._scope, work))
        return self._queue_alone(work, first=first)

    def _write_within(self, scope: Scope, work: Callable[[Connection], T]) -> T:
        assert isinstance(self._backend, ScopingBackend)
        with self._connect() as db:
            requests = db.info
            _clear(requests)
            try:
                self._backend.begin_writing_within(db, scope)
                result = work(db)
                if requests.get(_RECHECK) or requests.get(_REINDEX):
                    raise NeedsSoleTurnError("it bears on the diary or the index")
                _commit(db)
                return result
            except NeedsSoleTurnError as error:
                logger.debug("A write runs again, alone: %s", error)
            except DBAPIError as error:
                if not self._backend.collided(error):
                    raise
                logger.debug("A write runs again, alone: it met another")
            finally:
                _clear(requests)
        return self._queue_alone(work, first=True).result()

    def _queue_alone(self, work: Callable[[Connection], T], *, first: bool) -> Future[T]:
        def write(db: Connection) -> Callable[[], T]:
            requests = db.info  # taken now, since a connection that has been cut no longer gives it
            try:
                result, erased = work(db), requests.get(_ERASED)
                if requests.get(_REINDEX):
                    raise RuntimeError("A queued write cannot wait for the index. Erase with `Store.write`.")
                self._recheck_if_asked(db)  # here, so that a failure undoes no other write
            finally:
                _clear(requests)

            def end() -> T:
                if erased:
                    self._backend.scrub()
                return result

            return end

        return self._commits.submit(write, first=first)

    def close(self) -> None:
        if self._scoped:
            self._scoped.close()
        self._thread.shutdown()
        self._backend.engine.dispose()

    async def _write(self, work: Callable[[Connection], T], *, first: bool) -> T:
        """Queue a write, then reindex on another thread: the one that commits must not wait for an index."""
        context, stale = copy_context(), set[MindId]()

        def noting(db: Connection) -> T:
            result = context.run(work, db)
            stale.update(db.info.pop(_REINDEX, ()))
            return result

        result = await asyncio.wrap_future(self.queue(noting, first=first))
        if stale:
            await asyncio.to_thread(self.reindex, stale)
        return result

    def _recheck_if_asked(self, db: Connection) -> None:
        if db.info.pop(_RECHECK, False):
            self.recheck(db)

    def _is_its_fault(self, error: Exception) -> bool:
        return isinstance(error, DBAPIError) and self._backend.explain(error) is not None

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        if not self._turn.acquire(timeout=_TURN_SECONDS):
            raise StoreError("The database has been busy with one write for a minute. Try again later.")
        try:
            yield
        finally:
            self._turn.release()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self._backend.engine.connect() as db:
                yield db
        except DBAPIError as error:
            if explanation := self._backend.explain(error):
                raise StoreError(explanation) from error
            raise


def _refuse_to_erase(db: Connection) -> None:
    raise RuntimeError("This store has no `MemoryService`, so the diary and the index would not follow it.")


def _clear(requests: MutableMapping[str, object]) -> None:
    requests.pop(_ERASED, None)
    requests.pop(_RECHECK, None)
    requests.pop(_REINDEX, None)


def _commit(db: Connection) -> None:
    try:
        db.commit()
    finally:
        db.rollback()  # or after a failure the connection would go back to the pool in mid-transaction


def _within(
    transaction: Callable[[], AbstractContextManager[Connection]],
    work: Callable[Concatenate[Connection, P], T],
    /,
    *a: P.args,
    **k: P.kwargs,
) -> T:
    with transaction() as db:
        return work(db, *a, **k)


def scrub_after_commit(db: Connection) -> None:
    db.info[_ERASED] = True
    recheck_before_commit(db)


def reindex_after_commit(db: Connection, minds: Iterable[MindId]) -> None:
    """Have these minds' indexes catch up at once, because something has left them."""
    db.info.setdefault(_REINDEX, set()).update(minds)


def recheck_before_commit(db: Connection) -> None:
    """Have the diary checked before this transaction commits.

    Something has been taken back, and so must leave any copy outside this database first.
    """
    db.info[_RECHECK] = True


def batches(values: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Runs of values short enough for an `IN (…)` on any database."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


# Gives the sole right to change a circle's minds, for as long as its store is in use.
Claim = Callable[[CircleId], AbstractAsyncContextManager[Store]]


class Fenced(Store):
    def __init__(self, store: Store, check: Callable[[Connection], None]) -> None:
        vars(self).update(vars(store))
        self._unfenced, self._check = store, check

    def within(self, scope: Scope) -> Self:
        return type(self)(self._unfenced.within(scope), self._check)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._unfenced.writing() as db:
            self._check(db)
            yield db

    def queue(self, work: Callable[[Connection], T], *, first: bool = False) -> Future[T]:
        def checked(db: Connection) -> T:
            self._check(db)
            return work(db)

        return self._unfenced.queue(checked, first=first)
