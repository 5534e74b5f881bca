"""Characters as the store knows them, and their minds: one for each circle that they are in."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, insert, select, update

from dreamkin_memory.ids import CharacterId, CircleId, ItemId, MindId
from dreamkin_memory.people import name_key, tidy_name
from dreamkin_memory.store import add_row
from dreamkin_memory.store.tables.audience import characters, minds
from dreamkin_memory.store.tables.search import changes


@dataclass(frozen=True)
class Mind:
    id: MindId
    character: CharacterId
    circle: CircleId
    name: str  # the character's


def find_character(db: Connection, name: str) -> CharacterId | None:
    found: CharacterId | None = db.scalar(select(characters.c.id).filter_by(key=name_key(name)))
    return found


def character_names(db: Connection) -> list[str]:
    return list(db.scalars(select(characters.c.name).order_by(characters.c.key)))


def enrol(db: Connection, name: str) -> CharacterId:
    """The character of that name, new if there is none."""
    known = find_character(db, name)
    return known or CharacterId(add_row(db, characters, key=name_key(name), name=tidy_name(name)))


def read_minds(db: Connection, *conditions: ColumnElement[bool]) -> list[Mind]:
    query = select(minds, characters.c.name).join(characters).where(*conditions).order_by(minds.c.id)
    return [Mind(row.id, row.character_id, row.circle_id, row.name) for row in db.execute(query)]


def get_mind(db: Connection, mind: MindId) -> Mind:
    return read_minds(db, minds.c.id == mind)[0]


def find_mind(db: Connection, character: CharacterId, circle: CircleId) -> Mind | None:
    found = read_minds(db, minds.c.character_id == character, minds.c.circle_id == circle)
    return found[0] if found else None


def wake(db: Connection, character: CharacterId, circle: CircleId) -> Mind:
    """The character's mind in a circle, new if it has never been there."""
    known = find_mind(db, character, circle)
    return known or get_mind(db, MindId(add_row(db, minds, character_id=character, circle_id=circle)))


def note_changes(db: Connection, mind: MindId, changed: Iterable[ItemId]) -> None:
    """Record that items were added to a mind, altered or taken from it, for its index to catch up with.

    Versions count per mind, and the update locks its row, so they become visible in order.
    """
    if rows := [{"mind_id": mind, "item_id": item} for item in changed]:
        bump = update(minds).where(minds.c.id == mind).values(version=minds.c.version + 1)
        version = db.execute(bump.returning(minds.c.version)).scalar_one()
        db.execute(insert(changes).values(version=version), rows)
