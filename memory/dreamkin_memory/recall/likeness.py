"""Finds the memories that say much the same as a text, for reconciling a new one with them."""

from dreamkin_memory.access import Gate
from dreamkin_memory.index import Index
from dreamkin_memory.records import Memory


def similar_memories(index: Index, gate: Gate, text: str, *, limit: int) -> list[tuple[Memory, float]]:
    """The mind's own memories, past ones included, nearest first and each with its cosine. This blocks."""
    near = index.search(gate.mind.id, text, index.embedder.embed([text])[0], 2000).by_meaning
    with index.store.reading() as db:
        readable = gate.lasting(db, near)
    found = [(memory, near[item]) for item in near if isinstance(memory := readable.get(item), Memory)]
    return found[:limit]
