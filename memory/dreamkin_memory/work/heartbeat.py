"""Keeps this process marked as alive, and clears away dead processes with their leases."""

import logging
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import ColumnElement, Connection, Float, literal_column, select, update

from dreamkin_memory.base.errors import StoreError
from dreamkin_memory.base.failures import report_failure
from dreamkin_memory.store.rows import drop_rows, find_rows
from dreamkin_memory.store.tables.operations import holders, leases
from dreamkin_memory.store.transactions import Store

_BEATS = 5  # in the life of a lease
_EPOCH = {"sqlite": "unixepoch('subsec')", "postgresql": "date_part('epoch', clock_timestamp())"}

logger = logging.getLogger(__name__)


class Heartbeat:
    """Tells other processes that this one is alive.

    It has a thread of its own, so that a busy process is not taken for dead.

    While it beats, it also holds a file's lock. The system frees that however the process ends, so others
    that share the folder need not wait for a dead process's leases to run out.
    """

    def __init__(
        self, store: Store, folder: Path, seconds: float, in_use: Callable[[], Collection[tuple[str, int]]]
    ) -> None:
        self._store, self._folder, self._seconds, self._in_use = store, folder, seconds, in_use
        self.id = secrets.token_hex(8)
        self._lock = FileLock(folder / self.id, thread_local=False)
        self._thread = threading.Thread(target=self._run, name="heartbeat", daemon=True)
        self._starting = threading.Lock()
        self._wake = threading.Event()
        self._stopped = self._removed = False
        self._last = self._steady_since = 0.0
        self.trouble: str | None = None

    @property
    def started(self) -> bool:
        return self._thread.ident is not None

    @property
    def interval(self) -> float:
        return self._seconds / _BEATS

    def start(self) -> None:
        """Start beating. This blocks for the first beat."""
        with self._starting:
            if not self.started:
                with suppress(OSError):  # without the file, its leases only take longer to pass on
                    self._lock.acquire(blocking=False)
                self.beat()
                self._thread.start()

    def hurry(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        with self._starting:
            self._stopped = True
            self._wake.set()
            if self.started:
                self._thread.join(1)  # a database that is away must not hold up the stop
            self._lock.release()
            if self._removed:  # or else its row is still there, and the file tells of its end
                self._forget_lock(self.id)

    def _run(self) -> None:
        while not self._stopped:
            self._wake.wait(self.interval)
            self._wake.clear()
            try:
                if not self._stopped:
                    self.beat()
            except Exception as error:  # noqa: BLE001 (whatever went wrong, the next beat must come)
                report_failure("lease", "Cannot renew this process's leases.", error)
                self.trouble = str(error) if isinstance(error, StoreError) else type(error).__name__
                time.sleep(0.1)
        with suppress(StoreError):
            with self._store.writing() as db:
                _remove_holder(db, self.id)
            self._removed = True

    def beat(self) -> None:
        with self._store.writing_aside() as db:
            renewed = db.execute(update(holders).filter_by(id=self.id).values(expires=self._end(db))).rowcount
        if self._last and time.time() - self._last > self._seconds / 2:
            self._steady_since = time.time()
        self._last, self.trouble = time.time(), None
        with self._store.reading() as db:
            if renewed and not (self._find_dead(db) or self._find_strays(db)):
                return
        with self._store.writing() as db:
            if not find_rows(db, holders, id=self.id):
                db.execute(holders.insert().values(id=self.id, expires=self._end(db)))
            dead = self._find_dead(db)
            for holder in dead:
                _remove_holder(db, holder)
            for kind, subject in self._find_strays(db):
                drop_rows(db, leases, kind=kind, subject=subject)
        for holder in dead:
            logger.info("Another process has died or fallen silent. Its work passes to those that remain.")
            self._forget_lock(holder)

    def _end(self, db: Connection) -> ColumnElement[float]:
        return _now(db) + self._seconds

    def _find_strays(self, db: Connection) -> list[tuple[str, int]]:
        """This process's leases whose work failed or was cancelled."""
        own = [(row.kind, row.subject) for row in find_rows(db, leases, holder=self.id)]
        return [each for each in own if each not in self._in_use()]

    def _find_dead(self, db: Connection) -> list[str]:
        """List the processes that have died.

        If this process missed beats, so may the others have: as when the database was away.
        """
        trusting = time.time() - self._steady_since < self._seconds
        others = select(holders.c.id, holders.c.expires < _now(db)).where(holders.c.id != self.id)
        return [each for each, late in db.execute(others) if (late and not trusting) or self._has_ended(each)]

    def _has_ended(self, holder: str) -> bool:
        path = self._folder / holder
        try:
            if not path.exists():
                return False
            with FileLock(path, blocking=False):
                return True
        except (Timeout, OSError):
            return False

    def _forget_lock(self, holder: str) -> None:
        with suppress(OSError):
            (self._folder / holder).unlink()


def any_process_beats(db: Connection) -> bool:
    return db.scalar(select(holders.c.id).where(holders.c.expires > _now(db)).limit(1)) is not None


def live_roles(db: Connection) -> Counter[str]:
    """Count the leases of living processes by kind. Every platform's gateway counts as "gateway"."""
    held = select(leases.c.kind).join(holders, holders.c.id == leases.c.holder)
    return Counter(kind.partition(":")[0] for kind in db.scalars(held.where(holders.c.expires > _now(db))))


def _now(db: Connection) -> ColumnElement[float]:
    """The database's clock, so that those of the machines need not agree."""
    return literal_column(_EPOCH[db.dialect.name], Float)


def _remove_holder(db: Connection, holder: str) -> None:
    drop_rows(db, leases, holder=holder)
    drop_rows(db, holders, id=holder)
