"""Replies that are shown while they are written. Only ids are stored, never the unfinished text.

A stream is one attempt at a reply, known by a random number. That stands first on the message being answered,
for as long as the place is leased, and then on the reply's outbox row. A partial message whose number is in
neither has been abandoned, whatever the cause, and is to be deleted.
"""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, or_, select

from dreamkin_memory.base.errors import StaleSourceError
from dreamkin_memory.base.types import PlaceId
from dreamkin_memory.log.people import Address
from dreamkin_memory.store.columns import Moment
from dreamkin_memory.store.rows import AnyRow, add_rows, change_rows, drop_rows, find_rows
from dreamkin_memory.store.tables.audience import circles, minds, places
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.operations import outbox, partial_messages, unanswered
from dreamkin_memory.work.backlog import PendingReply
from dreamkin_memory.work.leases import PLACE_LEASE, Lease, is_leased
from dreamkin_memory.work.outbox import OutboxState


def _being_written(place: ColumnElement[int], stream: ColumnElement[int]) -> ColumnElement[bool]:
    owed = exists().where(unanswered.c.place_id == place, unanswered.c.stream == stream)
    return owed & is_leased(PLACE_LEASE, place)


_TO_SEND = exists().where(outbox.c.state == OutboxState.WAITING, outbox.c.place_id == places.c.id)
_PARTIALS = select(partial_messages, places.c.platform, places.c.outside_id.label("address")).join(places)
_OF_STREAM = _PARTIALS.where(
    places.c.id == bindparam("place"), partial_messages.c.stream == bindparam("stream")
)
_ABANDONED = _PARTIALS.where(
    ~_being_written(places.c.id, partial_messages.c.stream),
    ~_TO_SEND.where(outbox.c.stream == partial_messages.c.stream),
    or_(partial_messages.c.retry_at.is_(None), partial_messages.c.retry_at <= bindparam("now", type_=Moment)),
)
_ABANDONED_HERE = _ABANDONED.where(places.c.id == bindparam("place"))
_TARGET = (
    select(
        *places.c["platform", "outside_id"],
        circles.c.person_id,
        select(func.count(minds.c.character_id.distinct()))
        .where(minds.c.circle_id == circles.c.id)
        .scalar_subquery()
        .label("speakers"),
        _TO_SEND.label("behind"),
        select(messages.c.outside_id)
        .join(unanswered, unanswered.c.message_id == messages.c.id)
        .where(unanswered.c.place_id == bindparam("place"), unanswered.c.stream == bindparam("stream"))
        .limit(1)
        .scalar_subquery()
        .label("answers"),
    )
    .join_from(places, circles)
    .where(places.c.id == bindparam("place"), _being_written(places.c.id, bindparam("stream")))
)


@dataclass(frozen=True)
class PartialMessage:
    """A message on a platform that holds one part of an unfinished reply."""

    place: PlaceId
    address: Address
    stream: int
    part: int
    outside_id: str


@dataclass(frozen=True)
class StreamTarget:
    """Where a reply that is being written is to be shown."""

    address: Address
    in_a_dm: bool
    signed: bool  # other characters speak through the same bot there
    behind: bool  # something in the outbox has to go first
    messages: Mapping[int, PartialMessage]  # by part
    answers: str | None = None  # the outside id of the message that it answers, in a group


def open_stream(db: Connection, pending: PendingReply) -> int:
    """Number an attempt at a reply. Any earlier attempt is abandoned by this."""
    stream = secrets.randbelow(2**31 - 1) + 1
    first = {"message_id": pending.waiting[0], "character_id": pending.speaker.character}
    change_rows(db, unanswered, first, stream=stream)
    return stream


def require_owed(db: Connection, pending: PendingReply, stream: int) -> bool:
    """Raise `StaleSourceError` unless this attempt at a reply is still wanted. Return whether more came."""
    rows = find_rows(db, unanswered, place_id=pending.place.id, character_id=pending.speaker.character)
    if not {row.message_id for row in rows}.issuperset(pending.waiting):
        raise StaleSourceError
    if all(row.stream != stream for row in rows):
        raise StaleSourceError
    return any(row.message_id > pending.latest for row in rows)


def stream_target(
    db: Connection, place: PlaceId, stream: int, leases: Mapping[str, Lease]
) -> StreamTarget | None:
    """Find where to show a stream. None if it has ended, or this process is no longer its gateway."""
    row = db.execute(_TARGET, {"place": place, "stream": stream}).first()
    if row is None or (row.platform in leases and not leases[row.platform].is_held(db)):
        return None
    return StreamTarget(
        Address(row.platform, row.outside_id),
        in_a_dm=row.person_id is not None,
        signed=row.speakers > 1 and row.person_id is None,
        behind=bool(row.behind),
        messages=partials_of(db, place, stream),
        answers=None if row.person_id else row.answers,
    )


def partials_of(db: Connection, place: PlaceId, stream: int) -> dict[int, PartialMessage]:
    """Find a stream's messages, by part."""
    return {row.part: _partial(row) for row in db.execute(_OF_STREAM, {"place": place, "stream": stream})}


def abandoned_partials(db: Connection, now: datetime, place: PlaceId | None = None) -> list[PartialMessage]:
    """List the partial messages that are due for deletion, in one place or in all."""
    query = _ABANDONED if place is None else _ABANDONED_HERE
    return [_partial(row) for row in db.execute(query, {"now": now, "place": place})]


def note_partial(db: Connection, message: PartialMessage) -> None:
    drop_partial(db, message)
    add_rows(db, partial_messages, _key(message) | {"outside_id": message.outside_id})


def drop_partial(db: Connection, message: PartialMessage) -> None:
    """Stop tracking a message, because it has been finished or deleted."""
    drop_rows(db, partial_messages, **_key(message))


def postpone_deletion(db: Connection, message: PartialMessage, until: datetime) -> None:
    change_rows(db, partial_messages, _key(message), retry_at=until)


def _key(message: PartialMessage) -> dict[str, object]:
    return {"place_id": message.place, "stream": message.stream, "part": message.part}


def _partial(row: AnyRow) -> PartialMessage:
    address = Address(row.platform, row.address)
    return PartialMessage(row.place_id, address, row.stream, row.part, row.outside_id)
