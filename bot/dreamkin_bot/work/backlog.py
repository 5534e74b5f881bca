"""The messages that are waiting for an answer, and the places that are waiting out a failure."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, delete, insert, or_, select, union, update

from dreamkin_bot.work.outbox import State
from dreamkin_memory.errors import StaleSourceError
from dreamkin_memory.ids import ItemId, PlaceId
from dreamkin_memory.patience import REPLIES
from dreamkin_memory.places import Place, read_places
from dreamkin_memory.store.tables.audience import places
from dreamkin_memory.store.tables.work import outbox, unanswered


def await_answer(db: Connection, place: PlaceId, message: ItemId) -> None:
    db.execute(insert(unanswered).values(place_id=place, message_id=message))


def waiting_in(db: Connection, place: PlaceId) -> list[ItemId]:
    query = select(unanswered.c.message_id).filter_by(place_id=place).order_by(unanswered.c.message_id)
    return list(db.scalars(query))


def mark_answered(db: Connection, place: PlaceId, answered: Collection[ItemId]) -> None:
    """Raise `StaleSourceError` if another process has answered them first."""
    if db.execute(delete(unanswered).where(unanswered.c.message_id.in_(answered))).rowcount != len(answered):
        raise StaleSourceError
    db.execute(update(places).filter_by(id=place).values(failures=0, retry_at=None))


def postpone(db: Connection, place: PlaceId, now: datetime) -> int:
    """Put off a place whose reply failed. Return how many times in a row it has."""
    failures: int = db.execute(select(places.c.failures).filter_by(id=place)).scalar_one() + 1
    db.execute(
        update(places).filter_by(id=place).values(failures=failures, retry_at=now + REPLIES.wait(failures))
    )
    return failures


def places_with_work(db: Connection, platforms: Collection[str], now: datetime) -> list[Place]:
    to_answer = (
        select(unanswered.c.place_id)
        .join(places)
        .where(or_(places.c.retry_at.is_(None), places.c.retry_at <= now))
        .correlate(None)
    )
    to_send = select(outbox.c.place_id).where(
        outbox.c.state == State.WAITING, or_(outbox.c.retry_at.is_(None), outbox.c.retry_at <= now)
    )
    return read_places(db, places.c.id.in_(union(to_answer, to_send)), places.c.platform.in_(platforms))
