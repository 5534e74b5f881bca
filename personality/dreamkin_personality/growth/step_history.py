"""Keeps a mind's steps, each tied to its evidence, and reads them back through the gate."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from cachetools import LRUCache
from pydantic import TypeAdapter

from dreamkin_memory import (
    Connection,
    Item,
    Message,
    Mind,
    MindId,
    PersonId,
    cited_by_steps,
    extent_of,
    get_circle,
    latest_tick,
    lineage,
    open_gate,
    people_behind,
    steps_from,
    store_step,
    stored_steps,
)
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
    Settled,
    Sign,
    Step,
    Verdict,
    only,
)

_KINDS: dict[type[Body], str] = {
    Sign: "sign",
    Change: "change",
    Settled: "settled",
    Verdict: "verdict",
    Nudge: "nudge",
    Meeting: "meeting",
    AimStep: "aim",
    Narrative: "narrative",
    ModelStep: "model",
}
FORMS: dict[str, TypeAdapter[Any]] = {name: TypeAdapter(kind) for kind, name in _KINDS.items()}
_PERSONA = (Change, Verdict, Nudge, AimStep, Narrative, ModelStep)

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
    lenders: Sequence[Item] = (),
) -> None:
    """Store a step of growth.

    The step is erased with any of its sources, and with any of its `lenders` whose words it would give away.
    Raise `StaleSourceError` if one of either has changed.
    """
    kind = _KINDS[type(body)]
    stored = FORMS[kind].dump_python(body, mode="json")
    store_step(db, mind, kind, stored, sources, at, model=model, tick=tick, lenders=lenders)


def read_steps(db: Connection, mind: Mind, kinds: Collection[type[Body]]) -> list[Step[Body]]:
    """Read a mind's own steps, oldest first."""
    rows = stored_steps(db, mind, [_KINDS[kind] for kind in kinds])
    return [
        Step(row.id, row.mind, row.tick, row.at, FORMS[row.kind].validate_python(row.body), row.model)
        for row in rows
    ]


def read_persona(db: Connection, mind: Mind, authored: Character, settings: GrowthSettings) -> Persona:
    steps = [step for each in lineage(db, mind) for step in read_steps(db, each, _PERSONA)]
    return become(authored, steps, settings)


def read_gates(db: Connection, mind: Mind, settings: GrowthSettings) -> Gates:
    group = get_circle(db, mind.circle).person is None
    return Gates(
        settings, read_steps(db, mind, (Sign, Change, Settled, Verdict)), latest_tick(db, mind), group
    )


def read_meetings(db: Connection, mind: Mind) -> list[Step[Meeting]]:
    """Read a mind's meetings with people.

    In DMs they follow accounts that are linked. A restricted channel has only its own.
    """
    selves = lineage(db, mind) if get_circle(db, mind.circle).person else [mind]
    return only(Meeting, (step for each in selves for step in read_steps(db, each, (Meeting,))))


def bond_with(
    db: Connection, person: PersonId, meetings: Sequence[Step[Meeting]], settings: GrowthSettings
) -> Bond | None:
    """Work out a mind's bond with a person.

    A meeting is with whoever said the line behind it. None if they have never met.
    """
    met = steps_from(db, person, (each.id for each in meetings))
    return bond_from((each for each in meetings if each.id in met), settings.bond_step) if met else None


def read_bonds(db: Connection, mind: Mind, settings: GrowthSettings) -> dict[PersonId, Bond]:
    meetings = read_meetings(db, mind)
    people = people_behind(db, (each.id for each in meetings))
    return {person: bond for person in people if (bond := bond_with(db, person, meetings, settings))}


def evidence_for(db: Connection, mind: Mind, change: Change) -> list[Message]:
    """The lines that a change rests on, oldest first."""
    return cited_by_steps(db, open_gate(db, mind), change.signs)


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
