"""What the processes that share a Qdrant server know of its collections: when each was used, and checked."""

from datetime import datetime

from sqlalchemy import Connection, bindparam, or_, select

from dreamkin_memory.base.types import MindId
from dreamkin_memory.store.rows import add_rows, change_rows
from dreamkin_memory.store.tables.conversations import items, messages
from dreamkin_memory.store.tables.knowledge import changes, collections

_REVISIONS = (
    select(changes.c.mind_id)
    .select_from(changes.join(items).outerjoin(messages, messages.c.id == items.c.id))
    .where(
        or_(
            items.c.revision > 1,
            items.c.erased_at.is_not(None),
            messages.c.id.is_not(None) & messages.c.text.is_(None),
        )
    )
)
_REVISED_SINCE = _REVISIONS.where(
    changes.c.mind_id == bindparam("mind"), changes.c.version > bindparam("version")
)


def note_use(db: Connection, mind: MindId, now: datetime) -> None:
    if not change_rows(db, collections, {"mind_id": mind}, used_at=now):
        add_rows(db, collections, {"mind_id": mind, "used_at": now, "version": 0})


def note_match(db: Connection, mind: MindId, version: int) -> None:
    change_rows(db, collections, {"mind_id": mind}, version=version)


def last_used(db: Connection) -> dict[MindId, datetime]:
    return {row.mind_id: row.used_at for row in db.execute(select(collections))}


def revised_since(db: Connection, mind: MindId, version: int) -> bool:
    """Whether anything of the mind's has been erased, expired or edited since then."""
    return db.execute(_REVISED_SINCE, {"mind": mind, "version": version}).first() is not None


def behind(db: Connection) -> set[MindId]:
    """The minds whose collections may still hold something that has been erased, expired or edited."""
    since = _REVISIONS.where(
        changes.c.mind_id == collections.c.mind_id, changes.c.version > collections.c.version
    )
    return set(db.scalars(select(collections.c.mind_id).where(since.exists())))
