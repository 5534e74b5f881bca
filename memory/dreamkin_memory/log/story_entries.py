"""What people set in a story: that it has begun, who they play, and the author's note.

Each is a message of theirs that no mind witnesses. So it is never recalled or dreamt, and erasure,
withdrawal, consent, `keep_days` and changes of audience reach it as they reach any other.
"""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, bindparam, exists, or_, select

from dreamkin_memory.base.types import ItemId, PersonId
from dreamkin_memory.log.appending import NewMessage, append_message
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import MESSAGE_COLUMNS, Consent, Message, Speaker, message_from
from dreamkin_memory.store.rows import add_rows
from dreamkin_memory.store.tables.audience import circles
from dreamkin_memory.store.tables.conversations import items, messages, story_entries


class EntryKind(StrEnum):
    START = "start"  # it has no words, and keeps a story in which nothing is left from counting as erased
    PLAYER = "player"  # its speaker's name is the player's, and its text describes them
    NOTE = "note"
    EDIT = "edit"  # it has no words: a reply that its speaker rewrote rests on it
    TAKE = "take"  # a reply that was set aside for another


IS_A_LINE: ColumnElement[bool] = ~exists().where(story_entries.c.message_id == messages.c.id)

_ENTRIES = (
    select(*MESSAGE_COLUMNS)
    .select_from(story_entries.join(messages).join(items))
    .join(circles, circles.c.id == messages.c.circle_id)
    .where(story_entries.c.story_id == bindparam("story"), story_entries.c.kind == bindparam("kind"))
    .where(or_(circles.c.id == bindparam("circle"), circles.c.person_id == bindparam("person")))
    .where(messages.c.text.is_not(None))
    .order_by(messages.c.id)
)


def add_entry(
    db: Connection,
    place: Place,
    kind: EntryKind,
    speaker: Speaker,
    text: str,
    at: datetime,
    consent: Consent = Consent.GIVEN,
) -> ItemId:
    message = append_message(db, place, NewMessage(speaker, text, at, (), consent=consent))
    add_rows(db, story_entries, {"message_id": message, "story_id": place.story, "kind": kind})
    return message


def read_entries(db: Connection, place: Place, kind: EntryKind) -> list[Message]:
    """Read the entries of a place's story that were made for the audience that it has now, oldest first."""
    wanted = {"story": place.story, "kind": kind, "circle": place.circle.id, "person": place.circle.person}
    return [message_from(row) for row in db.execute(_ENTRIES, wanted)] if place.story else []


def worded_entries(db: Connection, place: Place) -> list[Message]:
    """Read the entries that have any words, so that a topic can be forgotten in them too."""
    return [each for kind in EntryKind for each in read_entries(db, place, kind) if each.text]


def sign_edit(db: Connection, place: Place, writer: Speaker, now: datetime) -> Message:
    add_entry(db, place, EntryKind.EDIT, writer, "", now)
    return read_entries(db, place, EntryKind.EDIT)[-1]


def as_player(db: Connection, place: Place, person: PersonId, name: str) -> Speaker:
    """Say who a person is in a place: their player, if they have one there, and otherwise `name`."""
    theirs = [
        each.speaker for each in read_entries(db, place, EntryKind.PLAYER) if each.speaker.person == person
    ]
    return theirs[-1] if theirs else Speaker(name, person)
