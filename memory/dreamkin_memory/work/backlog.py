"""The messages that are waiting for an answer, and what stands between each and its reply."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, delete, exists, func, or_, select, update

from dreamkin_memory.base.errors import StaleSourceError
from dreamkin_memory.base.failures import REPLY_BACKOFF
from dreamkin_memory.base.types import CharacterId, ItemId, PlaceId
from dreamkin_memory.log.minds import Mind
from dreamkin_memory.log.places import Place, cast_of, characters_in, get_place
from dreamkin_memory.log.rooms import in_any_room, needs_vouching
from dreamkin_memory.store.rows import add_rows, change_rows, drop_rows, find_row, find_rows, get_row
from dreamkin_memory.store.tables.audience import circles, places
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.operations import doubts, looks, unanswered
from dreamkin_memory.store.transactions import batches

VOUCHED_FOR = timedelta(seconds=30)  # for how long a platform's word on a membership counts
_LONGEST_LOOK = timedelta(minutes=3)
_ABSENCE = timedelta(minutes=1)
LONGEST_BURST = 5  # waits; someone who never stops typing is answered all the same

# As a join, this would have SQLite read the place's whole log.
_PLACE_OF_DOUBT = select(messages.c.place_id).filter_by(id=doubts.c.message_id).scalar_subquery()
_LATEST = select(func.max(messages.c.id)).where(messages.c.place_id == bindparam("place"))
_OWED = (
    select(
        *(column for column in unanswered.c if column is not unanswered.c.picture),
        _LATEST.scalar_subquery().label("latest"),
        places.c.failures,
        select(func.max(looks.c.until)).filter_by(place_id=places.c.id).scalar_subquery().label("look_until"),
        in_any_room(circles.c.person_id).label("borrows"),
        exists().select_from(doubts).where(places.c.id == _PLACE_OF_DOUBT).label("doubted"),
    )
    .select_from(unanswered.join(places).join(circles))
    .where(unanswered.c.place_id == bindparam("place"))
    .order_by(unanswered.c.message_id, unanswered.c.position)
)


@dataclass(frozen=True)
class PendingReply:
    """One character's turn to answer."""

    place: Place
    speaker: Mind
    waiting: list[ItemId]
    cast: list[Mind] = field(compare=False)
    owed: int = field(compare=False)  # answers, by anyone who is present
    heard_at: datetime | None = field(compare=False)
    last_heard_at: datetime | None = field(compare=False)
    latest: ItemId = field(compare=False)  # the last message that had been logged there
    drafts: int = field(compare=False)
    failures: int = field(compare=False)
    retry_at: datetime | None = field(compare=False)
    look_until: datetime | None = field(compare=False)
    doubted: bool = field(compare=False)
    borrows: bool = field(compare=False)  # it is a DM, whose person is in some platform's group
    vouched_at: datetime | None = field(compare=False)  # none unless that was after every message came

    def is_resting(self, now: datetime) -> bool:
        """Whether it is too soon after a failure to try again. A new message ends the wait."""
        return self.retry_at is not None and self.retry_at > now

    def burst_left(self, now: datetime, burst: timedelta) -> timedelta:
        """How much longer to wait for a further message."""
        if self.heard_at is None or self.last_heard_at is None:
            return timedelta()
        quiet_at = min(self.last_heard_at + burst, self.heard_at + LONGEST_BURST * burst)
        return min(max(quiet_at - now, timedelta()), burst)  # another machine's clock may be ahead

    def is_ready(self, now: datetime) -> bool:
        vouched = self.vouched_at is not None and abs(now - self.vouched_at) <= VOUCHED_FOR
        return (vouched or not self.borrows) and not (self.look_until and self.look_until > now)


def await_answer(
    db: Connection,
    place: PlaceId,
    message: ItemId,
    speakers: Sequence[Mind],
    *,
    heard_at: datetime | None = None,
    vouched_at: datetime | None = None,
) -> None:
    """Note that some characters owe a message an answer.

    `heard_at` is for a message that has only just been logged.
    """
    for position, mind in enumerate(speakers):
        key = {"message_id": message, "character_id": mind.character}
        if heard_at is None:
            drop_rows(db, unanswered, **key)
        row = {"place_id": place, "position": position, "heard_at": heard_at, "vouched_at": vouched_at}
        add_rows(db, unanswered, key | row)


def next_pending(db: Connection, place: PlaceId, most: int | None = None) -> PendingReply | None:
    """Find the reply that has been owed longest in a place.

    What is owed by a character who has left waits for its return.
    """
    rows = db.execute(_OWED, {"place": place}).all()
    if not rows:
        return None
    here = get_place(db, place)
    cast = {mind.character: mind for mind in cast_of(db, here)}
    rows = [row for row in rows if row.character_id in cast]
    if not rows:
        return None
    first = rows[0]
    theirs = [row for row in rows if row.character_id == first.character_id][:most]
    return PendingReply(
        here,
        cast[first.character_id],
        [row.message_id for row in theirs],
        list(cast.values()),
        owed=len(rows),
        heard_at=first.heard_at,
        last_heard_at=max(filter(None, (row.heard_at for row in rows)), default=None),
        latest=first.latest,
        drafts=first.drafts,
        failures=first.failures,
        retry_at=_earliest([row.retry_at for row in rows]),
        look_until=first.look_until,
        doubted=bool(first.doubted),
        borrows=bool(first.borrows),
        vouched_at=_earliest([row.vouched_at for row in theirs]),
    )


