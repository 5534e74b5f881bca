"""One installation's memory: its store, its search index and its public diary, kept in step."""

import asyncio
import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property

from dreamkin_memory.base.errors import ModelError, StoreError
from dreamkin_memory.base.sections import QdrantSettings
from dreamkin_memory.base.types import ChatModel, Embedder, ItemId, MindId, Progress, Vectors
from dreamkin_memory.gate import Gate, inner_gate
from dreamkin_memory.index.features import terms
from dreamkin_memory.index.search_index import Index
from dreamkin_memory.index.vectors import minds_to_reembed
from dreamkin_memory.log.people import zone_of
from dreamkin_memory.log.records import Memory, Message
from dreamkin_memory.log.refused import refused_among
from dreamkin_memory.memories.doubts import Doubt
from dreamkin_memory.privacy.publishing.publisher import Publisher
from dreamkin_memory.privacy.rights import Rights, minds_here
from dreamkin_memory.privacy.topics import Topic, choose_for_topic, judge_topic, survey_topic
from dreamkin_memory.recall.memory_scores import Wanted
from dreamkin_memory.recall.query import QueryContext
from dreamkin_memory.recall.search import RELEVANCE_FLOOR, Recollection, recall, similar_memories
from dreamkin_memory.recall.unprompted import Talk, recall_unprompted
from dreamkin_memory.store.transactions import Store

logger = logging.getLogger(__name__)

_MOST_TERMS = 8  # that narrow a search of the log
_SAME_TOPIC = 0.5  # as a cosine
_NEAREST = 20


@dataclass(frozen=True)
class Forgettable:
    chosen: Sequence[Message | Memory | Doubt]
    close: Sequence[Message]  # next to those, and read by no model


class MemoryService:
    """Owns the copies that are kept outside the database, and makes every erasure reach them.

    The diary loses its rows before an erasure commits, and the index catches up just after. Most methods
    block.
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
        self._reembedding = False
        store.recheck, store.reindex = publisher.retract, self._follow

    @cached_property
    def index(self) -> Index:
        """The search index. It takes seconds to import, so it is built when it is first needed."""
        return Index(self.store, self._make_embedder(), self._qdrant)

    @property
    def embedder(self) -> Embedder:
        return self.index.embedder

    @property
    def trouble(self) -> str | None:
        """Why recall is by keywords alone, if it is."""
        return self.index.trouble if "index" in vars(self) else None

    def vector_of(self, text: str) -> Vectors:
        """Embed a text. While the embedder is down, the vector is empty and the operator is warned."""
        return self.index.vector_of(text)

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
        found = recall_unprompted(self.index, gate, talk, limit)
        refused = self.store.briefly(refused_among, [each.item.id for each in found]) if found else ()
        return [each for each in found if each.item.id not in refused]

    def may_mention(self, mind: MindId, query: str) -> list[ItemId] | None:
        """List the items that may have a query's words. None if they are too common to be indexed."""
        wanted = set(terms(query)[:_MOST_TERMS])
        return self.index.with_terms(mind, wanted) if wanted else None

    def similar_memories(self, gate: Gate, text: str, *, limit: int) -> list[tuple[Memory, float]]:
        """Find the memories that say much the same as a text, each with its cosine."""
        return similar_memories(self.index, gate, text, limit=limit)

    async def find_topic(self, model: ChatModel, rights: Rights, topic: str, zone: tzinfo) -> Forgettable:
        """Find what to erase so that a topic is forgotten, in the minds where a person is."""
        surveyed = await asyncio.to_thread(self._survey, rights, topic)
        zone = await self.store.read(zone_of, rights.place.circle.id, zone)
        found = await judge_topic(model, rights, topic, surveyed, zone)
        return Forgettable(await self.store.read(choose_for_topic, rights, topic, found), found.close)

    def _survey(self, rights: Rights, topic: str) -> Topic:
        with self.store.reading() as db:
            gates = [inner_gate(mind) for mind in minds_here(db, rights)]
        alike, recalled = list[Memory](), list[ItemId]()
        try:
            for gate in gates:
                near = self.similar_memories(gate, topic, limit=_NEAREST)
                alike += [memory for memory, cosine in near if cosine >= _SAME_TOPIC]
                recalled += [
                    each.item.id for each in self.recall(gate, topic, limit=_NEAREST, floor=RELEVANCE_FLOOR)
                ]
        except ModelError as error:
            logger.warning("A topic was not looked for by its meaning. %s", error)
        with self.store.reading() as db:
            return survey_topic(db, rights, topic, alike=alike, recalled=recalled)

    def load(self, mind: MindId, progress: Progress | None = None) -> None:
        """Index a mind now, and not at its first search."""
        self.index.load(mind, progress)

    def reembed(self) -> None:
        """Start to replace another embedder's vectors, in the background. Once is enough for a process."""
        if not self._reembedding:
            with self.store.reading() as db:
                minds = minds_to_reembed(db, self._make_embedder().name)
            self._reembedding = True
            if minds:
                logger.info("The embedder has changed. Minds to embed again: %d.", len(minds))
                self.index.backfill.add(minds)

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

    def _follow(self, minds: Collection[MindId]) -> None:
        """Catch up after an erasure or a change of words. A changed diary row returns as it now reads."""
        try:
            self.issue_diary()
        except StoreError as error:
            logger.warning("The diary stays short until the next start. %s", error)
        if "index" in vars(self) or self._qdrant.url:
            self.index.after_erasure(minds)
