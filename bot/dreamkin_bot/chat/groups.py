"""Keeps the log in step with a platform's groups: their permissions, their members, and what was missed.

Membership is asked for, not assumed: before a reply or command in a DM, a group that the platform cannot
vouch for in time lends nothing. Leaving and coming back is noticed from Discord's date of joining and
Telegram's service messages. A role that is lost and regained between two DMs is not.
"""

import asyncio
from collections.abc import Mapping
from datetime import datetime, timedelta, tzinfo

from dreamkin_bot.locales.catalogue import _, long_date, using_locale
from dreamkin_bot.locales.readers import locale_in
from dreamkin_bot.platforms.adapter import Belonging, Platform
from dreamkin_bot.platforms.events import Venue
from dreamkin_memory import (
    GRACE,
    Address,
    CircleId,
    Connection,
    PersonId,
    Place,
    Room,
    Store,
    accounts_of,
    change_place,
    circle_for,
    confirm_membership,
    family_of,
    find_place,
    follow_room,
    get_place,
    held_for,
    last_heard_at,
    leave_circle,
    live_places,
    new_place,
    place_settings,
    places_in_circles,
    post_notice,
    rooms_of_person,
    tidy_name,
    update_loans,
    withhold_place,
)

_PATIENCE_SECONDS = 2

_ACTIVE = timedelta(days=14)  # each place costs a request, so those long silent are left
_OVERLAP = timedelta(minutes=1)  # for clocks that differ; a message that is read twice is logged once


def sync_place(db: Connection, address: Address, venue: Venue) -> Place:
    """Find or make a place, with the name and the audience that it has now."""
    place = find_place(db, address)
    if place and venue.hidden:
        return place
    parent = sync_place(db, *venue.parent) if venue.parent else None
    follows = parent if venue.parent and venue.parent[1].room == venue.room else None
    if place is None:
        place = new_place(db, address, venue.name, follows.circle if follows else circle_for(db, venue.room))
        server = venue.room.server
        place = change_place(db, place.id, server=server.outside_id, parent_id=parent and parent.id)
        if not follows:
            update_loans(db, server)
        return place
    place = get_place(db, place.id) if parent else place  # it may just have moved with its channel
    widened = follow_room(db, place, venue.room, follows)
    if place.name != tidy_name(venue.name):
        change_place(db, place.id, name=tidy_name(venue.name))
    place = get_place(db, place.id)
    if widened:
        _tell_of_held_memory(db, place)
    return place


def _tell_of_held_memory(db: Connection, place: Place) -> None:
    spoken_in = (each.place for each in held_for(db, family_of(db, place)))
    if heard := next((each for each in spoken_in if place_settings(db, each).enabled), None):
        notice = _(
            "Who can read {place} has changed, so the characters will not recall here what was said before. "
            "Nothing is lost: an admin can carry it over with /admin circles carry.",
            place=place.name,
        )
        post_notice(db, heard.id, notice, {_("Preview carrying it over"): "admin circles carry"})


def note_deletion(
    db: Connection, address: Address, now: datetime, zone: tzinfo, language: str | None = None
) -> None:
    """Withhold what was said in a deleted place, and say so where the same people can read it.

    A private thread has no such place, so its channel is told, without its name.
    """
    place = find_place(db, address)
    if place is None or place.deleted or not withhold_place(db, place, now):
        return
    day = (now + GRACE).astimezone(zone)
    beside = [each for each in places_in_circles(db, [place.circle.id]) if place_settings(db, each).enabled]
    if told := max(beside, key=lambda each: (each.id == place.parent, each.parent is None), default=None):
        with using_locale(locale_in(db, language, told)):
            notice = _(
                "{place} was deleted, so the characters no longer recall what was said there. It will be "
                "erased on {date}, unless an admin keeps it with /admin circles.",
                place=place.name,
                date=long_date(day),
            )
        post_notice(db, told.id, notice)
    elif place.parent and place_settings(db, parent := get_place(db, place.parent)).enabled:
        with using_locale(locale_in(db, language, parent)):
            notice = _(
                "A thread here, with a memory of its own, was deleted. That will be erased on {date}, unless "
                "an admin who may read it keeps it with /admin circles.",
                date=long_date(day),
            )
        post_notice(db, parent.id, notice)


def sync_places(db: Connection, venues: Mapping[Address, Venue], language: str | None = None) -> None:
    for address, venue in venues.items():
        if place := find_place(db, address):
            with using_locale(locale_in(db, language, place)):
                sync_place(db, address, venue)


async def confirm_memberships(store: Store, platforms: Mapping[str, Platform], person: PersonId) -> None:
    """Ask the platforms which groups a person is still in. A DM draws on no group until this is done."""
    theirs = await store.read(rooms_of_person, person)
    if theirs:
        await store.write(_note_memberships, person, await ask_memberships(store, platforms, person, theirs))


async def ask_memberships(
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
