"""Publishes parts of a character as its author wrote it: its facets, and its essence as an introduction."""

import hashlib
from dataclasses import dataclass

from dreamkin_memory import (
    DIARY_INTRODUCTION,
    Connection,
    Store,
    name_key,
    publish_facet,
    published_facet_digests,
    take_facet_down,
    unpublish_facet,
)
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

    def public_text(self, character: Character) -> str:
        return expand(self.text, character.name, "the visitor")


def essence_of(character: Character) -> Part | None:
    return Part(DIARY_INTRODUCTION, character.essence) if character.essence else None


def parts_of(character: Character) -> list[Part]:
    introduction = [essence] if (essence := essence_of(character)) else []
    return [*introduction, *(Part(facet.kind, facet.text) for facet in character.facets)]


def published_parts(db: Connection, character: Character) -> set[Part]:
    digests = {
        digest for name, digest in published_facet_digests(db) if name_key(name) == name_key(character.name)
    }
    return {part for part in parts_of(character) if part.digest in digests}


def set_published(db: Connection, character: Character, part: Part, *, published: bool) -> None:
    if published:
        publish_facet(db, character.name, part.digest, part.kind, part.public_text(character))
    else:
        unpublish_facet(db, character.name, part.digest)


def unpublish_changed_facets(store: Store, roster: Roster) -> None:
    """Unpublish the parts that are no longer in their files. Nothing is written while they all are."""
    with store.reading() as db:
        held = published_facet_digests(db)
    written = {name: {part.digest for part in parts_of(roster.get(name))} for name in dict(held)}
    if gone := [(name, digest) for name, digest in held if digest not in written[name]]:
        with store.writing() as db:
            for name, digest in gone:
                take_facet_down(db, name, digest)
