"""Characters as the store knows them, and their minds: one for each circle and story."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, bindparam, select, update

from dreamkin_memory.base.types import REAL_LIFE, CharacterId, CircleId, ItemId, MindId, StoryId
from dreamkin_memory.log.people import name_key, tidy_name
from dreamkin_memory.store.rows import AnyRow, add_row, add_rows
from dreamkin_memory.store.tables.audience import characters, minds
from dreamkin_memory.store.tables.knowledge import changes

DELETED = " deleted "  # opens the key of a character that is gone. No name has a key with a space in front
NOT_DELETED = ~characters.c.key.startswith(DELETED)
MINDS = select(minds, characters.c.name).join_from(minds, characters)
_BY_ID = MINDS.where(minds.c.id == bindparam("mind"))
_IN_CIRCLE = MINDS.where(
    minds.c.character_id == bindparam("character"),
    minds.c.circle_id == bindparam("circle"),
    minds.c.story_id == bindparam("story"),
)
_NEXT_VERSION = (
    update(minds)
    .where(minds.c.id == bindparam("mind"))
    .values(version=minds.c.version + 1)
    .returning(minds.c.version)
)


@dataclass(frozen=True)
class Mind:
    id: MindId
    character: CharacterId
    circle: CircleId
    name: str  # the character's
    story: StoryId = REAL_LIFE


def find_character(db: Connection, name: str) -> CharacterId | None:
    found: CharacterId | None = db.scalar(select(characters.c.id).filter_by(key=name_key(name)))
    return found


def character_names(db: Connection) -> list[str]:
    return list(db.scalars(select(characters.c.name).where(NOT_DELETED).order_by(characters.c.key)))


def ensure_character(db: Connection, name: str) -> CharacterId:
    """The character of that name, new if there is none."""
    known = find_character(db, name)
    return known or CharacterId(add_row(db, characters, key=name_key(name), name=tidy_name(name)))


def rename_character(db: Connection, character: CharacterId, name: str) -> None:
    """Give a character a name that no other has. Its minds stay, and its old lines keep the old name."""
    db.execute(update(characters).filter_by(id=character).values(key=name_key(name), name=tidy_name(name)))


def mind_from(row: AnyRow) -> Mind:
    return Mind(row.id, row.character_id, row.circle_id, row.name, row.story_id)


def read_minds(db: Connection, *conditions: ColumnElement[bool]) -> list[Mind]:
    return [mind_from(row) for row in db.execute(MINDS.where(*conditions).order_by(minds.c.id))]


def get_mind(db: Connection, mind: MindId) -> Mind:
    return mind_from(db.execute(_BY_ID, {"mind": mind}).one())


def find_mind(
    db: Connection, character: CharacterId, circle: CircleId, story: StoryId = REAL_LIFE
) -> Mind | None:
    row = db.execute(_IN_CIRCLE, {"character": character, "circle": circle, "story": story}).first()
    return None if row is None else mind_from(row)


def ensure_mind(db: Connection, character: CharacterId, circle: CircleId, story: StoryId = REAL_LIFE) -> Mind:
    """The character's mind in a circle, new if it has never been there."""
    known = find_mind(db, character, circle, story)
    return known or get_mind(
        db, MindId(add_row(db, minds, character_id=character, circle_id=circle, story_id=story))
    )


def note_changes(db: Connection, mind: MindId, changed: Iterable[ItemId]) -> None:
    """Record that items were added to a mind, altered or taken from it, for its index to catch up with.

    Versions count per mind, and the update locks its row, so they become visible in order.
    """
    if items := list(changed):
        version = db.execute(_NEXT_VERSION, {"mind": mind}).scalar_one()
        add_rows(db, changes, *({"mind_id": mind, "item_id": item, "version": version} for item in items))


def minds_in_circle(db: Connection, circle: CircleId) -> list[Mind]:
    """List every mind that has ever been in a circle, those of its stories included."""
    return read_minds(db, minds.c.circle_id == circle)


def minds_among(db: Connection, wanted: Iterable[int]) -> list[Mind]:
    return read_minds(db, minds.c.id.in_(list(wanted)))


def has_witnessed(db: Connection, mind: Mind) -> bool:
    """Whether a mind has ever held anything, even if that has since been erased or has expired."""
    return bool(db.execute(_BY_ID, {"mind": mind.id}).one().version)
