"""Rooms: the parts of a platform that have an audience of their own, and the circles that follow them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, select, update

from dreamkin_memory.base.types import CircleId, PersonId
from dreamkin_memory.log.circles import Circle, CircleKind, get_circle, leave_circle, new_circle
from dreamkin_memory.log.people import Address, find_person
from dreamkin_memory.log.places import find_place
from dreamkin_memory.log.server_sheets import move_sheets
from dreamkin_memory.store.rows import AnyRow, add_rows, change_rows, find_rows, get_row
from dreamkin_memory.store.tables.audience import admissions, loans, memberships, places, rooms, servers
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.operations import deliveries, partial_messages

PUBLIC = "public"  # among the readers of a group that anyone may open
MINORS = "minors"  # among those barred from an age-restricted channel


class Sharing(StrEnum):
    SHARED = "shared"  # by all the channels of its server that have its rules
    OWN = "own"  # a private thread or an age-restricted channel, which never shares
    APART = "apart"  # by an admin's choice
    UNJOINED = "unjoined"  # it is older than sharing, and no admin has joined it yet


@dataclass(frozen=True)
class Room:
    """Who can read a group, a channel or a private thread.

    Its audience is given as the platform's grants, not as a list of people: someone who joins a group or is
    given a role enters the same audience, and one that admits a further role is a wider one. A server's id
    among the readers stands for all of its members.
    """

    address: Address
    server: Address
    readers: frozenset[str] = frozenset()
    barred: frozenset[str] = frozenset()
    sharing: Sharing = Sharing.SHARED
    members: frozenset[str] = frozenset()  # which of the grants are to one person; not stored
    bots: frozenset[str] = frozenset()  # whose grants were left out; not stored

    @property
    def is_server(self) -> bool:
        """Whether it is a whole group, or the part of a server that all its members can read."""
        return self.address == self.server

    @property
    def _readers(self) -> frozenset[str]:
        return self.readers | {self.server.outside_id} if self.is_server else self.readers

    def is_wider_than(self, other: "Room") -> bool:
        """Whether it may have a reader whom the other has not."""
        added = self._readers - other._readers
        # A grant to a role outranks a bar on another role, but never a bar on a person.
        open_to_all = other.server.outside_id in other._readers and other.barred <= self.members | {MINORS}
        if open_to_all and not self.is_server:
            added &= {PUBLIC}
        return bool(added) or not self.barred >= other.barred

    def same_as(self, other: "Room") -> bool:
        """Whether the two belong in one circle."""
        mine, theirs = ((each.readers, each.barred, each.sharing, each.is_server) for each in (self, other))
        return mine == theirs and (self.sharing is Sharing.SHARED or self.address == other.address)

    def kept_by(self, place: Address, sharing: Sharing) -> "Room":
        """Give the same audience as a room that one place has to itself."""
        return replace(self, address=place, readers=self._readers, sharing=sharing)


def read_rooms(db: Connection, *conditions: ColumnElement[bool]) -> dict[CircleId, Room]:
    return {row.circle_id: _room_from(row) for row in db.execute(select(rooms).where(*conditions))}


def room_of(db: Connection, circle: CircleId) -> Room:
    return _room_from(get_row(db, rooms, circle_id=circle))


def rooms_of_server(db: Connection, server: Address) -> dict[CircleId, Room]:
    rows = find_rows(db, rooms, platform=server.platform, server=server.outside_id)
    return {row.circle_id: _room_from(row) for row in rows}


def _room_from(row: AnyRow) -> Room:
    return Room(
        Address(row.platform, row.outside_id),
        Address(row.platform, row.server),
        frozenset(row.readers),
        frozenset(row.barred),
        Sharing(row.sharing),
    )


def find_circle(db: Connection, room: Room) -> CircleId | None:
    same = (circle for circle, each in rooms_of_server(db, room.server).items() if each.same_as(room))
    return max(same, default=None)


def circle_for(db: Connection, room: Room) -> Circle:
    """Find the circle that has a room's rules, or make one."""
    if known := find_circle(db, room):
        return get_circle(db, known)
    if room.is_server:
        circle = new_circle(db, CircleKind.GROUP)
    else:
        whole = circle_for(db, Room(room.server, room.server, room.readers & {PUBLIC}))
        circle = new_circle(db, CircleKind.RESTRICTED, parent=whole.id)
    add_rows(db, rooms, {"circle_id": circle.id, **_columns(room)})
    return circle


