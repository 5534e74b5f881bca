"""Keeps the log in step with a platform's groups: their permissions, their members, and what was missed."""

import asyncio
from collections.abc import Mapping
from datetime import datetime, timedelta

from dreamkin_bot.platforms.adapter import Belonging, Platform
from dreamkin_bot.platforms.events import Venue
from dreamkin_memory import (
    Address,
    Circle,
    CircleId,
    Connection,
    PersonId,
    Place,
    Room,
    Store,
    accounts_of,
    change_place,
    circle_for,
    close_scenes_in,
    confirm_membership,
    drop_pending,
    find_place,
    last_heard_at,
    leave_circle,
    live_places,
    new_place,
    place_settings,
    places_in_circles,
    rooms_of_circles,
    rooms_of_person,
    tidy_name,
    withhold_unsent,
)

_PATIENCE_SECONDS = 2

_ACTIVE = timedelta(days=14)  # each place costs a request, so those long silent are left
_OVERLAP = timedelta(minutes=1)  # for clocks that differ; a message that is read twice is logged once


def sync_place(db: Connection, address: Address, venue: Venue) -> Place:
    """The place as it now is. With a new audience it starts afresh, and owes nothing from before."""
    circle = circle_for(db, venue.room)
    place = find_place(db, address)
    if place is None:
        parent = sync_place(db, *venue.parent).id if venue.parent else None
        place = new_place(db, address, venue.name, circle)
        return change_place(db, place.id, server=venue.room.server.outside_id, parent_id=parent)
    if place.circle != circle:
        before = rooms_of_circles(db, [place.circle.id])[place.circle.id]
        widened = before.address == venue.room.address  # for all its topics, not only for this one
        for each in places_in_circles(db, [place.circle.id]) if widened else [place]:
            _move(db, each, circle)
    elif place.name == tidy_name(venue.name):
        return place
    return change_place(db, place.id, name=tidy_name(venue.name))


def _move(db: Connection, place: Place, circle: Circle) -> None:
    close_scenes_in(db, place.id)
    drop_pending(db, place.id)
    withhold_unsent(db, place.id)
    change_place(db, place.id, circle_id=circle.id)


def sync_places(db: Connection, venues: Mapping[Address, Venue]) -> None:
    for address, venue in venues.items():
        if find_place(db, address):
            sync_place(db, address, venue)


async def confirm_memberships(store: Store, platforms: Mapping[str, Platform], person: PersonId) -> None:
    """Call this before a DM draws on any group."""
    theirs = await store.read(rooms_of_person, person)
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


def _note_memberships(db: Connection, person: PersonId, found: Mapping[CircleId, Belonging | None]) -> None:
    for circle, belonging in found.items():
        if belonging and not belonging.member:
            leave_circle(db, circle, person)
        else:
            confirm_membership(
                db, circle, person, sure=belonging is not None, joined=belonging.joined if belonging else None
            )


def catch_up_points(db: Connection, platform: str, now: datetime) -> dict[Address, datetime]:
    """Say from when each of a platform's places should be read after downtime.

    From the last message that was heard, but never from before the place was switched on.
    """
    found = {}
    for place in live_places(db, platform):
        configured = place_settings(db, place)
        last = last_heard_at(db, place.id)
        since = max(filter(None, (last and last - _OVERLAP, configured.enabled_at)), default=None)
        if since and since > now - _ACTIVE and (configured.enabled or place.circle.person):
            found[place.address] = since
    return found
