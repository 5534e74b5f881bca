"""Finds the memories and old messages that bear on a query, as one mind may know them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection

from dreamkin_memory.access import Gate
from dreamkin_memory.beliefs import past_of
from dreamkin_memory.ids import ItemId
from dreamkin_memory.index import Index
from dreamkin_memory.recall.query import Context as Context
from dreamkin_memory.recall.ranking import Match, rank, survey
from dreamkin_memory.recall.weighing import Found, Wanted, Weighing
from dreamkin_memory.records import Memory, Message
from dreamkin_memory.store import batches

FLOOR = 0.2  # below this relevance an item shares few of a query's words, and little of its meaning
_SPARE = 8  # read beyond the limit, since weighing may lift a memory past some messages


@dataclass(frozen=True)
class Recollection:
    item: Message | Memory
    sources: tuple[Message, ...]  # a message is its own source
    score: float  # orders the results of one search
    relevance: float = 1.0  # from 0 to about 1, and comparable between searches
    past: tuple[Memory, ...] = ()  # the beliefs that a memory has replaced, latest first
    answered: ItemId | None = (
        None  # the question that a message replies to, still to be read through the gate
    )


def recall(
    index: Index,
    gate: Gate,
    query: str,
    *,
    limit: int,
    floor: float = -1.0,
    skip: Collection[ItemId] = (),
    context: Context | None = None,
    wanted: Wanted = lambda _: True,
) -> list[Recollection]:
    """Best first. `floor` is the least relevance, and `wanted` narrows the results. This blocks."""
    if not query.strip() or limit < 1:
        return []
    context = context or Context()
    found = survey(index, gate, query, context, limit, skip)
    if found is None:
        return []
    remembered = zip(
        found.ids[found.is_memory].tolist(), found.relevance[found.is_memory].tolist(), strict=True
    )

    def read(db: Connection) -> list[Recollection]:
        weighing = Weighing(
            db,
            gate,
            context.now or datetime.now(UTC),
            dict(remembered),
            lambda item: item.id not in skip and wanted(item),
        )
        return _with_sources(db, gate, _best(weighing, rank(found, floor), limit, floor))

    return index.store.briefly(read)


def _best(weighing: Weighing, matches: Iterable[Match], limit: int, floor: float) -> list[Found]:
    best: dict[ItemId, Found] = {}
    for batch in batches(matches, min(limit + _SPARE * bool(weighing.memory_relevance), 500)):
        for each in weighing.read(batch):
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