def set_rules(db: Connection, circle: CircleId, room: Room) -> None:
    change_rows(db, rooms, {"circle_id": circle}, **_columns(room))


def _columns(room: Room) -> dict[str, object]:
    return {
        "platform": room.address.platform,
        "outside_id": room.address.outside_id,
        "server": room.server.outside_id,
        "readers": sorted(room.readers),
        "barred": sorted(room.barred),
        "sharing": room.sharing,
    }


def update_loans(db: Connection, server: Address) -> None:
    """Work out again which of a server's circles may draw on which.

    One draws on each shared circle that its whole audience is in, and a private thread on what its channel
    does. A private thread has no rules of its own to compare.
    """
    known = rooms_of_server(db, server)
    lent = {
        circle: {
            lender
            for lender, wider in known.items()
            if lender != circle and wider.sharing is Sharing.SHARED and not wider.is_server
            if room.readers and not room.is_wider_than(wider)
        }
        for circle, room in known.items()
    }
    private = [circle for circle, room in known.items() if room.sharing is Sharing.OWN and not room.readers]
    channel = places.alias()
    threads = select(places.c.circle_id, channel.c.circle_id).join(
        channel, channel.c.id == places.c.parent_id
    )
    for thread, its_channel in db.execute(threads.where(places.c.circle_id.in_(private))):
        if thread != its_channel:
            lent[thread] = {its_channel, *lent[its_channel]}
    db.execute(delete(loans).where(loans.c.circle_id.in_(known)))
    add_rows(
        db, loans, *({"circle_id": circle, "lender_id": each} for circle in lent for each in lent[circle])
    )


def lenders_to(db: Connection, circle: Circle) -> set[CircleId]:
    """List the other circles that a group's circle draws on."""
    lent = {row.lender_id for row in find_rows(db, loans, circle_id=circle.id)}
    return lent | {circle.parent} if circle.parent else lent


def in_any_room(person: ColumnElement[int]) -> ColumnElement[bool]:
    """Whether a person has a membership that only a platform can vouch for."""
    return exists().where(memberships.c.person_id == person, memberships.c.circle_id == rooms.c.circle_id)


_IN_ANY_ROOM = select(in_any_room(bindparam("person")))


def needs_vouching(db: Connection, person: PersonId | None) -> bool:
    return person is not None and bool(db.scalar(_IN_ANY_ROOM, {"person": person}))


def leave_server(db: Connection, account: Address, server: Address) -> None:
    if person := find_person(db, account):
        for circle in rooms_of_server(db, server):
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
    db.execute(delete(servers).filter_by(address=str(new)))
    db.execute(update(servers).filter_by(address=str(old)).values(address=str(new)))
    move_sheets(db, str(old), str(new))
    # Message ids start again in the new group, and must not be taken for repeats of the old ones.
    moved = select(places.c.id).filter_by(platform=new.platform, outside_id=new.outside_id).scalar_subquery()
    for table in (messages, deliveries, partial_messages):
        earlier = (table.c.place_id == moved, table.c.outside_id.is_not(None))
        db.execute(update(table).where(*earlier).values(outside_id=f"{old.outside_id}/" + table.c.outside_id))


def rooms_of_circles(db: Connection, wanted: Iterable[CircleId]) -> dict[CircleId, Room]:
    return read_rooms(db, rooms.c.circle_id.in_(list(wanted)))


def rooms_of_person(db: Connection, person: PersonId) -> dict[CircleId, Room]:
    return read_rooms(db, rooms.c.circle_id.in_(select(memberships.c.circle_id).filter_by(person_id=person)))
