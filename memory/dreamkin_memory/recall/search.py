"""Finds the memories and old messages that bear on a query, as one mind may know them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

import numpy as np
from sqlalchemy import Connection

from dreamkin_memory.base.types import ItemId
from dreamkin_memory.gate import Gate
from dreamkin_memory.index.features import terms
from dreamkin_memory.index.search_index import Index
from dreamkin_memory.log.records import Memory, Message
from dreamkin_memory.memories.beliefs import past_of
from dreamkin_memory.recall.memory_scores import Found, MemoryScorer, Wanted
from dreamkin_memory.recall.query import QueryContext
from dreamkin_memory.recall.ranking import Match, rank, survey
from dreamkin_memory.store.tables.knowledge import memories
from dreamkin_memory.store.transactions import batches

RELEVANCE_FLOOR = 0.2  # below this relevance an item shares few of a query's words, and little of its meaning
_SPARE = 8  # read beyond the limit, since weighing may lift a memory past some messages


@dataclass(frozen=True)
class Recollection:
    item: Message | Memory
    sources: tuple[Message, ...]  # a message is its own source
    score: float  # orders the results of one search
    relevance: float = 1.0  # from 0 to about 1, and comparable between searches
    past: tuple[Memory, ...] = ()  # the beliefs that a memory has replaced, latest first
    answered: ItemId | None = None  # the question that it replies to, still to be read through the gate

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.item.text))


def recall(
    index: Index,
    gate: Gate,
    query: str,
    *,
    limit: int,
    floor: float = -1.0,
    skip: Collection[ItemId] = (),
    context: QueryContext | None = None,
    wanted: Wanted = lambda _: True,
) -> list[Recollection]:
    """Search what a mind may know, best first.

    `floor` is the least relevance, and `wanted` narrows the results. This blocks.
    """
    if not query.strip() or limit < 1:
        return []
    context = context or QueryContext()
    found = survey(index, gate, query, context, limit, skip)
    if found is None:
        return []
    remembered = zip(
        found.ids[found.is_memory].tolist(), found.relevance[found.is_memory].tolist(), strict=True
    )

    def read(db: Connection) -> list[Recollection]:
        scorer = MemoryScorer(
            db,
            gate,
            context.now or datetime.now(UTC),
            dict(remembered),
            lambda item: item.id not in skip and wanted(item),
        )
        return _with_sources(db, gate, _best(scorer, rank(found, floor, index.embedder.name), limit, floor))

    return index.store.briefly(read)


def _best(scorer: MemoryScorer, matches: Iterable[Match], limit: int, floor: float) -> list[Found]:
    best: dict[ItemId, Found] = {}
    for batch in batches(matches, min(limit + _SPARE * bool(scorer.memory_relevance), 500)):
        for each in scorer.read(batch):
            known = best.get(each.item.id)
            if each.match.relevance >= floor and (known is None or each.match.score > known.match.score):
                best[each.item.id] = each
        if len(best) >= limit:
            break
    return sorted(best.values(), key=lambda each: -each.match.score)[:limit]


def _with_sources(db: Connection, gate: Gate, found: Sequence[Found]) -> list[Recollection]:
    remembered = [each.item.id for each in found if isinstance(each.item, Memory)]
    behind = gate.sources(db, remembered) if remembered else {}
    past = {memory.id: memory for memory in past_of(db, gate, remembered)} if remembered else {}

    def heir(memory: Memory) -> ItemId | None:
        return heir(past[memory.superseded_by]) if memory.superseded_by in past else memory.superseded_by

    return [
        Recollection(
            item=each.item,
            sources=(each.item,) if isinstance(each.item, Message) else tuple(behind[each.item.id]),
            score=each.match.score,
            relevance=each.match.relevance,
            past=tuple(memory for memory in past.values() if heir(memory) == each.item.id),
            answered=each.match.answered,
        )
        for each in found
    ]


def similar_memories(index: Index, gate: Gate, text: str, *, limit: int) -> list[tuple[Memory, float]]:
    """The mind's own memories, past ones included, nearest first and each with its cosine. This blocks."""
    vector = index.embedder.embed([text])[0]
    index.load(gate.mind.id, memories_only=True)
    with index.holding([gate.mind.id]) as held:
        contents = held[gate.mind.id]
        rows = np.flatnonzero(contents.columns["embedded"] & (contents.columns["scene"] == 0))
        if not len(rows):
            return []
        ids, cosines = contents.columns["id"][rows], contents.vectors[rows] @ vector
    nearest = {int(ids[at]): float(cosines[at]) for at in np.argsort(-cosines, kind="stable")[:limit]}
    with index.store.reading() as db:
        found = gate.memories(db, memories.c.id.in_(nearest))
    return sorted(((memory, nearest[memory.id]) for memory in found), key=lambda pair: -pair[1])
