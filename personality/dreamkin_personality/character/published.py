"""Publishes parts of a character as its author wrote it: its facets, and its essence as an introduction."""

import hashlib
from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select

from dreamkin_memory.log.minds import ensure_character
from dreamkin_memory.log.people import name_key
from dreamkin_memory.privacy.publishing.diary_file import DIARY_INTRODUCTION
from dreamkin_memory.store.tables.audience import characters
from dreamkin_memory.store.tables.operations import published_facets
from dreamkin_memory.store.transactions import Store, recheck_before_commit
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.macros import expand
from dreamkin_personality.character.roster import Roster


@dataclass(frozen=True)
class Part:
    kind: str
    text: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.kind} {self.text}".encode()).hexdigest()


def parts_of(character: Character) -> list[Part]:
    introduction = [Part(DIARY_INTRODUCTION, character.essence)] if character.essence else []
    return [*introduction, *(Part(facet.kind, facet.text) for facet in character.facets)]


def published_parts(db: Connection, character: Character) -> set[Part]:
    theirs = select(published_facets.c.digest).join(characters)
    digests = set(db.scalars(theirs.where(characters.c.key == name_key(character.name))))
    return {part for part in parts_of(character) if part.digest in digests}


def set_published(db: Connection, character: Character, part: Part, *, published: bool) -> None:
    key = {"character_id": ensure_character(db, character.name), "digest": part.digest}
    db.execute(delete(published_facets).filter_by(**key))
    if published:
        text = expand(part.text, character.name, "the visitor")
        db.execute(insert(published_facets).values(**key, kind=part.kind, text=text))
    recheck_before_commit(db)


def unpublish_changed_facets(store: Store, roster: Roster) -> None:
    """Unpublish the parts that are no longer in their files. Nothing is written while they all are."""
    with store.reading() as db:
        held = db.execute(select(published_facets, characters.c.name).join(characters)).all()
    written = {name: {part.digest for part in parts_of(roster.get(name))} for name in {r.name for r in held}}
    if gone := [row for row in held if row.digest not in written[row.name]]:
        with store.writing() as db:
            for row in gone:
                key = {"character_id": row.character_id, "digest": row.digest}
                db.execute(delete(published_facets).filter_by(**key))
            recheck_before_commit(db)
