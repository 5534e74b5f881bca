"""Whether a person lets their words in a circle be published. Only they can say."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection, delete, insert, select

from dreamkin_memory.ids import CircleId, PersonId
from dreamkin_memory.store import recheck_before_commit
from dreamkin_memory.store.tables.publishing import diary_consents


def allowed_in(db: Connection, person: PersonId) -> set[CircleId]:
    return set(db.scalars(select(diary_consents.c.circle_id).filter_by(person_id=person)))


def allow(db: Connection, person: PersonId, circles: Iterable[CircleId], now: datetime) -> None:
    for circle in set(circles) - allowed_in(db, person):
        db.execute(insert(diary_consents).values(person_id=person, circle_id=circle, at=now))


def withdraw(db: Connection, person: PersonId, circles: Iterable[CircleId]) -> None:
    """All that holds their words is unpublished, and a later yes does not bring it back."""
    theirs = delete(diary_consents).filter_by(person_id=person)
    db.execute(theirs.where(diary_consents.c.circle_id.in_(list(circles))))
    recheck_before_commit(db)
