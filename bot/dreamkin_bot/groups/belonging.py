"""Asks the platforms which groups a person belongs to now. Nothing else can say, after downtime."""

import asyncio
from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, bindparam, exists, select

from dreamkin_bot.platforms import Belonging, Platform
from dreamkin_memory.circles import confirm, leave
from dreamkin_memory.ids import CircleId, PersonId
from dreamkin_memory.people import Address, accounts_of, find_person
from dreamkin_memory.rooms import Room, read_rooms
from dreamkin_memory.store import Store
from dreamkin_memory.store.tables.audience import memberships, rooms

_PATIENCE_SECONDS = 2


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
        await store.write(_note, person, await look_up(store, platforms, person, theirs))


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


def part(db: Connection, account: Address, server: Address) -> None:
    if person := find_person(db, account):
        for circle in read_rooms(
            db, rooms.c.platform == server.platform, rooms.c.server == server.outside_id
        ):
            leave(db, circle, person.id)


def _note(db: Connection, person: PersonId, found: Mapping[CircleId, Belonging | None]) -> None:
    for circle, belonging in found.items():
        if belonging and not belonging.member:
            leave(db, circle, person)
        else:
            confirm(
                db, circle, person, sure=belonging is not None, joined=belonging.joined if belonging else None
            )
