"""Stores what is published and who has agreed to it. `Publisher.issue` then writes the public file."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from sqlalchemy import Connection, delete, func, insert, select

from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.base.types import CharacterId, CircleId, ItemId, MindId, PersonId, SceneId
from dreamkin_memory.log.minds import Mind, ensure_character
from dreamkin_memory.log.records import Consent, Memory, Message
from dreamkin_memory.privacy.publishing.contributors import Contributor, contributors_to
from dreamkin_memory.store.tables.audience import characters, minds
from dreamkin_memory.store.tables.conversations import messages
from dreamkin_memory.store.tables.operations import (
    diary_consents,
    publications,
    published_facets,
    published_voices,
)
from dreamkin_memory.store.transactions import batches, recheck_before_commit

MOST_PUBLISHED = 5000  # memories and lines; the public database is rewritten whole


def published_of(db: Connection, mind: Mind) -> set[ItemId]:
    return set(db.scalars(select(publications.c.item_id).filter_by(mind_id=mind.id)))


def published_with(db: Connection, person: PersonId) -> int:
    """How many published memories and lines hold a person's words."""
    theirs = select(func.count(published_voices.c.item_id.distinct())).filter_by(person_id=person)
    return db.execute(theirs).scalar_one()


def not_consenting(
    db: Connection, contributors: Collection[Contributor], author: PersonId | None
) -> set[Contributor]:
    """Check who has agreed to be published.

    Those who have not agreed. By publishing, the author agrees for their own words.
    """
    return {
        contributor
        for contributor in contributors
        if contributor.person is None
        or (
            contributor.person != author
            and contributor.circle not in publishing_allowed_in(db, contributor.person)
        )
    }


def publish(
    db: Connection, mind: Mind, chosen: Sequence[Message | Memory], author: PersonId | None, now: datetime
) -> set[Contributor]:
    """Publish those for which everyone has agreed, and return who has not.

    The items must have been read through the mind's gate in this transaction.
    """
    refusing: set[Contributor] = set()
    already = published_of(db, mind)
    for item in chosen:
        if item.id in already:
            continue
        if isinstance(item, Memory) and item.superseded_by:
            raise DreamkinError("That memory has been replaced. Publish the one that replaced it.")
        contributors = contributors_to(db, item, mind.circle)
        against = not_consenting(db, contributors, author)
        refusing |= against
        if against or (isinstance(item, Message) and item.consent is not Consent.GIVEN):
            continue
        if author:
            allow_publishing(
                db,
                author,
                [contributor.circle for contributor in contributors if contributor.person == author],
                now,
            )
        db.execute(insert(publications).values(item_id=item.id, mind_id=mind.id, revision=item.revision))
        db.execute(delete(published_voices).filter_by(item_id=item.id))
        for contributor in contributors:
            db.execute(
                insert(published_voices).values(
                    item_id=item.id, person_id=contributor.person, circle_id=contributor.circle
                )
            )
    if db.execute(select(func.count()).select_from(publications)).scalar_one() > MOST_PUBLISHED:
        raise DreamkinError(f"The diary holds {MOST_PUBLISHED:,} memories and lines at most. Unpublish some.")
    return refusing


def unpublish(db: Connection, mind: Mind, chosen: Iterable[ItemId]) -> None:
    for batch in batches(chosen):
        db.execute(delete(publications).filter_by(mind_id=mind.id).where(publications.c.item_id.in_(batch)))
    recheck_before_commit(db)


def publishing_allowed_in(db: Connection, person: PersonId) -> set[CircleId]:
    return set(db.scalars(select(diary_consents.c.circle_id).filter_by(person_id=person)))


def allow_publishing(db: Connection, person: PersonId, circles: Iterable[CircleId], now: datetime) -> None:
    for circle in set(circles) - publishing_allowed_in(db, person):
        db.execute(insert(diary_consents).values(person_id=person, circle_id=circle, at=now))


def withdraw_publishing(db: Connection, person: PersonId, circles: Iterable[CircleId]) -> None:
    """All that holds their words is unpublished, and a later yes does not bring it back."""
    theirs = delete(diary_consents).filter_by(person_id=person)
    db.execute(theirs.where(diary_consents.c.circle_id.in_(list(circles))))
    recheck_before_commit(db)


def publish_no_more(present: Connection | None, past: Connection) -> None:
    """Keep a restored backup from publishing what has been taken down since.

    Of the flags and consents in a backup, keep those that also stand now: none, if that is not known.
    """
    for table in (publications, published_facets, diary_consents):
        keys = select(*table.primary_key)
        standing = set(present.execute(keys) if present else ())
        for row in set(past.execute(keys)) - standing:
            past.execute(delete(table).filter_by(**row._mapping))
    recheck_before_commit(past)


def published_scenes(db: Connection, mind: Mind) -> set[SceneId]:
    return set(db.scalars(select(messages.c.scene_id).where(messages.c.id.in_(published_of(db, mind)))))


def all_published(db: Connection) -> list[tuple[CharacterId, MindId, ItemId, SceneId | None]]:
    """List every published item with its character and mind, and its scene if it is a line."""
    held = select(minds.c.character_id, *publications.c["mind_id", "item_id"], messages.c.scene_id).join_from(
        publications, minds
    )
    return [
        (row.character_id, row.mind_id, row.item_id, row.scene_id)
        for row in db.execute(held.outerjoin(messages, messages.c.id == publications.c.item_id))
    ]


def published_facet_digests(db: Connection) -> list[tuple[str, str]]:
    """List the published facets, each as its character's name and its digest."""
    return [
        (name, digest)
        for name, digest in db.execute(
            select(characters.c.name, published_facets.c.digest).join_from(published_facets, characters)
        )
    ]


def publish_facet(db: Connection, character: str, digest: str, kind: str, text: str) -> None:
    unpublish_facet(db, character, digest)
    db.execute(
        insert(published_facets).values(
            character_id=ensure_character(db, character), digest=digest, kind=kind, text=text
        )
    )


def unpublish_facet(db: Connection, character: str, digest: str) -> None:
    db.execute(
        delete(published_facets).filter_by(character_id=ensure_character(db, character), digest=digest)
    )
    recheck_before_commit(db)
