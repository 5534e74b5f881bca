"""Rooms: the parts of a platform that have an audience of their own, and the circles that follow them."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, insert, select, update

from dreamkin_memory.base.types import CircleId, PersonId
from dreamkin_memory.log.circles import Circle, CircleKind, get_circle, leave_circle, new_circle
from dreamkin_memory.log.people import Address, find_person
from dreamkin_memory.log.places import find_place
from dreamkin_memory.store.tables.audience import admissions, memberships, places, rooms
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.operations import deliveries


@dataclass(frozen=True)
class Room:
    """A group, the open part of a server, or a restricted channel or private thread within one.

    Its audience is given as the platform's grants, not as a list of people: someone who joins a group or is
    given a role enters the same audience, and one that admits a further role is a wider one.
    """

    address: Address
    server: Address
    readers: frozenset[str] = frozenset()
    barred: frozenset[str] = frozenset()

    def is_wider_than(self, other: "Room") -> bool:
        return not (self.readers <= other.readers and self.barred >= other.barred)


def read_rooms(db: Connection, *conditions: ColumnElement[bool]) -> dict[CircleId, Room]:
    return {
        row.circle_id: Room(
            Address(row.platform, row.outside_id),
            Address(row.platform, row.server),
            frozenset(row.readers),
            frozenset(row.barred),
        )
        for row in db.execute(select(rooms).where(*conditions))
    }


def circle_for(db: Connection, room: Room) -> Circle:
    """The circle of a room as it is now: a new one if its audience has widened."""
    grants = {"readers": sorted(room.readers), "barred": sorted(room.barred)}
    here = (rooms.c.platform == room.address.platform, rooms.c.outside_id == room.address.outside_id)
    if known := read_rooms(db, *here):
        latest = max(known)
        if not room.is_wider_than(known[latest]):
            if room != known[latest]:
                db.execute(update(rooms).filter_by(circle_id=latest).values(**grants))
            return get_circle(db, latest)
    if room.address == room.server:
        circle = new_circle(db, CircleKind.GROUP)
    else:
        circle = new_circle(
            db, CircleKind.RESTRICTED, parent=circle_for(db, Room(room.server, room.server)).id
        )
    db.execute(
        insert(rooms).values(
            circle_id=circle.id,
            platform=room.address.platform,
            outside_id=room.address.outside_id,
            server=room.server.outside_id,
            **grants,
        )
    )
    return circle


def in_any_room(person: ColumnElement[int]) -> ColumnElement[bool]:
    """Whether a person has a membership that only a platform can vouch for."""
    return exists().where(memberships.c.person_id == person, memberships.c.circle_id == rooms.c.circle_id)


_IN_ANY_ROOM = select(in_any_room(bindparam("person")))


def needs_vouching(db: Connection, person: PersonId | None) -> bool:
    return person is not None and bool(db.scalar(_IN_ANY_ROOM, {"person": person}))


def leave_server(db: Connection, account: Address, server: Address) -> None:
    if person := find_person(db, account):
        for circle in read_rooms(
            db, rooms.c.platform == server.platform, rooms.c.server == server.outside_id
        ):
            leave_circle(db, circle, person.id)


def relocate_group(db: Connection, old: Address, new: Address) -> None:
    """The same people under a new id keep their circle. Both ids announce the move, so it may be done."""
    if find_place(db, old) is None or find_place(db, new):
        return
    for table in (places, rooms):
        here = update(table).filter_by(platform=old.platform)
        db.execute(here.filter_by(outside_id=old.outside_id).values(outside_id=new.outside_id))
        db.execute(here.filter_by(server=old.outside_id).values(server=new.outside_id))
    db.execute(delete(admissions).filter_by(server=str(new)))
    db.execute(update(admissions).filter_by(server=str(old)).values(server=str(new)))
    # Message ids start again in the new group, and must not be taken for repeats of the old ones.
    moved = select(places.c.id).filter_by(platform=new.platform, outside_id=new.outside_id).scalar_subquery()
    for table in (messages, deliveries):
        earlier = (table.c.place_id == moved, table.c.outside_id.is_not(None))
        db.execute(update(table).where(*earlier).values(outside_id=f"{old.outside_id}/" + table.c.outside_id))


def rooms_of_circles(db: Connection, wanted: Iterable[CircleId]) -> dict[CircleId, Room]:
    return read_rooms(db, rooms.c.circle_id.in_(list(wanted)))


def rooms_of_person(db: Connection, person: PersonId) -> dict[CircleId, Room]:
    return read_rooms(db, rooms.c.circle_id.in_(select(memberships.c.circle_id).filter_by(person_id=person)))
