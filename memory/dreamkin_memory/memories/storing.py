"""Writes memories, each with its sources, and keeps count of their use."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, and_, bindparam, delete, insert, select, update

from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.base.types import ItemId, MindId
from dreamkin_memory.language.dates import When
from dreamkin_memory.log.derivation import ItemKind, Role, Source, derive, new_item
from dreamkin_memory.log.minds import Mind, note_changes
from dreamkin_memory.log.records import Form, Memory, MemoryKind, Message, Outcome, Provenance
from dreamkin_memory.memories.entities import Relation, Thing, link_entities
from dreamkin_memory.store.rows import among_ids
from dreamkin_memory.store.tables.knowledge import bars, memories
from dreamkin_memory.store.transactions import batches

CURRENT = memories.c.superseded_by.is_(None)
ACTIVE = and_(CURRENT, ~memories.c.archived)
_USE = (
    update(memories)
    .where(memories.c.mind_id == bindparam("mind"), among_ids(memories.c.id, "recalled"))
    .values(recalls=memories.c.recalls + 1)
)


@dataclass(frozen=True)
class NewMemory:
    """A memory that is not stored yet. `Memory` explains the fields that they share."""

    kind: MemoryKind
    text: str
    sources: Sequence[Message | Memory]  # only what is seeded or read onto a shelf may have none
    provenance: Provenance
    confidence: float
    significance: float
    seeded_at: datetime | None = None  # the date of a memory that has no sources
    context: Sequence[Message | Memory] = ()
    form: Form = Form.PLAIN
    gist: str | None = None
    about: str | None = None
    told_by: str | None = None
    dreamt_at: datetime | None = None
    when: When | None = None
    outcome: Outcome | None = None
    exact: bool = False
    pinned: bool = False
    things: Sequence[Thing] = ()
    relations: Sequence[Relation] = ()

    @property
    def said_at(self) -> datetime:
        if self.sources:
            return max(source.said_at for source in self.sources)
        if self.provenance not in (Provenance.SEEDED, Provenance.READ) or self.seeded_at is None:
            raise ValueError("a memory needs sources, unless it is on a shelf and has a date")
        return self.seeded_at


def remember(db: Connection, mind: Mind, new_memory: NewMemory) -> ItemId:
    """Store a memory, or raise `StaleSourceError` if a source has changed since it was read."""
    memory = new_item(db, ItemKind.MEMORY)
    context = [Source(each, Role.CONTEXT) for each in new_memory.context]
    derive(db, memory, [*map(Source, new_memory.sources), *context])
    row = {
        "id": memory,
        "mind_id": mind.id,
        "kind": new_memory.kind,
        "form": new_memory.form,
        "text": new_memory.text,
        "gist": new_memory.gist,
        "about": new_memory.about,
        "provenance": new_memory.provenance,
        "told_by": new_memory.told_by,
        "confidence": new_memory.confidence,
        "significance": new_memory.significance,
        "said_at": new_memory.said_at,
        "first_said_at": min((each.said_at for each in new_memory.sources), default=new_memory.said_at),
        "dreamt_at": new_memory.dreamt_at,
        "day": new_memory.when and new_memory.when.day,
        "span": new_memory.when and new_memory.when.span,
        "outcome": new_memory.outcome,
        "exact": new_memory.exact,
        "pinned": new_memory.pinned,
        "times": 1,
        "recalls": 0,
        "archived": False,
    }
    db.execute(insert(memories), row)
    link_entities(db, mind.id, memory, new_memory.things, new_memory.relations)
    note_changes(db, mind.id, [memory])
    return memory


def update_memory(db: Connection, memory: ItemId, **values: object) -> None:
    """Change how a memory stands, but not its words."""
    changed = update(memories).filter_by(id=memory).values(**values).returning(memories.c.mind_id)
    if mind := db.scalar(changed):
        note_changes(db, mind, [memory])


def pin_memory(db: Connection, memory: ItemId, *, pinned: bool = True) -> None:
    """Pin or unpin a memory. A pinned memory never fades."""
    if pinned and db.scalar(select(memories.c.superseded_by).filter_by(id=memory)):
        raise DreamkinError("That memory has been replaced. Pin the one that replaced it.")
    update_memory(db, memory, pinned=pinned, archived=False)


def note_recalled(db: Connection, mind: Mind, recalled: Iterable[ItemId], now: datetime) -> None:
    """Count a use of some memories, which keeps them strong.

    A borrowed one is left alone, or what is said in a DM would change a group's memory.
    """
    db.execute(_USE, {"mind": mind.id, "recalled": list(recalled), "recalled_at": now})


def bar_sources(db: Connection, mind: MindId, barred: Iterable[ItemId]) -> None:
    """Keep a mind's dreams from making anything more of some messages or memories."""
    for batch in batches(set(barred)):
        db.execute(delete(bars).where(bars.c.mind_id == mind, bars.c.item_id.in_(batch)))
        db.execute(insert(bars).values(mind_id=mind), [{"item_id": item} for item in batch])


def barred_to(db: Connection, mind: MindId) -> set[ItemId]:
    return set(db.scalars(select(bars.c.item_id).filter_by(mind_id=mind)))
