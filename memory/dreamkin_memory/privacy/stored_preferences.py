"""Stores what each person has chosen: to be remembered or not, check-ins, voice notes and mature content."""

from dataclasses import asdict, dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection, delete, exists, insert, select, update

from dreamkin_memory.base.types import CircleId, PersonId, PlaceId
from dreamkin_memory.log.derivation import Role
from dreamkin_memory.log.minds import note_changes
from dreamkin_memory.log.places import Place
from dreamkin_memory.log.records import Consent
from dreamkin_memory.log.scenes import revise_scenes
from dreamkin_memory.store.rows import add_rows, drop_rows, find_row
from dreamkin_memory.store.tables.conversations import derivations, messages, witnesses
from dreamkin_memory.store.tables.operations import age_restricted, consents, preferences

WITHHELD = messages.c.consent == Consent.WITHHELD


class ConsentChoice(StrEnum):
    UNDECIDED = "undecided"  # they have had the notice
    REMEMBER = "remember"
    CHAT = "chat"


def consent_choice(db: Connection, person: PersonId, circle: CircleId) -> ConsentChoice | None:
    """Read whether a person has chosen to be remembered in a circle. None until they have had the notice."""
    row = find_row(db, consents, person_id=person, circle_id=circle)
    return ConsentChoice(row.choice) if row else None


def consent_of(db: Connection, person: PersonId | None, place: Place, *, must_ask: bool) -> Consent:
    """Whether a speaker may be remembered in a place. Another bot, which is no person, may."""
    choice = consent_choice(db, person, place.circle.id) if person else ConsentChoice.REMEMBER
    presumed = place.local or not must_ask
    agreed = choice is ConsentChoice.REMEMBER or (presumed and choice is not ConsentChoice.CHAT)
    return Consent.GIVEN if agreed else Consent.WITHHELD


def set_consent(
    db: Connection, person: PersonId, circle: CircleId, choice: ConsentChoice, now: datetime
) -> None:
    """Store a person's choice.

    A first yes also covers what they said while deciding. What was said during a pause stays unkept.
    """
    if choice is ConsentChoice.REMEMBER and consent_choice(db, person, circle) is ConsentChoice.UNDECIDED:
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
    greetings = messages.c.character_id.is_not(None) & ~exists().where(
        derivations.c.derived_id == messages.c.id
    )
    for whose in (messages.c.person_id == person, replies, greetings):
        for line in db.execute(unkept.where(messages.c.circle_id == circle, whose)).all():
            db.execute(update(messages).filter_by(id=line.id).values(consent=Consent.GIVEN))
            revise_scenes(db, [line.scene_id])
            for mind in db.scalars(select(witnesses.c.mind_id).filter_by(message_id=line.id)).all():
                note_changes(db, mind, [line.id])


@dataclass(frozen=True)
class Preferences:
    adult: bool = False
    checkins: bool = False
    checkin_id: int | None = None
    voice: bool = True


def preferences_of(db: Connection, person: PersonId) -> Preferences:
    row = find_row(db, preferences, person_id=person)
    return (
        Preferences(row.adult, row.checkins, row.checkin_id, row.voice is not False) if row else Preferences()
    )


def set_preferences(db: Connection, person: PersonId, **changes: object) -> None:
    values = asdict(preferences_of(db, person)) | changes
    db.execute(delete(preferences).filter_by(person_id=person))
    db.execute(insert(preferences).values(person_id=person, **values))


def note_restriction(db: Connection, place: PlaceId, *, restricted: bool) -> None:
    drop_rows(db, age_restricted, place_id=place)
    if restricted:
        add_rows(db, age_restricted, {"place_id": place})


def mature_allowed(db: Connection, place: Place) -> bool:
    """Whether the people in a place have allowed mature content.

    In a group others are reading, so one member's word is not enough.
    """
    if place.circle.person:
        return preferences_of(db, place.circle.person).adult
    return find_row(db, age_restricted, place_id=place.id) is not None


def people_wanting_checkins(db: Connection) -> list[PersonId]:
    return list(db.scalars(select(preferences.c.person_id).where(preferences.c.checkins)))
