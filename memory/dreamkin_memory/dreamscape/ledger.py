"""Which scenes each mind has dreamt, at which revision, and which are waiting."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, exists, insert, or_, select

from dreamkin_memory.access import LASTING
from dreamkin_memory.errors import StaleSourceError
from dreamkin_memory.ids import SceneId
from dreamkin_memory.minds import Mind, get_mind
from dreamkin_memory.patience import DREAMS
from dreamkin_memory.store.tables.audience import minds
from dreamkin_memory.store.tables.log import messages, scenes, witnesses
from dreamkin_memory.store.tables.memories import dreams


@dataclass(frozen=True)
class Due:
    """A scene that a mind has yet to dream."""

    mind: Mind
    scene: SceneId
    revision: int

    @property
    def key(self) -> dict[str, int]:
        return {"mind_id": self.mind.id, "scene_id": self.scene, "revision": self.revision}


def due_scenes(db: Connection, now: datetime, *, asked: bool) -> list[Due]:
    """Oldest first. Imported history, and scenes backing off after a failure, wait to be asked for."""
    settled = exists().where(
        dreams.c.scene_id == scenes.c.id,
        dreams.c.mind_id == minds.c.id,
        dreams.c.revision == scenes.c.revision,
        dreams.c.done if asked else or_(dreams.c.done, dreams.c.retry_at > now),
    )
    witnessed = exists().where(
        messages.c.scene_id == scenes.c.id,
        witnesses.c.message_id == messages.c.id,
        witnesses.c.mind_id == minds.c.id,
        LASTING,
    )
    query = (
        select(minds.c.id.label("mind"), scenes.c.id, scenes.c.revision)
        .join_from(scenes, minds, minds.c.circle_id == scenes.c.circle_id)
        .where(scenes.c.closed, ~settled, witnessed)
        .order_by(scenes.c.began_at, scenes.c.id, minds.c.id)
    )
    rows = db.execute(query if asked else query.where(~scenes.c.imported)).all()
    dreamers = {mind: get_mind(db, mind) for mind in {row.mind for row in rows}}
    return [Due(dreamers[row.mind], row.id, row.revision) for row in rows]


def mark_dreamt(
    db: Connection, due: Due, now: datetime, *, model: str | None, kept: int, dropped: int
) -> None:
    """Raise `StaleSourceError` if the scene has changed, or another process has dreamt it meanwhile."""
    revision = db.scalar(select(scenes.c.revision).filter_by(id=due.scene).with_for_update())
    if revision != due.revision or db.scalar(select(dreams.c.done).filter_by(**due.key)):
        raise StaleSourceError
    _record(db, due, at=now, done=True, failures=0, model=model, kept=kept, dropped=dropped)


def mark_failed(db: Connection, due: Due, now: datetime) -> None:
    before = db.execute(select(dreams).filter_by(**due.key)).first()
    if before is None or not before.done:
        failures = 1 + (before.failures if before else 0)
        retry_at = now + DREAMS.wait(failures)
        _record(db, due, at=now, done=False, failures=failures, retry_at=retry_at, kept=0, dropped=0)


def _record(db: Connection, due: Due, **values: object) -> None:
    db.execute(delete(dreams).filter_by(**due.key))
    db.execute(insert(dreams).values(**due.key, **values))
