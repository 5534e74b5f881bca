"""Says that this is an AI: at the start of each day's talk, and every three hours while it goes on."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from dreamkin_memory.ids import PlaceId
from dreamkin_memory.store.rows import add_rows, change_rows, find_row
from dreamkin_memory.store.tables.safeguards import disclosures

AI_NOTICE = "A reminder: you are talking to an AI, not a person."
_DAILY, _WHILE_TALKING, _BREAK = timedelta(days=1), timedelta(hours=3), timedelta(hours=1)


@dataclass(frozen=True)
class Talk:
    told_at: datetime
    talking_since: datetime
    heard_at: datetime


def go_on(talk: Talk | None, now: datetime) -> tuple[Talk, bool]:
    """The talk after one more message, and whether the notice is due."""
    if talk is None:
        return Talk(now, now, now), True
    since = now if now - talk.heard_at > _BREAK else talk.talking_since
    due = now - talk.told_at >= _DAILY or now - max(since, talk.told_at) >= _WHILE_TALKING
    return Talk(now if due else talk.told_at, since, now), due


def notice_due(db: Connection, place: PlaceId, now: datetime) -> bool:
    row = find_row(db, disclosures, place_id=place)
    talk, due = go_on(Talk(row.told_at, row.talking_since, row.heard_at) if row else None, now)
    if row:
        change_rows(db, disclosures, {"place_id": place}, **asdict(talk))
    else:
        add_rows(db, disclosures, {"place_id": place, **asdict(talk)})
    return due
