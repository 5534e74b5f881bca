"""Keeps a mind's steps, each tied to its evidence, and reads them back through the gate."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, insert, select

from dreamkin_memory.access import inner_gate, open_gate
from dreamkin_memory.circles import dm_circles, get_circle
from dreamkin_memory.derivation import Item, ItemKind, Source, derive, new_item
from dreamkin_memory.ids import PersonId
from dreamkin_memory.minds import Mind, find_mind
from dreamkin_memory.records import Message
from dreamkin_memory.store.tables.growth import growth_steps
from dreamkin_memory.store.tables.items import derivations
from dreamkin_memory.store.tables.log import messages
from dreamkin_personality.character import Character
from dreamkin_personality.growth.bonds import Bond, bond_from
from dreamkin_personality.growth.gates import Gates
from dreamkin_personality.growth.ledger import latest_tick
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
from dreamkin_personality.settings import GrowthSettings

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
_FORMS: dict[str, TypeAdapter[Any]] = {name: TypeAdapter(kind) for kind, name in _KINDS.items()}
_PERSONA = (Change, Verdict, Nudge, AimStep, Narrative, ModelStep)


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
    row = {"kind": kind, "at": at, "model": model, "body": _FORMS[kind].dump_python(body, mode="json")}
    db.execute(
        insert(growth_steps).values(id=step, mind_id=mind.id, tick=tick or latest_tick(db, mind), **row)
    )


def read_steps(db: Connection, mind: Mind, kinds: Collection[type[Body]]) -> list[Step[Body]]:
    """A mind's own, oldest first."""
    query = select(growth_steps).where(
        inner_gate(mind).admits(growth_steps.c.id, growth_steps.c.mind_id),
        growth_steps.c.kind.in_([_KINDS[kind] for kind in kinds]),
    )
    return [
        Step(row.id, row.mind_id, row.tick, row.at, _FORMS[row.kind].validate_python(row.body), row.model)
        for row in db.execute(query.order_by(growth_steps.c.id))
    ]


def read_persona(
    db: Connection, mind: Mind, authored: Character, settings: GrowthSettings, *, traits_only: bool = False
) -> Persona:
    """A restricted channel starts from its server's persona. A DM never borrows a group's."""
    server = get_circle(db, mind.circle).parent
    elders = [find_mind(db, mind.character, server)] if server else _linked(db, mind)
    kinds = (Change, Verdict) if traits_only else _PERSONA
    inherited = [step for elder in elders if elder for step in read_steps(db, elder, kinds)]
    return become(authored, [*inherited, *read_steps(db, mind, kinds)], settings)


def read_gates(db: Connection, mind: Mind, settings: GrowthSettings) -> Gates:
    group = get_circle(db, mind.circle).person is None
    return Gates(settings, read_steps(db, mind, (Sign, Change, Verdict)), latest_tick(db, mind), group)


def read_bonds(db: Connection, mind: Mind, settings: GrowthSettings) -> dict[PersonId, Bond]:
    """A meeting is with whoever said the line behind it, so a bond follows accounts that are linked."""
    selves = [*_linked(db, mind), mind]
    meetings = only(Meeting, (step for each in selves for step in read_steps(db, each, (Meeting,))))
    behind = (
        select(derivations.c.derived_id, messages.c.person_id)
        .join(messages, messages.c.id == derivations.c.source_id)
        .join(growth_steps, growth_steps.c.id == derivations.c.derived_id)
        .where(
            growth_steps.c.mind_id.in_([each.id for each in selves]), growth_steps.c.kind == _KINDS[Meeting]
        )
    )
    met = {row.derived_id: row.person_id for row in db.execute(behind)}
    return {
        person: bond_from((each for each in meetings if met.get(each.id) == person), settings.bond_step)
        for person in set(met.values())
    }


def evidence_for(db: Connection, mind: Mind, change: Change) -> list[Message]:
    """The lines that a change rests on, oldest first."""
    behind = open_gate(db, mind).sources(db, change.signs)
    return sorted(
        {line for lines in behind.values() for line in lines}, key=lambda line: (line.said_at, line.id)
    )


def _linked(db: Connection, mind: Mind) -> list[Mind]:
    """The same character with the same person, in the DMs of an account that they have since linked."""
    person = get_circle(db, mind.circle).person
    others = [circle for circle in dm_circles(db, person) if circle != mind.circle] if person else []
    return [found for circle in others if (found := find_mind(db, mind.character, circle))]
