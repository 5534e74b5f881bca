"""The queue of circles that are due a dream: the scheduler fills it, and workers empty it."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, select, update

from dreamkin_memory.base.types import CircleId
from dreamkin_memory.store.rows import add_rows, change_rows, drop_rows, find_row
from dreamkin_memory.store.tables.operations import sleepers
from dreamkin_memory.store.transactions import batches
from dreamkin_memory.work.leases import DREAM_LEASE, is_leased

_QUEUED = (
    select(sleepers.c.circle_id)
    .where(sleepers.c.called, ~is_leased(DREAM_LEASE, sleepers.c.circle_id))
    .order_by(sleepers.c.since, sleepers.c.circle_id)
    .limit(bindparam("most"))
)


def queue_dreams(db: Connection, due: Collection[CircleId], now: datetime) -> None:
    """Replace the queue with the circles that are due. One that was in it keeps its place."""
    known = set(db.scalars(select(sleepers.c.circle_id)))
    for batch in batches(known.difference(due)):
        db.execute(delete(sleepers).where(sleepers.c.circle_id.in_(batch)))
    db.execute(update(sleepers).filter_by(called=False).values(called=True))
    add_rows(db, sleepers, *({"circle_id": c, "since": now, "called": True} for c in due if c not in known))


def queued_dreams(db: Connection, most: int) -> list[CircleId]:
    return list(db.scalars(_QUEUED, {"most": most}))


def is_dream_queued(db: Connection, circle: CircleId) -> bool:
    return find_row(db, sleepers, circle_id=circle, called=True) is not None


def dequeue_dream(db: Connection, circle: CircleId) -> None:
    drop_rows(db, sleepers, circle_id=circle)


def postpone_dream(db: Connection, circle: CircleId) -> None:
    change_rows(db, sleepers, {"circle_id": circle}, called=False)
