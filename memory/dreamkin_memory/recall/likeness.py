"""Finds the memories that say much the same as a text, for reconciling a new one with them."""

import numpy as np

from dreamkin_memory.access import Gate
from dreamkin_memory.index import Index
from dreamkin_memory.records import Memory
from dreamkin_memory.store.tables.memories import memories


def similar_memories(index: Index, gate: Gate, text: str, *, limit: int) -> list[tuple[Memory, float]]:
    """The mind's own memories, past ones included, nearest first and each with its cosine. This blocks."""
    vector = index.embedder.embed([text])[0]
    with index.holding([gate.mind.id]) as held:
        contents = held[gate.mind.id]
        rows = np.flatnonzero(contents.columns["alive"] & (contents.columns["scene"] == 0))
        if not len(rows):
            return []
        ids, cosines = contents.columns["id"][rows], contents.vectors[rows] @ vector
    nearest = {int(ids[at]): float(cosines[at]) for at in np.argsort(-cosines, kind="stable")[:limit]}
    with index.store.reading() as db:
        found = gate.memories(db, memories.c.id.in_(nearest))
    return sorted(((memory, nearest[memory.id]) for memory in found), key=lambda pair: -pair[1])
