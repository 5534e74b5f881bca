"""Delivers what has been committed for sending, in order within each place."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection, bindparam, exists, func, or_, select

from dreamkin_bot.platforms.adapter import DeliveryError, Outgoing, Platform
from dreamkin_bot.platforms.signatures import STANDING, ShownButton
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.base.retries import (
    CONNECTION_BACKOFF,
    FAILURE_COUNTS,
    report_failure,
    retry_until_stored,
)
from dreamkin_memory.base.types import ItemId, PlaceId
from dreamkin_memory.gate import WANTED_MESSAGES, inner_gate
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.people import Address
from dreamkin_memory.store.columns import Moment
from dreamkin_memory.store.rows import add_rows, change_rows, drop_rows
from dreamkin_memory.store.tables.audience import characters, circles, minds, places
from dreamkin_memory.store.tables.conversations import traces
from dreamkin_memory.store.tables.operations import deliveries, outbox, unanswered
from dreamkin_memory.work.leases import Lease
from dreamkin_memory.work.outbox import OutboxState

_MOST_FAULTS = 5  # of Dreamkin's own, before a message is given up on so that those behind it can go

_VOICES = minds.alias()
_WAITING = (
    select(
        outbox,
        *places.c["platform", "outside_id"],
        circles.c.person_id,
        traces.c.mind_id,
        *minds.c["character_id", "circle_id"],
        characters.c.name,
        select(func.count())
        .where(_VOICES.c.circle_id == minds.c.circle_id)
        .scalar_subquery()
        .label("voices"),
        exists()
        .where(unanswered.c.place_id == outbox.c.place_id)
        .where(or_(unanswered.c.retry_at.is_(None), unanswered.c.retry_at <= bindparam("now", type_=Moment)))
        .label("followed"),
    )
    .select_from(outbox.join(places).join(circles))
    .outerjoin(traces, traces.c.id == outbox.c.message_id)
    .outerjoin(minds, minds.c.id == traces.c.mind_id)
    .outerjoin(characters, characters.c.id == minds.c.character_id)
    .where(outbox.c.state == OutboxState.WAITING, outbox.c.place_id == bindparam("place"))
    .order_by(outbox.c.id)
    .limit(2)
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class OutboxMessage:
    id: int
    place: PlaceId
    address: Address
    in_a_dm: bool
    speaker: str | None
    text: str
    parts_sent: int
    failures: int
    once: bool
    last: bool  # nothing else was waiting to be sent there
    followed: bool  # by a reply that is yet to be written
    heard_at: datetime | None
    reply: ItemId | None = None
    signed: bool = False  # other characters speak through the same bot there
    keys: tuple[ShownButton, ...] = ()


async def deliver(
    installation: Installation,
    platforms: Mapping[str, Platform],
    place: PlaceId,
    leases: Mapping[str, Lease] | None = None,
    on_sent: Callable[[OutboxMessage], None] | None = None,
) -> None:
    """A part is sent twice only if the platform took it and this process never recorded that."""
    store, clock = installation.store, installation.clock
    while message := await store.read_briefly(_next_message, place, clock(), leases or {}):
        if message.address.platform not in platforms:
            return
        try:
            await _send(installation, platforms[message.address.platform], message)
        except DeliveryError as error:
            FAILURE_COUNTS["send"] += 1
            outcome = "Giving up." if error.final else "It will be sent again."
            logger.warning("A message to %s was not delivered (%s). %s", message.address, error, outcome)
            await store.write(_note_failure, message, clock(), error.retry_after, final=error.final)
        except BrokenPipeError:  # whoever was reading the terminal has gone
            raise
        except Exception as error:  # noqa: BLE001 (whatever went wrong, it must not be sent again at once)
            report_failure("send", f"A message to {message.address} was not delivered.", error)
            await store.write(_note_failure, message, clock(), None, final=message.failures >= _MOST_FAULTS)
        else:
            if on_sent:
                on_sent(message)
            if message.last:
                return


async def _send(installation: Installation, platform: Platform, message: OutboxMessage) -> None:
    store, clock = installation.store, installation.clock
    parts = platform.split(message.text, message.speaker if message.signed else None) if message.text else []
    avatar = None if message.in_a_dm else await asyncio.to_thread(_avatar, installation, message.speaker)
    if message.parts_sent >= len(parts):
        await store.write(_note_sent, message, message.parts_sent, None, clock())
    for number in range(message.parts_sent, len(parts)):
        last, nonce = number + 1 == len(parts), f"{message.id}-{number}"
        keys = message.keys if last else ()
        sent = await platform.send(
            Outgoing(message.address, message.speaker, parts[number], nonce, avatar, keys)
        )
        # To give up here would send it again, and with a full disk for ever.
        await retry_until_stored(
            partial(store.write, _note_sent, message, number + 1, sent, clock() if last else None)
        )


def _next_message(
    db: Connection, place: PlaceId, now: datetime, leases: Mapping[str, Lease]
) -> OutboxMessage | None:
    rows = db.execute(_WAITING, {"place": place, "now": now}).all()
    if not rows or ((row := rows[0]).retry_at and row.retry_at > now):
        return None
    if row.platform in leases and not leases[row.platform].is_held(db):
        return None
    text = row.notice
    if row.message_id:
        author = Mind(row.mind_id, row.character_id, row.circle_id, row.name)
        reply = inner_gate(author).messages(db, WANTED_MESSAGES, wanted=[row.message_id])
        text = reply[0].text if reply else ""
    return OutboxMessage(
        row.id,
        place,
        Address(row.platform, row.outside_id),
        in_a_dm=row.person_id is not None,
        speaker=row.name,
        text=text,
        parts_sent=row.parts_sent,
        failures=row.failures,
        once=bool(row.once),
        last=len(rows) == 1,
        followed=bool(row.followed),
        heard_at=row.heard_at,
        reply=row.message_id,
        signed=row.voices > 1 and row.person_id is None,
        keys=tuple(ShownButton(label, STANDING + command) for label, command in row.offers or ()),
    )


def _avatar(installation: Installation, speaker: str | None) -> str | bytes | None:
    roster = installation.roster
    return (roster.get(speaker).avatar_url or roster.avatar(speaker)) if speaker else None


def _note_sent(
    db: Connection, message: OutboxMessage, parts: int, outside_id: str | None, ended: datetime | None
) -> None:
    end = {"state": OutboxState.SENT, "ended_at": None if message.once else ended} if ended else {}
    still_there = change_rows(db, outbox, {"id": message.id}, parts_sent=parts, **end)
    if still_there and message.reply and outside_id:
        key = {"place_id": message.place, "outside_id": outside_id}
        drop_rows(db, deliveries, **key)  # a nonce returns the same id for a repeated send
        add_rows(db, deliveries, key | {"message_id": message.reply})


def _note_failure(
    db: Connection, message: OutboxMessage, now: datetime, wait: timedelta | None, *, final: bool
) -> None:
    """One that was withheld while it was being sent stays withheld."""
    failures = message.failures + 1
    values = {"failures": failures, "retry_at": now + (wait or CONNECTION_BACKOFF.wait(failures))}
    state = OutboxState.FAILED if final else OutboxState.WAITING
    change_rows(db, outbox, {"id": message.id, "state": OutboxState.WAITING}, state=state, **values)
