"""Keeps each place of a server or group in the circle that its permissions call for."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, select, update

from dreamkin_bot.platforms import Venue
from dreamkin_bot.work import backlog, outbox
from dreamkin_memory.circles import Circle
from dreamkin_memory.people import Address, tidy_name
from dreamkin_memory.places import Place, change_place, find_place, new_place, read_places
from dreamkin_memory.rooms import circle_for, read_rooms
from dreamkin_memory.scenes import close_scenes
from dreamkin_memory.store.rows import get_row
from dreamkin_memory.store.tables.audience import admissions, places, rooms
from dreamkin_memory.store.tables.log import messages, scenes
from dreamkin_memory.store.tables.work import deliveries


@dataclass(frozen=True)
class Manners:
    """What admins have set for a place, or for its parent."""

    enabled: bool | None
    enabled_at: datetime | None
    quiet_until: datetime | None
    join_in: float | None

    def is_quiet(self, now: datetime) -> bool:
        return self.quiet_until is not None and now < self.quiet_until


def manners_of(db: Connection, place: Place) -> Manners:
    rows = [get_row(db, places, id=each) for each in (place.id, place.parent) if each]

    def setting(name: str) -> Any:  # noqa: ANN401
        return next((value for row in rows if (value := getattr(row, name)) is not None), None)

    return Manners(*(setting(field.name) for field in fields(Manners)))


def settle(db: Connection, address: Address, venue: Venue) -> Place:
    """The place as it now is. With a new audience it starts afresh, and owes nothing from before."""
    circle = circle_for(db, venue.room)
    place = find_place(db, address)
    if place is None:
        parent = settle(db, *venue.parent).id if venue.parent else None
        place = new_place(db, address, venue.name, circle)
        return change_place(db, place.id, server=venue.room.server.outside_id, parent_id=parent)
    if place.circle != circle:
        before = read_rooms(db, rooms.c.circle_id == place.circle.id)[place.circle.id]
        widened = before.address == venue.room.address  # for all its topics, not only for this one
        for each in read_places(db, places.c.circle_id == place.circle.id) if widened else [place]:
            _move(db, each, circle)
    elif place.name == tidy_name(venue.name):
        return place
    return change_place(db, place.id, name=tidy_name(venue.name))


def _move(db: Connection, place: Place, circle: Circle) -> None:
    close_scenes(db, scenes.c.place_id == place.id)
    backlog.drop(db, place.id)
    outbox.withhold(db, place.id)
    change_place(db, place.id, circle_id=circle.id)


def survey(db: Connection, venues: Mapping[Address, Venue]) -> None:
    for address, venue in venues.items():
        if find_place(db, address):
            settle(db, address, venue)


def relocate(db: Connection, old: Address, new: Address) -> None:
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
