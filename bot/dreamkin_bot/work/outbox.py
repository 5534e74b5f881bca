"""Delivers what has been committed for sending, in order within each place."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection, delete, func, insert, select, update

from dreamkin_bot.installation import Installation
from dreamkin_bot.platforms import DeliveryError, Outgoing, Platform
from dreamkin_bot.platforms.signatures import STANDING, Key
from dreamkin_memory.access import inner_gate
from dreamkin_memory.ids import ItemId, PlaceId
from dreamkin_memory.minds import get_mind
from dreamkin_memory.patience import CONNECTIONS
from dreamkin_memory.places import Place
from dreamkin_memory.store.tables.audience import minds
from dreamkin_memory.store.tables.log import messages, traces
from dreamkin_memory.store.tables.work import deliveries, outbox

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
    reply: ItemId | None = None
    signed: bool = False  # other characters speak through the same bot there
    keys: tuple[Key, ...] = ()


def post_reply(db: Connection, place: PlaceId, reply: ItemId) -> None:
    db.execute(insert(outbox).values(place_id=place, message_id=reply, state=State.WAITING))


def post_notice(db: Connection, place: PlaceId, notice: str, offers: Mapping[str, str] | None = None) -> None:
    """`offers` maps each button's label to a command as it is typed, such as "admin quiet off".

    Anyone may press them, at any time. A command has 32 bytes at most, to fit Telegram's buttons.
    """
    pairs = list((offers or {}).items())
    db.execute(insert(outbox).values(place_id=place, notice=notice, offers=pairs, state=State.WAITING))


def post_notice_once(db: Connection, place: PlaceId, notice: str) -> None:
    if db.scalar(select(outbox.c.id).filter_by(place_id=place, notice=notice).limit(1)) is None:
        post_notice(db, place, notice)


def withhold(db: Connection, place: PlaceId) -> None:
    """Give up on all that has not been sent, because it was written for another audience."""
    db.execute(update(outbox).filter_by(place_id=place, state=State.WAITING).values(state=State.FAILED))


async def deliver(installation: Installation, platform: Platform, place: Place) -> None:
    """A crash between a send and its record sends that one part again, unless the platform honours nonces."""
    store, clock = installation.store, installation.clock
    while parcel := await store.read(_next_parcel, place, clock()):
        parts = platform.split(parcel.text, parcel.speaker if parcel.signed else None) if parcel.text else []
        avatar = (
            await asyncio.to_thread(_avatar, installation, parcel.speaker)
            if place.circle.person is None
            else None
        )
        try:
            for number in range(parcel.parts_sent, len(parts)):
                nonce, keys = f"{parcel.id}-{number}", parcel.keys if number + 1 == len(parts) else ()
                outgoing = Outgoing(place.address, parcel.speaker, parts[number], nonce, avatar, keys)
                await store.write(_note_sent, place, parcel, number + 1, await platform.send(outgoing))
        except DeliveryError as error:
            failures = parcel.failures + 1
            retry_at = clock() + (error.retry_after or CONNECTIONS.wait(failures))
            state = State.FAILED if error.final else State.WAITING
            outcome = "Giving up." if error.final else "It will be sent again."
            logger.warning("A message to %s was not delivered (%s). %s", place.address, error, outcome)
            await store.write(_update, parcel, state=state, failures=failures, retry_at=retry_at)
        else:
            await store.write(_update, parcel, state=State.SENT)


def _next_parcel(db: Connection, place: Place, now: datetime) -> Parcel | None:
    waiting = select(outbox).filter_by(place_id=place.id, state=State.WAITING)
    row = db.execute(waiting.order_by(outbox.c.id).limit(1)).first()
    if row is None or (row.retry_at and row.retry_at > now):
        return None
    if row.message_id is None:
        keys = tuple(Key(label, STANDING + command) for label, command in row.offers or ())
        return Parcel(row.id, None, row.notice, row.parts_sent, row.failures, keys=keys)
    author = get_mind(db, db.execute(select(traces.c.mind_id).filter_by(id=row.message_id)).scalar_one())
    reply = inner_gate(author).messages(db, messages.c.id == row.message_id)
    voices = db.execute(select(func.count()).where(minds.c.circle_id == author.circle)).scalar_one()
    signed = voices > 1 and place.circle.person is None
    text = reply[0].text if reply else ""
    return Parcel(row.id, author.name, text, row.parts_sent, row.failures, row.message_id, signed)


def _avatar(installation: Installation, speaker: str | None) -> str | bytes | None:
    roster = installation.roster
    return (roster.get(speaker).avatar_url or roster.avatar(speaker)) if speaker else None


def _note_sent(db: Connection, place: Place, parcel: Parcel, parts: int, outside_id: str | None) -> None:
    still_there = db.execute(update(outbox).filter_by(id=parcel.id).values(parts_sent=parts)).rowcount
    if still_there and parcel.reply and outside_id:
        key = {"place_id": place.id, "outside_id": outside_id}
        db.execute(delete(deliveries).filter_by(**key))  # a nonce returns the same id for a repeated send
        db.execute(insert(deliveries).values(**key, message_id=parcel.reply))


def _update(db: Connection, /, parcel: Parcel, **values: object) -> None:
    db.execute(update(outbox).filter_by(id=parcel.id).values(**values))
