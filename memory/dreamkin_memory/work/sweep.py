"""Finds the places that have work waiting. Each query costs in proportion to the backlog alone."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, case, exists, func, or_, select

from dreamkin_memory.base.types import CircleId, ItemId, PlaceId
from dreamkin_memory.log.people import Address
from dreamkin_memory.log.rooms import in_any_room
from dreamkin_memory.store.columns import Moment
from dreamkin_memory.store.tables.audience import characters, circles, places
from dreamkin_memory.store.tables.operations import looks, outbox, unanswered
from dreamkin_memory.work.backlog import LONGEST_BURST, VOUCHED_FOR
from dreamkin_memory.work.leases import PLACE_LEASE, is_leased
from dreamkin_memory.work.outbox import OutboxState

_NOW, _VOUCHED, _QUIET, _LONG = (
    bindparam(name, type_=Moment) for name in ("now", "vouched", "quiet", "long")
)

_PENDING = (
    select(
        unanswered.c.place_id,
        func.min(unanswered.c.message_id).label("first"),
        func.min(unanswered.c.character_id).label("character"),
        func.min(case((unanswered.c.vouched_at >= _VOUCHED, 1), else_=0)).label("vouched"),
        or_(
            func.coalesce(func.max(unanswered.c.heard_at), _QUIET) <= _QUIET,
            func.min(unanswered.c.heard_at) <= _LONG,
        ).label("quiet"),
    )
    .group_by(unanswered.c.place_id)
    .having(func.min(func.coalesce(unanswered.c.retry_at, _NOW)) <= _NOW)
    .subquery()
)
_WHERE = _PENDING.join(places, places.c.id == _PENDING.c.place_id).join(circles)
_CLEARED = or_(_PENDING.c.vouched == 1, ~in_any_room(circles.c.person_id))

_TO_ANSWER = (
    select(places.c.id, places.c.circle_id, _PENDING.c.first)
    .select_from(_WHERE)
    .where(~places.c.local, _PENDING.c.quiet, _CLEARED, ~is_leased(PLACE_LEASE, places.c.id))
    .where(~exists().where(looks.c.place_id == places.c.id, looks.c.until > _NOW))
    .order_by(_PENDING.c.first)
    .limit(bindparam("most"))
)
_AWAITED = select(
    *places.c["id", "platform", "outside_id"],
    characters.c.name,
    (_PENDING.c.quiet & ~_CLEARED).label("unvouched"),
).select_from(_WHERE.join(characters, characters.c.id == _PENDING.c.character))
_TO_SEND = (
    select(places.c.id, places.c.platform)
    .select_from(outbox.join(places))
    .where(outbox.c.state == OutboxState.WAITING)
    .group_by(places.c.id, places.c.platform)
    .having(func.max(func.coalesce(outbox.c.retry_at, _NOW)) <= _NOW)
)


@dataclass(frozen=True)
class Awaited:
    """A place where a reply is on its way."""

    place: PlaceId
    address: Address
    speaker: str
    unvouched: bool


@dataclass(frozen=True)
class Answerable:
    place: PlaceId
    circle: CircleId
    first: ItemId  # of the messages that are waiting


def places_to_answer(db: Connection, now: datetime, burst: timedelta, most: int) -> list[Answerable]:
    """List the places that are ready for an answer and that nobody is answering, oldest first.

    A local place is left to the process that heard it.
    """
    return [
        Answerable(*row) for row in db.execute(_TO_ANSWER, _times(now, burst, VOUCHED_FOR) | {"most": most})
    ]


def places_awaiting(db: Connection, now: datetime, burst: timedelta) -> list[Awaited]:
    """List the places where a reply is on its way.

    A membership is vouched for again in good time, so that a long queue does not find it stale.
    """
    return [
        Awaited(row.id, Address(row.platform, row.outside_id), row.name, bool(row.unvouched))
        for row in db.execute(_AWAITED, _times(now, burst, VOUCHED_FOR / 2))
    ]


def places_to_send(db: Connection, now: datetime) -> dict[PlaceId, str]:
    """List the places that have something due to be sent, each with its platform."""
    return {row.id: row.platform for row in db.execute(_TO_SEND, {"now": now})}


def _times(now: datetime, burst: timedelta, fresh: timedelta) -> dict[str, object]:
    return {"now": now, "vouched": now - fresh, "quiet": now - burst, "long": now - LONGEST_BURST * burst}
