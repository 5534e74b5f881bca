"""Memories as a mind reads them."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Row

from dreamkin_memory.ids import ItemId, MindId


class MemoryKind(StrEnum):
    EPISODE = "episode"
    FACT = "fact"
    INSIGHT = "insight"
    LESSON = "lesson"
    GOAL = "goal"


class Provenance(StrEnum):
    WITNESSED = "witnessed"
    TOLD = "told"
    READ = "read"
    INFERRED = "inferred"
    SEEDED = "seeded"


@dataclass(frozen=True)
class Memory:
    id: ItemId
    revision: int
    mind: MindId
    kind: MemoryKind
    text: str
    provenance: Provenance
    confidence: float  # from 0 to 1, as is significance
    significance: float
    said_at: datetime


def memory_from(row: Row[*tuple[Any, ...]]) -> Memory:
    return Memory(
        id=row.id,
        revision=row.revision,
        mind=row.mind_id,
        kind=MemoryKind(row.kind),
        text=row.text,
        provenance=Provenance(row.provenance),
        confidence=row.confidence,
        significance=row.significance,
        said_at=row.said_at,
    )
