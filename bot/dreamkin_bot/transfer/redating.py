"""Keeps to one copy of a message whose day and month were guessed, however it is imported again."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, select

from dreamkin_bot.transfer.entry import GUESSED, Entry, dated_id
from dreamkin_memory.erasure import revise_message
from dreamkin_memory.places import Place
from dreamkin_memory.scenes import scene_for
from dreamkin_memory.store import batches
from dreamkin_memory.store.rows import AnyRow, change_rows
from dreamkin_memory.store.tables.log import messages


def settle_dates(
    db: Connection, history: Place, entries: Sequence[Entry], now: datetime
) -> tuple[list[Entry], int]:
    """A sure date corrects a guess in the log, and a guess gives way to whatever the log has.

    Return the entries as they are to be imported, and how many logged messages have moved.
    """
    times = {time for entry in entries for time in entry.readings}
    here = select(messages).filter_by(place_id=history.id)
    logged = {
        (row.outside_id, row.said_at): row
        for batch in batches(times)
        for row in db.execute(here.where(messages.c.said_at.in_(batch)))
    }
    settled, moved = [], 0
    for entry in entries:
        marks = ("", GUESSED) if entry.guessed else (GUESSED,)
        keys = [(mark + dated_id(time, entry.outside_id), time) for mark in marks for time in entry.readings]
        key = next((key for key in keys if key in logged), None)
        if key and entry.guessed:
            entry = replace(entry, outside_id=key[0], said_at=key[1])
        elif key and (entry.outside_id, entry.said_at) not in logged:
            moved += _correct(db, history, logged.pop(key), entry, now)
        settled.append(entry)
    return settled, moved


def _correct(db: Connection, history: Place, row: AnyRow, entry: Entry, now: datetime) -> bool:
    """A tombstone is corrected too, so that what was erased stays so."""
    change_rows(db, messages, {"id": row.id}, outside_id=entry.outside_id)
    if row.said_at == entry.said_at:
        return False
    revise_message(db, row.id, row.text or "", now, redated=True)  # what was dreamt from it bears its date
    scene = scene_for(db, history, entry.said_at, entry.said_at, imported=True)
    dated = {"said_at": entry.said_at, "utc_offset": entry.utc_offset, "scene_id": scene}
    change_rows(db, messages, {"id": row.id}, **dated)
    return row.text is not None
