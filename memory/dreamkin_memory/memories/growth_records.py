"""Which dreamt scenes each mind has looked back over, its count of scenes, and whether it is frozen."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, exists, func, insert, select, update

from dreamkin_memory.base.errors import StaleSourceError
from dreamkin_memory.base.types import MindId, SceneId
from dreamkin_memory.log.minds import Mind, get_mind
from dreamkin_memory.store.tables.conversations import scenes
from dreamkin_memory.store.tables.knowledge import dreams, grown_scenes, growth_states
from dreamkin_personality.growth.gates import next_tick


@dataclass(frozen=True)
class DreamtScene:
    scene: SceneId
    revision: int
    began_at: datetime


def scenes_to_grow_from(
    db: Connection, pause: timedelta | None, *conditions: ColumnElement[bool]
) -> dict[Mind, list[DreamtScene]]:
    """Oldest first. A mind is due once it has dreamt a scene `pause` or more after it last looked back.

    The clock plays no part, so a mind that nobody talks to never falls due.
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
        .where(dreams.c.done, ~grown, *conditions)
        .order_by(scenes.c.began_at, scenes.c.id)
    )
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
    """Return the scene's tick. Raise `StaleSourceError` if it has changed, or another process was first.

    With no scenes a day, the count stands still.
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
