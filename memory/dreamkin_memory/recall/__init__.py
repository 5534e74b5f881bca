"""Finds the memories and old messages that bear on a query, as one mind may know them."""

from collections.abc import Collection
from dataclasses import dataclass

from dreamkin_memory.access import Gate
from dreamkin_memory.ids import ItemId
from dreamkin_memory.index import Index
from dreamkin_memory.recall.fusion import fuse
from dreamkin_memory.records import Memory, Message
from dreamkin_memory.store import batches

# Below this score a match shares no word with the query, and little of its meaning.
FLOOR = 0.17
_CANDIDATES = 200


@dataclass(frozen=True)
class Recollection:
    item: Message | Memory
    sources: tuple[Message, ...]  # a message is its own source
    score: float


def recall(
    index: Index, gate: Gate, query: str, *, limit: int, floor: float = -1.0, skip: Collection[ItemId] = ()
) -> list[Recollection]:
    """Best first. This blocks."""
    if not query.strip():
        return []
    vector = index.embedder.embed([query])[0]
    depth = max(limit, _CANDIDATES) + len(skip)
    scores = fuse([index.search(reach.mind, query, vector, depth) for reach in gate.reach])
    found: list[Message | Memory] = []
    with index.store.reading() as db:
        for batch in batches((item for item in scores if scores[item] >= floor and item not in skip), 100):
            if len(found) >= limit:
                break
            readable = gate.lasting(db, batch)
            found += [readable[item] for item in batch if item in readable]
        behind = gate.sources(db, [item.id for item in found[:limit] if isinstance(item, Memory)])
    return [
        Recollection(item, (item,) if isinstance(item, Message) else tuple(behind[item.id]), scores[item.id])
        for item in found[:limit]
    ]
