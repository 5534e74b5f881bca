"""Delivers what has been committed for sending, in order within each place."""

import logging
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection, insert, select, update

from dreamkin_bot.platforms import DeliveryError, Outgoing, Platform
from dreamkin_memory.access import inner_gate
from dreamkin_memory.ids import ItemId, PlaceId
from dreamkin_memory.minds import get_mind
from dreamkin_memory.patience import CONNECTIONS
from dreamkin_memory.places import Place
from dreamkin_memory.protocols import Clock
from dreamkin_memory.store import Store
from dreamkin_memory.store.tables.log import messages, traces
from dreamkin_memory.store.tables.work import outbox

logger = logging.getLogger(__name__)


class State(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    FAILED = "failed"


@dataclass(frozen=True)
class Parcel:
    id: int
    speaker: str | None
    text: str
    parts_sent: int
    failures: int


def post_reply(db: Connection, place: PlaceId, reply: ItemId) -> None:
    db.execute(insert(outbox).values(place_id=place, message_id=reply, state=State.WAITING))


def post_notice(db: Connection, place: PlaceId, notice: str) -> None:
    db.execute(insert(outbox).values(place_id=place, notice=notice, state=State.WAITING))


async def deliver(store: Store, platform: Platform, place: Place, clock: Clock) -> None:
    """A crash between a send and its record sends that one part again, unless the platform honours nonces."""
    while parcel := await store.read(_next_parcel, place.id, clock()):
        parts = platform.split(parcel.text)
        try:
            for number in range(parcel.parts_sent, len(parts)):
                await platform.send(
                    Outgoing(place.address, parcel.speaker, parts[number], f"{parcel.id}-{number}")
                )
                if number + 1 < len(parts):
                    await store.write(_update, parcel, parts_sent=number + 1)
        except DeliveryError as error:
            failures = parcel.failures + 1
            retry_at = clock() + (error.retry_after or CONNECTIONS.wait(failures))
            state = State.FAILED if error.final else State.WAITING
            outcome = "Giving up." if error.final else "It will be sent again."
            logger.warning("A message to %s was not delivered (%s). %s", place.address, error, outcome)
            await store.write(_update, parcel, state=state, failures=failures, retry_at=retry_at)
        else:
            await store.write(_update, parcel, state=State.SENT, parts_sent=len(parts))


def _next_parcel(db: Connection, place: PlaceId, now: datetime) -> Parcel | None:
    waiting = select(outbox).filter_by(place_id=place, state=State.WAITING)
    row = db.execute(waiting.order_by(outbox.c.id).limit(1)).first()
    if row is None or (row.retry_at and row.retry_at > now):
        return None
    if row.message_id is None:
        return Parcel(row.id, None, row.notice, row.parts_sent, row.failures)
    author = get_mind(db, db.execute(select(traces.c.mind_id).filter_by(id=row.message_id)).scalar_one())
    reply = inner_gate(author).messages(db, messages.c.id == row.message_id)
    return Parcel(row.id, author.name, reply[0].text if reply else "", row.parts_sent, row.failures)


def _update(db: Connection, /, parcel: Parcel, **values: object) -> None:
    db.execute(update(outbox).filter_by(id=parcel.id).values(**values))
