"""Counts the work that is waiting, done and failing, for health checks and metrics."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, FromClause, Table, func, select, true

from dreamkin_memory.base.types import CircleId
from dreamkin_memory.store.tables.audience import minds, places
from dreamkin_memory.store.tables.knowledge import dreams
from dreamkin_memory.store.tables.operations import holders, outbox, sleepers, unanswered
from dreamkin_memory.work.heartbeat import live_roles
from dreamkin_memory.work.outbox import OutboxState


@dataclass(frozen=True)
class Health:
    """How replies and dreams stand, in one circle or in the whole installation."""

    answers_owed: int
    failing_places: int
    sent: int  # in the last day
    unsent: int
    given_up: int
    last_dream: datetime | None
    kept: int
    dropped: int


@dataclass(frozen=True)
class Backlog:
    """What the running bot has yet to do. Local places are left out, since it does not answer those."""

    answers: int
    oldest_heard_at: datetime | None
    sends: int
    dreams: int
    oldest_dream_at: datetime | None
    processes: int
    roles: Counter[str]  # how many gateways, workers and schedulers are alive


def read_health(db: Connection, circle: CircleId | None) -> Health:
    def own(table: Table) -> ColumnElement[bool]:
        return table.c.circle_id == circle if circle else true()

    within = select(places.c.id).where(own(places))
    sent, unsent, given_up = (
        _count(db, outbox, outbox.c.place_id.in_(within), outbox.c.state == state)
        for state in (OutboxState.SENT, OutboxState.WAITING, OutboxState.FAILED)
    )
    totals = select(func.max(dreams.c.at), func.sum(dreams.c.kept), func.sum(dreams.c.dropped))
    last, kept, dropped = db.execute(totals.join_from(dreams, minds).where(dreams.c.done, own(minds))).one()
    owed = _count(db, unanswered, unanswered.c.place_id.in_(within))
    failing = _count(db, places, own(places), places.c.failures > 0)
    return Health(owed, failing, sent, unsent, given_up, last, kept or 0, dropped or 0)


def read_backlog(db: Connection) -> Backlog:
    owed = select(func.count(), func.min(unanswered.c.heard_at)).join_from(unanswered, places)
    answers, heard_at = db.execute(owed.where(~places.c.local)).one()
    sends = _count(db, outbox.join(places), outbox.c.state == OutboxState.WAITING, ~places.c.local)
    circles, queued_at = db.execute(select(func.count(), func.min(sleepers.c.since))).one()
    return Backlog(answers, heard_at, sends, circles, queued_at, _count(db, holders), live_roles(db))


def _count(db: Connection, source: FromClause, *conditions: ColumnElement[bool]) -> int:
    return db.execute(select(func.count()).select_from(source).where(*conditions)).scalar_one()
