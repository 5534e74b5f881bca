"""Writes memories, each with its sources."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, insert

from dreamkin_memory.derivation import ItemKind, Source, derive, new_item
from dreamkin_memory.ids import ItemId
from dreamkin_memory.minds import Mind, note_changes
from dreamkin_memory.records import Memory, MemoryKind, Message, Provenance
from dreamkin_memory.store.tables.memories import memories


@dataclass(frozen=True)
class Impression:
    """A memory that is not stored yet."""

    kind: MemoryKind
    text: str
    sources: Sequence[Message | Memory]
    provenance: Provenance
    confidence: float
    significance: float


def remember(db: Connection, mind: Mind, impression: Impression) -> ItemId:
    """Store a memory, or raise `StaleSourceError` if a source has changed since it was read."""
    memory = new_item(db, ItemKind.MEMORY)
    derive(db, memory, [Source(source) for source in impression.sources])
    db.execute(
        insert(memories).values(
            id=memory,
            mind_id=mind.id,
            kind=impression.kind,
            text=impression.text,
            provenance=impression.provenance,
            confidence=impression.confidence,
            significance=impression.significance,
            said_at=max(source.said_at for source in impression.sources),
        )
    )
    note_changes(db, mind.id, [memory])
    return memory
