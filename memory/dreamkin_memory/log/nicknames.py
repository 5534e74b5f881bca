"""Gives each speaker in a group a name that cannot be taken for another's."""

import unicodedata
from collections.abc import Collection
from itertools import count

from sqlalchemy import Connection, insert, select

from dreamkin_memory.base.types import PersonId
from dreamkin_memory.log.circles import Circle
from dreamkin_memory.log.people import tidy_name
from dreamkin_memory.store.rows import find_row
from dreamkin_memory.store.tables.audience import nicknames

# The Cyrillic and Greek letters, and the digits, that pass for Latin letters.
_LOOKALIKES = str.maketrans("авекмнорстухѕіјԝαβεικνορτυχ01i", "abekmhopctyxsljwabelkvoptuxoll")
_LINE_MARKS = str.maketrans(dict.fromkeys(':"“”<>', " "))


def nickname_key(name: str) -> str:
    """What names that look alike have in common."""
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))
    return letters.translate(_LOOKALIKES) or name


def plain_name(name: str) -> str:
    """A name without the marks by which it could pass for a line of talk."""
    return tidy_name(name.translate(_LINE_MARKS)) or "Someone"


def name_in_group(
    db: Connection, circle: Circle, person: PersonId, wanted: str, characters: Collection[str]
) -> str:
    """Give a person the name that they go by in a group.

    A name stays with the first in a server to use it. A second Sam is "Sam (2)".
    """
    reserved = {nickname_key(name) for name in (*characters, "you")}
    wanted = plain_name(wanted)
    for number in count(1):
        name = wanted if number == 1 else f"{wanted} ({number})"
        key = {"circle_id": circle.server, "likeness": nickname_key(name)}
        if key["likeness"] in reserved:
            continue
        holder = db.scalar(select(nicknames.c.person_id).filter_by(**key))
        if holder is None:
            db.execute(insert(nicknames).values(**key, person_id=person))
        if holder in (None, person):
            break
    return name


def person_called(db: Connection, circle: Circle, name: str) -> PersonId | None:
    """Find who goes by a name in a server or group."""
    row = find_row(db, nicknames, circle_id=circle.server, likeness=nickname_key(name))
    return row.person_id if row else None


def name_is_taken(
    db: Connection, circle: Circle, person: PersonId, wanted: str, others: Collection[str]
) -> bool:
    """Whether a name could pass for one of `others`, or for that of another person in a group."""
    row = find_row(db, nicknames, circle_id=circle.server, likeness=nickname_key(wanted))
    return bool(row and row.person_id != person) or nickname_key(wanted) in map(nickname_key, others)
