"""Places, each one conversation, and the cast of characters present in each."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from dreamkin_memory.circles import Circle, get_circle
from dreamkin_memory.ids import CharacterId, PlaceId
from dreamkin_memory.minds import Mind, read_minds, wake
from dreamkin_memory.people import Address, tidy_name
from dreamkin_memory.store import add_row
from dreamkin_memory.store.tables.audience import casts, minds, places

IMPORTED = "import"  # the platform of the places that hold imported history


@dataclass(frozen=True)
class Place:
    id: PlaceId
    address: Address
    name: str
    circle: Circle
    parent: PlaceId | None = None  # the channel, forum or group of a thread or topic
    fresh_after: int = 0  # messages up to this one are out of view
    care: str | None = None  # how much is taken over a reply, if an admin has said


def read_places(db: Connection, *conditions: ColumnElement[bool]) -> list[Place]:
    rows = db.execute(select(places).where(*conditions).order_by(places.c.id)).all()
    return [
        Place(
            row.id,
            Address(row.platform, row.outside_id),
            row.name,
            get_circle(db, row.circle_id),
            row.parent_id,
            row.fresh_after,
            row.care,
        )
        for row in rows
    ]


def get_place(db: Connection, place: PlaceId) -> Place:
    return read_places(db, places.c.id == place)[0]


def find_place(db: Connection, address: Address) -> Place | None:
    found = read_places(db, places.c.platform == address.platform, places.c.outside_id == address.outside_id)
    return found[0] if found else None


def new_place(db: Connection, address: Address, name: str, circle: Circle) -> Place:
    name = tidy_name(name)
    place = add_row(
        db, places, platform=address.platform, outside_id=address.outside_id, name=name, circle_id=circle.id
    )
    return Place(PlaceId(place), address, name, circle)


def change_place(db: Connection, place: PlaceId, **columns: object) -> Place:
    db.execute(update(places).filter_by(id=place).values(**columns))
    return get_place(db, place)


def history_address(place: Place) -> Address:
    """Imported history has a place of its own, so that it never lands in the middle of a conversation."""
    return Address(IMPORTED, f"circle-{place.circle.id}" if place.circle.person else f"place-{place.id}")


def characters_in(db: Connection, place: Place) -> list[CharacterId]:
    """A thread with no cast of its own has its parent's."""
    named = select(casts.c.character_id).order_by(casts.c.position)
    own = list(db.scalars(named.filter_by(place_id=place.id)))
    return own or list(db.scalars(named.filter_by(place_id=place.parent)) if place.parent else ())


def cast_of(db: Connection, place: Place) -> list[Mind]:
    """The minds present in a place, in the order in which they were named."""
    cast = characters_in(db, place)
    present = read_minds(db, minds.c.circle_id == place.circle.id, minds.c.character_id.in_(cast))
    return sorted(present, key=lambda mind: cast.index(mind.character))


def set_cast(db: Connection, place: Place, cast: Sequence[CharacterId]) -> list[Mind]:
    db.execute(delete(casts).filter_by(place_id=place.id))
    present = []
    for position, character in enumerate(dict.fromkeys(cast)):
        db.execute(insert(casts).values(place_id=place.id, character_id=character, position=position))
        present.append(wake(db, character, place.circle.id))
    return present
