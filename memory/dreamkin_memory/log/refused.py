"""Messages that a provider's content filter has refused. They stay in the log, and out of prompts."""

from collections.abc import Iterable

from sqlalchemy import Connection, exists, select

from dreamkin_memory.base.types import ItemId
from dreamkin_memory.log.records import Message
from dreamkin_memory.store.rows import add_rows, among_ids, drop_rows, find_row
from dreamkin_memory.store.tables.conversations import items, messages
from dreamkin_memory.store.tables.model_refusals import refused_messages
from dreamkin_memory.store.tables.operations import unanswered
from dreamkin_memory.store.transactions import batches

_current = items.alias()
_REFUSED = select(refused_messages.c.message_id).join(
    _current,
    (_current.c.id == refused_messages.c.message_id) & (_current.c.revision == refused_messages.c.revision),
)
_AMONG = _REFUSED.where(among_ids(refused_messages.c.message_id, "wanted"))
NOT_REFUSED = ~exists(_REFUSED.where(refused_messages.c.message_id == messages.c.id))


def set_aside(db: Connection, lines: Iterable[Message]) -> None:
    """Keep messages out of prompts until they are edited, and owe them no answer."""
    for line in lines:
        if (row := find_row(db, messages, id=line.id)) and row.text == line.text:
            drop_rows(db, unanswered, message_id=line.id)
            drop_rows(db, refused_messages, message_id=line.id)
            add_rows(db, refused_messages, {"message_id": line.id, "revision": line.revision})


def refused_among(db: Connection, wanted: Iterable[ItemId]) -> set[ItemId]:
    return {item for batch in batches(wanted) for item in db.scalars(_AMONG, {"wanted": batch})}
