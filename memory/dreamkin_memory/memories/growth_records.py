"""Stores a mind's growth: its steps, the scenes that it has looked back over, and whether it is frozen."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlalchemy import Connection, bindparam, exists, func, insert, or_, select, update

from dreamkin_memory.base.errors import StaleSourceError
from dreamkin_memory.base.types import CircleId, ItemId, MindId, PersonId, SceneId
from dreamkin_memory.gate import Gate, inner_gate
from dreamkin_memory.log.derivation import Item, ItemKind, Role, Source, derive, new_item
from dreamkin_memory.log.minds import MINDS, Mind, get_mind, mind_from
from dreamkin_memory.log.records import Message
from dreamkin_memory.log.scenes import UNSETTLED
from dreamkin_memory.store.rows import add_rows, drop_rows, find_row
from dreamkin_memory.store.tables.audience import circles, loans, minds
from dreamkin_memory.store.tables.conversations import derivations, messages, scenes
from dreamkin_memory.store.tables.knowledge import dreams, grown_scenes, growth_states, growth_steps, sheets
from dreamkin_memory.store.transactions import batches

_STEPS = select(growth_steps).where(growth_steps.c.kind.in_(bindparam("kinds"))).order_by(growth_steps.c.id)
_EXTENT = select(func.count(), func.max(growth_steps.c.id)).where(
    growth_steps.c.mind_id.in_(bindparam("minds"))
)
_OWN = circles.alias()
_KIN = select(circles.c.id).where(
    _OWN.c.id == bindparam("circle"),
    or_(
        circles.c.person_id == _OWN.c.person_id,
        circles.c.id == _OWN.c.parent_id,
        circles.c.id.in_(select(loans.c.lender_id).filter_by(circle_id=bindparam("circle"))),
    ),
    circles.c.id != _OWN.c.id,
)
_ELDERS = MINDS.where(
    minds.c.character_id == bindparam("character"),
    minds.c.story_id == bindparam("story"),
    minds.c.circle_id.in_(_KIN),
).order_by(minds.c.circle_id)
_MET = (
    select(derivations.c.derived_id)
    .join(messages, messages.c.id == derivations.c.source_id)
    .where(derivations.c.derived_id.in_(bindparam("meetings")), messages.c.person_id == bindparam("person"))
)


@dataclass(frozen=True)
class DreamtScene:
    scene: SceneId
    revision: int
    began_at: datetime


def scenes_to_grow_from(
    db: Connection, pause: timedelta | None, circle: CircleId | None = None, *, unsettled: bool = False
) -> dict[Mind, list[DreamtScene]]:
    """Find the dreamt scenes that each mind has yet to look back over, oldest first.

    A mind is due once it has dreamt a scene `pause` or more after it last looked back. The clock plays no
    part, so a mind that nobody talks to never falls due, and the `unsettled` scenes are enough to tell which
    are.
    """
    grown = exists().where(
        grown_scenes.c.mind_id == dreams.c.mind_id,
        grown_scenes.c.scene_id == scenes.c.id,
        grown_scenes.c.revision == scenes.c.revision,
    )
    query = (
        select(
            dreams.c.mind_id, dreams.c.at, *scenes.c["id", "revision", "began_at"], growth_states.c.looked_at
        )
        .join(scenes, (scenes.c.id == dreams.c.scene_id) & (scenes.c.revision == dreams.c.revision))
        .outerjoin(growth_states, growth_states.c.mind_id == dreams.c.mind_id)
        .where(dreams.c.done, ~grown, *([scenes.c.circle_id == circle] if circle else []))
        .order_by(scenes.c.began_at, scenes.c.id)
    )
    if unsettled:
        query = query.where(dreams.c.scene_id.in_(UNSETTLED))
    found: dict[MindId, list[DreamtScene]] = defaultdict(list)
    due = set()
    for row in db.execute(query):
        found[row.mind_id].append(DreamtScene(row.id, row.revision, row.began_at))
        if pause is None or row.looked_at is None or row.at > row.looked_at + pause:
            due.add(row.mind_id)
    return {get_mind(db, mind): found[mind] for mind in sorted(due)}


def latest_tick(db: Connection, mind: Mind) -> int:
    return db.scalar(select(func.max(grown_scenes.c.tick)).filter_by(mind_id=mind.id)) or 0


def mark_grown(db: Connection, mind: Mind, dreamt: DreamtScene, day: date, scenes_a_day: int) -> int:
    """Record that a mind has looked back over a scene, and return the scene's tick.

    Raise `StaleSourceError` if the scene has changed, or another process was first. With no scenes a day, the
    count stands still.
    """
    key = {"mind_id": mind.id, "scene_id": dreamt.scene}
    revision = db.scalar(select(scenes.c.revision).filter_by(id=dreamt.scene).with_for_update())
    before = db.execute(select(grown_scenes).filter_by(**key)).first()
    if revision != dreamt.revision or (before and before.revision == revision):
        raise StaleSourceError
    if before:
        db.execute(update(grown_scenes).filter_by(**key).values(revision=revision))
        return int(before.tick)
    that_day = db.scalars(select(grown_scenes.c.tick).filter_by(mind_id=mind.id, day=day)).all()
    tick = next_tick(latest_tick(db, mind), that_day, scenes_a_day)
    db.execute(insert(grown_scenes).values(**key, revision=revision, day=day, tick=tick))
    return tick


def is_frozen(db: Connection, mind: Mind) -> bool:
    return bool(db.scalar(select(growth_states.c.frozen).filter_by(mind_id=mind.id)))


def freeze_growth(db: Connection, mind: Mind, *, frozen: bool = True) -> None:
    _set_state(db, mind, frozen=frozen)


def mark_looked(db: Connection, mind: Mind, now: datetime) -> None:
    _set_state(db, mind, looked_at=now)


def _set_state(db: Connection, mind: Mind, **values: object) -> None:
    if not db.execute(update(growth_states).filter_by(mind_id=mind.id).values(**values)).rowcount:
        db.execute(insert(growth_states).values({"mind_id": mind.id, "frozen": False} | values))


def lineage(db: Connection, mind: Mind) -> list[Mind]:
    """Whose steps make a persona. A restricted channel starts from its server's, a DM never a group's."""
    elders = db.execute(_ELDERS, {"character": mind.character, "circle": mind.circle, "story": mind.story})
    return [*map(mind_from, elders), mind]


def extent_of(db: Connection, lineage: Sequence[Mind]) -> tuple[int, int | None]:
    """Give a fingerprint of some minds' growth.

    It changes whenever their steps do: a step is only ever added, with a new id, or erased.
    """
    count, last = db.execute(_EXTENT, {"minds": [mind.id for mind in lineage]}).one()
    return count, last


def next_tick(latest: int, that_day: Sequence[int], scenes_a_day: int) -> int:
    """Number a mind's next scene.

    Once a day has had its share of scenes, the rest count as one with the last of them.
    """
    return latest + 1 if len(that_day) < scenes_a_day else max(that_day, default=latest)


@dataclass(frozen=True)
class StoredStep:
    """A step of growth. What its `kind` and `body` mean is for the personality package to say."""

    id: ItemId
    mind: MindId
    tick: int
    at: datetime
    kind: str
    body: object
    model: str | None


def store_step(
    db: Connection,
    mind: Mind,
    kind: str,
    body: object,
    sources: Sequence[Item],
    at: datetime,
    *,
    model: str | None,
    tick: int | None,
    lenders: Sequence[Item] = (),
) -> None:
    step = new_item(db, ItemKind.TRAIT)
    derive(db, step, [*map(Source, sources), *(Source(lender, Role.CONTEXT) for lender in lenders)])
    row = {"kind": kind, "at": at, "model": model, "body": body, "tick": tick or latest_tick(db, mind)}
    db.execute(insert(growth_steps).values(id=step, mind_id=mind.id, **row))


def stored_steps(db: Connection, mind: Mind, kinds: Sequence[str]) -> list[StoredStep]:
    """Read a mind's own steps through its gate, oldest first."""
    rows = inner_gate(mind).derived(db, _STEPS, growth_steps, kinds=kinds)
    return [StoredStep(row.id, row.mind_id, row.tick, row.at, row.kind, row.body, row.model) for row in rows]


