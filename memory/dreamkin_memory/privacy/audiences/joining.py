"""What an admin can do with circles: carry held memory over, join places, and set one apart."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from dreamkin_memory.base.types import CircleId, PersonId, PlaceId
from dreamkin_memory.gate import inner_gate
from dreamkin_memory.log.minds import minds_in_circle
from dreamkin_memory.log.places import Place, family_of, get_place, places_in_circles, read_places
from dreamkin_memory.log.records import Memory
from dreamkin_memory.log.rooms import (
    Room,
    Sharing,
    circle_for,
    find_circle,
    room_of,
    rooms_of_server,
    set_rules,
    update_loans,
)
from dreamkin_memory.privacy.audiences.carrying import (
    Held,
    carry_words,
    held_for,
    memories_resting_on,
    merge_circles,
)
from dreamkin_memory.privacy.audiences.following import move_places
from dreamkin_memory.store.rows import find_row
from dreamkin_memory.store.tables.audience import memberships, places


@dataclass(frozen=True)
class Carry:
    """All that carrying memory over would do for one circle."""

    held: Sequence[Held]
    twins: Sequence[Place]  # channels with the same viewing rules, whose memory was never joined

    def __bool__(self) -> bool:
        return bool(self.held or self.twins)

    @property
    def by_circle(self) -> Mapping[CircleId, Collection[PlaceId]]:
        found = defaultdict(list)
        for each in self.held:
            found[each.circle].append(each.place.id)
        return found


def plan_carry(db: Connection, place: Place) -> Carry:
    twins = _twins(db, place)
    there = places_in_circles(db, [place.circle.id, *(each.circle.id for each in twins)])
    return Carry(held_for(db, there), twins)


def carried_memories(
    db: Connection, place: Place, plan: Carry, reader: PersonId | None
) -> tuple[int, list[Memory]]:
    """Count the memories that would be carried, and read those of circles that a person has been part of.

    With no reader, all are read.
    """
    count, readable = 0, []
    for circle, said_in in plan.by_circle.items():
        known = reader is None or find_row(db, memberships, circle_id=circle, person_id=reader)
        for mind in minds_in_circle(db, circle):
            going = memories_resting_on(db, mind.id, said_in, place.circle.id)
            count += len(going)
            readable += [each for each in inner_gate(mind).memories(db) if each.id in going] if known else []
    return count, sorted(readable, key=lambda each: -each.significance)


def carry_over(db: Connection, place: Place, plan: Carry) -> None:
    room, circle = room_of(db, place.circle.id), place.circle.id
    for twin in dict.fromkeys(each.circle.id for each in plan.twins):
        circle = merge_circles(db, circle, twin)
        set_rules(db, circle, replace(room, sharing=Sharing.SHARED))
    update_loans(db, room.server)
    for old, said_in in plan.by_circle.items():
        carry_words(db, said_in, old, circle)


def set_apart(db: Connection, place: Place, room: Room) -> None:
    """Give a place a circle of its own, and take what was said there out of the one that it shared."""
    _move_with_words(db, place, room.kept_by(place.address, Sharing.APART))


def rejoin(db: Connection, place: Place, room: Room) -> None:
    """Have a place that was set apart share memory again, that of its time apart included."""
    parent = get_place(db, place.parent) if place.parent else None
    _move_with_words(db, place, room_of(db, parent.circle.id) if parent else room)


def _move_with_words(db: Connection, place: Place, room: Room) -> None:
    family, new = family_of(db, place), circle_for(db, room).id
    if new != place.circle.id:
        move_places(db, family, new)
        carry_words(db, [each.id for each in family], place.circle.id, new)
        update_loans(db, room.server)


def _twins(db: Connection, place: Place) -> list[Place]:
    """List the channels that have a place's viewing rules, and another circle for no reason but their age."""
    room = room_of(db, place.circle.id)
    if room.sharing not in (Sharing.SHARED, Sharing.UNJOINED) or room.is_server:
        return []
    shared = replace(room, sharing=Sharing.SHARED)
    circles = [
        circle
        for circle, each in rooms_of_server(db, room.server).items()
        if each.sharing is Sharing.UNJOINED and shared.same_as(replace(each, sharing=Sharing.SHARED))
    ]
    others = {*circles, find_circle(db, shared)} - {place.circle.id, None}
    channels = (places.c.parent_id.is_(None), places.c.server.is_not(None), ~places.c.deleted)
    return read_places(db, places.c.circle_id.in_(others), *channels)