def latest_in_log(db: Connection, place: PlaceId) -> ItemId:
    return ItemId(db.execute(_LATEST, {"place": place}).scalar_one())


def _earliest(times: Sequence[datetime | None]) -> datetime | None:
    """Find the earliest of some times. None is earlier than any."""
    return None if None in times else min(filter(None, times))


def mark_answered(db: Connection, pending: PendingReply) -> None:
    """Clear the messages that a reply answers. Raise `StaleSourceError` if they are no longer owed."""
    for message in pending.waiting:
        if not drop_rows(db, unanswered, message_id=message, character_id=pending.speaker.character):
            raise StaleSourceError
    if pending.failures:
        change_rows(db, places, {"id": pending.place.id}, failures=0)
        change_rows(db, unanswered, {"place_id": pending.place.id}, retry_at=None)


def count_draft(db: Connection, pending: PendingReply) -> None:
    theirs = {"place_id": pending.place.id, "character_id": pending.speaker.character}
    change_rows(db, unanswered, theirs, drafts=pending.drafts + 1)


def drop_pending(db: Connection, place: PlaceId) -> None:
    """Owe nothing more in a place, or in its threads. The messages stay in the log."""
    within = select(places.c.id).where(or_(places.c.id == place, places.c.parent_id == place))
    db.execute(delete(unanswered).where(unanswered.c.place_id.in_(within)))


def drop_pending_of_absent(db: Connection, place: Place) -> None:
    absent = unanswered.c.character_id.not_in(characters_in(db, place))
    db.execute(delete(unanswered).filter_by(place_id=place.id).where(absent))


def postpone_unanswerable(db: Connection, place: PlaceId, now: datetime) -> None:
    """Keep what nobody present can answer from being swept up every second."""
    change_rows(db, unanswered, {"place_id": place}, retry_at=now + _ABSENCE)


def postpone_replies(db: Connection, place: PlaceId, now: datetime) -> int:
    """Put off a place whose reply failed. Return how many times in a row it has, or 0 if nothing is owed."""
    failures: int = get_row(db, places, id=place).failures + 1
    if not change_rows(
        db, unanswered, {"place_id": place}, retry_at=now + REPLY_BACKOFF.wait(failures), drafts=0
    ):
        return 0
    change_rows(db, places, {"id": place}, failures=failures)
    return failures


def to_vouch_for(db: Connection, place: Place) -> list[ItemId]:
    if not needs_vouching(db, place.circle.person):
        return []
    return [row.message_id for row in find_rows(db, unanswered, place_id=place.id)]


def vouch_for(db: Connection, waiting: Sequence[ItemId], asked_at: datetime) -> None:
    for batch in batches(waiting):
        db.execute(update(unanswered).where(unanswered.c.message_id.in_(batch)).values(vouched_at=asked_at))


def begin_describing(db: Connection, place: PlaceId, message: ItemId, now: datetime) -> None:
    add_rows(db, looks, {"message_id": message, "place_id": place, "until": now + _LONGEST_LOOK})


def end_describing(db: Connection, message: ItemId) -> None:
    drop_rows(db, looks, message_id=message)


def hold_picture(db: Connection, message: ItemId, picture: str) -> None:
    """Keep a message's picture for as long as an answer to it is owed."""
    change_rows(db, unanswered, {"message_id": message}, picture=picture)


def picture_among(db: Connection, waiting: Sequence[ItemId]) -> str | None:
    """The latest picture that is held for some messages, which must have come through the gate."""
    held = select(unanswered.c.picture).where(
        unanswered.c.message_id.in_(waiting), unanswered.c.picture.is_not(None)
    )
    found: str | None = db.scalar(held.order_by(unanswered.c.message_id.desc()).limit(1))
    return found


def abandon_describing(db: Connection, platform: str) -> None:
    """Stop waiting for a platform's attachments, as after a restart.

    Only the gateway that heard a message can fetch what is attached to it.
    """
    db.execute(
        delete(looks).where(exists().where(places.c.id == looks.c.place_id, places.c.platform == platform))
    )


def characters_in_exchange(
    db: Connection, place: Place, message: ItemId, since: datetime
) -> list[CharacterId]:
    """Who is about to answer this person's last line, or just has, unless another person has spoken since."""
    latest = select(*messages.c["id", "person_id", "character_id", "said_at"]).order_by(messages.c.id.desc())
    earlier = latest.where(
        messages.c.place_id == place.id, messages.c.id < message, messages.c.text.is_not(None)
    )
    previous = db.execute(earlier.where(messages.c.person_id.is_not(None)).limit(1)).first()
    if previous is None or previous.person_id != get_row(db, messages, id=message).person_id:
        return []
    if owing := db.scalars(select(unanswered.c.character_id).filter_by(message_id=previous.id)).all():
        return list(owing)
    reply = db.execute(earlier.limit(1)).one()
    return [reply.character_id] if reply.character_id and reply.said_at >= since else []


def is_awaited(db: Connection, message: ItemId) -> bool:
    return find_row(db, unanswered, message_id=message) is not None
