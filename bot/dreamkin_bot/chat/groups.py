"""Keeps each place of a server or group in the circle that its permissions call for."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, func, select, update

from dreamkin_bot.platforms.adapter import Belonging, Platform
from dreamkin_bot.platforms.events import Venue
from dreamkin_memory.base.types import CircleId, PersonId
from dreamkin_memory.log.circles import Circle, confirm_membership, leave_circle
from dreamkin_memory.log.people import Address, accounts_of, find_person, tidy_name
from dreamkin_memory.log.places import Place, change_place, find_place, new_place, read_places
from dreamkin_memory.log.rooms import Room, circle_for, read_rooms
from dreamkin_memory.log.scenes import close_scenes
from dreamkin_memory.store.rows import get_row
from dreamkin_memory.store.tables.audience import admissions, memberships, places, rooms
from dreamkin_memory.store.tables.conversations import messages, scenes
from dreamkin_memory.store.tables.operations import deliveries
from dreamkin_memory.store.transactions import Store
from dreamkin_memory.work.backlog import drop_pending
from dreamkin_memory.work.outbox import withhold_unsent

_PATIENCE_SECONDS = 2

_ACTIVE = timedelta(days=14)  # each place costs a request, so those long silent are left
_OVERLAP = timedelta(minutes=1)  # for clocks that differ; a message that is read twice is logged once


@dataclass(frozen=True)
class PlaceSettings:
    """What admins have set for a place, or for its parent."""

    enabled: bool | None
    enabled_at: datetime | None
    quiet_until: datetime | None
    join_in: float | None

    def is_quiet(self, now: datetime) -> bool:
        return self.quiet_until is not None and now < self.quiet_until


def place_settings(db: Connection, place: Place) -> PlaceSettings:
    rows = [get_row(db, places, id=each) for each in (place.id, place.parent) if each]

    def setting(name: str) -> Any:  # noqa: ANN401
        return next((value for row in rows if (value := getattr(row, name)) is not None), None)

    return PlaceSettings(*(setting(field.name) for field in fields(PlaceSettings)))


def sync_place(db: Connection, address: Address, venue: Venue) -> Place:
    """The place as it now is. With a new audience it starts afresh, and owes nothing from before."""
    circle = circle_for(db, venue.room)
    place = find_place(db, address)
    if place is None:
        parent = sync_place(db, *venue.parent).id if venue.parent else None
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
    drop_pending(db, place.id)
    withhold_unsent(db, place.id)
    change_place(db, place.id, circle_id=circle.id)


def sync_places(db: Connection, venues: Mapping[Address, Venue]) -> None:
    for address, venue in venues.items():
        if find_place(db, address):
            sync_place(db, address, venue)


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


def in_any_room(person: ColumnElement[int]) -> ColumnElement[bool]:
    """Whether a person has a membership that only a platform can vouch for."""
    return exists().where(memberships.c.person_id == person, memberships.c.circle_id == rooms.c.circle_id)


_IN_ANY_ROOM = select(in_any_room(bindparam("person")))


def needs_vouching(db: Connection, person: PersonId | None) -> bool:
    return person is not None and bool(db.scalar(_IN_ANY_ROOM, {"person": person}))


async def confirm_memberships(store: Store, platforms: Mapping[str, Platform], person: PersonId) -> None:
    """Call this before a DM draws on any group."""
    joined = select(memberships.c.circle_id).filter_by(person_id=person)
    theirs = await store.read(read_rooms, rooms.c.circle_id.in_(joined))
    if theirs:
        await store.write(_note_memberships, person, await look_up(store, platforms, person, theirs))


async def look_up(
    store: Store, platforms: Mapping[str, Platform], person: PersonId, wanted: Mapping[CircleId, Room]
) -> dict[CircleId, Belonging | None]:
    own = await store.read(accounts_of, person)

    async def ask(room: Room) -> Belonging | None:
        platform = platforms.get(room.server.platform)
        if platform is None:
            return None
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                said = [
                    await platform.belonging(each, room) for each in own if each.platform == platform.name
                ]
        except TimeoutError:
            return None
        member = next((each for each in said if each and each.member), None)
        return member or (None if None in said else Belonging(member=False))

    return dict(zip(wanted, await asyncio.gather(*map(ask, wanted.values())), strict=True))


def leave_server(db: Connection, account: Address, server: Address) -> None:
    if person := find_person(db, account):
        for circle in read_rooms(
            db, rooms.c.platform == server.platform, rooms.c.server == server.outside_id
        ):
            leave_circle(db, circle, person.id)


def _note_memberships(db: Connection, person: PersonId, found: Mapping[CircleId, Belonging | None]) -> None:
    for circle, belonging in found.items():
        if belonging and not belonging.member:
            leave_circle(db, circle, person)
        else:
            confirm_membership(
                db, circle, person, sure=belonging is not None, joined=belonging.joined if belonging else None
            )


def catch_up_points(db: Connection, platform: str, now: datetime) -> dict[Address, datetime]:
    """From the last message that was heard, but never from before the place was switched on."""
    heard = select(func.max(messages.c.said_at)).where(messages.c.outside_id.is_not(None))
    found = {}
    for place in read_places(db, places.c.platform == platform):
        configured = place_settings(db, place)
        last = db.scalar(heard.where(messages.c.place_id == place.id))
        since = max(filter(None, (last and last - _OVERLAP, configured.enabled_at)), default=None)
        if since and since > now - _ACTIVE and (configured.enabled or place.circle.person):
            found[place.address] = since
    return found
