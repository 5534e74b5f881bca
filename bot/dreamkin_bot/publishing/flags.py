"""Turns the `published` flag of memories and lines on and off. The press must issue what is turned on."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from sqlalchemy import Connection, delete, func, insert, select

from dreamkin_bot.publishing.consent import allow, allowed_in
from dreamkin_bot.publishing.voices import Voice, voices_in
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.ids import ItemId, PersonId
from dreamkin_memory.minds import Mind
from dreamkin_memory.records import Consent, Memory, Message
from dreamkin_memory.store import batches, recheck_before_commit
from dreamkin_memory.store.tables.publishing import publications, published_voices

MOST_PUBLISHED = 5000  # memories and lines; the public database is rewritten whole


def published_of(db: Connection, mind: Mind) -> set[ItemId]:
    return set(db.scalars(select(publications.c.item_id).filter_by(mind_id=mind.id)))


def published_with(db: Connection, person: PersonId) -> int:
    """How many published memories and lines hold a person's words."""
    theirs = select(func.count(published_voices.c.item_id.distinct())).filter_by(person_id=person)
    return db.execute(theirs).scalar_one()


def unwilling(db: Connection, voices: Collection[Voice], author: PersonId | None) -> set[Voice]:
    """Those who have not agreed. By publishing, the author agrees for their own words."""
    return {
        voice
        for voice in voices
        if voice.person is None
        or (voice.person != author and voice.circle not in allowed_in(db, voice.person))
    }


def publish(
    db: Connection, mind: Mind, chosen: Sequence[Message | Memory], author: PersonId | None, now: datetime
) -> set[Voice]:
    """Publish those for which everyone has agreed, and return who has not.

    The items must have been read through the mind's gate in this transaction.
    """
    refusing: set[Voice] = set()
    already = published_of(db, mind)
    for item in chosen:
        if item.id in already:
            continue
        if isinstance(item, Memory) and item.superseded_by:
            raise DreamkinError("That memory has been replaced. Publish the one that replaced it.")
        voices = voices_in(db, item, mind.circle)
        against = unwilling(db, voices, author)
        refusing |= against
        if against or (isinstance(item, Message) and item.consent is not Consent.GIVEN):
            continue
        if author:
            allow(db, author, [voice.circle for voice in voices if voice.person == author], now)
        db.execute(insert(publications).values(item_id=item.id, mind_id=mind.id, revision=item.revision))
        db.execute(delete(published_voices).filter_by(item_id=item.id))
        for voice in voices:
            db.execute(
                insert(published_voices).values(
                    item_id=item.id, person_id=voice.person, circle_id=voice.circle
                )
            )
    if db.execute(select(func.count()).select_from(publications)).scalar_one() > MOST_PUBLISHED:
        raise DreamkinError(f"The diary holds {MOST_PUBLISHED:,} memories and lines at most. Unpublish some.")
    return refusing


def unpublish(db: Connection, mind: Mind, chosen: Iterable[ItemId]) -> None:
    for batch in batches(chosen):
        db.execute(delete(publications).filter_by(mind_id=mind.id).where(publications.c.item_id.in_(batch)))
    recheck_before_commit(db)
