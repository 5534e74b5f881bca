"""Records all that each of a dream's calls saw, since a model can use what it does not cite."""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, select, update

from dreamkin_memory.base.types import CircleId, ItemId, MindId
from dreamkin_memory.store.rows import add_rows
from dreamkin_memory.store.tables.audience import minds
from dreamkin_memory.store.tables.knowledge import call_inputs, call_memories, memories
from dreamkin_memory.store.transactions import batches

_WAITING = (
    select(call_memories.c.memory_id, memories.c.mind_id, minds.c.circle_id)
    .select_from(call_memories.join(memories).join(minds))
    .where(call_memories.c.recheck)
    .order_by(call_memories.c.memory_id)
)


def note_call(db: Connection, seen: Iterable[ItemId], made: Sequence[ItemId]) -> None:
    """Record a call. It is known by the id of its first memory."""
    if made:
        add_rows(db, call_inputs, *({"call": made[0], "item_id": item} for item in set(seen)))
        add_rows(
            db, call_memories, *({"call": made[0], "memory_id": each, "recheck": False} for each in made)
        )


def recheck_what_saw(db: Connection, changed: Collection[ItemId]) -> None:
    """Have the memories of every call that saw these items checked again. Call it before they go."""
    for batch in batches(changed):
        calls = select(call_inputs.c.call).where(call_inputs.c.item_id.in_(batch))
        db.execute(update(call_memories).where(call_memories.c.call.in_(calls)).values(recheck=True))


def circles_to_recheck(db: Connection) -> set[CircleId]:
    return {row.circle_id for row in db.execute(_WAITING)}


def memories_to_recheck(db: Connection, circle: CircleId) -> dict[MindId, list[ItemId]]:
    waiting: dict[MindId, list[ItemId]] = {}
    for row in db.execute(_WAITING.where(minds.c.circle_id == circle)):
        waiting.setdefault(row.mind_id, []).append(row.memory_id)
    return waiting


def note_rechecked(db: Connection, checked: Sequence[ItemId]) -> None:
    """Mark memories as checked. Their calls stay on record, since more may be erased."""
    db.execute(update(call_memories).where(call_memories.c.memory_id.in_(checked)).values(recheck=False))
