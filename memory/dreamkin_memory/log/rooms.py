"""Rooms: the parts of a platform that have an audience of their own, and the circles that follow them."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, insert, select, update

from dreamkin_memory.base.types import CircleId
from dreamkin_memory.log.circles import Circle, CircleKind, get_circle, new_circle
from dreamkin_memory.log.people import Address
from dreamkin_memory.store.tables.audience import rooms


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
