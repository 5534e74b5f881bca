"""Finds a platform's messages in the log, and carries their edits and deletions through to it."""

from collections.abc import Callable, Sequence
from datetime import datetime

from sqlalchemy import Connection, select

from dreamkin_memory.erasure import erase, revise_message
from dreamkin_memory.ids import ItemId, MindId
from dreamkin_memory.people import Address
from dreamkin_memory.places import Place, find_place
from dreamkin_memory.store.tables.log import messages
from dreamkin_memory.store.tables.work import deliveries


def find_message(db: Connection, place: Place, outside_id: str | None) -> ItemId | None:
    """A person's message, or any part of a reply."""
    if outside_id is None:
        return None
    key = {"place_id": place.id, "outside_id": outside_id}
    found: ItemId | None = db.scalar(select(messages.c.id).filter_by(**key).limit(1))
    return found or db.scalar(select(deliveries.c.message_id).filter_by(**key))


def rewrite(
    db: Connection, where: Address, outside_id: str | None, change: Callable[[str], str], now: datetime
) -> frozenset[MindId]:
    """Return the minds whose indexes must catch up. An edit that changes no word changes nothing."""
    place = find_place(db, where)
    message = find_message(db, place, outside_id) if place else None
    row = db.execute(select(messages).filter_by(id=message, character_id=None)).first()
    if place is None or row is None or row.text is None or (text := change(row.text)) == row.text:
        return frozenset()
    return revise_message(db, row.id, text, now).minds


def strike(db: Connection, where: Address, outside_ids: Sequence[str], now: datetime) -> frozenset[MindId]:
    place = find_place(db, where)
    found = [message for each in outside_ids if place and (message := find_message(db, place, each))]
    return erase(db, found, now).minds if found else frozenset()
