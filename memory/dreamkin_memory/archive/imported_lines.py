"""Finds and corrects lines of imported history, whose dates may have been guessed."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection, select

from dreamkin_memory.base.types import ItemId
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.scenes import scene_for
from dreamkin_memory.privacy.erasure import revise_message
from dreamkin_memory.store.rows import change_rows, get_row
from dreamkin_memory.store.tables.conversations import messages, of_story
from dreamkin_memory.store.transactions import batches


def imported_at(
    db: Connection, history: Place, times: Iterable[datetime]
) -> dict[tuple[str, datetime], ItemId]:
    """Find the lines of a history that were said at any of these times, by their outside id and time."""
    here = select(*messages.c["id", "outside_id", "said_at"]).where(
        messages.c.place_id == history.id, of_story(history.story)
    )
    return {
        (row.outside_id, row.said_at): row.id
        for batch in batches(times)
        for row in db.execute(here.where(messages.c.said_at.in_(batch)))
    }


def redate(
    db: Connection,
    history: Place,
    line: ItemId,
    outside_id: str,
    said_at: datetime,
    utc_offset: int | None,
    now: datetime,
) -> bool:
    """Give a line its true id and time, and return whether one that can be read has moved.

    A tombstone is corrected too, so that what was erased stays so.
    """
    row = get_row(db, messages, id=line)
    change_rows(db, messages, {"id": line}, outside_id=outside_id)
    if row.said_at == said_at:
        return False
    revise_message(db, line, row.text or "", now, redated=True)  # what was dreamt from it bears its date
    scene = scene_for(db, history, said_at, said_at, imported=True)
    change_rows(db, messages, {"id": line}, said_at=said_at, utc_offset=utc_offset, scene_id=scene)
    return row.text is not None


def mark_expired(db: Connection, history: Place) -> None:
    """Store as expired the lines that an export carried without their text."""
    change_rows(db, messages, {"place_id": history.id, "story_id": history.story, "text": ""}, text=None)
