"""Publishes parts of a character as its author wrote it, and takes down those that have changed."""

import base64

from dreamkin_memory import (
    DIARY_PORTRAIT,
    Connection,
    Store,
    name_key,
    order_facets,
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
        order_facets(db, character.name, [each.digest for each in parts_of(character)])
    else:
        unpublish_facet(db, character.name, part.digest)


def set_portrait(db: Connection, character: str, picture: bytes | None) -> None:
    """Publish a WebP picture of a character, or with none take it down."""
    if picture:
        publish_facet(db, character, DIARY_PORTRAIT, DIARY_PORTRAIT, base64.b64encode(picture).decode())
    else:
        unpublish_facet(db, character, DIARY_PORTRAIT)


def has_public_portrait(db: Connection, character: str) -> bool:
    return any(
        (name_key(name), digest) == (name_key(character), DIARY_PORTRAIT)
        for name, digest in published_facet_digests(db)
    )


def unpublish_changed_facets(store: Store, roster: Roster) -> None:
    """Unpublish the parts that are no longer in their files, and keep the rest in their files' order.

    Nothing is written while all is as it should be.
    """
    with store.reading() as db:
        published = published_facet_digests(db)
    for name in (name for name in dict(published) if not roster.is_faulty(name)):
        held = [digest for whose, digest in published if whose == name and digest != DIARY_PORTRAIT]
        written = list(dict.fromkeys(part.digest for part in parts_of(roster.get(name))))
        if held != [digest for digest in written if digest in held]:
            with store.writing() as db:
                for digest in set(held) - set(written):
                    take_facet_down(db, name, digest)
                order_facets(db, name, written)
