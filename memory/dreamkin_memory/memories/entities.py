"""Ties a memory to the people, places and things that it names."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection, bindparam, insert, select, update

from dreamkin_memory.base.types import ItemId, MindId
from dreamkin_memory.language.words import words
from dreamkin_memory.log.people import name_key, tidy_name
from dreamkin_memory.store.rows import add_row
from dreamkin_memory.store.tables.knowledge import entities, mentions, relations

_NAMES_OF_ITS_THINGS = (
    select(*mentions.c["entity_id", "name"])
    .where(
        mentions.c.entity_id.in_(
            select(mentions.c.entity_id).filter_by(memory_id=bindparam("memory")).correlate(None)
        )
    )
    .distinct()
)


class ThingKind(StrEnum):
    PERSON = "person"
    PLACE = "place"
    THING = "thing"
    EVENT = "event"
    IDEA = "idea"


@dataclass(frozen=True)
class Thing:
    name: str
    kind: ThingKind = ThingKind.THING
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Relation:
    """Read as a sentence: Ana, lives in, Leeds."""

    subject: str
    relation: str
    object: str


def link_entities(
    db: Connection, mind: MindId, memory: ItemId, things: Sequence[Thing], ties: Sequence[Relation]
) -> None:
    """Tie a memory to the entities that it names.

    A name that the mind knows means the entity that it knows by it.
    """
    named: dict[str, int] = {}
    for thing in (*things, *(Thing(name) for tie in ties for name in (tie.subject, tie.object))):
        names = {name_key(name): tidy_name(name) for name in (thing.name, *thing.aliases) if name_key(name)}
        if fresh := [key for key in names if key not in named]:
            entity = _entity(db, mind, thing.kind, list(names))
            rows = [{"key": key, "name": names[key]} for key in fresh]
            db.execute(insert(mentions).values(memory_id=memory, entity_id=entity), rows)
            named |= dict.fromkeys(fresh, entity)
    ends = {(named.get(name_key(tie.subject)), named.get(name_key(tie.object))): tie for tie in ties}
    for (subject, other), tie in ends.items():
        if subject and other and subject != other:
            row = {"subject_id": subject, "object_id": other, "relation": tidy_name(tie.relation)}
            db.execute(insert(relations).values(memory_id=memory), row)


def things_in(db: Connection, mind: MindId, text: str) -> list[Thing]:
    """The things that a mind already knows, and that a text names."""
    known = select(mentions.c.name).join(entities).where(entities.c.mind_id == mind).distinct()
    said = set(words(text))
    return [Thing(name) for name in sorted(db.scalars(known)) if _has_name(said, name)]


def other_names(db: Connection, memory: ItemId, text: str) -> set[tuple[str, str]]:
    """Pair each name that a text has for one of a memory's things with that thing's other proper names."""
    rows, said = db.execute(_NAMES_OF_ITS_THINGS, {"memory": memory}).all(), set(words(text))
    named = {row.entity_id: row.name for row in rows if _has_name(said, row.name)}
    return {
        (named[row.entity_id], row.name)
        for row in rows
        if row.entity_id in named and not row.name.islower() and not _has_name(said, row.name)
    }


def _has_name(said: set[str], name: str) -> bool:
    """Whether the words of a text hold a name."""
    wanted = set(words(name))
    return bool(wanted) and wanted <= said


def _entity(db: Connection, mind: MindId, kind: ThingKind, keys: list[str]) -> int:
    known = select(entities.c.id).join(mentions).where(entities.c.mind_id == mind, mentions.c.key.in_(keys))
    entity = db.scalar(known.order_by(entities.c.id).limit(1))
    if entity is None:
        return add_row(db, entities, mind_id=mind, kind=kind)
    db.execute(update(entities).filter_by(id=entity, kind=ThingKind.THING).values(kind=kind))
    return int(entity)
