"""The circles that are due a dream: the scheduler calls them, and workers see to them."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, delete, select, update

from dreamkin_bot.settings import Settings
from dreamkin_bot.work.leases import DREAM, is_leased
from dreamkin_memory.dreamscape.ledger import circles_due
from dreamkin_memory.ids import CircleId
from dreamkin_memory.store import batches
from dreamkin_memory.store.rows import add_rows, change_rows, drop_rows, find_row
from dreamkin_memory.store.tables.work import sleepers
from dreamkin_personality.growth.ledger import waiting

_CALLED = (
    select(sleepers.c.circle_id)
    .where(sleepers.c.called, ~is_leased(DREAM, sleepers.c.circle_id))
    .order_by(sleepers.c.since, sleepers.c.circle_id)
    .limit(bindparam("most"))
)


def find_due(db: Connection, settings: Settings, now: datetime) -> set[CircleId]:
    growing = waiting(db, timedelta(hours=settings.growth.every_hours))
    return circles_due(db, now, timedelta(hours=settings.dream.gather_hours)) | {m.circle for m in growing}


def call(db: Connection, due: Collection[CircleId], now: datetime) -> None:
    """One that is still due keeps its place in the queue."""
    known = set(db.scalars(select(sleepers.c.circle_id)))
    for batch in batches(known.difference(due)):
        db.execute(delete(sleepers).where(sleepers.c.circle_id.in_(batch)))
    db.execute(update(sleepers).filter_by(called=False).values(called=True))
    add_rows(db, sleepers, *({"circle_id": c, "since": now, "called": True} for c in due if c not in known))


def called(db: Connection, most: int) -> list[CircleId]:
    return list(db.scalars(_CALLED, {"most": most}))


def is_called(db: Connection, circle: CircleId) -> bool:
    return find_row(db, sleepers, circle_id=circle, called=True) is not None


def wake(db: Connection, circle: CircleId) -> None:
    drop_rows(db, sleepers, circle_id=circle)


def put_off(db: Connection, circle: CircleId) -> None:
    change_rows(db, sleepers, {"circle_id": circle}, called=False)
