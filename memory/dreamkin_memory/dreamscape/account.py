"""What recent dreams kept and changed, and which scenes are waiting after a failure."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from sqlalchemy import ColumnElement, Connection, select

from dreamkin_memory.access import Gate
from dreamkin_memory.beliefs import past_of
from dreamkin_memory.ids import MindId, SceneId
from dreamkin_memory.records import Memory
from dreamkin_memory.store.tables.log import scenes
from dreamkin_memory.store.tables.memories import dreams, memories


@dataclass(frozen=True)
class Account:
    """One day's dreams."""

    day: date
    scenes: int
    dropped: int
    kept: list[Memory]
    replaced: list[Memory]  # by some of those kept


@dataclass(frozen=True)
class Waiting:
    mind: MindId
    scene: SceneId
    failures: int
    retry_at: datetime


def recent_dreams(db: Connection, gate: Gate, zone: tzinfo, days: int) -> list[Account]:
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
        ids = [each.id for each in kept]
        replaced = [each for each in past_of(db, gate, ids) if each.superseded_by in ids]
        accounts.append(
            Account(
                day, len({row.scene_id for row in rows}), sum(row.dropped for row in rows), kept, replaced
            )
        )
    return accounts


def waiting_scenes(db: Connection, *conditions: ColumnElement[bool]) -> list[Waiting]:
    """The scenes whose dream failed, soonest first. Conditions may name `dreams` or `scenes`."""
    query = (
        select(dreams)
        .join(scenes, (scenes.c.id == dreams.c.scene_id) & (scenes.c.revision == dreams.c.revision))
        .where(~dreams.c.done, dreams.c.failures > 0, *conditions)
        .order_by(dreams.c.retry_at)
    )
    return [Waiting(row.mind_id, row.scene_id, row.failures, row.retry_at) for row in db.execute(query)]