def cited_by_steps(db: Connection, gate: Gate, steps: Sequence[ItemId]) -> list[Message]:
    """Read the lines that some steps cite, oldest first. One that only lent a word is not among them."""
    cited = select(derivations.c.source_id).where(
        derivations.c.derived_id.in_(steps), derivations.c.role == Role.CITED
    )
    return gate.messages(db, messages.c.id.in_(cited), order=(messages.c.said_at, messages.c.id))


def steps_from(db: Connection, person: PersonId, steps: Iterable[ItemId]) -> set[ItemId]:
    """Find which of these steps rest on a line that a person said."""
    return {
        step for batch in batches(steps) for step in db.scalars(_MET, {"meetings": batch, "person": person})
    }


def people_behind(db: Connection, steps: Iterable[ItemId]) -> set[PersonId]:
    behind = select(messages.c.person_id).join_from(
        messages, derivations, messages.c.id == derivations.c.source_id
    )
    return {
        person
        for batch in batches(steps)
        for person in db.scalars(behind.where(derivations.c.derived_id.in_(batch)))
    }


def last_sheet(db: Connection, mind: Mind) -> tuple[str, list[str]] | None:
    """Read the author's text that a mind last spoke from, and the phrases since taken out of it."""
    row = find_row(db, sheets, mind_id=mind.id)
    return (row.text, list(row.retired)) if row else None


def note_sheet(db: Connection, mind: Mind, text: str, retired: list[str]) -> None:
    drop_rows(db, sheets, mind_id=mind.id)
    add_rows(db, sheets, {"mind_id": mind.id, "text": text, "retired": retired})
