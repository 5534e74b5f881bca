"""Reads back what a mind's dreams kept, merged and dropped, and which scenes failed."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from sqlalchemy import Connection, select

from dreamkin_memory.base.types import CircleId, MindId, SceneId
from dreamkin_memory.gate import Gate
from dreamkin_memory.log.derivation import Role
from dreamkin_memory.log.records import Form, Memory
from dreamkin_memory.store.tables.conversations import derivations, messages, scenes
from dreamkin_memory.store.tables.knowledge import dreams, memories


@dataclass(frozen=True)
class DreamDay:
    """One day's dreams."""

    day: date
    scenes: int
    dropped: int
    kept: list[Memory]
    replaced: list[Memory]  # by some of those kept


@dataclass(frozen=True)
class FailedScene:
    mind: MindId
    scene: SceneId
    failures: int
    retry_at: datetime


def recent_dreams(db: Connection, gate: Gate, zone: tzinfo, days: int) -> list[DreamDay]:
    """The latest days on which the mind dreamt, latest first."""
    ledger = select(dreams).where(dreams.c.mind_id == gate.mind.id, dreams.c.done)
    by_day = defaultdict(list)
    for row in db.execute(ledger.order_by(dreams.c.at.desc()).limit(2000)):
        by_day[row.at.astimezone(zone).date()].append(row)
    accounts = []
    for day, rows in list(by_day.items())[:days]:
        since = datetime.combine(day, datetime.min.time(), zone)
        made = gate.memories(db, memories.c.mind_id == gate.mind.id, memories.c.dreamt_at >= since)
        kept = [each for each in made if each.dreamt_at and each.dreamt_at.astimezone(zone).date() == day]
        replaced = _replaced_by(db, gate, kept)
        accounts.append(
            DreamDay(
                day, len({row.scene_id for row in rows}), sum(row.dropped for row in rows), kept, replaced
            )
        )
    return accounts


def failed_scenes(
    db: Connection, *, mind: MindId | None = None, circle: CircleId | None = None
) -> list[FailedScene]:
    """The scenes whose dream failed, soonest first: all, or those of one mind or circle."""
    conditions = [dreams.c.mind_id == mind] if mind else []
    conditions += [scenes.c.circle_id == circle] if circle else []
    query = (
        select(dreams)
        .join(scenes, (scenes.c.id == dreams.c.scene_id) & (scenes.c.revision == dreams.c.revision))
        .where(~dreams.c.done, dreams.c.failures > 0, *conditions)
        .order_by(dreams.c.retry_at)
    )
    return [FailedScene(row.mind_id, row.scene_id, row.failures, row.retry_at) for row in db.execute(query)]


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
    """List when a mind dreamt, latest first. Scenes that shared a call share a time."""
    done = select(dreams.c.at).filter_by(mind_id=gate.mind.id, done=True).distinct()
    return list(db.scalars(done.order_by(dreams.c.at.desc())))


def dream_at(db: Connection, gate: Gate, times: list[datetime], number: int) -> Dream:
    """Read what the dream at one of `times` did.

    A memory belongs to the last dream that was over when it was made, or to the first.
    """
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
        replaced=_replaced_by(db, gate, made),
        merged=[*again, *(each for each in made if each.form is Form.MERGED)],
        dropped=sum(row.dropped for row in rows),
    )


def _replaced_by(db: Connection, gate: Gate, made: list[Memory]) -> list[Memory]:
    """Read the beliefs that a dream's memories replaced, leaving out those that a person corrected."""
    return gate.memories(
        db, memories.c.superseded_by.in_([each.id for each in made]), memories.c.corrected.is_(None)
    )
