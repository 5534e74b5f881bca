"""Which scenes each mind has dreamt, at which revision and how far, and which are waiting.

A dream commits with its record, so a crash loses only the calls under way. Scenes whose dream failed wait
longer each time, while later ones go ahead, and are then tried alone and in smaller parts.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    and_,
    delete,
    exists,
    func,
    insert,
    or_,
    select,
    true,
    update,
)

from dreamkin_memory.base.errors import StaleSourceError
from dreamkin_memory.base.failures import DREAM_BACKOFF
from dreamkin_memory.base.types import CircleId, SceneId
from dreamkin_memory.dreams.batching import Passage
from dreamkin_memory.gate import AS_SAID, LASTING, inner_gate
from dreamkin_memory.log.derivation import require_unchanged
from dreamkin_memory.log.minds import Mind, get_mind, read_minds
from dreamkin_memory.log.records import Message
from dreamkin_memory.log.refused import refused_among
from dreamkin_memory.log.scenes import UNSETTLED, unsettle_scenes
from dreamkin_memory.log.stories import is_aside
from dreamkin_memory.memories.growth_records import scenes_to_grow_from
from dreamkin_memory.memories.storing import barred_to
from dreamkin_memory.store.rows import AnyRow
from dreamkin_memory.store.tables.audience import minds
from dreamkin_memory.store.tables.conversations import messages, scenes, witnesses
from dreamkin_memory.store.tables.knowledge import dreams
from dreamkin_memory.store.transactions import batches

_ENOUGH_LINES = 40  # to be worth a call of their own


@dataclass(frozen=True)
class Due:
    """What a mind has yet to dream of a scene."""

    mind: Mind
    passage: Passage
    history: bool  # it was imported, and nobody has asked for it to be dreamt yet


def _undreamt(now: datetime, *conditions: ColumnElement[bool], asked: bool) -> Select[*tuple[Any, ...]]:
    earlier = dreams.alias()
    begun = exists().where(earlier.c.scene_id == scenes.c.id, earlier.c.mind_id == minds.c.id)
    witnessed = exists().where(
        messages.c.scene_id == scenes.c.id,
        witnesses.c.message_id == messages.c.id,
        witnesses.c.mind_id == minds.c.id,
        LASTING,
    )
    this_dream = and_(
        dreams.c.scene_id == scenes.c.id,
        dreams.c.mind_id == minds.c.id,
        dreams.c.revision == scenes.c.revision,
    )
    history = and_(scenes.c.imported, ~begun)
    query = (
        select(minds.c.id.label("mind"), *scenes.c["id", "revision"], *dreams.c["through_id", "failures"])
        .add_columns(history.label("history"))
        .join_from(scenes, minds, minds.c.circle_id == scenes.c.circle_id)
        .outerjoin(dreams, this_dream)
        .where(scenes.c.closed, dreams.c.done.is_not(True), witnessed, *conditions)
    )
    if not asked:
        query = query.where(~history, or_(dreams.c.retry_at.is_(None), dreams.c.retry_at <= now))
    return query


def due_scenes(db: Connection, now: datetime, *conditions: ColumnElement[bool], asked: bool) -> list[Due]:
    """Read the scenes that are due a dream, oldest first.

    Imported history, and scenes backing off after a failure, wait to be asked for.
    """
    query = _undreamt(now, *conditions, asked=asked).order_by(scenes.c.began_at, scenes.c.id, minds.c.id)
    rows = db.execute(query).all()
    dreamers = {mind: get_mind(db, mind) for mind in {row.mind for row in rows}}
    barred = {mind: barred_to(db, mind) for mind in dreamers}
    due = []
    for row in rows:
        mind = dreamers[row.mind]
        lines = inner_gate(mind).messages(db, messages.c.scene_id == row.id, LASTING, order=AS_SAID)
        start = next((n for n, line in enumerate(lines, start=1) if line.id == row.through_id), 0)
        refused = refused_among(db, (line.id for line in lines))
        left = tuple(
            line
            for line in lines[start:]
            if line.id not in barred[mind.id]
            and line.id not in refused
            and not (line.story and is_aside(line.text))
        )
        passage = Passage(row.id, row.revision, left, row.through_id, failures=row.failures or 0)
        due.append(Due(mind, passage, bool(row.history)))
    return due


def all_scenes(db: Connection, circle: CircleId | None) -> list[Due]:
    """Read every scene as if none had been dreamt."""
    found = []
    for mind in read_minds(db, true() if circle is None else minds.c.circle_id == circle):
        by_scene: dict[SceneId, list[Message]] = defaultdict(list)
        for line in inner_gate(mind).messages(db, LASTING, order=AS_SAID):
            by_scene[line.scene].append(line)
        found += [Due(mind, Passage(scene, 0, tuple(lines)), False) for scene, lines in by_scene.items()]
    return found


def reopen(db: Connection, circle: CircleId | None) -> None:
    """Mark every scene as not yet dreamt."""
    theirs = select(minds.c.id).where(true() if circle is None else minds.c.circle_id == circle)
    current = select(scenes.c.revision).where(scenes.c.id == dreams.c.scene_id).scalar_subquery()
    dreamt = update(dreams).where(dreams.c.mind_id.in_(theirs), dreams.c.revision == current)
    db.execute(dreamt.values(done=False, through_id=None))
    unsettle_scenes(db, true() if circle is None else scenes.c.circle_id == circle)


def gathered(db: Connection, due: Sequence[Due], now: datetime, wait: timedelta) -> list[Due]:
    """Keep the due scenes of those circles that have enough to dream of, a retry, or no recent dream."""
    by_mind: dict[Mind, list[Passage]] = defaultdict(list)
    for each in due:
        by_mind[each.mind].append(each.passage)

    def ready(mind: Mind, waiting: list[Passage]) -> bool:
        last = db.scalar(select(func.max(dreams.c.at)).where(dreams.c.mind_id == mind.id, dreams.c.done))
        interrupted = any(passage.failures or passage.after for passage in waiting)
        enough = sum(len(passage.lines) for passage in waiting) >= _ENOUGH_LINES
        return last is None or now - last >= wait or interrupted or enough

    circles = {mind.circle for mind, waiting in by_mind.items() if ready(mind, waiting)}
    return [each for each in due if each.mind.circle in circles]


def circles_due(db: Connection, now: datetime, wait: timedelta) -> set[CircleId]:
    """Find the circles whose scenes `gathered` may keep, without reading a line."""
    lines = select(func.count()).select_from(messages).where(messages.c.scene_id == scenes.c.id, LASTING)
    due = _undreamt(now, scenes.c.id.in_(UNSETTLED), asked=False)
    due = due.add_columns(minds.c.circle_id, lines.scalar_subquery().label("lines"))
    each = due.subquery()
    last = select(func.max(dreams.c.at)).where(dreams.c.mind_id == each.c.mind, dreams.c.done)
    ready = or_(
        func.coalesce(last.scalar_subquery() <= now - wait, true()),
        func.max(each.c.failures) > 0,
        func.count(each.c.through_id) > 0,
        func.sum(each.c.lines) >= _ENOUGH_LINES,
    )
    return set(db.scalars(select(each.c.circle_id).group_by(each.c.mind, each.c.circle_id).having(ready)))


def settle_scenes(db: Connection, now: datetime, growth_pause: timedelta) -> None:
    """Mark the scenes of which neither a dream nor growth can fall due by the clock alone."""
    undreamt = _undreamt(now, scenes.c.id.in_(UNSETTLED), asked=True)
    waiting = {row.id for row in db.execute(undreamt) if not row.history}
    growing = scenes_to_grow_from(db, growth_pause, unsettled=True)
    waiting |= {each.scene for theirs in growing.values() for each in theirs}
    closed = db.execute(select(*scenes.c["id", "closed"]).where(scenes.c.id.in_(UNSETTLED)))
    for batch in batches([row.id for row in closed if row.closed and row.id not in waiting]):
        db.execute(update(scenes).where(scenes.c.id.in_(batch)).values(settled=scenes.c.revision))


def require_due(db: Connection, mind: Mind, passages: Sequence[Passage]) -> None:
    """Raise `StaleSourceError` if a passage has been changed or barred, or another process has dreamt it."""
    lines = [line for passage in passages for line in passage.lines]
    require_unchanged(db, lines)
    if barred_to(db, mind.id).intersection(line.id for line in lines):
        raise StaleSourceError
    for passage in passages:
        revision = db.scalar(select(scenes.c.revision).filter_by(id=passage.scene))
        before = _entry(db, mind, passage)
        reached = (before.done, before.through_id) if before else (False, None)
        if revision != passage.revision or reached != (False, passage.after):
            raise StaleSourceError


def mark_dreamt(
    db: Connection, mind: Mind, passage: Passage, now: datetime, *, model: str | None, kept: int, dropped: int
) -> None:
    before = _entry(db, mind, passage)
    _record(
        db,
        mind,
        passage,
        at=now,
        done=passage.last,
        through_id=None if passage.last else passage.lines[-1].id,
        failures=0,
        model=model,
        kept=kept + (before.kept if before else 0),
        dropped=dropped + (before.dropped if before else 0),
    )


def mark_failed(db: Connection, mind: Mind, passage: Passage, now: datetime) -> None:
    before = _entry(db, mind, passage)
    if before is None or not before.done:
        failures = 1 + (before.failures if before else 0)
        so_far = {key: getattr(before, key, 0) for key in ("kept", "dropped")}
        retry = {"failures": failures, "retry_at": now + DREAM_BACKOFF.wait(failures)}
        reached = before.through_id if before else None
        _record(db, mind, passage, at=now, done=False, through_id=reached, **retry, **so_far)


def _key(mind: Mind, passage: Passage) -> dict[str, int]:
    return {"mind_id": mind.id, "scene_id": passage.scene, "revision": passage.revision}


def _entry(db: Connection, mind: Mind, passage: Passage) -> AnyRow | None:
    return db.execute(select(dreams).filter_by(**_key(mind, passage))).first()


def _record(db: Connection, mind: Mind, passage: Passage, **values: object) -> None:
    unsettle_scenes(db, scenes.c.id == passage.scene)
    db.execute(delete(dreams).filter_by(**_key(mind, passage)))
    db.execute(insert(dreams).values(**_key(mind, passage), **values))
