"""Publishes parts of a character as its author wrote it, and takes down those that have changed."""

from dreamkin_memory import (
    Connection,
    Store,
    name_key,
    publish_facet,
    published_facet_digests,
    take_facet_down,
    unpublish_facet,
)
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.parts import Part, parts_of
from dreamkin_personality.character.roster import Roster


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
        held = [(name, digest) for name, digest in published_facet_digests(db) if not roster.is_faulty(name)]
    written = {name: {part.digest for part in parts_of(roster.get(name))} for name in dict(held)}
    if gone := [(name, digest) for name, digest in held if digest not in written[name]]:
        with store.writing() as db:
            for name, digest in gone:
                take_facet_down(db, name, digest)
