"""The search index: per mind, keywords and vectors, loaded on demand and caught up from SQL."""

import threading
from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from itertools import islice

import numpy as np
from sqlalchemy import Connection, bindparam, select

from dreamkin_memory.base.sections import QdrantSettings
from dreamkin_memory.base.types import Embedder, ItemId, MindId, Progress, Vectors
from dreamkin_memory.gate import open_gate
from dreamkin_memory.index.contents import Contents
from dreamkin_memory.index.vectors import load_vectors, save_vectors
from dreamkin_memory.log.minds import get_mind
from dreamkin_memory.log.records import Memory, Message
from dreamkin_memory.store.rows import AnyRow
from dreamkin_memory.store.scopes import Scope
from dreamkin_memory.store.tables.knowledge import changes
from dreamkin_memory.store.transactions import Store, batches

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


class Index:
    """Searches minds by keyword and by vector.

    It yields only ids, which are then read through the gate, so a stale index can miss but never leak.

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

    @cached_property
    def chance(self) -> float:
        """The cosine that this embedder gives to unrelated texts: near 0 for some models, 0.7 for others."""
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
            yield {mind: loaded.contents for mind, loaded in held.items()}

    def nearest(self, mind: MindId, vector: Vectors, limit: int) -> list[ItemId]:
        """The memories and passages of a mind that is being held, nearest first."""
        return self._collections.nearest(mind, vector, limit)

    def load(self, mind: MindId, progress: Progress | None = None) -> None:
        """Make a mind ready now, rather than at its first search."""
        with self._held(mind) as loaded:
            self._catch_up(mind, loaded, progress=progress)

    def after_erasure(self, minds: Iterable[MindId]) -> None:
        """Catch up at once wherever these minds' vectors are held, rather than at their next search."""
        for mind in minds:
            if self._server and self._server.holds(mind):
                with self.holding([mind]):
                    self._server.purge(mind)
            elif mind in self._loaded:
                self.load(mind)

    def tidy(self, now: datetime) -> None:
        """Keep a Qdrant server's collections few, and finish the erasures that did not reach it."""
        if self._server:
            self.after_erasure(self._server.tidy(now))

    def close(self) -> None:
        self._collections.close()

    @contextmanager
    def _held(self, mind: MindId) -> Iterator[_Loaded]:
        with self._lock:
            loaded = self._loaded.setdefault(mind, _Loaded())
            self._loaded.move_to_end(mind)
            loaded.users += 1
        try:
            with loaded.lock:
                yield loaded
        finally:
            with self._lock:
                loaded.users -= 1
                self._items += (size := loaded.contents.size - 1) - loaded.counted
                loaded.counted = size
                self._drop_least_used()

    def _catch_up(
        self,
        mind: MindId,
        loaded: _Loaded,
        unneeded: Collection[ItemId] = (),
        progress: Progress | None = None,
    ) -> None:
        rows = self.store.briefly(_changes_since, mind, loaded.version)
        changed = sorted({row.item_id for row in rows})
        if all(item in unneeded and item not in loaded.contents.row_of for item in changed):
            return
        present: dict[ItemId, Message | Memory] = {}
        vectors: dict[ItemId, Vectors] = {}
        for batch in batches(changed):
            found, stored = self.store.briefly(self._read, mind, batch)
            present |= found
            vectors |= stored
        vectors |= self._embed(mind, [item for item in present.values() if item.id not in vectors], progress)
        points = loaded.contents.update(changed, present, vectors)
        loaded.version = max(row.version for row in rows)
        self._collections.update(mind, points)
        if self._server:
            self._server.note_version(mind, loaded.version)

    def _read(
        self, db: Connection, mind: MindId, wanted: Sequence[ItemId]
    ) -> tuple[dict[ItemId, Message | Memory], dict[ItemId, Vectors]]:
        """Read changed items, and their stored vectors.

        What has changed since it was listed has a later version, and so is read again next time.
        """
        present = open_gate(db, get_mind(db, mind)).lasting(db, wanted)
        return present, load_vectors(db, self.embedder.name, list(present))

    def _embed(
        self, mind: MindId, new: Sequence[Message | Memory], progress: Progress | None
    ) -> dict[ItemId, Vectors]:
        made: dict[ItemId, Vectors] = {}
        for batch in batches(new, 100):
            rows = self.embedder.embed([_searchable(item) for item in batch])
            made |= {item.id: row for item, row in zip(batch, rows, strict=True)}
            save = partial(save_vectors, embedder=self.embedder.name, read=batch, made=made)
            self.store.within(Scope.mind(mind)).queue(save).result()
            if progress:
                progress(len(made), len(new))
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
