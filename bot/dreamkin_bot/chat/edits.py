"""Finds a platform's messages in the log, and carries their edits and deletions through to it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, delete, select, union_all

from dreamkin_bot.chat.reminders import update_reminders
from dreamkin_bot.platforms.events import Incoming
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.safety.access import access_of
from dreamkin_memory.base.types import ItemId, MindId
from dreamkin_memory.log.circles import circles_here
from dreamkin_memory.log.people import Address
from dreamkin_memory.log.places import Place, characters_in, find_place
from dreamkin_memory.privacy.erasure import Erasure, erase, revise_message
from dreamkin_memory.store.tables.audience import minds
from dreamkin_memory.store.tables.conversations import messages, witnesses
from dreamkin_memory.store.tables.operations import deliveries

_LATEST = 200  # messages


def find_message(db: Connection, place: Place, outside_id: str | None) -> ItemId | None:
    """A person's message, or any part of a reply."""
    if outside_id is None:
        return None
    key = {"place_id": place.id, "outside_id": outside_id}
    found: ItemId | None = db.scalar(select(messages.c.id).filter_by(**key).limit(1))
    return found or db.scalar(select(deliveries.c.message_id).filter_by(**key))


def latest_logged(db: Connection, where: Address) -> list[str]:
    if (place := find_place(db, where)) is None:
        return []
    kept = select(*messages.c["id", "outside_id"]).filter_by(place_id=place.id)
    latest = kept.where(messages.c.text.is_not(None)).order_by(messages.c.id.desc()).limit(_LATEST).subquery()
    said = select(latest.c.outside_id).where(latest.c.outside_id.is_not(None))
    sent = select(deliveries.c.outside_id).where(deliveries.c.message_id.in_(select(latest.c.id)))
    return list(db.scalars(union_all(said, sent)))


def rewrite(
    db: Connection, installation: Installation, incoming: Incoming, change: Callable[[str], str]
) -> frozenset[MindId]:
    """Return the minds whose indexes must catch up. An edit that changes no word changes nothing.

    A character who has left did not witness the new words, and the old ones are gone, so it loses the line.
    So does every character, if the new words may not be logged where the old ones were.
    """
    place, now = find_place(db, incoming.origin.place), installation.clock()
    message = find_message(db, place, incoming.outside_id) if place else None
    row = db.execute(select(messages).filter_by(id=message, character_id=None)).first()
    if place is None or row is None or row.text is None or (text := change(row.text)) == row.text:
        return frozenset()
    unranked = replace(incoming.origin, roles=frozenset())  # an edit does not always come with them
    welcome = access_of(db, installation.settings.access, unranked).welcome
    if not welcome or row.circle_id not in circles_here(db, place.circle):
        return erase(db, [row.id], now).minds
    revised = revise_message(db, row.id, text, now)
    update_reminders(db, row.id, row.text, installation.zone)
    present = select(minds.c.id).where(minds.c.character_id.in_(characters_in(db, place)))
    db.execute(delete(witnesses).filter_by(message_id=row.id).where(witnesses.c.mind_id.not_in(present)))
    return revised.minds


def erase_deleted(
    db: Connection, where: Address, outside_ids: Sequence[str], now: datetime
) -> frozenset[MindId]:
    place = find_place(db, where)
    found = [message for each in outside_ids if place and (message := find_message(db, place, each))]
    return erase(db, found, now).minds if found else frozenset()


def take_back(db: Connection, place: Place, message: ItemId, now: datetime) -> tuple[Erasure, list[str]]:
    """Erase a message. With what went, return the outside ids of those replies that the chat still shows."""
    sent = db.execute(
        select(deliveries).filter_by(place_id=place.id).where(deliveries.c.message_id >= message)
    ).all()
    erased = erase(db, [message], now)
    return erased, [row.outside_id for row in sent if row.message_id in erased.kinds]
