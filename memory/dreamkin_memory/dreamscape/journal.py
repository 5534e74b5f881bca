"""A mind's dreams one by one: what each kept, merged and dropped."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from dreamkin_memory.access import Gate
from dreamkin_memory.derivation import Role
from dreamkin_memory.ids import SceneId
from dreamkin_memory.records import Form, Memory
from dreamkin_memory.store.tables.items import derivations
from dreamkin_memory.store.tables.log import messages
from dreamkin_memory.store.tables.memories import dreams, memories


@dataclass(frozen=True)
class Dream:
    at: datetime
    model: str | None
    scenes: list[SceneId]
    kept: list[Memory]  # with what it then reflected on
    replaced: list[Memory]  # by some of those kept
    merged: list[Memory]  # those that it found said again, and faded episodes that it folded together
    dropped: int  # only the number is kept, since what no line bears out must not be stored


def dream_times(db: Connection, gate: Gate) -> list[datetime]:
    """Latest first. Scenes that shared a call share a time."""
    done = select(dreams.c.at).filter_by(mind_id=gate.mind.id, done=True).distinct()
    return list(db.scalars(done.order_by(dreams.c.at.desc())))


def dream_at(db: Connection, gate: Gate, times: list[datetime], number: int) -> Dream:
    """One of `times`. A memory belongs to the last dream that was over when it was made, or to the first."""
    at = times[number]
    ledger = select(dreams).filter_by(mind_id=gate.mind.id, done=True, at=at).order_by(dreams.c.scene_id)
    rows = db.execute(ledger).all()
    scenes = list(dict.fromkeys(row.scene_id for row in rows))
    since = memories.c.dreamt_at >= at if number + 1 < len(times) else memories.c.dreamt_at.is_not(None)
    made = gate.memories(db, since, *([memories.c.dreamt_at < times[number - 1]] if number else []))
    retold = (
        select(derivations.c.derived_id)
        .join(messages, messages.c.id == derivations.c.source_id)
        .where(messages.c.scene_id.in_(scenes), derivations.c.role == Role.REPEATED)
    )
    again = [each for each in gate.memories(db, memories.c.id.in_(retold)) if each not in made]
    return Dream(
        at,
        rows[0].model,
        scenes,
        kept=[each for each in made if each.form is not Form.MERGED],
        replaced=gate.memories(db, memories.c.superseded_by.in_([each.id for each in made])),
        merged=[*again, *(each for each in made if each.form is Form.MERGED)],
        dropped=sum(row.dropped for row in rows),
    )
