"""The messages that are waiting for an answer, and the places that are waiting out a failure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, insert, or_, select, union, update

from dreamkin_bot.work.outbox import State
from dreamkin_memory.errors import StaleSourceError
from dreamkin_memory.ids import ItemId, PlaceId
from dreamkin_memory.minds import Mind
from dreamkin_memory.patience import REPLIES
from dreamkin_memory.places import Place, cast_of, characters_in, get_place, read_places
from dreamkin_memory.store.tables.audience import places
from dreamkin_memory.store.tables.work import outbox, unanswered


@dataclass(frozen=True)
class Floor:
    """One character's turn to answer."""

    place: Place
    speaker: Mind
    waiting: list[ItemId]


def await_answer(db: Connection, place: PlaceId, message: ItemId, speakers: Sequence[Mind]) -> None:
    for position, mind in enumerate(speakers):
        key = {"message_id": message, "character_id": mind.character}
        db.execute(delete(unanswered).filter_by(**key))
        db.execute(insert(unanswered).values(**key, place_id=place, position=position))


def next_to_speak(db: Connection, place: PlaceId) -> Floor | None:
    """Whoever has been waited for longest. What is owed by a character who has left waits for its return."""
    owed = select(unanswered).filter_by(place_id=place)
    rows = db.execute(owed.order_by(unanswered.c.message_id, unanswered.c.position)).all()
    if not rows:
        return None
    here = get_place(db, place)
    cast = {mind.character: mind for mind in cast_of(db, here)}
    speaker = next((cast[row.character_id] for row in rows if row.character_id in cast), None)
    if speaker is None:
        return None
    return Floor(here, speaker, [row.message_id for row in rows if row.character_id == speaker.character])


def mark_answered(db: Connection, floor: Floor) -> None:
    """Raise `StaleSourceError` if they are no longer owed, as when another process has answered first."""
    owed = delete(unanswered).filter_by(character_id=floor.speaker.character)
    if db.execute(owed.where(unanswered.c.message_id.in_(floor.waiting))).rowcount != len(floor.waiting):
        raise StaleSourceError
    db.execute(update(places).filter_by(id=floor.place.id).values(failures=0, retry_at=None))


def drop(db: Connection, place: PlaceId) -> None:
    """Owe nothing more in a place, or in its threads. The messages stay in the log."""
    within = select(places.c.id).where(or_(places.c.id == place, places.c.parent_id == place))
    db.execute(delete(unanswered).where(unanswered.c.place_id.in_(within)))


def excuse_the_absent(db: Connection, place: Place) -> None:
    absent = unanswered.c.character_id.not_in(characters_in(db, place))
    db.execute(delete(unanswered).filter_by(place_id=place.id).where(absent))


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
