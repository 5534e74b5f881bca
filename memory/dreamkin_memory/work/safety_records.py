"""Stores what the safeguards keep: possible risks, counts of referrals, and when AI notices were given."""

from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, insert, select, update

from dreamkin_memory.base.types import ItemId, PlaceId
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.minds import get_mind
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import Message
from dreamkin_memory.memories.queries import latest_messages
from dreamkin_memory.store.rows import add_rows, change_rows, drop_rows, find_row
from dreamkin_memory.store.tables.conversations import messages, witnesses
from dreamkin_memory.store.tables.operations import disclosures, doubts, referrals

_MARKED = (
    select(doubts.c.message_id)
    .join(messages)
    .where(messages.c.place_id == bindparam("place"))
    .order_by(messages.c.id)
)


@dataclass(frozen=True)
class TalkTimes:
    told_at: datetime
    talking_since: datetime
    heard_at: datetime


def note_possible_risk(db: Connection, message: ItemId) -> None:
    """Mark a message as a possible sign of self-harm, for a model to judge."""
    if not find_row(db, doubts, message_id=message):
        add_rows(db, doubts, {"message_id": message})


def clear_possible_risk(db: Connection, message: ItemId) -> bool:
    """Take that mark away, and return whether it was still there."""
    return bool(drop_rows(db, doubts, message_id=message))


def possible_risks(db: Connection, place: Place, context: int) -> list[list[Message]]:
    """Read each marked message in a place, after the lines that led to it."""
    found = []
    for message in db.scalars(_MARKED, {"place": place.id}).all():
        if witness := find_row(db, witnesses, message_id=message):
            gate = inner_gate(get_mind(db, witness.mind_id))
            lines = latest_messages(db, gate, context, place=place.id, through=message)
            if lines and lines[0].id == message:
                found.append(lines[::-1])
    return found


def count_referral(db: Connection, now: datetime) -> None:
    """Add one to the month's referrals, without noting to whom."""
    month = f"{now:%Y-%m}"
    if not db.execute(
        update(referrals).filter_by(month=month).values(number=referrals.c.number + 1)
    ).rowcount:
        db.execute(insert(referrals).values(month=month, number=1))


def referrals_by_month(db: Connection) -> dict[str, int]:
    return {row.month: row.number for row in db.execute(select(referrals).order_by(referrals.c.month))}


def read_talk_times(db: Connection, place: PlaceId) -> TalkTimes | None:
    row = find_row(db, disclosures, place_id=place)
    return TalkTimes(row.told_at, row.talking_since, row.heard_at) if row else None


def save_talk_times(db: Connection, place: PlaceId, talk: TalkTimes) -> None:
    if not change_rows(db, disclosures, {"place_id": place}, **asdict(talk)):
        add_rows(db, disclosures, {"place_id": place, **asdict(talk)})
