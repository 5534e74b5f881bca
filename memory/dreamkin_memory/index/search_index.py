"""The search index: per mind, keywords and vectors, loaded on demand and caught up from SQL."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial, reduce
from itertools import islice

import numpy as np
from sqlalchemy import Connection, bindparam, select

from dreamkin_memory.base.errors import ModelError
from dreamkin_memory.base.failures import FAILURE_COUNTS
from dreamkin_memory.base.sections import QdrantSettings
from dreamkin_memory.base.types import Embedder, ItemId, MindId, Progress, Vectors
from dreamkin_memory.gate import open_gate
from dreamkin_memory.index.backfill import Backfill
from dreamkin_memory.index.contents import Contents
from dreamkin_memory.index.vectors import load_vectors, save_vectors
from dreamkin_memory.log.minds import get_mind
from dreamkin_memory.log.records import Memory, Message
from dreamkin_memory.store.rows import AnyRow
from dreamkin_memory.store.scopes import Scope
from dreamkin_memory.store.tables.knowledge import changes
from dreamkin_memory.store.transactions import Store, batches

logger = logging.getLogger(__name__)

NO_VECTOR: Vectors = np.zeros(0, np.float32)
_BATCH = 64  # texts; a search waits for no more than these to be embedded
_CHANGES = select(*changes.c["item_id", "version"]).where(
    changes.c.mind_id == bindparam("mind"), changes.c.version > bindparam("version")
)
_UNRELATED = (
    "The ferry leaves at a quarter past six.",
    "Granite weathers more slowly than limestone.",
    "She argued with her accountant about an invoice.",
    "Whisk the yolks until they turn pale.",
    "Our goalkeeper was booed off the pitch.",
    "Violins need tuning in damp rooms.",
)


@dataclass
class _Loaded:
    contents: Contents = field(default_factory=Contents)
    version: int = 0
    users: int = 0
    counted: int = 0  # its share of the index's count of items
    lock: threading.Lock = field(default_factory=threading.Lock)
    embedding: threading.Lock = field(default_factory=threading.Lock)  # for a batch that no search waits for


class Index:
    """Searches minds by keyword and by vector.

    It yields only ids, which are then read through the gate, so a stale index can miss but never leak.

    What has no vector is found by its keywords, so a search waits neither for a history to be embedded nor
    for an embedder that is down.

    Every method blocks, and may be called from any thread.
    """

    def __init__(self, store: Store, embedder: Embedder, settings: QdrantSettings) -> None:
        from dreamkin_memory.index.local_qdrant import Collections  # Qdrant's client takes a second to import
        from dreamkin_memory.index.shared_collections import SharedCollections

        self.store = store
        self.embedder = embedder
        self._settings = settings
        self._server = SharedCollections(store, settings, embedder.name) if settings.url else None
        self._collections = self._server or Collections()
        self._items = 0  # in all loaded minds
        self._loaded: OrderedDict[MindId, _Loaded] = OrderedDict()
        self._lock = threading.Lock()
        self.backfill = Backfill(self._embed_some)
        self.trouble: str | None = None  # why the embedder last failed, until it works again

    def vector_of(self, text: str) -> Vectors:
        """Embed a query. The vector is empty while the embedder is down."""
        with self._tolerating_outage():
            vector: Vectors = self.embedder.embed([text])[0]
            self.trouble = None
            return vector
        return NO_VECTOR

    def embed_query(self, text: str) -> tuple[Vectors, float]:
        """The same, with the cosine of unrelated texts: near 0 for some embedders, and 0.7 for others."""
        if len(vector := self.vector_of(text)):
            with self._tolerating_outage():
                return vector, self._chance
        return NO_VECTOR, 0

    @cached_property
    def _chance(self) -> float:
        rows = self.embedder.embed(_UNRELATED)
        return min(float(np.mean((rows @ rows.T)[np.triu_indices(len(rows), 1)])), 0.95)

    @contextmanager
    def holding(
        self, minds: Iterable[MindId], *, unneeded: Collection[ItemId] = (), again: bool = False
    ) -> Iterator[dict[MindId, Contents]]:
        """The contents of some minds, caught up, and unchanging until the block ends.

        A loaded mind that lacks only new and `unneeded` items is taken as it stands, so the lines of a
        conversation are indexed together, as they scroll out of view. So is one that a search holds `again`.
        """
        with ExitStack() as stack:  # always in the same order, so that two searches cannot deadlock
            held = {mind: stack.enter_context(self._held(mind)) for mind in sorted(set(minds))}
            for mind, loaded in held.items():
                if not (again and loaded.version):
                    self._catch_up(mind, loaded, unneeded if loaded.version else ())
                    if loaded.contents.unembedded > _BATCH:
                        self.backfill.add([mind], first=True)
            yield {mind: loaded.contents for mind, loaded in held.items()}

    def nearest(self, mind: MindId, vector: Vectors, limit: int) -> list[ItemId]:
        """The memories and passages of a mind that is being held, nearest first."""
        return self._collections.nearest(mind, vector, limit) if len(vector) else []

    def with_terms(self, mind: MindId, wanted: Collection[str]) -> list[ItemId]:
        """List the items that may have all of some terms, whole or in part. This embeds nothing."""
        with self._held(mind) as loaded:
            self._catch_up(mind, loaded, embed=False)
            rows = reduce(np.intersect1d, map(loaded.contents.keywords.holders_of_any_like, wanted))
            found: list[ItemId] = loaded.contents.columns["id"][rows].tolist()
            return found

    def load(self, mind: MindId, progress: Progress | None = None, *, memories_only: bool = False) -> None:
        """Embed all that a mind lacks, or raise `ModelError`. Others can search it meanwhile."""
        done = 0
        with self._kept(mind) as loaded:
            while count := self._embed_some(mind, memories_only=memories_only):
                done += count
                if progress:
                    progress(done, done + loaded.contents.unembedded)

    def after_erasure(self, minds: Iterable[MindId]) -> None:
        """Catch up at once wherever these minds' vectors are held, rather than at their next search."""
        for mind in minds:
            if self._server and self._server.holds(mind):
                with self.holding([mind]):
                    self._server.purge(mind)
            elif mind in self._loaded:
                with self._held(mind) as loaded:
                    self._catch_up(mind, loaded)

    def tidy(self, now: datetime) -> None:
        """Keep a Qdrant server's collections few, and finish the erasures that did not reach it."""
        if self._server:
            self.after_erasure(self._server.tidy(now))

    def close(self) -> None:
        self.backfill.close()
        self._collections.close()

    @contextmanager
    def _tolerating_outage(self) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            FAILURE_COUNTS["embedder"] += 1
            if self.trouble is None:
                logger.warning("%s Until then, recall is by keywords alone.", error)
            self.trouble = str(error)

    @contextmanager
    def _held(self, mind: MindId) -> Iterator[_Loaded]:
        with self._kept(mind) as loaded, loaded.lock:
            yield loaded

    @contextmanager
    def _kept(self, mind: MindId) -> Iterator[_Loaded]:
        """Keep a mind from being unloaded."""
        with self._lock:
            loaded = self._loaded.setdefault(mind, _Loaded())
            self._loaded.move_to_end(mind)
            loaded.users += 1
        try:
            yield loaded
        finally:
            with self._lock:
                loaded.users -= 1
                self._items += (size := loaded.contents.size - 1) - loaded.counted
                loaded.counted = size
                self._drop_least_used()

    def _catch_up(
        self, mind: MindId, loaded: _Loaded, unneeded: Collection[ItemId] = (), *, embed: bool = True
    ) -> None:
        """Follow what has changed in SQL, and embed what lacks a vector if that is one batch at most."""
        contents = loaded.contents
        rows = self.store.briefly(_changes_since, mind, loaded.version)
        changed = sorted({row.item_id for row in rows})
        if all(item in unneeded and item not in contents.row_of for item in changed):
            rows, changed = [], []
        earlier = contents.next_to_embed(_BATCH) if embed and contents.unembedded <= _BATCH else []
        if not (changed or earlier):
            return
        present, vectors = self._read_all(mind, sorted({*changed, *earlier}))
        lacking = [item for item in present.values() if item.id not in vectors]
        if embed and len(lacking) <= _BATCH:
            with self._tolerating_outage():
                vectors |= self._embed(mind, lacking)
        loaded.version = max((row.version for row in rows), default=loaded.version)
        self._apply(mind, loaded, changed, present, vectors)

    def _embed_some(self, mind: MindId, *, memories_only: bool = False) -> int:
        """Embed one batch without holding the mind. Return how many items were in it."""
        with self._kept(mind) as loaded, loaded.embedding:
            with loaded.lock:
                self._catch_up(mind, loaded, embed=False)
                wanted = loaded.contents.next_to_embed(_BATCH, memories_only=memories_only)
                rows = {item: loaded.contents.row_of[item] for item in wanted}
            if not wanted:
                return 0
            present, vectors = self._read_all(mind, wanted)
            vectors |= self._embed(mind, [item for item in present.values() if item.id not in vectors])
            with loaded.lock:  # what was edited or erased meanwhile has another row, or none
                same = {item for item in wanted if loaded.contents.row_of.get(item) == rows[item]}
                fresh = {item: vectors[item] for item in wanted if item in same and item in vectors}
                self._apply(mind, loaded, sorted(same - fresh.keys()), {}, fresh)
            return len(wanted)

    def _apply(
        self,
        mind: MindId,
        loaded: _Loaded,
        changed: Sequence[ItemId],
        present: Mapping[ItemId, Message | Memory],
        vectors: Mapping[ItemId, Vectors],
    ) -> None:
        self._collections.update(mind, loaded.contents.update(changed, present, vectors))
        if self._server:
            self._server.note_version(mind, loaded.version)

    def _read_all(
        self, mind: MindId, wanted: Sequence[ItemId]
    ) -> tuple[dict[ItemId, Message | Memory], dict[ItemId, Vectors]]:
        present: dict[ItemId, Message | Memory] = {}
        vectors: dict[ItemId, Vectors] = {}
        for batch in batches(wanted):
            found, stored = self.store.briefly(self._read, mind, batch)
            present |= found
            vectors |= stored
        return present, vectors

    def _read(
        self, db: Connection, mind: MindId, wanted: Sequence[ItemId]
    ) -> tuple[dict[ItemId, Message | Memory], dict[ItemId, Vectors]]:
        """Read changed items, and their stored vectors.

        What has changed since it was listed has a later version, and so is read again next time.
        """
        present = open_gate(db, get_mind(db, mind)).lasting(db, wanted)
        return present, load_vectors(db, self.embedder.name, list(present))

    def _embed(self, mind: MindId, new: Sequence[Message | Memory]) -> dict[ItemId, Vectors]:
        if not new:
            return {}
        rows = self.embedder.embed([_searchable(item) for item in new])
        made = {item.id: row for item, row in zip(new, rows, strict=True)}
        save = partial(save_vectors, embedder=self.embedder.name, read=new, made=made)
        self.store.within(Scope.mind(mind)).queue(save).result()
        return made

    def _drop_least_used(self) -> None:
        """Unload minds until the limits hold. The latest stays, however large it is."""
        while len(self._loaded) > self._settings.loaded_minds or self._items > self._settings.loaded_items:
            earlier = islice(self._loaded.items(), len(self._loaded) - 1)
            mind = next((mind for mind, loaded in earlier if not loaded.users), None)
            if mind is None:
                return
            self._items -= self._loaded.pop(mind).counted
            self._collections.release(mind)


def _changes_since(db: Connection, mind: MindId, version: int) -> Sequence[AnyRow]:
    return db.execute(_CHANGES, {"mind": mind, "version": version}).all()


def _searchable(item: Message | Memory) -> str:
    return f"{item.speaker.name}: {item.text}" if isinstance(item, Message) else item.text
