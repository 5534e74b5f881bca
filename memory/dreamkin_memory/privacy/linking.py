"""Joins two accounts into one person, on the evidence of a short-lived code that only its holder has seen."""

import hashlib
import secrets
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, insert, or_, select, update

from dreamkin_memory.base.types import PersonId
from dreamkin_memory.log.circles import dm_circle, dm_circles
from dreamkin_memory.log.minds import ensure_mind
from dreamkin_memory.log.people import choose_locale, get_person, locales_of, name_key, set_zone
from dreamkin_memory.log.places import change_place, characters_in, read_places
from dreamkin_memory.log.scenes import close_scenes
from dreamkin_memory.store.repointing import references_to, repoint
from dreamkin_memory.store.tables.audience import link_codes, minds, people, places, stories
from dreamkin_memory.store.tables.conversations import messages, scenes

CODE_LIFE = timedelta(minutes=10)
_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that is mistaken for another


def issue_link_code(db: Connection, person: PersonId, now: datetime) -> str:
    """Make a code by which a person can link another account. A new code replaces the person's last."""
    db.execute(
        delete(link_codes).where(or_(link_codes.c.person_id == person, link_codes.c.expires_at <= now))
    )
    code = "-".join("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(3))
    db.execute(insert(link_codes).values(digest=_digest(code), person_id=person, expires_at=now + CODE_LIFE))
    return code


def link_code_holder(db: Connection, code: str, now: datetime) -> PersonId | None:
    valid = (link_codes.c.digest == _digest(code), link_codes.c.expires_at > now)
    holder: PersonId | None = db.scalar(select(link_codes.c.person_id).where(*valid))
    return holder


def merge_people(db: Connection, kept: PersonId, joined: PersonId) -> None:
    """Make two people one.

    Their DMs go on in the older circle, and the gate lends it all that was said in the other. Their stories
    move there whole, since a story's state, summary and growth are never lent.
    """
    # A model call is recorded without waiting its turn, and none may name them once the rest are moved.
    db.execute(select(people.c.id).filter_by(id=joined).with_for_update())
    db.execute(delete(link_codes).where(link_codes.c.person_id.in_([kept, joined])))
    if (zone := get_person(db, joined).zone) and not get_person(db, kept).zone:
        set_zone(db, kept, zone)
    choose_locale(db, kept, locales_of(db, kept).chosen or locales_of(db, joined).chosen)
    _number_same_named_stories(db, kept, joined)
    for column in references_to(people):
        repoint(db, column, joined, kept)
    db.execute(delete(people).filter_by(id=joined))
    home = dm_circle(db, kept).id
    others = dm_circles(db, kept)[1:]
    close_scenes(db, scenes.c.circle_id.in_(others))
    theirs = select(stories.c.id).filter_by(person_id=kept)
    for table in (minds, scenes, messages):
        elsewhere = (table.c.circle_id.in_(others), table.c.story_id.in_(theirs))
        db.execute(update(table).where(*elsewhere).values(circle_id=home))
    for place in read_places(db, places.c.circle_id.in_(others)):
        for character in characters_in(db, change_place(db, place.id, circle_id=home)):
            ensure_mind(db, character, home, place.story)


def _number_same_named_stories(db: Connection, kept: PersonId, joined: PersonId) -> None:
    named = select(stories).where(stories.c.name.is_not(None))
    taken = {name_key(row.name) for row in db.execute(named.filter_by(person_id=kept))}
    for row in db.execute(named.filter_by(person_id=joined)).all():
        if name_key(row.name) in taken:
            db.execute(update(stories).filter_by(id=row.id).values(name=f"{row.name} {row.id}"))


def _digest(code: str) -> str:
    return hashlib.sha256("".join(filter(str.isalnum, code)).upper().encode()).hexdigest()
