"""What a dream proposed and could not verify. It reaches no prompt, and one press keeps it.

In a group, that press is its speaker's or an admin's. A doubted memory is erased with any line of its scene.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from pydantic import TypeAdapter
from sqlalchemy import Connection, delete, insert, select, update

from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.base.types import ItemId, MindId, PersonId, PlaceId, SceneId
from dreamkin_memory.gate import Gate, inner_gate
from dreamkin_memory.log.derivation import ItemKind, Source, derive, new_item
from dreamkin_memory.log.minds import Mind, get_mind
from dreamkin_memory.log.records import Memory, MemoryKind, Message
from dreamkin_memory.memories.beliefs import repeat
from dreamkin_memory.memories.storing import CURRENT, NewMemory, barred_to, remember
from dreamkin_memory.store.rows import find_row
from dreamkin_memory.store.tables.conversations import derivations, items, messages, scenes
from dreamkin_memory.store.tables.knowledge import doubted_memories, memories
from dreamkin_memory.store.transactions import scrub_after_commit

_STORED = TypeAdapter(NewMemory)


class DoubtReason(StrEnum):
    MISQUOTED = "misquoted"
    DIFFERENT = "different"
    JOKE = "joke"
    GUESS = "guess"
    ABSENT = "absent"
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class NewDoubt:
    memory: NewMemory
    reason: DoubtReason


@dataclass(frozen=True)
class Doubt:
    id: ItemId
    mind: MindId
    text: str
    reason: DoubtReason
    at: datetime
    speaker: PersonId | None  # whose words it claims to rest on
    cited: tuple[ItemId, ...]


def note_doubted(
    db: Connection,
    mind: Mind,
    doubt: NewDoubt,
    scene: Sequence[Message],
    known: Sequence[Message | Memory],
    now: datetime,
) -> None:
    """Store a doubt. What it cites is in question, so it goes with its scene, or what was `known`."""
    memory = doubt.memory
    if inner_gate(mind).memories(db, memories.c.text == memory.text, limit=1):  # someone has kept it before
        return
    item = new_item(db, ItemKind.DOUBT)
    derive(db, item, [Source(each) for each in (*memory.sources, *memory.context, *scene, *known)])
    # Read again, since linking accounts changes whose a line is, and not its revision.
    said = select(messages.c.person_id).where(messages.c.id.in_([each.id for each in memory.sources]))
    people = list(filter(None, db.scalars(said.distinct())))
    db.execute(
        insert(doubted_memories).values(
            id=item,
            mind_id=mind.id,
            scene_id=scene[0].scene,
            person_id=people[0] if len(people) == 1 else None,
            reason=doubt.reason,
            at=now,
            memory=_STORED.dump_python(replace(memory, sources=(), context=()), mode="json"),
            sources={
                "cited": [each.id for each in memory.sources],
                "context": [each.id for each in memory.context],
            },
        )
    )


def doubts_of(db: Connection, gate: Gate) -> list[Doubt]:
    """List a mind's own doubts, newest first."""
    query = select(doubted_memories).filter_by(mind_id=gate.mind.id).order_by(doubted_memories.c.id.desc())
    return [
        Doubt(
            row.id,
            row.mind_id,
            row.memory["text"],
            DoubtReason(row.reason),
            row.at,
            row.person_id,
            tuple(row.sources["cited"]),
        )
        for row in gate.derived(db, query, doubted_memories)
    ]


def keep_doubted(db: Connection, doubt: Doubt, now: datetime) -> ItemId:
    """Make a memory of a doubt, on a person's word. If it is held already, count it as said again."""
    mind, row = get_mind(db, doubt.mind), find_row(db, doubted_memories, id=doubt.id)
    cited, context = (row.sources["cited"], row.sources["context"]) if row else ([], [])
    found = inner_gate(mind).lasting(db, [*cited, *context])
    if row is None or not found.keys() >= {*cited, *context} or barred_to(db, mind.id).intersection(cited):
        raise DreamkinError("What that came from is gone, so it cannot be kept.")
    discard_doubts(db, [doubt.id], now)
    memory, line = _STORED.validate_python(row.memory), found[cited[0]]
    same = inner_gate(mind).memories(db, CURRENT, memories.c.text == memory.text, limit=1)
    if same and memory.kind is not MemoryKind.EPISODE and isinstance(line, Message):
        repeat(db, same[0].id, line)
        return same[0].id
    return remember(
        db,
        mind,
        replace(memory, sources=[found[each] for each in cited], context=[found[each] for each in context]),
    )


def move_doubts(db: Connection, giver: MindId, taker: MindId, places: Collection[PlaceId]) -> None:
    there = select(scenes.c.id).where(scenes.c.place_id.in_(places))
    theirs = update(doubted_memories).filter_by(mind_id=giver).where(doubted_memories.c.scene_id.in_(there))
    db.execute(theirs.values(mind_id=taker))


def discard_doubts(db: Connection, discarded: Sequence[ItemId], now: datetime) -> None:
    if discarded:
        db.execute(delete(doubted_memories).where(doubted_memories.c.id.in_(discarded)))
        db.execute(delete(derivations).where(derivations.c.derived_id.in_(discarded)))
        db.execute(update(items).where(items.c.id.in_(discarded)).values(erased_at=now))
        scrub_after_commit(db)


def doubts_in(db: Connection, mind: Mind, scene: SceneId) -> list[ItemId]:
    return list(db.scalars(select(doubted_memories.c.id).filter_by(mind_id=mind.id, scene_id=scene)))


def doubts_from(db: Connection, lines: Sequence[ItemId]) -> list[ItemId]:
    made = select(derivations.c.derived_id).where(derivations.c.source_id.in_(lines))
    return list(db.scalars(select(doubted_memories.c.id).where(doubted_memories.c.id.in_(made))))
