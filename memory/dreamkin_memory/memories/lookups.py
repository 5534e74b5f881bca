"""What a reply's model asked its tools, and which items came back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, or_, select

from dreamkin_memory.base.types import ItemId
from dreamkin_memory.store.rows import add_rows, find_rows
from dreamkin_memory.store.tables.conversations import derivations, lookups
from dreamkin_memory.store.transactions import batches


@dataclass(frozen=True)
class Lookup:
    tool: str
    asked: str
    found: Sequence[ItemId]


def keep_lookups(db: Connection, reply: ItemId, made: Sequence[Lookup]) -> None:
    add_rows(
        db, lookups, *({"reply_id": reply, "position": at, **vars(each)} for at, each in enumerate(made))
    )


def lookups_of(db: Connection, reply: ItemId) -> list[Lookup]:
    return [Lookup(row.tool, row.asked, row.found) for row in find_rows(db, lookups, reply_id=reply)]


def drop_lookups(db: Connection, changed: Iterable[ItemId]) -> None:
    """Drop the lookups of these replies, and of every reply whose prompt held one of these items."""
    for batch in batches(changed):
        holders = select(derivations.c.derived_id).where(derivations.c.source_id.in_(batch))
        db.execute(delete(lookups).where(or_(lookups.c.reply_id.in_(batch), lookups.c.reply_id.in_(holders))))
