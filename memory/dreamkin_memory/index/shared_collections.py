"""Keeps the collections of a Qdrant server, which other processes share, in step with this one's minds.

Only a search makes a collection. Any process may drop one at any time, and the server may lose them all or
be down: the next search that reaches it puts back whatever is missing.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from dreamkin_memory.base.errors import VectorSearchError
from dreamkin_memory.base.failures import Backoff
from dreamkin_memory.base.sections import QdrantSettings
from dreamkin_memory.base.types import ItemId, MindId, Vectors
from dreamkin_memory.index import collection_registry
from dreamkin_memory.index.contents import Points
from dreamkin_memory.index.remote_qdrant import NoCollectionError, Remote
from dreamkin_memory.store.transactions import Store

logger = logging.getLogger(__name__)

LONG_IDLE = timedelta(minutes=15)
_NOTE_USE_EVERY = LONG_IDLE / 3
_OUTAGES = Backoff(timedelta(seconds=10), timedelta(minutes=2))


@dataclass
class _Wanted:
    """What one mind's collection should hold. It is used only by whoever holds that mind."""

    points: dict[ItemId, Vectors] = field(default_factory=dict)
    version: int = 0
    unsent: set[ItemId] | None = None  # none until the whole collection has been compared
    noted_at: datetime | None = None


class SharedCollections:
    def __init__(self, store: Store, settings: QdrantSettings, embedder: str) -> None:
        self._store = store
        self._limit = settings.collections
        self._remote = Remote(settings, embedder)
        self._wanted: dict[MindId, _Wanted] = {}
        self._failures = 0
        self._retry_at = 0.0

    def update(self, mind: MindId, points: Points) -> None:
        wanted = self._wanted.setdefault(mind, _Wanted())
        for item in points.dropped:
            wanted.points.pop(item, None)
        wanted.points |= points.written
        if wanted.unsent is not None:
            wanted.unsent |= points.blanked.keys() | points.written.keys()

    def note_version(self, mind: MindId, version: int) -> None:
        self._wanted[mind].version = version

    def nearest(self, mind: MindId, vector: Vectors, limit: int) -> list[ItemId]:
        """Find the points nearest to a vector. While the server is down there are none."""
        wanted = self._wanted.get(mind)
        if wanted and wanted.points and self._worth_trying():
            with self._tolerating_outage():
                for _ in range(2):
                    with suppress(NoCollectionError):
                        self._note_use(mind, wanted)
                        self._send(mind, wanted)
                        return self._remote.nearest(mind, vector, limit)
                    wanted.unsent = None
        if wanted:
            wanted.unsent = None
        return []

    def holds(self, mind: MindId) -> bool:
        if self._worth_trying():
            with self._tolerating_outage():
                return self._remote.holds(mind)
        return False

    def purge(self, mind: MindId) -> None:
        """Take out of a collection all that its mind no longer has, whichever process put it there."""
        wanted = self._wanted.setdefault(mind, _Wanted())
        wanted.unsent = None
        with self._tolerating_outage(), suppress(NoCollectionError):
            if wanted.points:
                self._send(mind, wanted)
            else:
                self._remote.drop(mind)

    def tidy(self, now: datetime) -> list[MindId]:
        """Drop the collections that are too many. Return the others that an erasure has not reached."""
        if self._worth_trying():
            with self._tolerating_outage():
                held = self._remote.minds()  # before the register, in which a collection is entered first
                with self._store.reading() as db:
                    used, behind = collection_registry.last_used(db), collection_registry.behind(db)
                known = sorted(held & used.keys(), key=used.__getitem__, reverse=True)
                spare = {mind for mind in known[self._limit :] if now - used[mind] >= LONG_IDLE}
                for mind in spare | (held - used.keys()):
                    self._remote.drop(mind)
                self._remote.drop_other_embedders()
                return [mind for mind in known if mind in behind and mind not in spare]
        return []

    def release(self, mind: MindId) -> None:
        self._wanted.pop(mind, None)

    def close(self) -> None:
        self._remote.close()

    def _note_use(self, mind: MindId, wanted: _Wanted) -> None:
        now = datetime.now(UTC)
        if wanted.noted_at is None or now - wanted.noted_at >= _NOTE_USE_EVERY:
            with self._store.writing() as db:
                collection_registry.note_use(db, mind, now)
            wanted.noted_at = now

    def _send(self, mind: MindId, wanted: _Wanted) -> None:
        unsent, wanted.unsent = wanted.unsent, None  # so that a failure leads to a whole comparison
        whole = unsent is None
        if unsent is None:
            unsent = self._remote.differences(mind, wanted.points)
        if unsent:
            self._remote.write(mind, unsent, wanted.points)
            with self._store.reading() as db:
                overtaken = collection_registry.revised_since(db, mind, wanted.version)
            if overtaken:  # another process may have purged, just before this one wrote what was erased
                self._remote.drop(mind)
                return
        if whole:
            with self._store.writing_aside() as db:
                collection_registry.note_match(db, mind, wanted.version)
        wanted.unsent = set()

    def _worth_trying(self) -> bool:
        """Whether to call the server now.

        In an outage one call tries now and then, and no other waits for a timeout.
        """
        if not self._failures:
            return True
        if time.monotonic() < self._retry_at:
            return False
        self._wait()
        return True

    def _wait(self) -> None:
        self._retry_at = time.monotonic() + _OUTAGES.wait(self._failures).total_seconds()

    @contextmanager
    def _tolerating_outage(self) -> Iterator[None]:
        try:
            yield
        except VectorSearchError as error:
            if not self._failures:
                logger.warning("%s Until then recall is by keywords, and erased vectors stay there.", error)
            self._failures += 1
            self._wait()
        else:
            self._failures = 0
