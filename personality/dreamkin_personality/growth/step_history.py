"""Keeps a mind's steps, each tied to its evidence, and reads them back through the gate."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from cachetools import LRUCache
from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, func, insert, or_, select

from dreamkin_memory.base.types import MindId, PersonId
from dreamkin_memory.gate import inner_gate, open_gate
from dreamkin_memory.log.circles import get_circle
from dreamkin_memory.log.derivation import Item, ItemKind, Source, derive, new_item
from dreamkin_memory.log.minds import MINDS, Mind, mind_from
from dreamkin_memory.log.records import Message
from dreamkin_memory.memories.growth_records import latest_tick
from dreamkin_memory.store.tables.audience import circles, minds
from dreamkin_memory.store.tables.conversations import derivations, messages
from dreamkin_memory.store.tables.knowledge import growth_steps
from dreamkin_memory.store.transactions import batches
from dreamkin_personality.character.definition import Character
from dreamkin_personality.growth.bonds import Bond, bond_from
from dreamkin_personality.growth.gates import Gates
from dreamkin_personality.growth.parameters import GrowthSettings
from dreamkin_personality.growth.persona import Persona, become
from dreamkin_personality.growth.steps import (
    AimStep,
    Body,
    Change,
    Meeting,
    ModelStep,
    Narrative,
    Nudge,
    Sign,
    Step,
    Verdict,
    only,
)

_KINDS: dict[type[Body], str] = {
    Sign: "sign",
    Change: "change",
    Verdict: "verdict",
    Nudge: "nudge",
    Meeting: "meeting",
    AimStep: "aim",
    Narrative: "narrative",
    ModelStep: "model",
}
FORMS: dict[str, TypeAdapter[Any]] = {name: TypeAdapter(kind) for kind, name in _KINDS.items()}
_PERSONA = (Change, Verdict, Nudge, AimStep, Narrative, ModelStep)
_STEPS = select(growth_steps).where(growth_steps.c.kind.in_(bindparam("kinds"))).order_by(growth_steps.c.id)
_EXTENT = select(func.count(), func.max(growth_steps.c.id)).where(
    growth_steps.c.mind_id.in_(bindparam("minds"))
)
_OWN = circles.alias()
_KIN = select(circles.c.id).where(
    _OWN.c.id == bindparam("circle"),
    or_(circles.c.person_id == _OWN.c.person_id, circles.c.id == _OWN.c.parent_id),
    circles.c.id != _OWN.c.id,
)
_ELDERS = MINDS.where(minds.c.character_id == bindparam("character"), minds.c.circle_id.in_(_KIN)).order_by(
    minds.c.circle_id
)
_MET = (
    select(derivations.c.derived_id)
    .join(messages, messages.c.id == derivations.c.source_id)
    .where(derivations.c.derived_id.in_(bindparam("meetings")), messages.c.person_id == bindparam("person"))
)

_KEPT = 256


def add_step(
    db: Connection,
    mind: Mind,
    body: Body,
    sources: Sequence[Item],
    at: datetime,
    *,
    model: str | None = None,
    tick: int | None = None,
) -> None:
    """The step is erased with any of its sources. Raise `StaleSourceError` if one has changed."""
    step, kind = new_item(db, ItemKind.TRAIT), _KINDS[type(body)]
    derive(db, step, [Source(source) for source in sources])
    row = {"kind": kind, "at": at, "model": model, "body": FORMS[kind].dump_python(body, mode="json")}
    db.execute(
        insert(growth_steps).values(id=step, mind_id=mind.id, tick=tick or latest_tick(db, mind), **row)
    )


def read_steps(db: Connection, mind: Mind, kinds: Collection[type[Body]]) -> list[Step[Body]]:
    """A mind's own, oldest first."""
    rows = inner_gate(mind).derived(db, _STEPS, growth_steps, kinds=[_KINDS[kind] for kind in kinds])
    return [
        Step(row.id, row.mind_id, row.tick, row.at, FORMS[row.kind].validate_python(row.body), row.model)
        for row in rows
    ]


def read_persona(db: Connection, mind: Mind, authored: Character, settings: GrowthSettings) -> Persona:
    steps = [step for each in lineage(db, mind) for step in read_steps(db, each, _PERSONA)]
    return become(authored, steps, settings)


def lineage(db: Connection, mind: Mind) -> list[Mind]:
    """Whose steps make a persona. A restricted channel starts from its server's, a DM never a group's."""
    elders = db.execute(_ELDERS, {"character": mind.character, "circle": mind.circle})
    return [*map(mind_from, elders), mind]


def extent_of(db: Connection, lineage: Sequence[Mind]) -> tuple[int, int | None]:
    """It changes whenever their steps do: a step is only ever added, with a new id, or erased."""
    count, last = db.execute(_EXTENT, {"minds": [mind.id for mind in lineage]}).one()
    return count, last


def read_gates(db: Connection, mind: Mind, settings: GrowthSettings) -> Gates:
    group = get_circle(db, mind.circle).person is None
    return Gates(settings, read_steps(db, mind, (Sign, Change, Verdict)), latest_tick(db, mind), group)


def read_meetings(db: Connection, mind: Mind) -> list[Step[Meeting]]:
    """In DMs they follow accounts that are linked. A restricted channel has only its own."""
    selves = lineage(db, mind) if get_circle(db, mind.circle).person else [mind]
    return only(Meeting, (step for each in selves for step in read_steps(db, each, (Meeting,))))


def bond_with(
    db: Connection, person: PersonId, meetings: Sequence[Step[Meeting]], settings: GrowthSettings
) -> Bond | None:
    """A meeting is with whoever said the line behind it. None if they have never met."""
    met = {
        meeting
        for batch in batches(each.id for each in meetings)
        for meeting in db.scalars(_MET, {"meetings": batch, "person": person})
    }
    return bond_from((each for each in meetings if each.id in met), settings.bond_step) if met else None


def read_bonds(db: Connection, mind: Mind, settings: GrowthSettings) -> dict[PersonId, Bond]:
    meetings = read_meetings(db, mind)
    behind = select(messages.c.person_id).join_from(
        messages, derivations, messages.c.id == derivations.c.source_id
    )
    people = {
        person
        for batch in batches(each.id for each in meetings)
        for person in db.scalars(behind.where(derivations.c.derived_id.in_(batch)))
    }
    return {person: bond for person in people if (bond := bond_with(db, person, meetings, settings))}


def evidence_for(db: Connection, mind: Mind, change: Change) -> list[Message]:
    """The lines that a change rests on, oldest first."""
    behind = open_gate(db, mind).sources(db, change.signs)
    return sorted(
        {line for lines in behind.values() for line in lines}, key=lambda line: (line.said_at, line.id)
    )


@dataclass(frozen=True)
class Grown:
    persona: Persona
    meetings: Sequence[Step[Meeting]]
    extent: tuple[int, int | None]


class Personas:
    """Each is checked against the database before use, so growth and erasure in any process show at once."""

    def __init__(self, settings: GrowthSettings) -> None:
        self._settings = settings
        self._kept: LRUCache[MindId, Grown] = LRUCache(_KEPT)
        self._lock = threading.Lock()

    def read(self, db: Connection, mind: Mind, authored: Character) -> Grown:
        extent = extent_of(db, lineage(db, mind))
        with self._lock:
            grown = self._kept.get(mind.id)
        if grown is None or grown.extent != extent or grown.persona.authored is not authored:
            grown = Grown(read_persona(db, mind, authored, self._settings), read_meetings(db, mind), extent)
            with self._lock:
                self._kept[mind.id] = grown
        return grown
