"""One installation's memory: its store, its search index and its public diary, kept in step."""

import logging
from collections.abc import Callable, Collection
from datetime import datetime
from functools import cached_property

from dreamkin_memory.base.errors import ModelError
from dreamkin_memory.base.sections import QdrantSettings
from dreamkin_memory.base.types import Embedder, MindId, Progress
from dreamkin_memory.gate import Gate, inner_gate
from dreamkin_memory.index.search_index import Index
from dreamkin_memory.log.records import Memory, Message
from dreamkin_memory.privacy.publishing.publisher import Publisher
from dreamkin_memory.privacy.rights import Rights, minds_here, on_topic
from dreamkin_memory.recall.memory_scores import Wanted
from dreamkin_memory.recall.query import QueryContext
from dreamkin_memory.recall.search import Recollection, recall, similar_memories
from dreamkin_memory.recall.unprompted import Talk, recall_unprompted
from dreamkin_memory.store.transactions import Store

logger = logging.getLogger(__name__)

_SAME_TOPIC = 0.5  # as a cosine


class MemoryService:
    """Owns the copies that are kept outside the database, and makes every erasure reach them.

    The diary loses its rows before an erasure commits, and the index catches up just after. Methods block.
    """

    def __init__(
        self,
        store: Store,
        publisher: Publisher,
        make_embedder: Callable[[], Embedder],
        qdrant: QdrantSettings,
    ) -> None:
        self.store, self.publisher = store, publisher
        self._make_embedder, self._qdrant = make_embedder, qdrant
        store.recheck, store.reindex = publisher.retract, self._reindex

    @cached_property
    def index(self) -> Index:
        """The search index. It takes seconds to import, so it is built when it is first needed."""
        return Index(self.store, self._make_embedder(), self._qdrant)

    @property
    def embedder(self) -> Embedder:
        return self.index.embedder

    def recall(
        self,
        gate: Gate,
        query: str,
        *,
        limit: int,
        floor: float = -1.0,
        context: QueryContext | None = None,
        wanted: Wanted = lambda _: True,
    ) -> list[Recollection]:
        """Search memories and old messages, best first. `floor` is the least relevance."""
        return recall(self.index, gate, query, limit=limit, floor=floor, context=context, wanted=wanted)

    def recall_unprompted(self, gate: Gate, talk: Talk, limit: int) -> list[Recollection]:
        """Find what a conversation brings to mind, leaving out what is in view already."""
        return recall_unprompted(self.index, gate, talk, limit)

    def similar_memories(self, gate: Gate, text: str, *, limit: int) -> list[tuple[Memory, float]]:
        """Find the memories that say much the same as a text, each with its cosine."""
        return similar_memories(self.index, gate, text, limit=limit)

    def find_topic(self, rights: Rights, topic: str) -> list[Message | Memory]:
        """Find what is about a topic, by meaning or by its words, in the minds where a person is."""
        with self.store.reading() as db:
            gates = [inner_gate(mind) for mind in minds_here(db, rights)]
        near = [
            memory
            for gate in gates
            for memory, cosine in self.similar_memories(gate, topic, limit=20)
            if cosine >= _SAME_TOPIC
        ]
        with self.store.reading() as db:
            return list(dict.fromkeys([*near, *on_topic(db, rights, topic)]))

    def load(self, mind: MindId, progress: Progress | None = None) -> None:
        """Index a mind now, and not at its first search."""
        self.index.load(mind, progress)

    def issue_diary(self) -> None:
        """Write what has been published to the public database."""
        self.publisher.issue(self.store)

    def tidy(self, now: datetime) -> None:
        """Drop a Qdrant server's unused collections, and finish the erasures that did not reach it."""
        if self._qdrant.url:
            self.index.tidy(now)

    def close(self) -> None:
        if "index" in vars(self):
            self.index.close()
        self.store.close()

    def _reindex(self, minds: Collection[MindId]) -> None:
        """Drop erased vectors wherever they are held. The erasure stands even if the embedder is down."""
        self.publisher.follow_changes(self.store)
        if "index" not in vars(self) and not self._qdrant.url:
            return
        for mind in minds:
            try:
                self.index.after_erasure([mind])
            except ModelError as error:
                logger.warning("Erased vectors stay until their mind is next searched. %s", error)
