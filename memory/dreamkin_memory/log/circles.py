"""Circles, the audiences that are the unit of privacy, and who belongs to each."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection, delete, update

from dreamkin_memory.base.types import CircleId, PersonId
from dreamkin_memory.store.rows import add_row, add_rows, change_rows, find_row, find_rows, get_row
from dreamkin_memory.store.tables.audience import circles, memberships


class CircleKind(StrEnum):
    DM = "dm"
    GROUP = "group"  # a group chat, or the channels of a server that all its members can read
    RESTRICTED = "restricted"  # a part of a server; its parent is the server's open circle
    SHELF = "shelf"  # nobody talks here: it holds what its characters were given to know
    BOOKS = "books"  # a character's books, searched apart from its memories


@dataclass(frozen=True)
class Circle:
    id: CircleId
    kind: CircleKind
    person: PersonId | None = None
    parent: CircleId | None = None

    @property
    def server(self) -> CircleId:
        """The open circle of a server or group, which stands for the whole of it."""
        return self.parent or self.id


def get_circle(db: Connection, circle: CircleId) -> Circle:
    row = get_row(db, circles, id=circle)
    return Circle(row.id, CircleKind(row.kind), row.person_id, row.parent_id)


def new_circle(
    db: Connection, kind: CircleKind, *, person: PersonId | None = None, parent: CircleId | None = None
) -> Circle:
    circle = CircleId(add_row(db, circles, kind=kind, person_id=person, parent_id=parent))
    return Circle(circle, kind, person, parent)


def dm_circles(db: Connection, person: PersonId) -> list[CircleId]:
    """List a person's DM circles, oldest first. There are several only where used accounts were linked."""
    return [row.id for row in find_rows(db, circles, person_id=person)]


def dm_circle(db: Connection, person: PersonId) -> Circle:
    return get_circle(db, dm_circles(db, person)[0])


def circles_here(db: Connection, circle: Circle) -> list[CircleId]:
    """What a person means by "here": a group's circle, or all of their DMs."""
    return dm_circles(db, circle.person) if circle.person else [circle.id]


def join_circle(db: Connection, circle: CircleId, person: PersonId, at: datetime) -> None:
    """Note that a person belongs to a circle, and has since `at` or earlier."""
    key = {"circle_id": circle, "person_id": person}
    known = find_row(db, memberships, **key)
    if known is None:
        add_rows(db, memberships, key | {"since": at})
    elif at < known.since:
        change_rows(db, memberships, key, since=at)


def leave_circle(db: Connection, circle: CircleId, person: PersonId) -> None:
    """End a person's membership.

    If they come back, their membership counts from then: they did not hear what was said meanwhile.
    """
    db.execute(delete(memberships).filter_by(circle_id=circle, person_id=person))


def confirm_membership(
    db: Connection, circle: CircleId, person: PersonId, *, sure: bool, joined: datetime | None
) -> None:
    """Note what a platform says of a membership now. One that it cannot vouch for lends nothing."""
    theirs = update(memberships).filter_by(circle_id=circle, person_id=person)
    db.execute(theirs.values(confirmed=sure))
    if joined:  # they may have left and come back since they were last seen
        db.execute(theirs.where(memberships.c.since < joined).values(since=joined))
