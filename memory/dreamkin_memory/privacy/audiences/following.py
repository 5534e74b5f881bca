"""Keeps each place in the circle that its viewing rules call for.

Memory follows a place by itself only to an audience that is no wider. Otherwise it is held where it was.
"""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from dreamkin_memory.base.types import CircleId
from dreamkin_memory.log.minds import ensure_mind
from dreamkin_memory.log.people import Address, find_person
from dreamkin_memory.log.places import (
    Place,
    change_place,
    characters_in,
    family_of,
    get_place,
    places_in_circles,
)
from dreamkin_memory.log.rooms import (
    Room,
    Sharing,
    circle_for,
    find_circle,
    lenders_to,
    room_of,
    set_rules,
    update_loans,
)
from dreamkin_memory.log.scenes import close_scenes_in
from dreamkin_memory.privacy.audiences.carrying import (
    carry_words,
    held_for,
    holds_words_of_others,
    merge_circles,
)
from dreamkin_memory.privacy.audiences.consents import carry_choices, carry_refusals
from dreamkin_memory.store.rows import find_row, get_row
from dreamkin_memory.store.tables.audience import memberships, places
from dreamkin_memory.work.backlog import drop_pending
from dreamkin_memory.work.outbox import withhold_unsent


def follow_room(db: Connection, place: Place, room: Room, parent: Place | None = None) -> bool:
    """Give a place the audience that it has now, and return whether that is a wider one.

    `parent` is given for a thread or topic that has its channel's viewing rules.
    """
    before = room_of(db, place.circle.id)
    its_own = before.address == place.address and room.sharing is Sharing.SHARED
    if its_own and before.sharing is Sharing.APART:
        room = room.kept_by(place.address, Sharing.APART)
    elif parent:
        if parent.circle == place.circle:
            return False
        room = replace(room_of(db, parent.circle.id), members=room.members, bots=room.bots)
    elif its_own and before.sharing is Sharing.UNJOINED and not _widens(db, place, before, room):
        room = room.kept_by(place.address, Sharing.UNJOINED)
    if room.same_as(before):
        return False
    widened, family = _widens(db, place, before, room), family_of(db, place)
    change_place(db, place.id, shut_out=None if widened else _shut_out_by(db, place, before, room))
    if _admits_more(before, room):  # what was written for the old audience is not sent to the new one
        for each in family:
            drop_pending(db, each.id)
            withhold_unsent(db, each.id)
    if widened:
        new = circle_for(db, room).id
        move_places(db, family, new)
        carry_refusals(db, place.circle.id, new)
        update_loans(db, room.server)
    else:
        _follow_with_memory(db, family, before, room)
    return widened


def move_places(db: Connection, moving: Sequence[Place], circle: CircleId) -> None:
    for place in moving:
        close_scenes_in(db, place.id)
        for character in characters_in(db, change_place(db, place.id, circle_id=circle)):
            ensure_mind(db, character, circle, place.story)


def _follow_with_memory(db: Connection, family: Sequence[Place], before: Room, room: Room) -> None:
    """Change a place's rules so that it recalls all of its own past that it did before."""
    old, ids = family[0].circle, [each.id for each in family]
    drew_on = {old.id, *lenders_to(db, old)}
    alone = all(each.id in ids or each.deleted for each in places_in_circles(db, [old.id]))
    would_expose = _admits_more(before, room) and holds_words_of_others(db, old.id, ids)
    if alone and room.is_server == before.is_server and not would_expose:
        twin = find_circle(db, room)
        set_rules(db, old.id, room)
        if twin:
            merge_circles(db, old.id, twin)
    else:
        move_places(db, family, circle_for(db, room).id)
        carry_choices(db, old.id, get_place(db, ids[0]).circle.id)
    update_loans(db, room.server)
    new = get_place(db, ids[0]).circle
    left_behind = held_for(db, [get_place(db, each) for each in ids])
    for circle in drew_on & {each.circle for each in left_behind}:
        carry_words(db, ids, circle, new.id)


def _admits_more(before: Room, room: Room) -> bool:
    return room.is_wider_than(replace(before, barred=before.barred - room.bots))


def _widens(db: Connection, place: Place, before: Room, room: Room) -> bool:
    """Whether a place admits anyone new. A member who was put out of it and is let back in is not new."""
    shut_out = _shut_out(db, place)
    readers = before.readers | {member for member, had_read in shut_out.items() if had_read}
    return _admits_more(replace(before, readers=readers, barred=before.barred.difference(shut_out)), room)


def _shut_out(db: Connection, place: Place) -> dict[str, bool]:
    return get_row(db, places, id=place.id).shut_out or {}


def _shut_out_by(db: Connection, place: Place, before: Room, room: Room) -> dict[str, bool]:
    """List who has been put out of a place after a change, and whether each is known to have read it."""

    def belonged(member: str) -> bool:
        person = find_person(db, Address(room.server.platform, member))
        return bool(person and find_row(db, memberships, person_id=person.id, circle_id=place.circle.id))

    back = (before.barred - room.barred) | (room.readers - before.readers)
    barred = (room.barred - before.barred) & room.members
    newly = {each: each in before.readers or belonged(each) for each in barred}
    newly |= {each: True for each in before.readers - room.readers if belonged(each)}
    return newly | {each: had_read for each, had_read in _shut_out(db, place).items() if each not in back}
