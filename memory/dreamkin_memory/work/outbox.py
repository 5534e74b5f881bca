"""The outbox: what has been committed for sending, and how each send went."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import Connection, bindparam, delete, exists, func, or_, select, update

from dreamkin_memory.base.failures import CONNECTION_BACKOFF
from dreamkin_memory.base.types import ItemId, PlaceId
from dreamkin_memory.gate import WANTED_MESSAGES, inner_gate
from dreamkin_memory.log.derivation import Role
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.people import Address
from dreamkin_memory.store.columns import Moment
from dreamkin_memory.store.rows import add_rows, change_rows, drop_rows, find_row
from dreamkin_memory.store.tables.audience import characters, circles, minds, places
from dreamkin_memory.store.tables.conversations import derivations, messages, traces
from dreamkin_memory.store.tables.operations import deliveries, outbox, unanswered
from dreamkin_memory.work.leases import Lease


class OutboxState(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    FAILED = "failed"


_KEPT = timedelta(days=1)
_PRUNED_AT_ONCE = 5000  # so that no reply waits long for its turn to write
_POSTED = "posted"

# Naming every state lets the index on state and place be used.
_NOTICE_HERE = (
    select(outbox.c.id)
    .where(
        outbox.c.state.in_(list(OutboxState)),
        outbox.c.place_id == bindparam("place"),
        outbox.c.kind == bindparam("kind"),
    )
    .limit(1)
)


class NoticeKind(StrEnum):
    """The notices that are looked for again, whatever their wording or language."""

    REFERRAL = "referral"
    CANNOT_SEE = "cannot see"
    CANNOT_HEAR = "cannot hear"


class SendAs(StrEnum):
    """The forms that a reply may take beside plain text, where its words and its platform allow."""

    TEXTING = "texting"  # a few short messages, or a reaction
    VOICE = "voice"  # a voice message after the text


def post_reply(
    db: Connection,
    place: PlaceId,
    reply: ItemId,
    heard_at: datetime | None = None,
    stream: int | None = None,
    *,
    send_as: SendAs | None = None,
    reacts_to: str | None = None,
) -> None:
    _post(db, place, message_id=reply, heard_at=heard_at, stream=stream, send_as=send_as, reacts_to=reacts_to)


def post_notice(
    db: Connection,
    place: PlaceId,
    notice: str,
    offers: Mapping[str, str] | None = None,
    *,
    kind: NoticeKind | None = None,
    otherwise: PlaceId | None = None,
) -> None:
    """Queue the program's own words for a place.

    `offers` maps each button's label to a command as it is typed, such as "admin quiet off". Anyone may
    press them, at any time. A command has 32 bytes at most, to fit Telegram's buttons. If the
    platform refuses the notice, it goes to the place given as `otherwise`.
    """
    _post(db, place, notice=notice, offers=list((offers or {}).items()), kind=kind, otherwise_id=otherwise)


def post_notice_once(db: Connection, place: PlaceId, kind: NoticeKind, notice: str) -> None:
    if not has_notice(db, place, kind):
        _post(db, place, notice=notice, kind=kind, once=True)


def has_notice(db: Connection, place: PlaceId, kind: NoticeKind, *, for_it: bool = False) -> bool:
    """Whether the outbox still holds such a notice in a place or, with `for_it`, sent privately in its stead.

    A referral goes at the next round of expiry.
    """
    instead = for_it and find_row(db, outbox, otherwise_id=place, kind=kind)
    return bool(instead) or db.scalar(_NOTICE_HERE, {"place": place, "kind": kind}) is not None


def _post(db: Connection, place: PlaceId, **values: object) -> None:
    add_rows(db, outbox, {"place_id": place, "state": OutboxState.WAITING, **values})
    db.info[_POSTED] = True


def anything_posted(db: Connection) -> bool:
    """Whether anything was posted through this connection since this was last asked. It saves a query."""
    return bool(db.info.pop(_POSTED, False))


def withhold_unsent(db: Connection, place: PlaceId) -> None:
    """Give up on all that has not been sent, because it was written for another audience."""
    db.execute(
        update(outbox).filter_by(place_id=place, state=OutboxState.WAITING).values(state=OutboxState.FAILED)
    )


def prune_outbox(db: Connection, now: datetime) -> bool:
    """Drop some records of what was sent or given up on over a day ago. Return whether there may be more."""
    db.execute(
        update(outbox).filter_by(state=OutboxState.FAILED, ended_at=None, once=None).values(ended_at=now)
    )
    old = select(outbox.c.id).where(outbox.c.ended_at < now - _KEPT).limit(_PRUNED_AT_ONCE)
    return db.execute(delete(outbox).where(outbox.c.id.in_(old))).rowcount == _PRUNED_AT_ONCE


_OTHER_MINDS = minds.alias()
_WAITING = (
    select(
        outbox,
        *places.c["platform", "outside_id"],
        circles.c.person_id,
        traces.c.mind_id,
        *minds.c["character_id", "circle_id", "story_id"],
        characters.c.name,
        select(func.count(_OTHER_MINDS.c.character_id.distinct()))
        .where(_OTHER_MINDS.c.circle_id == minds.c.circle_id)
        .scalar_subquery()
        .label("speakers"),
        exists()
        .where(unanswered.c.place_id == outbox.c.place_id)
        .where(or_(unanswered.c.retry_at.is_(None), unanswered.c.retry_at <= bindparam("now", type_=Moment)))
        .label("followed"),
        select(messages.c.outside_id)
        .join(derivations, derivations.c.source_id == messages.c.id)
        .where(derivations.c.derived_id == outbox.c.message_id, derivations.c.role == Role.ANSWERED)
        .where(messages.c.place_id == outbox.c.place_id)
        .order_by(derivations.c.source_id)
        .limit(1)
        .scalar_subquery()
        .label("answers"),
    )
    .select_from(outbox.join(places).join(circles))
    .outerjoin(traces, traces.c.id == outbox.c.message_id)
    .outerjoin(minds, minds.c.id == traces.c.mind_id)
    .outerjoin(characters, characters.c.id == minds.c.character_id)
    .where(outbox.c.state == OutboxState.WAITING, outbox.c.place_id == bindparam("place"))
    .order_by(outbox.c.id)
    .limit(2)
)


@dataclass(frozen=True)
class OutboxMessage:
    """A reply or a notice that is waiting to be sent."""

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
    offers: tuple[tuple[str, str], ...] = ()  # the label and the command of each button
    stream: int | None = None  # in which its start has been shown
    answers: str | None = None  # the outside id of the first message that it answers, in a group
    send_as: SendAs | None = None
    reacts_to: str | None = None


def next_to_send(
    db: Connection, place: PlaceId, now: datetime, leases: Mapping[str, Lease]
) -> OutboxMessage | None:
    rows = db.execute(_WAITING, {"place": place, "now": now}).all()
    if not rows or ((row := rows[0]).retry_at and row.retry_at > now):
        return None
    if row.platform in leases and not leases[row.platform].is_held(db):
        return None
    text = row.notice
    if row.message_id:
        author = Mind(row.mind_id, row.character_id, row.circle_id, row.name, row.story_id)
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
        signed=row.speakers > 1 and row.person_id is None,
        offers=tuple((label, command) for label, command in row.offers or ()),
        stream=row.stream,
        answers=None if row.person_id else row.answers,
        send_as=row.send_as and SendAs(row.send_as),
        reacts_to=row.reacts_to,
    )


def note_sent(
    db: Connection, message: OutboxMessage, parts: int, outside_id: str | None, ended: datetime | None
) -> None:
    end = {"state": OutboxState.SENT, "ended_at": None if message.once else ended} if ended else {}
    still_there = change_rows(db, outbox, {"id": message.id}, parts_sent=parts, **end)
    if still_there and message.reply and outside_id:
        key = {"place_id": message.place, "outside_id": outside_id}
        drop_rows(db, deliveries, **key)  # a nonce returns the same id for a repeated send
        add_rows(db, deliveries, key | {"message_id": message.reply})


def note_send_failure(
    db: Connection, message: OutboxMessage, now: datetime, wait: timedelta | None, *, final: bool
) -> None:
    """Put off a message whose send failed or, if that is `final`, redirect it or give it up.

    One that was withheld while it was being sent stays withheld.
    """
    elsewhere = update(outbox).filter_by(id=message.id).where(outbox.c.otherwise_id != outbox.c.place_id)
    if (
        final
        and db.execute(elsewhere.values(place_id=outbox.c.otherwise_id, parts_sent=0, retry_at=None)).rowcount
    ):
        return
    failures = message.failures + 1
    values = {"failures": failures, "retry_at": now + (wait or CONNECTION_BACKOFF.wait(failures))}
    state = OutboxState.FAILED if final else OutboxState.WAITING
    change_rows(db, outbox, {"id": message.id, "state": OutboxState.WAITING}, state=state, **values)
