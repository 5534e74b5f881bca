"""Stores what is published and who has agreed to it. `Publisher.issue` then writes the public file."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from sqlalchemy import Connection, delete, func, insert, select, update

from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.base.types import CharacterId, CircleId, ItemId, MindId, PersonId, SceneId
from dreamkin_memory.log.minds import Mind, ensure_character
from dreamkin_memory.log.records import Consent, Memory, Message
from dreamkin_memory.privacy.publishing.contributors import Contributor, Contributors
from dreamkin_memory.store.tables.audience import characters, minds
from dreamkin_memory.store.tables.conversations import derivations, items, messages, shares
from dreamkin_memory.store.tables.operations import (
    diary_consents,
    left_out_lines,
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
    """Find who has not agreed to be published. By publishing, the author agrees for their own words."""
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
    """Publish those for which everyone has agreed, but no line that was left out. Return who has not agreed.

    The items must have been read through the mind's gate in this transaction.
    """
    refusing: set[Contributor] = set()
    already: dict[ItemId, int] = dict(
        db.execute(select(*publications.c["item_id", "revision"]).filter_by(mind_id=mind.id)).all()
    )
    kept_out, finder = left_out_among(db, (item.id for item in chosen)), Contributors(db, mind.circle)
    for item in chosen:
        if already.get(item.id) == item.revision or item.id in kept_out:
            continue
        if isinstance(item, Memory) and item.superseded_by:
            raise DreamkinError("That memory has been replaced. Publish the one that replaced it.")
        contributors = finder.to(item)
        against = not_consenting(db, contributors, author)
        refusing |= against
        if against or (isinstance(item, Message) and item.consent is not Consent.GIVEN):
            continue
        if author:
            allow_publishing(db, author, [each.circle for each in contributors if each.person == author], now)
        key = {"item_id": item.id, "mind_id": mind.id}
        db.execute(delete(publications).filter_by(**key))
        db.execute(insert(publications).values(**key, revision=item.revision, checked_revision=item.revision))
        add_voices(db, item.id, contributors)
    if db.execute(select(func.count()).select_from(publications)).scalar_one() > MOST_PUBLISHED:
        raise DreamkinError(f"The diary holds {MOST_PUBLISHED:,} memories and lines at most. Unpublish some.")
    return refusing


def add_voices(db: Connection, item: ItemId, contributors: Iterable[Contributor]) -> None:
    """Note on whose consent a published item depends."""
    noted = db.execute(select(*published_voices.c["person_id", "circle_id"]).filter_by(item_id=item))
    for each in set(contributors) - {Contributor(*row) for row in noted}:
        db.execute(
            insert(published_voices).values(item_id=item, person_id=each.person, circle_id=each.circle)
        )


def left_out_among(db: Connection, lines: Iterable[ItemId]) -> set[ItemId]:
    marked = left_out_lines.c.message_id
    return {line for batch in batches(lines) for line in db.scalars(select(marked).where(marked.in_(batch)))}


def leave_out(db: Connection, lines: Iterable[ItemId]) -> None:
    """Take lines, and their shared copies, out of every character's diary until they are chosen again."""
    copies = select(shares.c.message_id).join(derivations, derivations.c.derived_id == shares.c.message_id)
    for batch in batches(lines):
        going = {*batch, *db.scalars(copies.where(derivations.c.source_id.in_(batch)))}
        for line in going - left_out_among(db, going):
            db.execute(insert(left_out_lines).values(message_id=line))
        db.execute(delete(publications).where(publications.c.item_id.in_(going)))
    recheck_before_commit(db)


def let_back_in(db: Connection, lines: Iterable[ItemId]) -> None:
    for batch in batches(lines):
        db.execute(delete(left_out_lines).where(left_out_lines.c.message_id.in_(batch)))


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
    """Take back a person's consent, which unpublishes their words. A later yes does not bring them back."""
    theirs = delete(diary_consents).filter_by(person_id=person)
    db.execute(theirs.where(diary_consents.c.circle_id.in_(list(circles))))
    recheck_before_commit(db)


def publish_no_more(present: Connection | None, past: Connection) -> None:
    """Keep a restored backup from publishing what has been taken down since.

    Of the flags and consents in a backup, keep those that also stand now: none, if that is not known.
    Lines that have been left out since stay out.
    """
    for table in (publications, published_facets, diary_consents):
        keys = select(*table.primary_key)
        if table is published_facets:
            keys = keys.where(~table.c.taken_down)
        standing = set(present.execute(keys) if present else ())
        for row in set(past.execute(keys)) - standing:
            past.execute(delete(table).filter_by(**row._mapping))
    living = select(messages.c.id).join(items).where(items.c.erased_at.is_(None))
    for batch in batches(present.scalars(select(left_out_lines)).all() if present else ()):
        leave_out(past, past.scalars(living.where(messages.c.id.in_(batch))).all())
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
            select(characters.c.name, published_facets.c.digest)
            .join_from(published_facets, characters)
            .where(~published_facets.c.taken_down)
            .order_by(*published_facets.c["character_id", "position", "digest"])
        )
    ]


def publish_facet(db: Connection, character: str, digest: str, kind: str, text: str) -> None:
    unpublish_facet(db, character, digest)
    db.execute(
        insert(published_facets).values(
            character_id=ensure_character(db, character), digest=digest, kind=kind, text=text
        )
    )


def order_facets(db: Connection, character: str, digests: Sequence[str]) -> None:
    its_rows = update(published_facets).filter_by(character_id=ensure_character(db, character))
    for position, digest in enumerate(digests, 1):
        db.execute(its_rows.filter_by(digest=digest).values(position=position))


def unpublish_facet(db: Connection, character: str, digest: str) -> None:
    db.execute(
        delete(published_facets).filter_by(character_id=ensure_character(db, character), digest=digest)
    )
    recheck_before_commit(db)


def take_facet_down(db: Connection, character: str, digest: str) -> None:
    """Unpublish a facet that its file no longer has, and keep its words so that the author can be told."""
    its_row = update(published_facets).filter_by(character_id=ensure_character(db, character), digest=digest)
    db.execute(its_row.values(taken_down=True))
    recheck_before_commit(db)


def facets_taken_down(db: Connection) -> list[tuple[str, str]]:
    """List the facets that their files took down, each as its character's name and its old words."""
    gone = select(characters.c.name, published_facets.c.text).join_from(published_facets, characters)
    return list(db.execute(gone.where(published_facets.c.taken_down).order_by(characters.c.name)))


def dismiss_taken_down(db: Connection) -> None:
    db.execute(delete(published_facets).where(published_facets.c.taken_down))
