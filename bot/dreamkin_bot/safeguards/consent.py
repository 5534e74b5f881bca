"""Whether a person has agreed to be remembered in a circle."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection, delete, exists, insert, select, update

from dreamkin_bot.platforms import TERMINAL
from dreamkin_bot.safeguards.settings import PrivacySettings
from dreamkin_memory.derivation import Role
from dreamkin_memory.ids import CircleId, PersonId
from dreamkin_memory.minds import note_changes
from dreamkin_memory.places import Place
from dreamkin_memory.records import Consent
from dreamkin_memory.scenes import revise_scenes
from dreamkin_memory.store.rows import find_row
from dreamkin_memory.store.tables.items import derivations
from dreamkin_memory.store.tables.log import messages, witnesses
from dreamkin_memory.store.tables.safeguards import consents

WITHHELD = messages.c.consent == Consent.WITHHELD


class Choice(StrEnum):
    UNDECIDED = "undecided"  # they have had the notice
    REMEMBER = "remember"
    CHAT = "chat"


def choice_of(db: Connection, person: PersonId, circle: CircleId) -> Choice | None:
    """None until they have had the notice."""
    row = find_row(db, consents, person_id=person, circle_id=circle)
    return Choice(row.choice) if row else None


def consent_of(db: Connection, settings: PrivacySettings, person: PersonId | None, place: Place) -> Consent:
    """A speaker who is no person is another bot."""
    choice = choice_of(db, person, place.circle.id) if person else Choice.REMEMBER
    presumed = settings.consent == "notice" or place.address.platform == TERMINAL
    agreed = choice is Choice.REMEMBER or (presumed and choice is not Choice.CHAT)
    return Consent.GIVEN if agreed else Consent.WITHHELD


def choose(db: Connection, person: PersonId, circle: CircleId, choice: Choice, now: datetime) -> None:
    """A first yes also covers what they said while deciding. What was said during a pause stays unkept."""
    if choice is Choice.REMEMBER and choice_of(db, person, circle) is Choice.UNDECIDED:
        _keep_after_all(db, person, circle)
    db.execute(delete(consents).filter_by(person_id=person, circle_id=circle))
    db.execute(insert(consents).values(person_id=person, circle_id=circle, choice=choice, at=now))


def _keep_after_all(db: Connection, person: PersonId, circle: CircleId) -> None:
    answered = messages.alias()
    answers = exists().where(
        derivations.c.derived_id == messages.c.id,
        derivations.c.role == Role.ANSWERED,
        derivations.c.source_id == answered.c.id,
    )
    replies = answers.where(answered.c.person_id == person) & ~answers.where(
        answered.c.consent == Consent.WITHHELD
    )
    unkept = select(*messages.c["id", "scene_id"]).where(WITHHELD, messages.c.text.is_not(None))
    for whose in (messages.c.person_id == person, replies):
        for line in db.execute(unkept.where(messages.c.circle_id == circle, whose)).all():
            db.execute(update(messages).filter_by(id=line.id).values(consent=Consent.GIVEN))
            revise_scenes(db, [line.scene_id])
            for mind in db.scalars(select(witnesses.c.mind_id).filter_by(message_id=line.id)).all():
                note_changes(db, mind, [line.id])
